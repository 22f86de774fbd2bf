//! Limits how fast a wheel climbs a step, such as a kerb or a railway sleeper.
//!
//! A rigid wheel that meets a kerb at 15 m/s has to rise at about 8 m/s, and takes the body with it.
//! A real tyre folds round the edge, and lifts the wheel over a longer distance. So:
//!
//! 1. A wheel follows ground that rises gently exactly.
//! 2. Where the ground rises steeply, the wheel [looks ahead](LookAhead) to tell a step from a hill.
//! 3. The wheel rises along the slope that it sees ahead, plus a gentle slope.
//! 4. The height that it then lacks is the tyre's *deflection*, which it makes up in the next ticks.

use glam::{Mat3, Vec3};
use ns_collision::CastHit;
use serde::{Deserialize, Serialize};

use super::ground::{GroundSearch, MIN_DISTANCE};
use super::look_ahead::LookAhead;
use super::{Surroundings, Wheel};

/// A wheel may always rise this fast, in m/s. A body that took off at this speed would fly 5 cm high.
const GENTLE_RISE_SPEED: f32 = 1.0;
/// At a low speed, a gentle rise is limited to this slope, which two driven wheels can push a car up.
const MAX_GENTLE_SLOPE: f32 = 0.25;
/// A wheel looks as far ahead as it rolls in this time, in seconds.
const LOOK_AHEAD_TIME: f32 = 0.3;
/// A wheel looks at least this many times its radius ahead.
const MIN_LOOK_AHEAD: f32 = 3.0;
/// The greatest deflection, as a fraction of the radius. A deeper wheel would lose sight of the ground.
const MAX_DEFLECTION: f32 = 0.9;
/// How fast the tyre of a wheel that stands still regains its shape, in m/s.
const RECOVERY_SPEED: f32 = 0.3;
/// Ground within this fraction of the wheel's radius of its expected height is not a step. The body
/// never moves exactly as the last tick predicted.
const HEIGHT_TOLERANCE: f32 = 0.05;
/// A wheel that is farther than this fraction of its radius from where its velocity led has been
/// teleported by the game.
const TELEPORT_DISTANCE: f32 = 0.5;

/// The height at which one tick leaves a wheel, for the next tick to continue from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Climb {
    /// How far the wheel's centre ends above where its rest position was at the start of the tick.
    pub height: f32,
    /// How far that is below the centre of a rigid wheel on the same ground.
    pub deflection: f32,
}

/// A wheel's path over the ground in one tick.
pub(super) struct WheelPath {
    /// The wheel's centre at the start, in world space.
    pub start: Vec3,
    /// The wheel's motion at right angles to its suspension.
    pub run: Vec3,
    /// How far it has to rise along its suspension to end with no deflection.
    pub rise: f32,
    /// The tyre's deflection at the start.
    pub deflection: f32,
}

/// How a wheel really rises in one tick.
pub(super) struct Ascent {
    /// A unit vector at right angles to the suspension.
    pub direction: Vec3,
    /// The rise for each metre in that direction.
    pub slope: f32,
    /// The rise in this tick, in metres.
    pub rise: f32,
}

impl Wheel {
    /// The tyre's deflection on the surface at `hit`, which has moved by `ground_travel` since the
    /// last tick. A step that the last tick did not predict becomes deflection too. Otherwise it
    /// would compress the spring, and give the vehicle energy from nothing.
    pub(super) fn deflection_on(
        &self,
        hit: &CastHit,
        search: &GroundSearch,
        ground_travel: Vec3,
    ) -> f32 {
        let Some(climb) = self.state.climb else { return 0.0 };
        let Some(previous_body) = search.previous_body else { return 0.0 };
        let last_position = previous_body.position + previous_body.rotation * self.mount.position;
        let position_error = (last_position + search.motion).distance(search.rest_position);
        if position_error > TELEPORT_DISTANCE * self.radius() {
            return 0.0;
        }

        // The last tick measured its height with the body turned as it was then, so this does too.
        let start = last_position + ground_travel;
        let last_orientation = search.in_body.rotated(&Mat3::from_quat(previous_body.rotation));
        let end =
            start + (search.rest_position - start).reject_from_normalized(last_orientation.up);
        let rigid_wheel = self.contact_with(last_orientation, end, hit.point, hit.normal);
        let measured = rigid_wheel.compression - climb.height;

        let was_predicted = (measured - climb.deflection).abs() < HEIGHT_TOLERANCE * self.radius();
        let deflection = if was_predicted { climb.deflection } else { measured.max(0.0) };
        deflection.min(MAX_DEFLECTION * self.radius())
    }

    /// Decides how much of the rise of `path` the wheel makes in this tick, from the surface at `hit`.
    /// The numbers are those of the steps at the top of this file.
    pub(super) fn ascend(
        &self,
        path: &WheelPath,
        hit: &CastHit,
        search: &GroundSearch,
        surroundings: &mut Surroundings,
    ) -> Ascent {
        let axes = &search.axes;
        let distance = path.run.length();
        let speed = distance / search.delta;
        let is_rolling = distance > MIN_DISTANCE;
        // A wheel that stands against a kerb must find the slope that it would roll up.
        let uphill = -hit.normal.reject_from_normalized(axes.up);
        let direction = if is_rolling { path.run } else { uphill }.normalize_or_zero();

        let surface_slope = -hit.normal.dot(direction) / hit.normal.dot(axes.up);
        let needed_slope = if is_rolling { path.rise / distance } else { surface_slope };
        let gentle_slope = (GENTLE_RISE_SPEED / speed).min(MAX_GENTLE_SLOPE);
        // Slopes are measured against the body. Once its nose is up, level ground slopes down.
        let level_slope = surface_slope.min(0.0);

        let slope = if needed_slope <= level_slope + gentle_slope {
            // 1.
            needed_slope
        } else {
            // 2.
            let look_ahead = LookAhead {
                center: path.start,
                radius: self.radius(),
                axes,
                direction,
                reach: (speed * LOOK_AHEAD_TIME).max(MIN_LOOK_AHEAD * self.radius()),
                min_slope: level_slope,
                sight_slope: level_slope + gentle_slope,
            };
            let nearby = surroundings.gather(&search.chassis.filtered(look_ahead.query()));
            let mut slope_ahead =
                look_ahead.slope_ahead(nearby).unwrap_or(level_slope).max(level_slope);
            if needed_slope > slope_ahead + gentle_slope && look_ahead.is_ramp(nearby, hit) {
                slope_ahead = slope_ahead.max(surface_slope);
            }
            // 3.
            needed_slope.min(slope_ahead + gentle_slope)
        };

        // 4. A rolling wheel makes up its deflection through the slope, and a still one over time.
        let recovery =
            if is_rolling { 0.0 } else { path.deflection.min(RECOVERY_SPEED * search.delta) };
        let rise = (slope * path.run.dot(direction) + recovery).min(path.rise);
        Ascent { direction, slope, rise }
    }
}
