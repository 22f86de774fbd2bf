//! The geometry of moving a capsule among solids. Nothing here reads or writes the character's state.
//!
//! - [`probe`] asks the world for casts, rays and contacts. All other modules are built on it.
//! - [`slide`] moves the capsule, and slides it along what it hits.
//! - [`ground`] finds what the capsule stands on.
//! - [`depenetration`] gets the capsule out of solids, and [`crowd`] out of other characters.
//! - [`half_space`] is the solver that the slide, the ground probe and depenetration share.
//!
//! The capsule rests exactly against what it touches. A surface stops it only if the capsule would
//! enter that surface by more than [`SKIN_WIDTH`]. So a motion along a floor, or over the seam
//! between two floors, hits nothing.

mod crowd;
mod depenetration;
mod ground;
mod half_space;
mod probe;
mod slide;
mod touch_cache;

use glam::Vec3;

pub(crate) use self::depenetration::MAX_RIGID_WEDGE_RATIO;
pub(crate) use self::probe::{CapsuleProbe, CastStop, QueryCache};
pub(crate) use self::slide::{Slide, SlideHit};

/// The deepest that a move can take the capsule into a solid, in metres. It must exceed the rounding
/// error of a position, which is half of this value 8 km from the origin.
pub(crate) const SKIN_WIDTH: f32 = 1e-3;
/// An overlap this shallow is a rounding error, in metres. It is not corrected, so that a resting
/// capsule does not creep.
pub(crate) const LINEAR_SLOP: f32 = 1e-4;
/// The capsule touches every surface within this distance, in metres.
pub(crate) const TOUCH_DISTANCE: f32 = 5e-3;
/// A character is crushed if it cannot get out of an overlap this deep, in metres.
pub(crate) const CRUSH_DEPTH: f32 = 0.02;
/// Two unit normals count as equal if they differ by less than this on each axis.
pub(crate) const NORMAL_TOLERANCE: f32 = 1e-3;
/// A character that moves away from the ground more slowly than this stays on it, in m/s.
pub(crate) const MIN_TAKE_OFF_SPEED: f32 = 0.01;

/// The part of `vector` that is perpendicular to `up`.
pub(crate) fn horizontal(vector: Vec3, up: Vec3) -> Vec3 {
    vector - up * vector.dot(up)
}

/// Projects `vector` along `up` onto the plane of a floor. Seen from above, it does not change.
pub(crate) fn project_onto_floor(vector: Vec3, floor_normal: Vec3, up: Vec3) -> Vec3 {
    vector - up * (vector.dot(floor_normal) / up.dot(floor_normal))
}
