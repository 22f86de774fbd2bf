//! Where a body is and how it moves, from its node and from the server.

use glam::Vec3;
use godot::classes::PhysicsDirectBodyState3D;
use godot::prelude::*;

use crate::support::convert::ToCore;

/// A node and its body on the server are in one place if they are this near, in metres.
const SAME_PLACE: f32 = 1e-3;

/// A node moves before its body does, but a body can also be moved on the server alone.
#[derive(Default)]
pub struct Poses {
    pub server: Transform3D,
    pub node: Option<Transform3D>,
    node_moved_on: u64,
    follows_server: bool,
}

impl Poses {
    pub fn new(server: Transform3D, node: Option<Transform3D>) -> Self {
        let is_apart = |node: Transform3D| node.origin.distance_to(server.origin) > SAME_PLACE;
        Self { server, node, node_moved_on: 0, follows_server: node.is_none_or(is_apart) }
    }

    /// The pose that was set last.
    pub fn newest(
        &mut self,
        server: Transform3D,
        node: Option<Transform3D>,
        tick: u64,
    ) -> Transform3D {
        if node != self.node {
            (self.node_moved_on, self.follows_server) = (tick, false);
        } else if server != self.server && tick > self.node_moved_on + 1 {
            self.follows_server = true;
        }
        (self.server, self.node) = (server, node);
        node.filter(|_| !self.follows_server).unwrap_or(server)
    }
}

/// The linear velocity of a body's origin and its angular velocity. Only the velocity at a point
/// includes a static body's surface speed on both backends.
pub fn velocities(state: &Gd<PhysicsDirectBodyState3D>) -> (Vec3, Vec3) {
    let [origin, along_x, along_y] = [Vector3::ZERO, Vector3::RIGHT, Vector3::UP]
        .map(|point| state.get_velocity_at_local_position(point).to_core());
    let (along_x, along_y) = (along_x - origin, along_y - origin);
    (origin, Vec3::new(along_y.z, -along_x.z, along_x.y))
}
