//! Where and how fast to drive for a target.

use glam::Vec3;

use super::AiSettings;
use crate::Vehicle;

/// A ram aims at most this many seconds ahead of its target.
const MAX_LEAD_TIME: f32 = 1.5;
/// The lead is worked out for at least this speed, in m/s.
const MIN_CLOSING_SPEED: f32 = 5.0;

ns_core::choice! {
    /// What a computer driver does about its target.
    pub enum TargetMode {
        /// It stops there.
        Arrive,
        /// It keeps its distance, at the target's speed.
        Follow,
        /// It runs into it.
        Ram,
    }
}

/// A thing or a point to drive to, in world space.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is what its name says")]
pub struct Target {
    pub position: Vec3,
    pub velocity: Vec3,
}

impl Target {
    /// The point that a route should lead to.
    pub fn destination(&self, settings: &AiSettings, vehicle: &Vehicle) -> Vec3 {
        if settings.target_mode != TargetMode::Ram {
            return self.position;
        }
        let body = &vehicle.chassis.state;
        let closing_speed = (body.linear - self.velocity).length().max(MIN_CLOSING_SPEED);
        let lead_time = (body.position.distance(self.position) / closing_speed).min(MAX_LEAD_TIME);
        self.position + self.velocity * lead_time
    }

    /// The highest speed for a vehicle whose nose has `distance` metres to go.
    pub(super) fn speed_limit(&self, settings: &AiSettings, forward: Vec3, distance: f32) -> f32 {
        let braking_speed =
            |room: f32| (2.0 * settings.braking_deceleration * room.max(0.0)).sqrt();
        match settings.target_mode {
            TargetMode::Arrive => braking_speed(distance - settings.arrival_distance / 2.0),
            TargetMode::Follow => {
                let room = distance - settings.following_distance;
                // Near the right distance, each metre that is left adds 1 m/s.
                (self.velocity.dot(forward) + room.min(braking_speed(room))).max(0.0)
            }
            TargetMode::Ram => f32::MAX,
        }
    }
}
