//! Keeps the transform that a moving node was given in the editor, in the node's metadata.
//!
//! `duplicate` and `PackedScene.pack` copy a wheel or a needle as it is turned at that moment. They
//! copy its metadata too, so the copy can work out its authored transform from that.

use std::cell::Cell;

use godot::prelude::*;

/// The metadata holds the authored basis, and the offset from the node's position to the authored one.
const KEY: &str = "_ns_rest";
/// An offset that has changed by less than this is not written again, in metres.
const OFFSET_TOLERANCE: f32 = 1e-4;

/// Records that `node`, whose transform was `authored`, is being moved to `moved`. `last_stored` is the
/// metadata that was last written, which saves a write in most frames.
pub fn store(
    node: &mut Gd<Node3D>,
    last_stored: &Cell<Option<Transform3D>>,
    authored: Transform3D,
    moved: Transform3D,
) {
    let new = Transform3D::new(authored.basis, authored.origin - moved.origin);
    let is_same = |old: Transform3D| {
        old.basis == new.basis && old.origin.distance_to(new.origin) < OFFSET_TOLERANCE
    };
    if !last_stored.get().is_some_and(is_same) {
        last_stored.set(Some(new));
        node.set_meta(KEY, &new.to_variant());
    }
}

/// The authored transform of a node, which may be the copy of one that had been moved.
pub fn load(node: &Gd<Node3D>) -> Transform3D {
    let present = node.get_transform();
    if node.has_meta(KEY)
        && let Ok(stored) = node.get_meta(KEY).try_to::<Transform3D>()
    {
        return stored.translated(present.origin);
    }
    present
}
