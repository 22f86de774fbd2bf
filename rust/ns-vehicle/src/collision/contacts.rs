//! The points at which a vehicle touches another body, or nearly does.

use glam::Vec3;
use ns_collision::{BodyId, Nearby};
use rapier3d::parry::query::{ContactManifold, DefaultQueryDispatcher, PersistentQueryDispatcher};
use rapier3d::prelude::Pose;

use crate::wheel::Wheel;
use crate::{ChassisShape, DynamicBody};

/// One point of a contact, in world space.
#[derive(Clone, Copy)]
pub(super) struct ContactPoint {
    /// The point on the vehicle.
    pub point: Vec3,
    /// The direction from the other body to the vehicle.
    pub normal: Vec3,
    /// The distance between the two. It is negative where they overlap.
    pub gap: f32,
}

/// The points at which the chassis is within `max_gap` of the body `other`. Where two faces meet,
/// these are the corners of the area that they share.
pub(super) fn chassis_contacts(
    shape: &ChassisShape,
    chassis: &DynamicBody,
    other: BodyId,
    nearby: &Nearby,
    max_gap: f32,
) -> Vec<ContactPoint> {
    // Positions are measured from the centre of mass, which keeps them precise in a large level.
    let center = chassis.center();
    let body_pose = Pose::from_parts(chassis.state.position - center, chassis.state.rotation);
    let mut points = Vec::new();
    for (_, (other_pose, solid)) in nearby.convex_shapes(center).filter(|it| it.0.id == other) {
        for (piece_pose, piece) in &shape.pieces {
            let pose = body_pose * *piece_pose;
            let mut manifold = ContactManifold::<(), ()>::new();
            let result = DefaultQueryDispatcher.contact_manifold_convex_convex(
                &pose.inv_mul(&other_pose),
                &**piece,
                &*solid,
                None,
                None,
                max_gap,
                &mut manifold,
            );
            if result.is_err() {
                continue;
            }
            let normal = -(pose.rotation * manifold.local_n1);
            for contact in manifold.points.iter().filter(|contact| contact.dist <= max_gap) {
                let point = center + pose * contact.local_p1;
                points.push(ContactPoint { point, normal, gap: contact.dist });
            }
        }
    }
    points
}

/// The points at which the body `other` has held a wheel back in the last step.
pub(super) fn wheel_contacts(
    wheels: &[Wheel],
    other: BodyId,
) -> impl Iterator<Item = ContactPoint> {
    let barriers = wheels.iter().filter_map(|wheel| wheel.barrier);
    barriers
        .filter(move |barrier| barrier.body == other && barrier.impulse > 0.0)
        .map(|barrier| ContactPoint { point: barrier.point, normal: barrier.normal, gap: 0.0 })
}
