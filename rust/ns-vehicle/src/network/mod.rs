//! A vehicle in multiplayer: what its driver sends, what the server sends back, and the replay.
//!
//! A vehicle and the bodies that are jointed to it make a train, which is sent and replayed as one.

mod ease;
mod input;
mod owner;
mod public;
mod replay;

pub use self::ease::Ease;
pub use self::owner::{Carrier, TrainState, UnitState};
pub use self::public::{Detail, Moment, join, moments};
pub use self::replay::{Hitch, Member, Rival, collide};
