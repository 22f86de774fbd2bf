//! How fast a wheel climbs a step, such as a kerb or a sleeper.
//!
//! A rigid wheel that meets a kerb at 15 m/s has to rise at about 8 m/s, and takes the body with it.
//! A real tyre folds round the edge, and lifts the wheel over a longer distance. So here:
//!
//! 1. Ground that rises gently is followed exactly.
//! 2. Where it rises steeply, the wheel's [`Outlook`] tells a step from a slope.
//! 3. The wheel rises as fast as the slope that it sees there, and a little faster.
//! 4. The height that it lacks is the tyre's *squash*, which it makes up in the next ticks.

use glam::Vec3;
use ns_collision::{CastHit, Query};
use serde::{Deserialize, Serialize};

use super::Wheel;
use super::ground::{Axes, FLAT, Search};
use super::outlook::Outlook;
use crate::{BodyState, Chassis, Host};

/// A wheel may always rise this fast, in m/s. A body that left the ground so would fly 5 cm high.
const CLIMB_SPEED: f32 = 1.0;
/// At a low speed, that rise is limited to this slope, which two driven wheels can push a car up.
const CLIMB_SLOPE: f32 = 0.25;
/// A wheel looks as far ahead as it rolls in this time, in seconds.
const LOOK_AHEAD_TIME: f32 = 0.3;
/// It looks at least this many times its radius ahead.
const MIN_LOOK_AHEAD: f32 = 3.0;
/// The most squash, as a share of the wheel's radius. A deeper wheel would lose sight of the ground.
const MAX_SQUASH: f32 = 0.9;
/// How fast the tyre of a wheel that stands still regains its shape, in m/s.
const RECOVERY_SPEED: f32 = 0.3;
/// Ground within this share of the wheel's radius of its expected height is no step. The body
/// never moves exactly as the last tick foresaw.
const HEIGHT_TOLERANCE: f32 = 0.05;
/// A wheel that is farther than this share of its radius from where its velocity took it has been
/// put there by the game.
const TELEPORT_DISTANCE: f32 = 0.5;

/// Where one tick leaves a wheel, for the next tick to go on from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Climb {
    /// How far the wheel's centre ends above the place where it rested at the start of the tick.
    pub height: f32,
    /// How far that is below the centre of a rigid wheel.
    pub squash: f32,
}

/// A wheel's way over the ground in one tick.
pub(super) struct Path {
    /// Its centre at the start, in world space.
    pub hub: Vec3,
    /// Its motion at right angles to its suspension.
    pub ahead: Vec3,
    /// How far it has to rise along its suspension to end with no squash.
    pub rise: f32,
    /// The squash at the start.
    pub squash: f32,
}

/// How a wheel rises in one tick.
pub(super) struct Ascent {
    /// A unit vector at right angles to the suspension.
    pub direction: Vec3,
    /// The rise for each metre in that direction.
    pub slope: f32,
    /// The rise in this tick.
    pub rise: f32,
}

impl Wheel {
    /// The tyre's squash on the surface at `hit`, which has moved by `carried` since the last tick.
    /// A step that the last tick did not foresee becomes squash too, since it would otherwise load
    /// the spring for free.
    pub(super) fn squash_on(
        &self,
        hit: &CastHit,
        search: &Search,
        carried: Vec3,
        previous: &BodyState,
    ) -> f32 {
        let Some(climb) = self.state.climb else { return 0.0 };
        let rest = search.rest;
        let last_rest = previous.position + previous.rotation * self.mount.position;
        let was_teleported =
            (last_rest + search.motion).distance(rest) > TELEPORT_DISTANCE * self.radius();
        if was_teleported {
            return 0.0;
        }
        // The last tick's height was measured with the body as it was turned then.
        let last_rest = last_rest + carried;
        let last_up = previous.rotation * self.mount.rotation * Vec3::Y;
        let reached = last_rest + (rest - last_rest).reject_from_normalized(last_up);
        let rigid = self.stance(previous.rotation, reached, hit.point, hit.normal);
        let measured = rigid.compression - climb.height;
        let is_foreseen = (measured - climb.squash).abs() < HEIGHT_TOLERANCE * self.radius();
        let squash = if is_foreseen { climb.squash } else { measured.max(0.0) };
        squash.min(MAX_SQUASH * self.radius())
    }

    /// How much of the rise of `path` the wheel makes in this tick, from the surface at `hit`.
    pub(super) fn ascend(
        &self,
        path: &Path,
        hit: &CastHit,
        axes: &Axes,
        chassis: &Chassis,
        host: &mut impl Host,
        delta: f32,
    ) -> Ascent {
        let distance = path.ahead.length();
        let is_rolling = distance > FLAT;
        // A wheel that stands against a kerb must find the slope that it would roll up.
        let uphill = -hit.normal.reject_from_normalized(axes.up);
        let direction = if is_rolling { path.ahead } else { uphill }.normalize_or_zero();
        let under_wheel = -hit.normal.dot(direction) / hit.normal.dot(axes.up);
        let needed = if is_rolling { path.rise / distance } else { under_wheel };

        let speed = distance / delta;
        let gentle = (CLIMB_SPEED / speed).min(CLIMB_SLOPE);
        // Slopes are measured against the body. Once its nose is up, level ground slopes down.
        let level = under_wheel.min(0.0);
        let slope = if needed <= level + gentle {
            needed
        } else {
            let outlook = Outlook {
                hub: path.hub,
                radius: self.radius(),
                axes,
                direction,
                reach: (speed * LOOK_AHEAD_TIME).max(MIN_LOOK_AHEAD * self.radius()),
                min_slope: level,
                sight_slope: level + gentle,
            };
            let query = Query { body: chassis.id, mask: chassis.mask, ..outlook.query() };
            let nearby = host.gather(&query);
            let ground = outlook.slope_ahead(nearby).unwrap_or(level).max(level);
            let is_on_ramp = needed > ground + gentle && outlook.is_ramp(nearby, hit);
            let ground = if is_on_ramp { ground.max(under_wheel) } else { ground };
            needed.min(ground + gentle)
        };

        let recovery = if is_rolling { 0.0 } else { path.squash.min(RECOVERY_SPEED * delta) };
        let rise = (slope * path.ahead.dot(direction) + recovery).min(path.rise);
        Ascent { direction, slope, rise }
    }
}
