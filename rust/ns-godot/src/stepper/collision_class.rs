//! `NsCollision`, which lets scripts refresh and inspect the mirrors of all spaces.

use godot::prelude::*;

use super::Space;
use crate::mirror::RefreshDepth;

/// The addon's copy of the collision shapes that characters and wheels are near.
///
/// The copy follows every change made through nodes by the next tick, with no help. It takes up to half a second to notice a shape that was edited or disabled through [PhysicsServer3D], or an edit of a [GridMap] that keeps the number of shapes. Call [method refresh] if that is too long.
/// ```gdscript
/// extends GridMap
///
/// func dig(cell: Vector3i) -> void:
///     set_cell_item(cell, INVALID_CELL_ITEM)
///     # A GridMap applies its edits at the end of the frame, so refresh after that.
///     NsCollision.refresh.call_deferred()
/// ```
#[derive(GodotClass)]
#[class(no_init, base = Object)]
pub struct NsCollision;

#[ns_macros::thread_guard]
#[godot_api]
impl NsCollision {
    /// Rereads every shape near a character or a wheel now. A [GridMap] applies its edits at the end of the frame, so after one use [code]NsCollision.refresh.call_deferred()[/code].
    #[func]
    fn refresh() {
        for space in Space::all() {
            space.collision().refresh(RefreshDepth::Thorough);
        }
    }

    /// How many bodies and areas the copy holds.
    #[func]
    fn get_body_count() -> i64 {
        Space::all().iter().map(|space| space.collision().body_count() as i64).sum()
    }

    /// How many different shapes the copy holds.
    #[func]
    fn get_shape_count() -> i64 {
        Space::all().iter().map(|space| space.collision().shape_count() as i64).sum()
    }
}
