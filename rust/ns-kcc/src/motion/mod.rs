//! Moving a capsule among solids, as functions on plain data.
//!
//! The capsule rests exactly against what it touches. Only what it would enter by more than [`SKIN`]
//! stops it, so a motion along a surface, or over the seam between two, meets nothing.

mod crowd;
mod ground;
mod overlap;
mod planes;
mod probe;
mod slide;
mod touched;

use glam::Vec3;

pub(crate) use self::overlap::RIGID_LEVERAGE;
pub(crate) use self::probe::{CapsuleProbe, CastStop, QueryCache};
pub(crate) use self::slide::Slide;

/// The deepest that a move can go into a solid, in metres. It must exceed the rounding of a
/// position, which is half of it 8 km from the origin.
pub(crate) const SKIN: f32 = 1e-3;
/// An overlap this shallow is rounding and is left alone, so that a resting capsule does not creep.
pub(crate) const SLOP: f32 = 1e-4;
/// A surface this near counts as touched, in metres.
pub(crate) const TOUCH: f32 = 5e-3;
/// An overlap this deep that cannot be left is a crush, in metres.
pub(crate) const CRUSH: f32 = 0.02;
/// Unit normals that differ by less than this on each axis are one normal.
pub(crate) const SAME_NORMAL: f32 = 1e-3;
/// Slower than this, in metres a second, the character is not leaving a surface.
pub(crate) const LEAVING_SPEED: f32 = 0.01;

/// The part of `vector` that is square to `up`.
pub(crate) fn level(vector: Vec3, up: Vec3) -> Vec3 {
    vector - up * vector.dot(up)
}

/// `vector` moved along `up` until it lies in the plane of a floor: seen from above, it is the same.
pub(crate) fn along_floor(vector: Vec3, floor: Vec3, up: Vec3) -> Vec3 {
    vector - up * (vector.dot(floor) / up.dot(floor))
}
