//! Reads where a body is and how it moves.
//!
//! A body has two poses. Its node's is usually the newer, since the physics server follows the node
//! up to a tick later. But a script can also move a body on the server alone, and the node then stays
//! behind. [`PoseTracker`] watches both, and believes the one that was set last.

use glam::{Affine3A, Vec3};
use godot::classes::PhysicsDirectBodyState3D;
use godot::prelude::*;
use ns_collision::BodyId;
use rustc_hash::FxHashMap;

use crate::support::convert::ToCore;

/// A node and its body on the server count as being in one place if they are this near, in metres.
const SAME_PLACE_DISTANCE: f32 = 1e-3;
/// Two poses that are farther apart than this are not just one tick of a steady motion apart, in metres.
const JUMP_DISTANCE: f32 = 0.25;

/// The two poses of one body, as they were last read.
#[derive(Default)]
pub struct PoseTracker {
    pub on_server: Transform3D,
    of_node: Option<Transform3D>,
    node_moved_tick: u64,
    is_server_newer: bool,
}

impl PoseTracker {
    /// If the two poses differ at the first reading, the server's is believed.
    pub fn new(on_server: Transform3D, of_node: Option<Transform3D>) -> Self {
        let is_server_newer = of_node
            .is_none_or(|pose| pose.origin.distance_to(on_server.origin) > SAME_PLACE_DISTANCE);
        Self { on_server, of_node, node_moved_tick: 0, is_server_newer }
    }

    /// Takes the poses that were read in `tick`.
    pub fn update(&mut self, on_server: Transform3D, of_node: Option<Transform3D>, tick: u64) {
        if of_node != self.of_node {
            self.node_moved_tick = tick;
            self.is_server_newer = false;
        } else if on_server != self.on_server && tick > self.node_moved_tick + 1 {
            // The server's pose has changed too late for it to be following the node.
            self.is_server_newer = true;
        }
        self.on_server = on_server;
        self.of_node = of_node;
    }

    /// Whether the node and its body on the server are in quite different places.
    pub fn are_far_apart(&self) -> bool {
        self.of_node.is_some_and(|it| it.origin.distance_to(self.on_server.origin) > JUMP_DISTANCE)
    }

    /// The pose that was set last.
    pub fn newest(&self) -> Transform3D {
        match self.of_node {
            Some(pose) if !self.is_server_newer => pose,
            _ => self.on_server,
        }
    }
}

/// The predicted bodies whose nodes a client draws apart from them. Their nodes' poses mean nothing to
/// the collision scene. Each has the transform from the body to its node, and the tick of that.
#[derive(Default)]
pub struct DrawnShifts(FxHashMap<BodyId, (Affine3A, u64)>);

impl DrawnShifts {
    /// Forgets the bodies that were not drawn apart in the tick before `tick`.
    pub fn begin_tick(&mut self, tick: u64) {
        self.0.retain(|_, (_, drawn_on)| *drawn_on + 1 >= tick);
    }

    pub fn set(&mut self, id: BodyId, shift: Option<Affine3A>, tick: u64) {
        match shift {
            Some(shift) => self.0.insert(id, (shift, tick)),
            None => self.0.remove(&id),
        };
    }

    pub fn get(&self, id: BodyId) -> Option<Affine3A> {
        self.0.get(&id).map(|(shift, _)| *shift)
    }
}

/// The linear velocity of a body's origin, and its angular velocity.
///
/// Both are worked out from the velocities of three points. On both backends, only the velocity at a
/// point includes the surface speed of a static body.
pub fn read_velocities(state: &Gd<PhysicsDirectBodyState3D>) -> (Vec3, Vec3) {
    let velocity_at = |point| state.get_velocity_at_local_position(point).to_core();
    let linear = velocity_at(Vector3::ZERO);
    // These are the cross products of the angular velocity with the X axis and with the Y axis.
    let cross_x = velocity_at(Vector3::RIGHT) - linear;
    let cross_y = velocity_at(Vector3::UP) - linear;
    (linear, Vec3::new(cross_y.z, -cross_x.z, cross_x.y))
}
