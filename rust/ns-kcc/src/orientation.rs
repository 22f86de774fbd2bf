//! Which way the character stands, faces and looks.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{CharacterCore, CharacterError, FacingMode, check_number, check_vector};

/// Up to this change of the up direction, as the cosine of 10°, the feet stay where they are. A
/// greater one turns the capsule about its middle, or it would swing into the floor.
const SLIGHT_TILT: f32 = 0.985;
/// Below this cosine, rounding decides the axis of the shortest turn between two directions.
const UPSIDE_DOWN: f32 = -1.0 + 1e-5;

/// The direction of the gaze, in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LookAngles {
    /// Above the horizon.
    pub pitch: f32,
    /// To the left of the frame's -Z.
    pub yaw: f32,
}

/// What turns to face a direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turning {
    /// The body, and the gaze only if the body follows that.
    Body,
    /// Both.
    BodyAndGaze,
}

/// Two turns about the up direction, and the frame that they are measured in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orientation {
    /// The unit up direction.
    pub up: Vec3,
    /// Takes +Y to `up`. It follows each change of `up` by the shortest turn, so that the view never
    /// spins, even at a planet's pole.
    pub frame: Quat,
    /// The body's yaw.
    pub facing: f32,
    /// The gaze.
    pub look: LookAngles,
}

impl Default for Orientation {
    fn default() -> Self {
        Self { up: Vec3::Y, frame: Quat::IDENTITY, facing: 0.0, look: LookAngles::default() }
    }
}

impl Orientation {
    /// The body's rotation.
    pub fn body(&self) -> Quat {
        self.frame * Quat::from_rotation_y(self.facing)
    }

    /// The rotation of the gaze.
    pub fn gaze(&self) -> Quat {
        self.frame * Quat::from_rotation_y(self.look.yaw) * Quat::from_rotation_x(self.look.pitch)
    }

    /// The yaw that faces along `direction`, unless that is straight up or down.
    pub fn yaw_of(&self, direction: Vec3) -> Option<f32> {
        let level = (self.frame.inverse() * direction).with_y(0.0);
        (level.length_squared() > f32::EPSILON).then(|| libm::atan2f(-level.x, -level.z))
    }

    /// Turns body and gaze together.
    pub(crate) fn turn(&mut self, angle: f32) {
        self.facing = wrap(self.facing + angle);
        self.look.yaw = wrap(self.look.yaw + angle);
    }

    pub(crate) fn set_up(&mut self, up: Vec3) {
        // Upside down, any axis is as short: roll about the forward one, which keeps the heading.
        let is_flip = self.up.dot(up) < UPSIDE_DOWN;
        let flip =
            if is_flip { Quat::from_axis_angle(self.body() * Vec3::Z, PI) } else { Quat::IDENTITY };
        let flipped = flip * self.frame;
        let from = flipped * Vec3::Y;
        self.frame = (Quat::from_vec4(from.cross(up).extend(1.0 + from.dot(up))).normalize()
            * flipped)
            .normalize();
        self.up = up;
        if up == Vec3::Y {
            // Back upright, yaw is measured from the world's -Z again.
            let frame = std::mem::take(&mut self.frame);
            self.turn(twist(frame, up));
        }
    }
}

impl CharacterCore {
    /// Points the gaze, within the pitch limits.
    pub fn set_look(&mut self, look: LookAngles) -> Result<(), CharacterError> {
        let pitch = check_number("the look's pitch", look.pitch)?;
        let yaw = wrap(check_number("the look's yaw", look.yaw)?);
        let orientation = &mut self.state.orientation;
        orientation.look = LookAngles {
            pitch: pitch.max(self.settings.min_pitch).min(self.settings.max_pitch),
            yaw,
        };
        if self.settings.facing_mode == FacingMode::Look && self.state.seat.is_none() {
            orientation.facing = yaw;
        }
        Ok(())
    }

    /// Faces along `direction`.
    pub fn face(&mut self, direction: Vec3, turning: Turning) {
        let orientation = &mut self.state.orientation;
        if let Some(yaw) = orientation.yaw_of(direction) {
            orientation.facing = yaw;
            if turning == Turning::BodyAndGaze || self.settings.facing_mode == FacingMode::Look {
                orientation.look.yaw = yaw;
                self.state.event_counts.turns = self.state.event_counts.turns.wrapping_add(1);
            }
        }
    }

    /// Stands the character along `direction`.
    pub fn set_up(&mut self, direction: Vec3) -> Result<(), CharacterError> {
        let name = "up_direction";
        let up = check_vector(name, direction)?.try_normalize();
        let up = up.ok_or_else(|| CharacterError::value(name, direction, "longer than zero"))?;
        let before = self.state.orientation.up;
        if up == before || self.state.seat.is_some() {
            return Ok(());
        }
        // A character that has made no move yet is being set up, and its feet stay where they are put.
        if up.dot(before) < SLIGHT_TILT && self.state.moves > 0 {
            let shift = (before - up) * self.height() / 2.0;
            let data = &mut self.state.data;
            data.target_position += shift;
            data.base_position += shift;
            data.ground = None;
        }
        self.state.orientation.set_up(up);
        Ok(())
    }

    /// As [`Self::set_up`], and it returns to this direction from a gravity zone or a seat.
    pub fn set_home_up(&mut self, direction: Vec3) -> Result<(), CharacterError> {
        self.set_up(direction)?;
        self.state.home_up = direction.normalize();
        Ok(())
    }

    /// Stands up again after the last gravity zone. This move's gravity turns along.
    pub(crate) fn return_to_home_up(&mut self) {
        if std::mem::take(&mut self.state.pending.wants_home_up) {
            let turn = Quat::from_rotation_arc(self.state.orientation.up, self.state.home_up);
            self.state.data.gravity = turn * self.state.data.gravity;
            self.set_up(self.state.home_up).ok();
        }
    }

    pub(crate) fn turn_with_ground(&mut self, angle: f32) {
        self.scratch.ground_turn = wrap(angle);
        self.state.orientation.turn(self.scratch.ground_turn);
    }

    pub(crate) fn update_facing(&mut self) {
        let (orientation, data) = (&mut self.state.orientation, &self.state.data);
        match self.settings.facing_mode {
            FacingMode::Look => orientation.facing = orientation.look.yaw,
            FacingMode::Movement => {
                if let Some(yaw) = orientation.yaw_of(data.kinematic_direction) {
                    let most = self.settings.turn_speed * data.delta;
                    let turn = wrap(yaw - orientation.facing).clamp(-most, most);
                    orientation.facing = wrap(orientation.facing + turn);
                }
            }
            FacingMode::Manual => {}
        }
    }
}

/// How far `rotation` turns about `up`.
pub(crate) fn twist(rotation: Quat, up: Vec3) -> f32 {
    2.0 * libm::atan2f(rotation.xyz().dot(up), rotation.w)
}

/// The same angle from -π to π. One that is there already keeps its bits.
pub(crate) fn wrap(angle: f32) -> f32 {
    angle - TAU * (angle / TAU).round_ties_even()
}
