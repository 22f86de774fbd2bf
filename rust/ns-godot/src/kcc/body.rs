//! The node and its capsule, kept equal to the state.

use std::cell::Cell;

use glam::Affine3A;
use godot::classes::physics_server_3d::{BodyMode, BodyState};
use godot::classes::{CapsuleShape3D, Engine, PhysicsServer3D, StaticBody3D};
use godot::prelude::*;
use ns_collision::BodyId;

use super::simulation::CharacterSimulation;
use crate::support::convert::{ToCore, ToEngine};
use ns_net::Role;

/// The index of the capsule among the body's shapes.
const CAPSULE_INDEX: i32 = 0;

/// The node's pose as it was last read or written.
#[derive(Clone, Copy)]
pub struct ShownPose {
    pub pose: Affine3A,
    pub local_pose: Transform3D,
}

pub struct KccBody {
    node: Gd<StaticBody3D>,
    pub rid: Rid,
    capsule: Gd<CapsuleShape3D>,
    shape_owner: u32,
    /// The capsule's radius and height, and whether it collides.
    shape: Cell<(f32, f32, bool)>,
    pub last_ground: Cell<Option<BodyId>>,
    pub shown: Cell<ShownPose>,
    /// The node has entered the tree since it was last read.
    pub is_newly_placed: Cell<bool>,
}

impl KccBody {
    pub fn new(mut node: Gd<StaticBody3D>) -> Self {
        let (pose, local_pose) = (Affine3A::IDENTITY, Transform3D::IDENTITY);
        let (shape_owner, capsule) =
            (node.clone().create_shape_owner(&node), CapsuleShape3D::new_gd());
        node.shape_owner_add_shape(shape_owner, &capsule);
        let mut server = PhysicsServer3D::singleton();
        server.body_set_mode(node.get_rid(), BodyMode::KINEMATIC);
        // A navigation mesh is baked round each shape that a `StaticBody3D` node calls enabled. So
        // the node calls the capsule disabled, while the physics server has it on.
        node.shape_owner_set_disabled(shape_owner, true);
        server.body_set_shape_disabled(node.get_rid(), CAPSULE_INDEX, false);
        Self {
            rid: node.get_rid(),
            node,
            capsule,
            shape_owner,
            shape: Cell::new((0.0, 0.0, true)),
            last_ground: Cell::default(),
            shown: Cell::new(ShownPose { pose, local_pose }),
            is_newly_placed: Cell::new(true),
        }
    }

    /// What is wrong with the node's set-up.
    pub fn warning(&self) -> Option<String> {
        let count =
            self.node()?.get_shape_owners().len().checked_sub(1).filter(|count| *count > 0)?;
        Some(format!(
            "it moves as a capsule of its own radius and height, and ignores the {count} collision shape(s) under it"
        ))
    }

    /// The node, unless a script has freed it.
    pub fn node(&self) -> Option<Gd<StaticBody3D>> {
        self.seen().cloned()
    }

    /// The same, to read. godot-rust takes a lock to clone a pointer.
    pub fn seen(&self) -> Option<&Gd<StaticBody3D>> {
        self.node.is_instance_valid().then_some(&self.node)
    }

    /// Its global transform; outside the tree, its own.
    pub fn pose(&self) -> Option<Affine3A> {
        self.seen().map(pose_of)
    }

    /// Its pose as it was last read or written.
    pub fn shown_pose(&self) -> Affine3A {
        self.shown.get().pose
    }

    /// Whether a global transform can be turned into a local one.
    pub fn has_sound_parent(&self) -> bool {
        let parent = self.node.is_inside_tree().then(|| self.node.get_parent_node_3d()).flatten();
        parent.is_none_or(|parent| parent.get_global_transform().to_core().inverse().is_finite())
    }
}

pub fn pose_of(node: &Gd<StaticBody3D>) -> Affine3A {
    if node.is_inside_tree() { node.get_global_transform() } else { node.get_transform() }.to_core()
}

impl CharacterSimulation {
    /// Shows the state in the node.
    pub fn write_node(&self) {
        let Some(node) = self.body.seen() else { return };
        let is_in_world = self.membership.borrow().is_some();
        if !is_in_world && Engine::singleton().is_editor_hint() {
            return self.write_shape();
        }
        let (pose, is_jump) = {
            let state = &self.character.core().state;
            let pose = Affine3A::from_rotation_translation(
                state.orientation.body_rotation(),
                state.data.target_position,
            );
            (pose, state.is_newly_placed())
        };
        self.write_shape();
        if pose != self.body.shown.get().pose && self.body.has_sound_parent() {
            // The new pose is noted first, since a script can hear of the move and call back.
            self.body.shown.set(ShownPose { pose, ..self.body.shown.get() });
            let mut writable = node.clone();
            if node.is_inside_tree() {
                writable.set_global_transform(pose.to_engine());
            } else {
                writable.set_transform(pose.to_engine());
            }
            let Some(pose) = self.body.pose() else { return };
            self.body.shown.set(ShownPose { pose, local_pose: node.get_transform() });
        }
        if is_jump {
            self.stop_body_racing();
            if let Some(space) = self.host().space {
                space.collision().note_character_stopped(self.character.core().body.id);
            }
        }
        self.place_head();
    }

    /// Puts the engine's body in its new place at once. Being kinematic, it would race there over
    /// one tick and fling whatever it touches.
    pub fn stop_body_racing(&self) {
        let Some(mut node) = self.body.node().filter(|node| node.is_inside_tree()) else { return };
        let (mut server, rid) = (PhysicsServer3D::singleton(), node.get_rid());
        server.body_set_mode(rid, BodyMode::STATIC);
        server.body_set_state(
            rid,
            BodyState::TRANSFORM,
            &self.body.shown.get().pose.to_engine().to_variant(),
        );
        server.body_set_mode(rid, BodyMode::KINEMATIC);
        node.reset_physics_interpolation();
    }

    /// Sizes the capsule, and takes a character that is not solid off the server's layers.
    pub fn write_shape(&self) {
        let shape @ (radius, height, is_solid) = {
            let core = self.character.core();
            (
                core.settings.radius,
                core.height(),
                core.state.is_solid() && self.entity.network.role() != Role::Hidden,
            )
        };
        let (old_radius, old_height, was_solid) = self.body.shape.replace(shape);
        let is_same = is_solid && shape == (old_radius, old_height, was_solid);
        let Some(mut node) = (!is_same).then(|| self.body.node()).flatten() else { return };
        if (radius, height) != (old_radius, old_height) {
            let mut capsule = self.body.capsule.clone();
            capsule.set_radius(radius);
            capsule.set_height(height);
            let raised = Transform3D::new(Basis::IDENTITY, Vector3::UP * height / 2.0);
            node.shape_owner_set_transform(self.body.shape_owner, raised);
        }
        // Again on each move, since a script may have set the node's layers.
        if !(is_solid && was_solid) {
            let (mut server, kept) = (PhysicsServer3D::singleton(), u32::from(is_solid));
            server.body_set_collision_layer(node.get_rid(), node.get_collision_layer() * kept);
            server.body_set_collision_mask(node.get_rid(), node.get_collision_mask() * kept);
        }
    }

    pub fn note_ground(&self) {
        if let Some(ground) = &self.character.core().state.data.ground {
            self.body.last_ground.set(Some(ground.body));
        }
    }
}
