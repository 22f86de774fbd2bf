//! The numbers by which all crates know objects, peers and ticks.

use serde::{Deserialize, Serialize};

/// Identifies a node, a resource or another object of the game on this machine.
///
/// In Godot it is the object's instance id. No object has the default id, which is zero.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ObjectId(pub u64);

/// Identifies one machine in a multiplayer game.
pub type PeerId = i32;

/// The id of the server. A machine that is offline has this id too.
pub const SERVER: PeerId = 1;

/// The number of a physics tick, as counted by the machine that ran it.
pub type Tick = u32;
