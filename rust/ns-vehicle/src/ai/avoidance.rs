//! Finds a way round what is ahead.
//!
//! 1. The candidates are *lanes*: the route, moved to the left or to the right by a fixed offset. Traffic
//!    that is alongside limits those offsets.
//! 2. For a lane, the vehicle's drive is predicted in steps, with the steering that it would use.
//! 3. A bar as wide as the vehicle is cast along the paths of its nose, its rear axle and its trailer.
//! 4. What the bar hits gives the highest speed from which the vehicle can still stop.
//! 5. The fastest lane wins. A lane that is far from the route, or from the last choice, counts less. Before oncoming
//!    traffic, the vehicle keeps to the right.

use glam::{Quat, Vec3};
use ns_collision::{Aabb, BodyId, BodyKind, Capsule, CastHit, NearBody, Nearby, Query};

use super::{AiSettings, Route};
use crate::wheel::PhysicsSpace;
use crate::{Vehicle, square};

/// The lanes' offsets to each side, in metres.
const LANE_OFFSETS: [f32; 7] = [1.2, 2.4, 3.6, 5.0, 7.0, 10.0, 16.0];
/// A lane loses this share of the full speed for each metre from the route, and from the last lane.
const OFFSET_COST: f32 = 0.02;
const CHANGE_COST: f32 = 0.012;
/// A lane that ends at something which stands still loses this much more.
const DEAD_END_COST: f32 = 0.4;
/// The drive is predicted for the distance that it takes to stop, kept within this range, in metres.
const HORIZON: std::ops::RangeInclusive<f32> = 14.0..=60.0;
/// The length of a predicted step, in metres, or its duration in seconds if that is longer.
const STEP_LENGTH: f32 = 1.5;
const STEP_TIME: f32 = 0.15;
/// The bar's radius, and its height above the ground. So it passes over a kerb. In metres.
const BAR_RADIUS: f32 = 0.45;
const BAR_CLEARANCE: f32 = 0.22;
/// The bar is wider than the vehicle by this much on each side, in metres.
const SIDE_GAP: f32 = 0.3;
/// The vehicle stops this far before an obstacle, in metres.
const STOPPING_GAP: f32 = 1.0;
/// It follows a moving one by this many seconds more.
const FOLLOWING_TIME: f32 = 0.5;
/// A fixed surface within 40° of the vehicle's own ground is a slope to drive on. This is the cosine.
const MIN_GROUND_COSINE: f32 = 0.766;
/// A rigid body with less than this share of the vehicle's mass is pushed aside.
const LITTER_MASS_SHARE: f32 = 0.04;
/// Traffic within this distance to the side is alongside, and is given the gap after it. In metres.
const ALONGSIDE_RANGE: f32 = 3.0;
const PASSING_GAP: f32 = 1.3;
/// An obstacle that is slower than this stands still, in m/s.
const MIN_MOVING_SPEED: f32 = 1.0;

/// What a driver can find out about its vehicle's size and surroundings.
pub struct Senses<'a> {
    /// The space that the vehicle is in.
    pub space: &'a dyn PhysicsSpace,
    /// The box round the vehicle's shapes, in its own space.
    pub bounds: Aabb,
    /// The bodies that are no obstacles: the vehicle's trailers, and a target to ram.
    pub ignored: &'a [BodyId],
    /// The position of the last trailer.
    pub trailer: Option<Vec3>,
    /// Lists the characters and the rigid bodies that a query selects, with the box round each in its own space.
    pub movers_in: &'a dyn Fn(&Query) -> Vec<(NearBody, Aabb)>,
}

/// The result of predicting the drive along one lane.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// To the right of the route, in metres.
    pub offset: f32,
    /// The highest speed for the obstacles and the bends on it.
    pub speed: f32,
    /// Whether a character is in the way.
    pub ends_at_character: bool,
    /// The speed along the lane of what is in the way. It is negative for oncoming traffic.
    obstacle_speed: Option<f32>,
}

/// Looks ahead of one vehicle, on one route.
pub(super) struct RoadScanner<'a> {
    pub settings: &'a AiSettings,
    pub senses: &'a Senses<'a>,
    pub route: &'a Route<'a>,
    pub vehicle: &'a Vehicle,
    /// How far along the route the vehicle is.
    pub progress: f32,
    /// The speed that it would drive at with nothing in its way.
    pub free_speed: f32,
    pub nearby: Nearby,
}

/// A predicted pose: the point on the ground under the rear axle, with the vehicle's directions.
#[derive(Clone, Copy)]
struct Pose {
    position: Vec3,
    forward: Vec3,
    up: Vec3,
    /// The point on the ground under the trailer.
    trailer: Option<Vec3>,
}

impl RoadScanner<'_> {
    /// Runs the steps at the top of this file.
    pub fn choose_lane(&mut self, present_offset: f32, last_offset: f32) -> Lane {
        let left = present_offset - self.room_beside(-1.0);
        let right = present_offset + self.room_beside(1.0);
        let limited = |offset: f32| {
            if left > right { left.midpoint(right) } else { offset.max(left).min(right) }
        };
        let cost_of =
            |offset: f32| OFFSET_COST * offset.abs() + CHANGE_COST * (offset - last_offset).abs();
        let mut offsets: Vec<_> =
            LANE_OFFSETS.iter().flat_map(|it| [-it, *it]).map(limited).collect();
        offsets.sort_by(|a, b| cost_of(*a).total_cmp(&cost_of(*b)));
        offsets.dedup();
        let free_speed = self.free_speed.max(f32::EPSILON);
        let (mut best, is_clear) = self.predict(limited(0.0));
        if is_clear {
            return best;
        }
        let is_oncoming =
            |lane: &Lane| lane.obstacle_speed.is_some_and(|it| it < -MIN_MOVING_SPEED);
        let must_keep_right = is_oncoming(&best);
        let score_of = |lane: &Lane| {
            let is_dead_end = if must_keep_right && lane.offset <= 0.0 {
                true
            } else {
                // Oncoming traffic is expected to make room too.
                lane.obstacle_speed.is_some_and(|it| it < MIN_MOVING_SPEED) && !is_oncoming(lane)
            };
            lane.speed / free_speed - cost_of(lane.offset) - DEAD_END_COST * f32::from(is_dead_end)
        };
        for offset in offsets {
            // No later lane can do better than one with nothing on it.
            if score_of(&best) >= 1.0 - cost_of(offset) {
                break;
            }
            let (lane, _) = self.predict(offset);
            if score_of(&lane) > score_of(&best) {
                best = lane;
            }
        }
        best
    }

    /// Whether the vehicle has room to reverse by `distance` metres.
    pub fn has_room_behind(&mut self, distance: f32) -> bool {
        let pose = self.present_pose();
        let tail_length = self.senses.bounds.maxs.z - self.vehicle.layout.pivot_z - BAR_RADIUS;
        let tail = pose.trailer.unwrap_or(pose.position - pose.forward * tail_length);
        let bar = self.bar(tail, pose.forward, pose.up, 0.0);
        let hit = self.cast(bar, -pose.forward * distance);
        hit.is_none_or(|hit| is_ground(&hit, pose.up))
    }

    /// The nearest wall within `range` of the vehicle's middle, to the right (1) or the left (-1).
    pub fn wall_beside(&mut self, side: f32, range: f32) -> Option<CastHit> {
        let Pose { position, forward, up, .. } = self.present_pose();
        let to_middle = self.vehicle.layout.pivot_z - self.senses.bounds.center().z;
        let middle = position + forward * to_middle + up * (BAR_CLEARANCE + BAR_RADIUS);
        let hit = self.cast(Capsule::sphere(middle, BAR_RADIUS), forward.cross(up) * side * range);
        hit.filter(|hit| hit.kind == BodyKind::Static && !is_ground(hit, up))
    }

    /// How far the vehicle may move to the right (1) or the left (-1), for traffic that is alongside.
    fn room_beside(&mut self, side: f32) -> f32 {
        let Pose { position, forward, up, .. } = self.present_pose();
        let bounds = self.senses.bounds;
        let outwards = forward.cross(up) * side;
        let edge = position
            + outwards * (bounds.half_extents().x - BAR_RADIUS)
            + up * (BAR_CLEARANCE + BAR_RADIUS);
        let [a, b] = [bounds.mins.z - PASSING_GAP, bounds.maxs.z + PASSING_GAP]
            .map(|z| edge + forward * (self.vehicle.layout.pivot_z - z));
        let hit = self.cast(Capsule { a, b, radius: BAR_RADIUS }, outwards * ALONGSIDE_RANGE);
        let is_traffic = |hit: &CastHit| {
            let body = self.nearby.body(hit.shape.body);
            body.is_some_and(|body| body.motion.linear.dot(forward) > MIN_MOVING_SPEED)
        };
        hit.filter(is_traffic)
            .map_or(f32::INFINITY, |hit| hit.fraction * ALONGSIDE_RANGE - PASSING_GAP)
    }

    /// Steps 2 to 4. It also returns whether nothing is in the way.
    fn predict(&mut self, offset: f32) -> (Lane, bool) {
        let settings = self.settings;
        let present_speed = self.vehicle.state.readings.speed().max(0.0);
        let braking = 2.0 * settings.braking_deceleration;
        let stopping_distance = square(present_speed) / braking + *HORIZON.start();
        let horizon = stopping_distance.min(*HORIZON.end());
        let step = STEP_LENGTH.max(STEP_TIME * present_speed);
        let trailer_length =
            |pose: &Pose| pose.trailer.map_or(0.0, |it| it.distance(pose.position));

        let mut lane =
            Lane { offset, speed: self.free_speed, ends_at_character: false, obstacle_speed: None };
        let mut pose = self.present_pose();
        let mut progress = self.progress;
        let mut distance = 0.0;
        let mut mean_curvature = 0.0;
        while distance < horizon && !self.route.is_past_end(progress) {
            // 2.
            let look_ahead = settings.look_ahead(present_speed);
            let aim = self.route.position_at(progress + look_ahead, offset, pose.up);
            let max_curvature = self.vehicle.max_curvature();
            let curvature = pursuit_curvature(pose.position, pose.forward, pose.up, aim)
                .clamp(-max_curvature, max_curvature);
            let half_turn = Quat::from_axis_angle(pose.up, -curvature * step / 2.0);
            let position = pose.position + half_turn * pose.forward * step;
            let towed =
                |it: Vec3| position + (it - position).clamp_length_max(trailer_length(&pose));
            let forward = half_turn * half_turn * pose.forward;
            let mut next = Pose { position, forward, trailer: pose.trailer.map(towed), ..pose };
            // A short correction is no bend, so the curvature is averaged over a few steps. Nor are the last
            // metres to a target.
            mean_curvature += (curvature - mean_curvature) * (step / look_ahead).min(1.0);
            let is_near_end = self.route.is_past_end(progress + look_ahead) && distance > 0.0;
            if (offset != 0.0 || !self.route.is_smooth) && !is_near_end {
                let bend_speed_squared = settings.cornering_acceleration / mean_curvature.abs();
                let to_bend = (distance - look_ahead / 2.0).max(0.0);
                lane.speed = lane.speed.min((bend_speed_squared + braking * to_bend).sqrt());
            }

            // 3.
            if let Some(hit) = self.first_obstacle(&pose, &mut next) {
                // 4.
                let motion = self.nearby.body(hit.shape.body).map(|body| body.motion);
                let its_speed = motion.map_or(0.0, |it| it.velocity_at(hit.point).dot(forward));
                lane.obstacle_speed = Some(its_speed);
                lane.ends_at_character = hit.kind == BodyKind::Character;
                let speed_ahead = its_speed.max(0.0);
                let gap = STOPPING_GAP + FOLLOWING_TIME * speed_ahead;
                // Oncoming traffic needs its own distance to stop in.
                let its_room = square(its_speed.min(0.0)) / braking;
                let room = distance + hit.fraction * step - gap;
                let room = (room - its_room).max(room / 2.0).min(room);
                lane.speed = lane.speed.min((square(speed_ahead) + braking * room).max(0.0).sqrt());
                return (lane, false);
            }
            pose = next;
            progress = self.route.nearest_progress(pose.position, Some(progress));
            distance += step;
        }
        (lane, true)
    }

    /// Casts the bars from one pose to the next. Where the ground rises, it tilts `to` with that.
    fn first_obstacle(&mut self, from: &Pose, to: &mut Pose) -> Option<CastHit> {
        let nose_length = self.vehicle.layout.pivot_z - self.senses.bounds.mins.z - BAR_RADIUS;
        let places = |pose: &Pose| {
            let trailer = pose.trailer.map(|it| (it, (pose.position - it).normalize_or_zero()));
            let nose = pose.position + pose.forward * nose_length;
            [Some((nose, pose.forward)), Some((pose.position, pose.forward)), trailer]
        };
        let paths = places(from).into_iter().zip(places(to));
        for (index, (start, end)) in paths.enumerate() {
            let (Some((start, forward)), Some((end, _))) = (start, end) else { continue };
            let is_nose = index == 0;
            let bar =
                self.bar(start, forward, from.up, if is_nose { SIDE_GAP } else { SIDE_GAP / 2.0 });
            match self.cast(bar, end - start) {
                Some(hit) if !is_ground(&hit, from.up) => return Some(hit),
                Some(hit) if is_nose => {
                    let tilt = Quat::from_rotation_arc(from.up, hit.normal);
                    to.forward = tilt * to.forward;
                    to.up = hit.normal;
                    // The rear axle is taken to be on that slope too, which keeps the nose just above it.
                    to.position += hit.normal * (hit.point - to.position).dot(hit.normal);
                    return None;
                }
                _ => {}
            }
        }
        None
    }

    fn present_pose(&self) -> Pose {
        let Vehicle { chassis, layout, .. } = self.vehicle;
        // A motorbike leans, so the ground says which way is up.
        let normals = self.vehicle.wheels.iter().filter_map(|it| Some(it.state.contact?.normal));
        let up = normals.sum::<Vec3>().normalize_or(chassis.state.up());
        let ground_y = chassis.center_of_mass.y - layout.center_height;
        let position = chassis.to_world(Vec3::new(0.0, ground_y, layout.pivot_z));
        let forward = chassis.state.forward().reject_from_normalized(up).normalize_or_zero();
        let on_ground = |point: Vec3| position + (point - position).reject_from_normalized(up);
        Pose { position, forward, up, trailer: self.senses.trailer.map(on_ground) }
    }

    /// The bar across the vehicle, above a point of the ground.
    fn bar(&self, ground: Vec3, forward: Vec3, up: Vec3, gap: f32) -> Capsule {
        let half_length = (self.senses.bounds.half_extents().x + gap - BAR_RADIUS).max(0.0);
        let center = ground + up * (BAR_CLEARANCE + BAR_RADIUS);
        let side = forward.cross(up) * half_length;
        Capsule { a: center - side, b: center + side, radius: BAR_RADIUS }
    }

    fn cast(&mut self, bar: Capsule, motion: Vec3) -> Option<CastHit> {
        let chassis = &self.vehicle.chassis;
        let Senses { space, ignored, .. } = *self.senses;
        space.gather(&chassis.filtered(Query::along(bar, motion, 0.0)), &mut self.nearby);
        let passed = self.nearby.bodies().filter(|body| !self.is_obstacle(body));
        let passed: Vec<_> = passed.map(|body| body.id).collect();
        for body in passed.iter().chain(ignored) {
            self.nearby.retain_shapes(*body, |_| false);
        }
        self.nearby.cast(bar, motion)
    }

    /// What is on board is no obstacle, and nor is litter.
    pub fn is_obstacle(&self, body: &NearBody) -> bool {
        if body.kind == BodyKind::Static {
            return true;
        }
        let chassis = &self.vehicle.chassis;
        let Senses { space, bounds, .. } = *self.senses;
        let to_vehicle = chassis.state.pose().inverse();
        let place = to_vehicle.transform_point3(body.motion.pose.translation.into());
        let is_on_board = place.with_y(0.0).clamp(bounds.mins, bounds.maxs).with_y(place.y)
            == place
            && place.y > bounds.mins.y;
        let is_litter = || {
            let mass = space.rigid_body(body.id).map(|it| it.mass);
            mass.is_some_and(|mass| mass < LITTER_MASS_SHARE * chassis.mass)
        };
        !(is_on_board || body.kind == BodyKind::Rigid && is_litter())
    }
}

fn is_ground(hit: &CastHit, up: Vec3) -> bool {
    matches!(hit.kind, BodyKind::Static | BodyKind::Kinematic)
        && hit.normal.dot(up) >= MIN_GROUND_COSINE
}

/// Pure pursuit: the curvature of the arc from `position` to `aim`, positive to the right. An aim that is
/// behind counts as being beside the vehicle, so that it turns round.
pub(super) fn pursuit_curvature(position: Vec3, forward: Vec3, up: Vec3, aim: Vec3) -> f32 {
    let offset = (aim - position).reject_from_normalized(up);
    let sideways = offset.dot(forward.cross(up));
    if offset.dot(forward) < 0.0 {
        return f32::MAX.sqrt().copysign(sideways);
    }
    2.0 * sideways / offset.length_squared().max(f32::EPSILON)
}
