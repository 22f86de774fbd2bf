//! Falling over and getting up.
//!
//! A character that is knocked down shrinks to a ball, which stands for its hips. The ball flies and slides as
//! any character does after a knock-back, so it is predicted, and all peers agree on where it ends. A ragdoll is
//! only drawn round it.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use super::MovementMode;
use crate::{CharacterCore, CharacterWorld};

/// A place to get up is looked for in this many directions, at this many distances.
const DIRECTION_COUNT: u8 = 8;
const DISTANCE_COUNT: u8 = 8;
/// The step from one of those distances to the next, in metres.
const DISTANCE_STEP: f32 = 0.3;
/// The ground there is at most this far below, in metres.
const MAX_DROP: f32 = 0.5;

impl CharacterCore {
    /// Makes the character fall over. Returns false if it is seated, inactive or down already.
    pub fn knock_down(&mut self) -> bool {
        let state = &mut self.state;
        if !state.is_on_its_feet() {
            return false;
        }
        state.traversal.begin(MovementMode::KnockedDown, None);
        state.height = Some(2.0 * self.settings.radius);
        state.pending.wants_full_height = false;
        state.data.is_crouching = false;
        state.data.dynamic_velocity += std::mem::take(&mut state.data.kinematic_velocity);
        state.is_knocked_back = true;
        state.load = None;
        true
    }

    /// Stands the character up at the nearest place that has room, and that it could crawl to. With none, it
    /// stays low, can walk, and rises once there is room. Returns false if the character is not down.
    pub fn get_up(&mut self, world: &dyn CharacterWorld) -> bool {
        if self.state.traversal.mode != MovementMode::KnockedDown {
            return false;
        }
        self.state.traversal.begin(MovementMode::Walking, None);
        match self.find_room_to_stand(world) {
            Some(place) => {
                self.state.height = None;
                if place != self.state.data.target_position {
                    self.place(place).ok();
                }
            }
            None => self.state.pending.wants_full_height = true,
        }
        true
    }

    fn find_room_to_stand(&mut self, world: &dyn CharacterWorld) -> Option<Vec3> {
        let feet = self.state.data.target_position;
        let frame = self.state.orientation.frame;
        let standing_height = self.settings.height;
        self.query_cache.invalidate();
        let mut probe = self.probe(world);
        let lying_height = std::mem::replace(&mut probe.height, standing_height);
        if probe.fits(feet) {
            return Some(feet);
        }
        for distance in (1..=DISTANCE_COUNT).map(|step| f32::from(step) * DISTANCE_STEP) {
            for turn in (0..DIRECTION_COUNT).map(|it| f32::from(it) / f32::from(DIRECTION_COUNT)) {
                let motion = frame * Quat::from_rotation_y(turn * TAU) * Vec3::NEG_Z * distance;
                probe.height = lying_height;
                let crawled = probe.slide(feet, motion, Some(probe.up)).end;
                let Some(stop) = probe.cast_down(crawled, MAX_DROP) else { continue };
                probe.height = standing_height;
                if probe.fits(stop.position) && probe.is_walkable(stop.hit.normal) {
                    return Some(stop.position);
                }
            }
        }
        None
    }
}
