//! What a character carries.
//!
//! The character's state is the only record of that, as it is of its seat. So it is saved, replicated and
//! recorded with the character. The carried body itself is moved by `ns_world::carrying`.

use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

/// A body that a character carries or drags.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CarriedLoad {
    /// The body's node.
    pub node: ObjectId,
    /// The factor by which its weight slows the character's walk.
    pub speed_factor: f32,
}
