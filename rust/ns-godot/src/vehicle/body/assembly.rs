//! What the network and saving do to a `RigidBody3D`: freezing it, hiding it, and drawing it elsewhere.

use glam::Vec3;
use godot::classes::PhysicsServer3D;
use godot::classes::rigid_body_3d::FreezeMode;
use ns_collision::BodyId;
use ns_core::ObjectId;
use ns_vehicle::BodyState;
use ns_world::vehicle::AssemblyBody;

use super::RigidBodyNode;
use super::state::pose_of;
use crate::mirror::body_rid;
use crate::network::{self, TakeOver};
use crate::support::convert::{ToCore, ToEngine};
use crate::support::ids::object_id;
use godot::prelude::*;

impl AssemblyBody for RigidBodyNode {
    fn object(&self) -> Option<ObjectId> {
        self.with_node(|node| Some(object_id(node)))
    }

    fn mask(&self) -> u32 {
        self.with_node(|node| node.get_collision_mask())
    }

    fn node_position(&self) -> Vec3 {
        self.with_node(|node| node.get_global_position().to_core())
    }

    fn gravity(&self) -> Vec3 {
        self.with_node(|node| node.get_gravity().to_core())
    }

    fn set_velocity(&self, linear: Vec3, angular: Option<Vec3>) {
        let Some(mut node) = self.node() else { return };
        node.set_linear_velocity(linear.to_engine());
        if let Some(angular) = angular {
            node.set_angular_velocity(angular.to_engine());
        }
    }

    fn set_collision_exception(&self, other: BodyId, is_excepted: bool) {
        let mut server = PhysicsServer3D::singleton();
        self.with_node(|node| {
            if is_excepted {
                server.body_add_collision_exception(node.get_rid(), body_rid(other));
            } else {
                server.body_remove_collision_exception(node.get_rid(), body_rid(other));
            }
        });
    }

    fn freeze_to_follow(&self) {
        if let Some(mut node) = self.node() {
            self.network_freezer.freeze(&mut node, Some(FreezeMode::KINEMATIC));
        }
    }

    fn stop_following(&self) {
        self.network_freezer.thaw(self.node());
    }

    fn freeze_to_animate(&self, is_animated: bool) {
        match self.node() {
            Some(mut node) if is_animated => self.animation_freezer.freeze(&mut node, None),
            node => self.animation_freezer.thaw(node),
        }
    }

    fn move_frozen(&self, state: &BodyState) {
        if let Some(mut node) = self.node_in_tree() {
            node.set_global_transform(pose_of(state));
            node.force_update_transform();
        }
    }

    fn set_hidden(&self, is_hidden: bool) {
        let Some(mut node) = self.node() else { return };
        // Only the physics server's layer changes, so the game's own stays on the node.
        let layer = if is_hidden { 0 } else { node.get_collision_layer() };
        PhysicsServer3D::singleton().body_set_collision_layer(node.get_rid(), layer);

        // The session hides a vehicle, and a body with an `NsNetworkBody`, but knows of no other.
        let is_in_session = node.is_class("NsVehicle") || network::has_network_body(&node);
        let makes_invisible = is_hidden && !is_in_session && node.is_visible();
        if self.is_made_invisible.replace(makes_invisible) != makes_invisible {
            node.set_visible(!makes_invisible);
        }
    }

    fn set_taken_over(&self, is_taken_over: bool) {
        self.take_over.set(match self.node() {
            Some(node) if is_taken_over && !node.is_class("NsVehicle") => TakeOver::of(&node),
            _ => None,
        });
    }

    fn draw_at(&self, state: &BodyState) {
        if let Some(mut node) = self.node_in_tree() {
            node.set_ignore_transform_notification(true);
            node.set_global_transform(pose_of(state));
            node.set_ignore_transform_notification(false);
        }
    }

    fn reset_interpolation(&self) {
        if let Some(mut node) = self.node() {
            node.reset_physics_interpolation();
        }
    }

    fn record_detached_wheels(&self) {
        for wheel in self.wheels() {
            if let Some(state) = wheel.visual.detached_state().filter(BodyState::is_valid) {
                wheel.with(|wheel| wheel.state.detached_body = Some(state));
            }
        }
    }

    fn follow_detached_wheels(&self, states: &mut dyn Iterator<Item = Option<BodyState>>) {
        for (wheel, state) in self.wheels().iter().zip(states) {
            if let Some(state) = state {
                wheel.visual.keep_detached_near(&state);
            }
        }
    }

    fn update_detached_wheels(&self, emits_signals: bool) {
        for wheel in self.wheels() {
            wheel.update_detached(emits_signals);
        }
    }

    fn reload_detached_wheels(&self) {
        for wheel in self.wheels() {
            wheel.update_detached(false);
            wheel.visual.free_detached_body();
        }
    }
}
