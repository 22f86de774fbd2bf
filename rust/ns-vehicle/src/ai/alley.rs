//! Finds out whether a vehicle is between two walls, and how to reverse between them.

use glam::Vec3;

use super::avoidance::{RoadScanner, pursuit_curvature};

/// A vehicle can turn round between walls that are this many of its lengths apart.
const TURNING_WIDTH: f32 = 1.45;
/// In reverse, it aims at the middle of the alley this far behind its rear axle, in metres.
const LOOK_BEHIND: f32 = 4.0;

/// Two walls that are too close together to turn round between.
pub(super) struct Alley {
    /// The point between the walls that is beside the vehicle's middle.
    middle: Vec3,
    /// The unit direction of the walls, on the side of the vehicle's nose.
    direction: Vec3,
}

impl Alley {
    /// The alley that the vehicle is in, if it is in one.
    pub fn find(scanner: &mut RoadScanner) -> Option<Self> {
        let max_width = TURNING_WIDTH * scanner.senses.bounds.extents().z;
        let left = scanner.wall_beside(-1.0, max_width)?;
        let right = scanner.wall_beside(1.0, max_width)?;
        let across = (left.normal - right.normal).try_normalize()?;
        let forward = scanner.vehicle.chassis.state.forward();
        let direction = forward.reject_from_normalized(across).try_normalize()?;
        let width = (right.point - left.point).dot(across);
        (width < max_width).then(|| Self { middle: left.point.midpoint(right.point), direction })
    }

    /// The steering that takes the vehicle backwards along the middle.
    pub fn reversing_steer(&self, scanner: &RoadScanner) -> f32 {
        let vehicle = scanner.vehicle;
        let body = &vehicle.chassis.state;
        let pivot = vehicle.chassis.to_world(Vec3::Z * vehicle.layout.pivot_z);
        let along = (pivot - self.middle).dot(self.direction) - LOOK_BEHIND;
        let aim = self.middle + self.direction * along;
        // Seen backwards, the vehicle's right is on the left.
        vehicle.steer_for(-pursuit_curvature(pivot, -body.forward(), body.up(), aim))
    }
}
