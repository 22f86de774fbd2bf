//! Keeps a moving node's authored place where a copy of the node can find it.
//!
//! `duplicate` and `PackedScene.pack` copy a wheel or a needle as it is turned at that moment. They
//! copy its metadata too.

use std::cell::Cell;

use godot::prelude::*;

/// Holds the authored basis, and the way from the node's position back to the authored one.
const KEY: &str = "_ns_rest";
/// A way back that has changed by less than this, in metres, is not written again.
const SAME_PLACE: f32 = 1e-4;

/// Notes that `node`, which was authored at `rest`, is put at `given`. `noted` is the last note.
pub fn note(
    node: &mut Gd<Node3D>,
    noted: &Cell<Option<Transform3D>>,
    rest: Transform3D,
    given: Transform3D,
) {
    let new = Transform3D::new(rest.basis, rest.origin - given.origin);
    let is_same = |old: Transform3D| {
        old.basis == new.basis && old.origin.distance_to(new.origin) < SAME_PLACE
    };
    if !noted.get().is_some_and(is_same) {
        noted.set(Some(new));
        node.set_meta(KEY, &new.to_variant());
    }
}

/// The authored transform of a node that has not been moved here yet.
pub fn recall(node: &Gd<Node3D>) -> Transform3D {
    let present = node.get_transform();
    let noted = node.has_meta(KEY).then(|| node.get_meta(KEY).try_to::<Transform3D>().ok());
    noted.flatten().map_or(present, |noted| noted.translated(present.origin))
}
