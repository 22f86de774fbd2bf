//! The `KCC`'s body in the physics engine: a kinematic body with one capsule.

use std::cell::Cell;

use glam::Affine3A;
use godot::classes::physics_server_3d::{BodyMode, BodyState};
use godot::classes::{CapsuleShape3D, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_world::character::{CapsuleSize, NodePose};

use crate::support::convert::{ToCore, ToEngine};

/// The index of the capsule among the body's shapes.
const CAPSULE_INDEX: i32 = 0;

pub struct KccBody {
    node: Gd<StaticBody3D>,
    pub rid: Rid,
    capsule: Gd<CapsuleShape3D>,
    shape_owner: u32,
    /// What the engine was last told of the capsule.
    written_capsule: Cell<CapsuleSize>,
}

impl KccBody {
    /// Makes `node` kinematic, and gives it a capsule.
    pub fn new(mut node: Gd<StaticBody3D>) -> Self {
        let rid = node.get_rid();
        let shape_owner = node.clone().create_shape_owner(&node);
        let capsule = CapsuleShape3D::new_gd();
        node.shape_owner_add_shape(shape_owner, &capsule);
        let mut server = PhysicsServer3D::singleton();
        server.body_set_mode(rid, BodyMode::KINEMATIC);
        // A navigation mesh is baked round each shape that a `StaticBody3D` node calls enabled. So
        // the node calls the capsule disabled, while the physics server has it on.
        node.shape_owner_set_disabled(shape_owner, true);
        server.body_set_shape_disabled(rid, CAPSULE_INDEX, false);
        let written_capsule = Cell::new(CapsuleSize { radius: 0.0, height: 0.0, is_solid: true });
        Self { node, rid, capsule, shape_owner, written_capsule }
    }

    /// The node, unless a script has freed it. It is lent because cloning it takes a lock.
    pub fn node(&self) -> Option<&Gd<StaticBody3D>> {
        self.node.is_instance_valid().then_some(&self.node)
    }

    /// A warning for the game's author, if the node has collision shapes of its own.
    pub fn shape_warning(&self) -> Option<String> {
        let count = self.node()?.get_shape_owners().len().saturating_sub(1);
        (count > 0).then(|| format!(
            "it moves as a capsule of its own radius and height, and ignores the {count} collision shape(s) under it"
        ))
    }

    /// Where the node is. Outside the tree, its own transform counts as the global one.
    pub fn pose(&self) -> Option<NodePose> {
        let node = self.node()?;
        let local = node.get_transform().to_core();
        let global =
            if node.is_inside_tree() { node.get_global_transform().to_core() } else { local };
        Some(NodePose { global, local })
    }

    /// Sets the node's global transform. Scripts may run.
    pub fn set_pose(&self, pose: Affine3A) {
        let Some(mut node) = self.node().cloned() else { return };
        if node.is_inside_tree() {
            node.set_global_transform(pose.to_engine());
        } else {
            node.set_transform(pose.to_engine());
        }
    }

    /// Whether a global transform can be turned into a local one.
    pub fn has_invertible_parent(&self) -> bool {
        let node = self.node().filter(|node| node.is_inside_tree());
        let parent = node.and_then(|node| node.get_parent_node_3d());
        parent.is_none_or(|parent| parent.get_global_transform().to_core().inverse().is_finite())
    }

    /// Puts the body at `pose` with no motion in between. It is static meanwhile, since a kinematic body
    /// would get there by a velocity.
    pub fn teleport(&self, pose: Affine3A) {
        let Some(node) = self.node().filter(|node| node.is_inside_tree()) else { return };
        let mut server = PhysicsServer3D::singleton();
        server.body_set_mode(self.rid, BodyMode::STATIC);
        server.body_set_state(self.rid, BodyState::TRANSFORM, &pose.to_engine().to_variant());
        server.body_set_mode(self.rid, BodyMode::KINEMATIC);
        node.clone().reset_physics_interpolation();
    }

    /// Sizes the capsule. One that is not solid is taken off its layers on the physics server, while the
    /// node keeps them.
    pub fn set_capsule(&self, capsule: CapsuleSize) {
        let old = self.written_capsule.replace(capsule);
        if capsule.is_solid && capsule == old {
            return;
        }
        let Some(node) = self.node() else { return };
        if capsule.radius != old.radius || capsule.height != old.height {
            let mut shape = self.capsule.clone();
            shape.set_radius(capsule.radius);
            shape.set_height(capsule.height);
            let centre = Transform3D::new(Basis::IDENTITY, Vector3::UP * capsule.height / 2.0);
            node.clone().shape_owner_set_transform(self.shape_owner, centre);
        }
        // While the capsule is not solid this runs on each move, since a script may set the node's layers.
        if !capsule.is_solid || !old.is_solid {
            let layer = if capsule.is_solid { node.get_collision_layer() } else { 0 };
            let mask = if capsule.is_solid { node.get_collision_mask() } else { 0 };
            let mut server = PhysicsServer3D::singleton();
            server.body_set_collision_layer(self.rid, layer);
            server.body_set_collision_mask(self.rid, mask);
        }
    }
}
