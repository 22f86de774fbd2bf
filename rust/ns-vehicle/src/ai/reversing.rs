//! Drives backwards: for a moment to get unstuck, or all the way out of an alley that is too narrow to turn in.

use serde::{Deserialize, Serialize};

use super::avoidance::RoadScanner;
use crate::Controls;
use crate::readings::CRAWL_SPEED;

/// A vehicle that is stuck reverses by this far, in metres, or for this long, in seconds.
const DISTANCE: f32 = 3.5;
const MAX_TIME: f32 = 3.5;
/// It reverses at this speed, in m/s.
const SPEED: f32 = 3.5;
/// It stops this far before an obstacle, in metres, and by so many seconds of travel more.
const GAP: f32 = 0.3;
const GAP_TIME: f32 = 0.35;

/// One spell of driving backwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reversing {
    steer: f32,
    time: f32,
    distance: f32,
}

impl Reversing {
    pub fn new(steer: f32) -> Self {
        Self { steer, ..Self::default() }
    }

    pub fn is_finite(&self) -> bool {
        [self.steer, self.time, self.distance].into_iter().all(f32::is_finite)
    }

    /// The next controls, or `None` once the spell is over. In an alley, `alley_steer` keeps the vehicle
    /// between the walls, and the spell lasts until it has left them behind.
    pub fn step(
        &mut self,
        scanner: &mut RoadScanner,
        alley_steer: Option<f32>,
        delta: f32,
    ) -> Option<Controls> {
        let speed = scanner.vehicle.state.readings.speed();
        self.time += delta;
        self.distance += (-speed).max(0.0) * delta;
        if alley_steer.is_some() && speed < -CRAWL_SPEED {
            *self = Self::new(self.steer);
        }
        let gap = GAP + GAP_TIME * (-speed).max(0.0);
        if self.time > MAX_TIME || self.distance > DISTANCE || !scanner.has_room_behind(gap) {
            return None;
        }
        // The brake first stops the vehicle, and then drives it backwards.
        let brake = f32::from(speed > -SPEED);
        let steer = alley_steer.unwrap_or(self.steer);
        let steer = if speed > CRAWL_SPEED { -steer } else { steer };
        Some(Controls { brake, steer, ..Controls::default() })
    }
}
