//! The joints between a vehicle and its trailers, and where the trailers go in a teleport.
//!
//! A vehicle and the rigid bodies that are jointed to it make an *assembly*.

use glam::{Quat, Vec3};

use crate::BodyState;

/// The two ends of a joint that still holds are nearer to each other than this, in metres.
const MAX_HITCH_GAP: f32 = 0.1;

/// A joint between two bodies of an assembly.
#[derive(Clone, Copy, Debug)]
pub struct Hitch {
    /// Where the joint is on each of the two bodies.
    pub ends: [HitchEnd; 2],
    /// A hinge turns only about the X axis of its ends. Any other joint is taken as a ball joint.
    pub is_hinge: bool,
}

/// Where a joint is on one of its bodies.
#[derive(Clone, Copy, Debug)]
pub struct HitchEnd {
    /// The body's index in the assembly.
    pub body: usize,
    /// The joint's position in the body's space.
    pub position: Vec3,
    /// The joint's rotation in the body's space.
    pub rotation: Quat,
}

/// The new states of an assembly's bodies when its vehicle is teleported to `target`. `bodies` starts
/// with the vehicle, and `hitches` is in order from the vehicle outwards.
///
/// Each body keeps its pose relative to the body that tows it. One for which `has_wheels` is true
/// keeps only its yaw at the hitch, so that a trailer which had tipped over is set on its wheels.
pub fn teleport_assembly(
    bodies: &[BodyState],
    has_wheels: impl Fn(usize) -> bool,
    hitches: &[Hitch],
    target: &BodyState,
) -> Vec<BodyState> {
    let Some(vehicle) = bodies.first() else { return Vec::new() };
    let mut moved: Vec<_> = bodies.iter().map(|body| moved_with(body, vehicle, target)).collect();
    let mut is_placed = vec![false; bodies.len()];
    is_placed[0] = true;
    for Hitch { ends: [first, second], .. } in hitches {
        let (front, rear) = if is_placed[first.body] { (first, second) } else { (second, first) };
        if is_placed[rear.body] {
            continue;
        }
        let tractor = moved[front.body];
        let mut trailer = moved_with(&bodies[rear.body], &bodies[front.body], &tractor);
        let hitch_point = tractor.position + tractor.rotation * front.position;
        let gap = hitch_point.distance(trailer.position + trailer.rotation * rear.position);
        if has_wheels(rear.body) && gap < MAX_HITCH_GAP {
            // The rotation that the trailer has when it stands straight behind the tractor.
            let in_line = tractor.rotation * front.rotation * rear.rotation.inverse();
            let heading = trailer.rotation * in_line.inverse() * tractor.forward();
            let yaw = libm::atan2f(-heading.dot(tractor.right()), heading.dot(tractor.forward()));
            trailer.rotation = (Quat::from_axis_angle(tractor.up(), yaw) * in_line).normalize();
            trailer.position = hitch_point - trailer.rotation * rear.position;
        }
        moved[rear.body] = trailer;
        is_placed[rear.body] = true;
    }
    moved
}

/// `body`, as if it were fixed to another body that goes from `from` to `to`.
fn moved_with(body: &BodyState, from: &BodyState, to: &BodyState) -> BodyState {
    let turn = to.rotation * from.rotation.inverse();
    let arm: Vec3 = turn * (body.position - from.position);
    BodyState {
        position: to.position + arm,
        rotation: (turn * body.rotation).normalize(),
        linear: to.linear + to.angular.cross(arm),
        angular: to.angular,
    }
}
