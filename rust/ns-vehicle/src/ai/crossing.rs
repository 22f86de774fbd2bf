//! Gives way to people and vehicles that are about to cross the road ahead.
//!
//! 1. Assume that each of them keeps its velocity, and that the vehicle goes straight on.
//! 2. Work out where the other crosses the vehicle's way, and when each of the two is there.
//! 3. If those times overlap, one must give way. A vehicle always does so for a character. Of two
//!    vehicles, the one that would arrive later does.

use glam::Vec3;
use ns_collision::{Aabb, BodyKind, NearBody};

use super::AiSettings;
use super::avoidance::RoadScanner;
use crate::Vehicle;

/// Whatever crosses more slowly than this is an ordinary obstacle, in m/s.
const MIN_CROSSING_SPEED: f32 = 0.5;
/// The driver looks this many seconds ahead.
const FORESIGHT: f32 = 5.0;
/// It wants this many seconds between the two, and stops this many metres before the crossing.
const TIME_GAP: f32 = 1.0;
const STOPPING_GAP: f32 = 2.0;
/// A slow vehicle plans as if it had this speed, since it is about to pull away. In m/s.
const MIN_PLANNED_SPEED: f32 = 3.0;
/// Of two vehicles that arrive within this many seconds, the one from the right goes first.
const RIGHT_OF_WAY_TIME: f32 = 0.3;
/// Traffic that is more than this above or below the road ahead is on another level: in metres, and in
/// metres more for each metre of distance.
const MAX_HEIGHT: f32 = 2.5;
const MAX_SLOPE: f32 = 0.05;

/// A character or a heavy body near the vehicle.
#[derive(Clone, Copy, Debug)]
struct RoadUser {
    /// Its origin, in world space.
    position: Vec3,
    /// Its velocity over the ground.
    velocity: Vec3,
    /// Half of its width and of its length, in metres.
    half_width: f32,
    half_length: f32,
    /// Whether it is on foot.
    is_character: bool,
}

impl RoadUser {
    /// How far round a vehicle at `speed` the road users matter, in metres.
    fn range(speed: f32) -> f32 {
        speed.abs().clamp(10.0, 25.0) * FORESIGHT
    }

    /// The highest speed at which a vehicle that is `size` large can still give way to this, if it must.
    fn speed_limit(&self, settings: &AiSettings, vehicle: &Vehicle, size: Vec3) -> Option<f32> {
        // 1. In the vehicle's own space, x is to the right and -z is ahead.
        let body = &vehicle.chassis.state;
        let offset = body.rotation.inverse() * (self.position - body.position);
        let velocity = body.rotation.inverse() * self.velocity;
        let crossing_speed = velocity.x.abs();
        let is_crossing = crossing_speed > MIN_CROSSING_SPEED.max(velocity.z.abs());
        if !is_crossing || offset.y.abs() > MAX_HEIGHT + MAX_SLOPE * offset.length() {
            return None;
        }

        // 2.
        let its_time = -offset.x / velocity.x;
        let its_margin = (size.x / 2.0 + self.half_length) / crossing_speed;
        let distance = -(offset.z + velocity.z * its_time.max(0.0));
        let reach = size.z / 2.0 + self.half_width;
        let speed = vehicle.state.readings.speed().max(MIN_PLANNED_SPEED);
        let own_time = distance / speed;
        let has_passed = its_time + its_margin < 0.0;
        if has_passed || distance < reach || its_time - its_margin > FORESIGHT {
            return None;
        }

        // 3.
        let do_overlap = (own_time - its_time).abs() < its_margin + reach / speed + TIME_GAP;
        let is_later = own_time > its_time - RIGHT_OF_WAY_TIME.copysign(offset.x);
        let room = (distance - reach - STOPPING_GAP).max(0.0);
        (do_overlap && (self.is_character || is_later))
            .then(|| (2.0 * settings.braking_deceleration * room).sqrt())
    }
}

impl RoadScanner<'_> {
    /// The highest speed at which the vehicle can give way to all that is about to cross its way.
    pub fn crossing_speed(&self) -> f32 {
        let range = RoadUser::range(self.vehicle.state.readings.speed());
        let chassis = &self.vehicle.chassis;
        let region = Aabb::from_half_extents(chassis.center(), Vec3::splat(range));
        let query = chassis.query_region(chassis.center(), region);
        let size = self.senses.bounds.extents();
        let limit_for = |(body, bounds): (NearBody, Aabb)| {
            let user = RoadUser {
                position: body.motion.pose.translation.into(),
                velocity: body.motion.linear,
                half_width: bounds.half_extents().x,
                half_length: bounds.half_extents().z,
                is_character: body.kind == BodyKind::Character,
            };
            let limit = user.speed_limit(self.settings, self.vehicle, size)?;
            (!self.senses.ignored.contains(&body.id) && self.is_obstacle(&body)).then_some(limit)
        };
        (self.senses.movers_in)(&query).into_iter().filter_map(limit_for).fold(f32::MAX, f32::min)
    }
}
