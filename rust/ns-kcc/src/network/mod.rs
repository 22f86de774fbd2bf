//! A character on the wire: its input, the whole state for its owner, and what the others see.
//!
//! Peers see a moving platform at different times. So wherever the character has a carrier, positions
//! and headings travel with the carrier's pose, and each peer moves them to where it has the carrier.

mod input;
mod owner;
mod public;

pub use self::owner::BeforeRollback;
