//! A vehicle in multiplayer: what its driver sends, what the server sends back, and the physics of
//! a replay.
//!
//! A vehicle and the bodies that are jointed to it make an *assembly*, which is sent and replayed as
//! one.

mod full_state;
mod input;
mod physics;
mod public_state;

pub use self::full_state::{AssemblyState, FullBodyState, PlatformState};
pub use self::physics::{ReplayPhysics, ReplayScene, ReplayedBody};
pub use self::public_state::{PublicBodyState, PublicDetail, join_frames, sample_assembly};
