//! The class `KCCHit`: a copy of one of the character's hits, for scripts.

use godot::prelude::*;
use ns_kcc::{CharacterHit, HitKind};

use crate::mirror::body_rid;
use crate::support::convert::ToEngine;

/// Something that a [KCC] touched in a move. See [method KCCData.get_hits].
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct KCCHit {
    /// What it is to the character: one of the [code]KIND_[/code] constants.
    #[var(no_set)]
    kind: i32,
    /// The body's or area's node. It is null if there is none, or if that has been freed.
    #[var(get, no_set)]
    collider: PhantomVar<Option<Gd<Object>>>,
    /// The body or area on the [PhysicsServer3D].
    #[var(no_set)]
    collider_rid: Rid,
    /// The index of the shape on it.
    #[var(no_set)]
    shape_index: i32,
    /// The point on a solid, in world space. For a trigger it is where the feet were.
    #[var(no_set)]
    point: Vector3,
    /// The direction from a solid to the character. For a trigger it is zero.
    #[var(no_set)]
    normal: Vector3,

    /// The collider. It is kept as an id, since a script may keep the hit after the collider is freed.
    object: Option<InstanceId>,
}

#[godot_api]
impl KCCHit {
    /// A surface that is level enough to stand on.
    #[constant]
    const KIND_GROUND: i32 = HitKind::Ground as i32;
    /// A surface that faces up, and is too steep to stand on.
    #[constant]
    const KIND_SLOPE: i32 = HitKind::Slope as i32;
    /// An upright or overhanging surface.
    #[constant]
    const KIND_WALL: i32 = HitKind::Wall as i32;
    /// A surface overhead.
    #[constant]
    const KIND_CEILING: i32 = HitKind::Ceiling as i32;
    /// An area.
    #[constant]
    const KIND_TRIGGER: i32 = HitKind::Trigger as i32;

    #[func]
    fn get_collider(&self) -> Option<Gd<Object>> {
        Gd::try_from_instance_id(self.object?).ok()
    }
}

impl KCCHit {
    pub fn of(hit: &CharacterHit, object: Option<Gd<Object>>) -> Gd<Self> {
        Gd::from_object(Self {
            kind: hit.kind as i32,
            collider: PhantomVar::default(),
            collider_rid: body_rid(hit.body),
            shape_index: hit.shape as i32,
            point: hit.point.to_engine(),
            normal: hit.normal.to_engine(),
            object: object.map(|object| object.instance_id()),
        })
    }
}
