//! Finds out what a vehicle has collided with, and tells every peer of it once.
//!
//! | File | Does |
//! |---|---|
//! | [`detector`] | Works out the collisions of a tick from the change of the vehicle's momentum |
//! | [`impact`] | Decides whether one body has hit the vehicle |
//! | [`contacts`] | Finds the points at which the chassis touches other bodies |
//! | [`log`] | Carries the server's latest collisions to its clients |
//! | [`queue`] | Merges a client's own collisions with the server's, and holds each until it is shown |

mod contacts;
mod detector;
mod impact;
mod log;
mod queue;

use glam::Vec3;
use serde::{Deserialize, Serialize};

pub use self::detector::{CollisionDetector, CollisionSurroundings, TickOutcome};
pub use self::log::{CollisionLog, TimedCollision};
pub use self::queue::CollisionQueue;

/// One collision of a vehicle. `Body` is whatever names the other body: an id, a node or a path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collision<Body> {
    /// What the vehicle has hit, or has been hit by.
    pub body: Body,
    /// Where the two met, in the vehicle's own space.
    pub point: Vec3,
    /// The impulse on the vehicle, in world space and in newton seconds.
    pub impulse: Vec3,
}

impl<Body> Collision<Body> {
    /// The same collision, with another name for its body.
    pub fn with_body<Other>(&self, body: Other) -> Collision<Other> {
        Collision { body, point: self.point, impulse: self.impulse }
    }
}
