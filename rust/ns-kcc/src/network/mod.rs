//! How a character is encoded for the network. There are three kinds of frame:
//!
//! | Frame | Goes from | To | Holds |
//! |---|---|---|---|
//! | [`input`] | The controlling client | The server | The input and the look, quantised |
//! | [`owner`] | The server | The controlling client | The whole state, exactly |
//! | [`public`] | The server | Every other client | What is needed to show the character, quantised |
//!
//! Peers show a moving platform at different times. So while the character has a carrier, its position
//! and yaws are sent with the carrier's pose. Each peer then moves them to where it has that carrier.

mod difference;
mod input;
mod observer;
mod owner;
mod public;
mod reckoning;

pub use self::owner::BeforeRollback;
pub use self::public::RecordedLists;
pub use self::reckoning::ReckonedCharacter;
