//! Drives along a route in a world that has obstacles.
//!
//! 1. A few times a second, [choose a lane](super::avoidance) and a speed for it, and
//!    [give way](super::crossing) to what crosses it.
//! 2. Steer for that lane, by pure pursuit. On a smooth line with nothing in the way, the line's own
//!    controller steers instead, which is more exact.
//! 3. If the vehicle should move and does not, it is stuck. [Reverse](super::reversing) for a moment, with the
//!    nose swinging towards the way on. If the way on is behind it in an [alley](super::alley), reverse out.

use glam::Vec3;
use ns_collision::Nearby;
use serde::{Deserialize, Serialize};

use super::alley::Alley;
use super::avoidance::{RoadScanner, pursuit_curvature};
use super::reversing::Reversing;
use super::{AiDriver, AiSettings, Route, Senses, Target, TargetMode, controls_for};
use crate::Vehicle;
use crate::readings::CRAWL_SPEED;

/// The time between two choices of a lane, in seconds.
const PLANNING_PERIOD: f32 = 0.1;
/// A lane that is slower than this is blocked, in m/s.
const MIN_LANE_SPEED: f32 = 1.0;
/// A vehicle is stuck after standing for this long before an obstacle that it sees, in seconds. It tries
/// to pull away for longer than that, since a heavy one is slow to.
const BLOCKED_TIME: f32 = 0.4;
const STUCK_TIME: f32 = 1.5;
/// It begins to back out of an alley if it has this much room behind it, in metres.
const MIN_BACKING_ROOM: f32 = 2.0;
/// A trailer folds if it is pushed at full lock, so it gets this share of the steering.
const TRAILER_STEER: f32 = 0.3;
/// A vehicle that is tilted by more than 60° has overturned. This is the cosine of that angle.
const MIN_UPRIGHT_COSINE: f32 = 0.5;
/// After reversing this often in one place, the vehicle counts as wedged.
const MAX_ATTEMPTS: u8 = 6;
/// A vehicle has left that place once it is this fast, in m/s.
const ESCAPE_SPEED: f32 = 5.0;

/// What a driver remembers of its obstacles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Maneuver {
    /// The chosen lane's offset and speed, and the seconds until the next choice.
    offset: f32,
    lane_speed: f32,
    planning_wait: f32,
    /// For how long the vehicle has failed to move.
    standing_time: f32,
    reversing: Option<Reversing>,
    /// How often it has reversed since it last drove freely.
    attempts: u8,
    /// Whether it is at its target.
    pub has_arrived: bool,
    /// Whether it has overturned or is wedged, so that only being put back on its wheels helps.
    pub needs_recovery: bool,
}

impl Maneuver {
    pub(super) fn is_finite(&self) -> bool {
        let own = [self.offset, self.lane_speed, self.planning_wait, self.standing_time];
        own.into_iter().all(f32::is_finite) && self.reversing.iter().all(Reversing::is_finite)
    }
}

impl AiDriver {
    /// Decides the next input, by the steps at the top of this file. With a `target`, the route leads there.
    pub fn drive(
        &mut self,
        settings: &AiSettings,
        route: &Route,
        target: Option<Target>,
        senses: &Senses,
        vehicle: &Vehicle,
        delta: f32,
    ) {
        let settings = &settings.for_ground_under(vehicle);
        self.step(settings, route.line, route.to_line, vehicle, delta);
        let body = &vehicle.chassis.state;
        let speed = vehicle.state.readings.speed();
        let pivot = vehicle.chassis.to_world(Vec3::Z * vehicle.layout.pivot_z);
        let progress = self.progress.unwrap_or_default();
        let mut free_speed = self.target_speed;
        if let Some(target) = target {
            let nose_length = vehicle.layout.pivot_z - senses.bounds.mins.z;
            let direct = (target.position - pivot).reject_from_normalized(body.up()).length();
            let distance = (route.line.length() - progress).max(direct) - nose_length;
            let is_near = distance <= settings.arrival_distance;
            let has_stopped = speed.abs() < CRAWL_SPEED || self.maneuver.has_arrived;
            self.maneuver.has_arrived =
                settings.target_mode == TargetMode::Arrive && is_near && has_stopped;
            let limit = target.speed_limit(settings, body.forward(), distance);
            free_speed =
                if self.maneuver.has_arrived { 0.0 } else { settings.max_speed.min(limit) };
        } else if !settings.avoids_obstacles {
            return;
        }

        // 1.
        let nearby = Nearby::default();
        let mut scanner =
            RoadScanner { settings, senses, route, vehicle, progress, free_speed, nearby };
        let maneuver = &mut self.maneuver;
        maneuver.planning_wait -= delta;
        if maneuver.planning_wait <= 0.0 && maneuver.reversing.is_none() {
            let lane = scanner.choose_lane(self.lateral_error, maneuver.offset);
            maneuver.offset = lane.offset;
            let crossing_speed = scanner.crossing_speed();
            let lane_speed = lane.speed.min(crossing_speed);
            maneuver.lane_speed = if lane_speed < free_speed { lane_speed } else { f32::MAX };
            // Reversing is of no use to a vehicle that gives way, or that has no room to pass.
            let is_waiting = crossing_speed < MIN_LANE_SPEED
                || lane.speed < MIN_LANE_SPEED
                    && lane.ends_at_character
                    && Alley::find(&mut scanner).is_some();
            if is_waiting {
                maneuver.standing_time = 0.0;
            }
            maneuver.planning_wait = PLANNING_PERIOD;
        }

        // 2.
        let up = (-vehicle.effective_gravity()).normalize_or(body.up());
        let aim = route.position_at(progress + settings.look_ahead(speed), maneuver.offset, up);
        let curvature = pursuit_curvature(pivot, body.forward(), up, aim);
        let is_on_line =
            route.is_smooth && maneuver.offset == 0.0 && self.lateral_error.abs() < 1.0;
        let steer = if is_on_line { self.controls.steer } else { vehicle.steer_for(curvature) };
        let wanted_speed = free_speed.min(maneuver.lane_speed);
        self.target_speed =
            if wanted_speed < MIN_LANE_SPEED.min(free_speed) { 0.0 } else { wanted_speed };
        self.controls = controls_for(self.target_speed, speed, steer);

        // 3.
        let should_move = free_speed > MIN_LANE_SPEED;
        let is_standing = should_move && speed.abs() < CRAWL_SPEED;
        maneuver.standing_time = if is_standing { maneuver.standing_time + delta } else { 0.0 };
        if speed > ESCAPE_SPEED.min(free_speed / 2.0) {
            maneuver.attempts = 0;
        }
        let patience = if self.target_speed == 0.0 { BLOCKED_TIME } else { STUCK_TIME };
        let is_stuck = maneuver.standing_time > patience;
        let is_circling = target.is_some_and(|it| is_inside_turn(it.position - pivot, vehicle));
        let is_facing_away = should_move && (aim - pivot).dot(body.forward()) < 0.0;
        // A trailer would fold on the way out.
        let may_back_out = is_facing_away && senses.trailer.is_none();
        let alley = if may_back_out { Alley::find(&mut scanner) } else { None };
        let must_back_out = alley.is_some() && scanner.has_room_behind(MIN_BACKING_ROOM);
        maneuver.needs_recovery = false;
        let must_reverse = is_stuck || must_back_out || should_move && is_circling;
        if maneuver.reversing.is_none() && must_reverse {
            let has_overturned = body.up().dot(up) < MIN_UPRIGHT_COSINE;
            maneuver.attempts = maneuver.attempts % MAX_ATTEMPTS + 1;
            let is_wedged = maneuver.attempts == MAX_ATTEMPTS && self.target_speed > 0.0;
            maneuver.needs_recovery = is_stuck && (has_overturned || is_wedged);
            let lock = if senses.trailer.is_some() { TRAILER_STEER } else { 1.0 };
            maneuver.reversing = Some(Reversing::new(-lock.copysign(curvature)));
        }
        let Some(reversing) = &mut maneuver.reversing else { return };
        let alley_steer = alley.map(|alley| alley.reversing_steer(&scanner));
        if let Some(controls) = reversing.step(&mut scanner, alley_steer, delta) {
            self.controls = controls;
        } else {
            maneuver.reversing = None;
            maneuver.standing_time = 0.0;
            maneuver.planning_wait = 0.0;
        }
    }
}

/// Whether a point at `offset` from the rear axle is so deep inside the tightest turn that the vehicle would
/// circle it for ever.
fn is_inside_turn(offset: Vec3, vehicle: &Vehicle) -> bool {
    const DEPTH: f32 = 0.6;
    let radius = vehicle.max_curvature().recip();
    let local = vehicle.chassis.state.rotation.inverse() * offset;
    let is_slow = vehicle.state.readings.speed() < ESCAPE_SPEED;
    is_slow && Vec3::new(local.x.abs() - radius, 0.0, local.z).length() < DEPTH * radius
}
