//! The `KCC`'s body in the physics engine: a kinematic body with one capsule.
//!
//! An extension is not told when a script sets one of the properties that the node inherits, and cannot
//! take one away. So they are read before each move. Those that mean nothing for a character are
//! read now and then, and are put back, with a message.

use std::cell::Cell;

use glam::{Affine3A, BVec3};
use godot::classes::physics_server_3d::BodyMode;
use godot::classes::{CapsuleShape3D, Engine, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_kcc::{Character, CharacterBodySettings};
use ns_world::character::{CapsuleSize, CharacterBody, NodePose};

use super::node::KccNode;
use crate::mirror::body_id;
use crate::support::convert::{ANGULAR_AXES, LINEAR_AXES, ToCore, ToEngine};
use crate::support::teleport::teleport_if_kinematic;

/// The index of the capsule among the body's shapes.
const CAPSULE_INDEX: i32 = 0;
/// The starts of the names of the inherited properties that mean nothing for a character. The
/// inspector hides those.
pub const UNSUPPORTED_PROPERTIES: [&str; 4] = [
    "axis_lock_angular_",
    "constant_linear_velocity",
    "constant_angular_velocity",
    "physics_material_override",
];

/// The capsule shape of a `KCC`.
pub struct KccCapsule {
    shape: Gd<CapsuleShape3D>,
    shape_owner: u32,
    /// What the engine was last told of the capsule.
    written_size: Cell<CapsuleSize>,
}

impl KccCapsule {
    /// Makes `node` kinematic, and gives it a capsule.
    pub fn add_to(mut node: Gd<StaticBody3D>) -> Self {
        let shape_owner = node.clone().create_shape_owner(&node);
        let shape = CapsuleShape3D::new_gd();
        node.shape_owner_add_shape(shape_owner, &shape);
        let mut server = PhysicsServer3D::singleton();
        server.body_set_mode(node.get_rid(), BodyMode::KINEMATIC);
        // A navigation mesh is baked round each shape that a `StaticBody3D` node calls enabled. So
        // the node calls the capsule disabled, while the physics server has it on.
        node.shape_owner_set_disabled(shape_owner, true);
        server.body_set_shape_disabled(node.get_rid(), CAPSULE_INDEX, false);
        let written_size = Cell::new(CapsuleSize { radius: 0.0, height: 0.0, is_solid: true });
        Self { shape, shape_owner, written_size }
    }
}

impl CharacterBody for KccNode {
    fn take_has_entered_tree(&self) -> bool {
        let has_entered_tree = self.has_entered_tree.take();
        if has_entered_tree && let Some(warning) = self.shape_warning() {
            self.report_warning("shapes", warning);
        }
        has_entered_tree
    }

    fn read_settings(&self, settings: &mut CharacterBodySettings) {
        let Some(node) = self.body() else { return };
        settings.id = body_id(self.rid);
        settings.layer = node.get_collision_layer();
        settings.mask = node.get_collision_mask();
        settings.locked_axes = BVec3::from(LINEAR_AXES.map(|axis| node.get_axis_lock(axis)));
    }

    /// Resets each unsupported property that a script has changed, and logs what to use instead.
    fn reset_unsupported_settings(&self) {
        let Some(node) = self.body() else { return };
        // The errors are logged last, because a game's logger may free the node.
        let mut errors = Vec::new();
        for axis in ANGULAR_AXES {
            if node.get_axis_lock(axis) {
                node.clone().set_axis_lock(axis, false);
                let advice = "it stays upright by itself, and facing_mode says what turns it";
                errors.push(("an angular axis lock", advice));
            }
        }
        if node.get_constant_linear_velocity() != Vector3::ZERO {
            node.clone().set_constant_linear_velocity(Vector3::ZERO);
            errors.push(("constant_linear_velocity", "use set_input_velocity() or velocity"));
        }
        if node.get_constant_angular_velocity() != Vector3::ZERO {
            node.clone().set_constant_angular_velocity(Vector3::ZERO);
            errors.push(("constant_angular_velocity", "use add_look_rotation()"));
        }
        if node.get_physics_material_override().is_some() {
            node.clone().set_physics_material_override(Gd::null_arg());
            let advice = "a body bounces off it by the body's own material";
            errors.push(("physics_material_override", advice));
        }
        for (setting, advice) in errors {
            self.report_error(setting, format_args!("{setting} does not work on a KCC: {advice}"));
        }
    }

    fn follows_state(&self) -> bool {
        self.body().is_some() && (self.is_in_world() || !Engine::singleton().is_editor_hint())
    }

    fn is_related_to_parent(&self, body: BodyId) -> bool {
        let parent = self.body().and_then(|node| node.get_parent_node_3d());
        let (Some(parent), Some(other)) = (parent, self.node_of::<Node>(body)) else {
            return false;
        };
        let parent = parent.upcast::<Node>();
        parent == other || parent.is_ancestor_of(&other) || other.is_ancestor_of(&parent)
    }

    fn write_look(&self, character: &Character) {
        if self.drawing.head.get() != ObjectId::default() {
            let look = character.core().state.orientation.look_rotation();
            self.turn_head(look);
        }
    }

    fn invalidate_body(&self) {
        if let Some(space) = self.space() {
            space.collision().note_character_stopped(body_id(self.rid));
        }
    }

    /// Outside the tree, its own transform counts as the global one.
    fn pose(&self) -> Option<NodePose> {
        let node = self.body()?;
        let local = node.get_transform().to_core();
        let is_inside_tree = self.is_in_world() || node.is_inside_tree();
        let global = if is_inside_tree { node.get_global_transform().to_core() } else { local };
        Some(NodePose { global, local })
    }

    fn global_pose_in_world(&self) -> Option<Affine3A> {
        let is_in_same_world = self.is_in_world() && !self.has_entered_tree.get();
        is_in_same_world.then(|| Some(self.body()?.get_global_transform().to_core()))?
    }

    fn write_local_pose(&self, pose: Affine3A) {
        if let Some(node) = self.body() {
            node.clone().set_transform(pose.to_engine());
        }
    }

    fn write_pose(&self, pose: Affine3A) {
        let Some(mut node) = self.body().cloned() else { return };
        if node.is_inside_tree() {
            node.set_global_transform(pose.to_engine());
        } else {
            node.set_transform(pose.to_engine());
        }
    }

    fn has_invertible_parent(&self) -> bool {
        let node = self.body().filter(|node| node.is_inside_tree());
        let parent = node.and_then(|node| node.get_parent_node_3d());
        parent.is_none_or(|parent| parent.get_global_transform().to_core().inverse().is_finite())
    }

    fn teleport_body(&self, pose: Affine3A) {
        let Some(node) = self.body().filter(|node| node.is_inside_tree()) else { return };
        teleport_if_kinematic(self.rid, pose.to_engine());
        node.clone().reset_physics_interpolation();
    }

    /// Sizes the capsule. One that is not solid is taken off its layers on the physics server, while the
    /// node keeps them.
    fn write_capsule(&self, capsule: CapsuleSize) {
        let old = self.capsule.written_size.replace(capsule);
        if capsule.is_solid && capsule == old {
            return;
        }
        let Some(node) = self.body() else { return };
        if capsule.radius != old.radius || capsule.height != old.height {
            let mut shape = self.capsule.shape.clone();
            shape.set_radius(capsule.radius);
            shape.set_height(capsule.height);
            let centre = Transform3D::new(Basis::IDENTITY, Vector3::UP * capsule.height / 2.0);
            node.clone().shape_owner_set_transform(self.capsule.shape_owner, centre);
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
