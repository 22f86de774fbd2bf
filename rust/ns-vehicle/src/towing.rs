//! Where the bodies that a vehicle tows go when the vehicle is put somewhere else.

use glam::{Quat, Vec3};

use crate::BodyState;
use crate::network::Hitch;

/// The two ends of a joint that holds are nearer to each other than this, in metres.
const MAX_HITCH_GAP: f32 = 0.1;

/// The new states of a vehicle and of what it tows, when the vehicle goes to `to`. `bodies` starts
/// with the vehicle, and `hitches` leads outwards from it.
///
/// Each body keeps its pose relative to the vehicle. One for which `has_wheels` holds keeps only
/// its sideways angle at the hitch, so that a trailer which had tipped over is set on its wheels.
pub fn carry_along(
    bodies: &[BodyState],
    has_wheels: impl Fn(usize) -> bool,
    hitches: &[Hitch],
    to: &BodyState,
) -> Vec<BodyState> {
    let Some(from) = bodies.first() else { return Vec::new() };
    let mut moved: Vec<_> = bodies.iter().map(|body| carried(body, from, to)).collect();
    let mut is_placed: Vec<_> = (0..bodies.len()).map(|index| index == 0).collect();
    for Hitch { ends: [first, second], .. } in hitches {
        let (front, rear) = if is_placed[first.0] { (first, second) } else { (second, first) };
        let (leader, leader_place, leader_turn) = *front;
        let (follower, follower_place, follower_turn) = *rear;
        if std::mem::replace(&mut is_placed[follower], true) {
            continue;
        }
        let ahead = moved[leader];
        let mut body = carried(&bodies[follower], &bodies[leader], &ahead);
        let hitch = ahead.position + ahead.rotation * leader_place;
        let gap = hitch.distance(body.position + body.rotation * follower_place);
        if has_wheels(follower) && gap < MAX_HITCH_GAP {
            let in_line = ahead.rotation * leader_turn * follower_turn.inverse();
            let nose = body.rotation * in_line.inverse() * ahead.forward();
            let angle = libm::atan2f(-nose.dot(ahead.right()), nose.dot(ahead.forward()));
            body.rotation = (Quat::from_axis_angle(ahead.up(), angle) * in_line).normalize();
            body.position = hitch - body.rotation * follower_place;
        }
        moved[follower] = body;
    }
    moved
}

/// `body`, as if it were fixed to another that goes from `from` to `to`.
fn carried(body: &BodyState, from: &BodyState, to: &BodyState) -> BodyState {
    let turn = to.rotation * from.rotation.inverse();
    let arm: Vec3 = turn * (body.position - from.position);
    BodyState {
        position: to.position + arm,
        rotation: (turn * body.rotation).normalize(),
        linear: to.linear + to.angular.cross(arm),
        angular: to.angular,
    }
}
