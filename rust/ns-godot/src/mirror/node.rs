//! What only a body's node can tell, and the physics server cannot: the newest pose, which shapes are
//! disabled, and the resources behind the shapes.

use godot::classes::{CollisionObject3D, CsgShape3D, GridMap, Shape3D};
use godot::prelude::*;

use super::server::ServerHandle;

/// The class of characters. It is named in text, since its module is in a higher layer.
const CHARACTER_CLASS: &str = "KCC";
/// The engine's classes whose body the server moves at once. A kinematic one waits for the next step.
const CLASSES_THAT_MOVE_AT_ONCE: [&str; 3] = ["StaticBody3D", "RigidBody3D", "Area3D"];

/// Where a `CollisionObject3D` keeps one shape: its owner, and its number among that owner's shapes.
#[derive(Clone, Copy)]
pub struct ShapePlace {
    pub owner: u32,
    number: i32,
}

/// The node that made a body.
pub enum BodyNode {
    CollisionObject(Gd<CollisionObject3D>),
    GridMap(Gd<GridMap>),
    Csg {
        node: Gd<CsgShape3D>,
        /// The mesh that the node drew when it was last read. It is replaced whenever the collision is.
        drawn_mesh: Rid,
    },
    /// The body was made on the server, or by a node of some other class.
    None,
}

impl BodyNode {
    /// The node of the body `handle`, whose owner on the server is `object_id`.
    pub fn of(handle: ServerHandle, object_id: Option<InstanceId>) -> Self {
        let Some(object) = object_id.and_then(|id| Gd::<Object>::try_from_instance_id(id).ok())
        else {
            return Self::None;
        };
        let node = match_class! { object,
            // A script can name a collision object as the owner of other bodies than its own.
            node @ CollisionObject3D =>
                if node.get_rid() == handle.rid { Self::CollisionObject(node) } else { Self::None },
            node @ GridMap => Self::GridMap(node),
            node @ CsgShape3D => Self::Csg { drawn_mesh: node.get_base(), node },
            _ => Self::None,
        };
        if node.is_gone() { Self::None } else { node }
    }

    /// Whether the node has been freed or has left the tree.
    pub fn is_gone(&self) -> bool {
        match self {
            Self::CollisionObject(node) => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::GridMap(node) => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::Csg { node, .. } => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::None => false,
        }
    }

    pub fn is_character(&self) -> bool {
        matches!(self, Self::CollisionObject(node) if node.is_class(CHARACTER_CLASS))
    }

    pub fn as_class<T: Inherits<CollisionObject3D>>(&self) -> Option<Gd<T>> {
        let Self::CollisionObject(node) = self else { return None };
        node.clone().try_cast().ok()
    }

    pub fn pose(&self) -> Option<Transform3D> {
        match self {
            Self::CollisionObject(node) => Some(node.get_global_transform()),
            Self::GridMap(node) => Some(node.get_global_transform()),
            Self::Csg { node, .. } => Some(node.get_global_transform()),
            Self::None => None,
        }
    }

    /// If a script has just moved the node, gives the new pose to the physics server now, and not at the
    /// end of the tick. The engine does that with a notification. No script may run while the mirror is
    /// being edited, so a node that could hear the notification is left alone.
    pub fn send_pending_pose(&mut self) {
        if let Self::CollisionObject(node) = self
            && CLASSES_THAT_MOVE_AT_ONCE.iter().any(|class| node.get_class() == *class)
            && !node.has_method("_notification")
        {
            node.force_update_transform();
        }
    }

    /// Whether this is a CSG shape that has been rebuilt since the last call.
    pub fn take_rebuilt(&mut self) -> bool {
        let Self::Csg { node, drawn_mesh } = self else { return false };
        let old_mesh = std::mem::replace(drawn_mesh, node.get_base());
        old_mesh != *drawn_mesh
    }

    /// Calls `visit` with the index of each shape that the node has disabled.
    pub fn for_each_disabled_shape(&self, mut visit: impl FnMut(usize)) {
        let Self::CollisionObject(node) = self else { return };
        for owner in shape_owners(node).filter(|owner| is_shape_owner_disabled(node, *owner)) {
            for number in 0..node.shape_owner_get_shape_count(owner) {
                visit(node.shape_owner_get_shape_index(owner, number) as usize);
            }
        }
    }

    /// Where the node keeps each of the body's `count` shapes. One that was added on the server has no place.
    pub fn shape_places(&self, count: usize) -> Vec<Option<ShapePlace>> {
        let mut places = vec![None; count];
        let Self::CollisionObject(node) = self else { return places };
        for owner in shape_owners(node) {
            for number in 0..node.shape_owner_get_shape_count(owner) {
                let index = node.shape_owner_get_shape_index(owner, number);
                if let Some(place) = places.get_mut(index as usize) {
                    *place = Some(ShapePlace { owner, number });
                }
            }
        }
        places
    }

    /// Whether the node has disabled the shape `index`. `None` if that shape is no longer at `place`, and
    /// the engine may then log an error.
    pub fn is_shape_disabled(&self, index: usize, place: ShapePlace) -> Option<bool> {
        let Self::CollisionObject(node) = self else { return None };
        let is_in_place =
            node.shape_owner_get_shape_index(place.owner, place.number) == index as i32;
        is_in_place.then(|| is_shape_owner_disabled(node, place.owner))
    }

    /// The resources behind the body's shapes, as far as the node knows them.
    pub fn shape_resources(&self) -> Vec<Gd<Shape3D>> {
        let Self::CollisionObject(node) = self else { return Vec::new() };
        let mut resources = Vec::new();
        for owner in shape_owners(node) {
            for number in 0..node.shape_owner_get_shape_count(owner) {
                resources.extend(node.shape_owner_get_shape(owner, number));
            }
        }
        resources
    }
}

/// The ids of a node's "shape owners". It has one for each `CollisionShape3D` or `CollisionPolygon3D`.
fn shape_owners(node: &Gd<CollisionObject3D>) -> impl Iterator<Item = u32> + use<> {
    let owners = node.clone().get_shape_owners();
    (0..owners.len()).map(move |index| owners[index] as u32)
}

/// Whether the shapes of a shape owner are disabled.
///
/// A character is the owner of its own capsule. It marks that owner as disabled while the capsule is
/// enabled on the server, so that mark does not count.
pub fn is_shape_owner_disabled(node: &Gd<CollisionObject3D>, owner: u32) -> bool {
    let is_characters_capsule = || {
        node.shape_owner_get_owner(owner).is_some_and(|object| {
            object.instance_id() == node.instance_id() && object.is_class(CHARACTER_CLASS)
        })
    };
    node.is_shape_owner_disabled(owner) && !is_characters_capsule()
}
