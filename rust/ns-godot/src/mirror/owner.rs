//! What only a body's node can tell: its newest pose, disabled shapes and exceptions.

use godot::classes::{
    CollisionObject3D, CsgShape3D, GridMap, PhysicsBody3D, PhysicsServer3D, Shape3D, StaticBody3D,
};
use godot::prelude::*;

use super::server::ServerHandle;
use crate::support::report;

/// The node that made a body.
pub enum Owner {
    Object(Gd<CollisionObject3D>),
    GridMap(Gd<GridMap>),
    /// The mesh that it draws is replaced whenever its collision is.
    Csg {
        node: Gd<CsgShape3D>,
        drawn: Rid,
    },
    /// A body made on the server, or by a node of some other kind.
    None,
}

impl Owner {
    pub fn of(handle: ServerHandle, object: Option<Gd<Object>>) -> Self {
        let Some(object) = object else { return Self::None };
        match_class! { object,
            node @ CollisionObject3D =>
                if node.get_rid() == handle.rid { Self::Object(node) } else { Self::None },
            node @ GridMap => Self::GridMap(node),
            node @ CsgShape3D => Self::Csg { drawn: node.get_base(), node },
            _ => Self::None,
        }
    }

    /// Whether the node has been freed or has left the tree.
    pub fn is_gone(&self) -> bool {
        match self {
            Self::Object(node) => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::GridMap(node) => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::Csg { node, .. } => !node.is_instance_valid() || !node.is_inside_tree(),
            Self::None => false,
        }
    }

    pub fn pose(&self) -> Option<Transform3D> {
        match self {
            Self::Object(node) => Some(node.get_global_transform()),
            Self::GridMap(node) => Some(node.get_global_transform()),
            Self::Csg { node, .. } => Some(node.get_global_transform()),
            Self::None => None,
        }
    }

    /// Whether a CSG shape has been rebuilt since the last call.
    pub fn take_rebuilt(&mut self) -> bool {
        let Self::Csg { node, drawn } = self else { return false };
        std::mem::replace(drawn, node.get_base()) != *drawn
    }

    /// Hands over the index of each shape that its node has disabled.
    pub fn each_disabled(&self, mut visit: impl FnMut(usize)) {
        let Self::Object(node) = self else { return };
        for holder in holders(node).filter(|holder| is_shape_owner_disabled(node, *holder)) {
            for at in 0..node.shape_owner_get_shape_count(holder) {
                visit(node.shape_owner_get_shape_index(holder, at) as usize);
            }
        }
    }

    /// The resources behind the body's shapes, as far as the node knows them.
    pub fn resources(&self) -> Vec<Gd<Shape3D>> {
        let Self::Object(node) = self else { return Vec::new() };
        let shapes_of = |holder| {
            (0..node.shape_owner_get_shape_count(holder))
                .filter_map(move |at| node.shape_owner_get_shape(holder, at))
        };
        holders(node).flat_map(shapes_of).collect()
    }

    pub fn as_class<T: Inherits<CollisionObject3D>>(&self) -> Option<Gd<T>> {
        let Self::Object(node) = self else { return None };
        node.clone().try_cast().ok()
    }
}

/// A node's "shape owners": one for each `CollisionShape3D` or `CollisionPolygon3D`.
fn holders(node: &Gd<CollisionObject3D>) -> impl Iterator<Item = u32> + use<> {
    let holders = node.clone().get_shape_owners();
    (0..holders.len()).map(move |at| holders[at] as u32)
}

/// Whether a shape owner is switched off. A `KCC` owns its capsule itself, and only calls it so.
pub fn is_shape_owner_disabled(node: &Gd<CollisionObject3D>, holder: u32) -> bool {
    let is_own_capsule = || {
        let owner = node.shape_owner_get_owner(holder);
        owner.is_some_and(|it| it.instance_id() == node.instance_id() && it.is_class("KCC"))
    };
    node.is_shape_owner_disabled(holder) && !is_own_capsule()
}

/// A conveyor's velocities, linear and angular.
pub fn belt(node: &Gd<StaticBody3D>) -> (Vector3, Vector3) {
    (node.get_constant_linear_velocity(), node.get_constant_angular_velocity())
}

/// A body node's collision exceptions.
///
/// The engine keeps an exception after the other body is freed, and then logs an error on each
/// reading of the list. Those that were seen alive are removed here; the others cannot be named.
pub struct Exceptions {
    node: Gd<PhysicsBody3D>,
    others: Vec<(Rid, InstanceId)>,
    has_unnamed: Option<bool>,
}

impl Exceptions {
    pub fn of(node: Gd<PhysicsBody3D>) -> Self {
        Self { node, others: Vec::new(), has_unnamed: None }
    }

    /// The excepted bodies. A list that makes the engine complain is read on audits only, muted.
    pub fn read(&mut self, is_audit: bool) -> impl Iterator<Item = Rid> {
        for (rid, _) in self.others.extract_if(.., |(_, id)| !id.lookup_validity()) {
            PhysicsServer3D::singleton().body_remove_collision_exception(self.node.get_rid(), rid);
        }
        if self.has_unnamed == Some(false) {
            self.reread();
        } else if is_audit {
            report::muted(|| self.reread());
        }
        self.others.iter().map(|(rid, _)| *rid)
    }

    fn reread(&mut self) {
        let listed = self.node.get_collision_exceptions();
        if listed.is_empty() {
            self.others.clear();
            self.has_unnamed = Some(false);
            return;
        }
        let listed = listed.upcast_any_array();
        let bodies = listed.iter_shared().filter_map(|it| it.try_to::<Gd<PhysicsBody3D>>().ok());
        self.others.clear();
        self.others.extend(bodies.map(|body| (body.get_rid(), body.instance_id())));
        self.has_unnamed = Some(self.others.len() < listed.len());
    }
}
