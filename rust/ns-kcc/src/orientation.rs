//! Which way the character stands, faces and looks.
//!
//! The up direction may point anywhere. So the body's yaw and the look are angles in a reference
//! frame whose +Y is the up direction. While the character is upright, that frame is the world's.

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{CharacterCore, CharacterError, FacingMode, check_number, check_vector};

/// If the up direction changes by less than 10°, the capsule turns about its feet. This is the cosine
/// of that angle. A greater change turns it about its middle, or it would swing into the floor.
const SLIGHT_TILT_COSINE: f32 = 0.985;
/// Two directions with a cosine below this are opposite, so no turn between them is the shortest.
const OPPOSITE_COSINE: f32 = -1.0 + 1e-5;

/// The direction in which the character looks, in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LookAngles {
    /// The angle above the horizon.
    pub pitch: f32,
    /// The angle to the left of the reference frame's -Z.
    pub yaw: f32,
}

/// What turns when the character is told to face a direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turning {
    /// The body turns. The look turns too only in [`FacingMode::Look`], where the body follows it.
    Body,
    /// The body and the look turn.
    BodyAndLook,
}

/// The rotation of the character's body and of its look.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orientation {
    /// The unit up direction.
    pub up: Vec3,
    /// The reference frame, which takes +Y to `up`. It follows each change of `up` by the shortest
    /// turn, so that the view never spins, even at a planet's pole.
    pub frame: Quat,
    /// The body's yaw in the reference frame, in radians.
    pub facing: f32,
    /// The look in the reference frame.
    pub look: LookAngles,
}

impl Default for Orientation {
    fn default() -> Self {
        Self { up: Vec3::Y, frame: Quat::IDENTITY, facing: 0.0, look: LookAngles::default() }
    }
}

impl Orientation {
    /// The body's rotation in the world.
    pub fn body_rotation(&self) -> Quat {
        self.frame * Quat::from_rotation_y(self.facing)
    }

    /// The look's rotation in the world.
    pub fn look_rotation(&self) -> Quat {
        self.frame * Quat::from_rotation_y(self.look.yaw) * Quat::from_rotation_x(self.look.pitch)
    }

    /// The yaw that faces along `direction`, or `None` if that points straight up or down.
    pub fn yaw_of(&self, direction: Vec3) -> Option<f32> {
        let heading = (self.frame.inverse() * direction).with_y(0.0);
        (heading.length_squared() > f32::EPSILON).then(|| libm::atan2f(-heading.x, -heading.z))
    }

    /// Turns the body and the look together, about the up direction.
    pub(crate) fn turn(&mut self, angle: f32) {
        self.facing = wrap_angle(self.facing + angle);
        self.look.yaw = wrap_angle(self.look.yaw + angle);
    }

    /// Turns the reference frame to a new unit up direction.
    pub(crate) fn set_up(&mut self, up: Vec3) {
        // To turn upside down, first roll about the forward axis, which keeps the heading.
        let roll = if self.up.dot(up) < OPPOSITE_COSINE {
            Quat::from_axis_angle(self.body_rotation() * Vec3::Z, PI)
        } else {
            Quat::IDENTITY
        };
        let rolled_frame = roll * self.frame;
        let old_up = rolled_frame * Vec3::Y;
        let shortest_turn = Quat::from_vec4(old_up.cross(up).extend(1.0 + old_up.dot(up)));
        self.frame = (shortest_turn.normalize() * rolled_frame).normalize();
        self.up = up;
        if up == Vec3::Y {
            // Once the character is upright again, yaws are measured from the world's -Z.
            self.turn(twist_angle(self.frame, up));
            self.frame = Quat::IDENTITY;
        }
    }
}

impl CharacterCore {
    /// Points the look, within the pitch limits.
    pub fn set_look(&mut self, look: LookAngles) -> Result<(), CharacterError> {
        let pitch = check_number("the look's pitch", look.pitch)?;
        let pitch = pitch.max(self.settings.min_pitch).min(self.settings.max_pitch);
        let yaw = wrap_angle(check_number("the look's yaw", look.yaw)?);
        self.state.orientation.look = LookAngles { pitch, yaw };
        if self.settings.facing_mode == FacingMode::Look && self.state.seat.is_none() {
            self.state.orientation.facing = yaw;
        }
        Ok(())
    }

    /// Turns the body about its up direction, as the controller may: together with the look, or alone if it is
    /// turned by hand. A body that faces its movement does not turn.
    pub fn turn_by_input(&mut self, angle: f32) -> Result<(), CharacterError> {
        let Orientation { look, facing, .. } = self.state.orientation;
        match self.settings.facing_mode {
            _ if !self.takes_input() || self.state.seat.is_some() => {}
            FacingMode::Look => self.set_look(LookAngles { yaw: look.yaw + angle, ..look })?,
            FacingMode::Manual => {
                self.state.orientation.facing =
                    wrap_angle(facing + check_number("the turn", angle)?)
            }
            FacingMode::Movement => {}
        }
        Ok(())
    }

    /// Turns the character to face along `direction`, unless that points straight up or down.
    pub fn face(&mut self, direction: Vec3, turning: Turning) {
        let orientation = &mut self.state.orientation;
        let Some(yaw) = orientation.yaw_of(direction) else { return };
        orientation.facing = yaw;
        if turning == Turning::BodyAndLook || self.settings.facing_mode == FacingMode::Look {
            orientation.look.yaw = yaw;
            self.state.event_counts.add_forced_turn();
        }
    }

    /// Stands the character along `direction`. A seated character keeps its seat's up direction.
    pub fn set_up(&mut self, direction: Vec3) -> Result<(), CharacterError> {
        let Some(up) = check_vector("up_direction", direction)?.try_normalize() else {
            return Err(CharacterError::value("up_direction", direction, "longer than zero"));
        };
        let old_up = self.state.orientation.up;
        if up == old_up || self.state.seat.is_some() {
            return Ok(());
        }
        // Before its first move the character is being set up, and its feet stay where they were put.
        let turns_about_middle = up.dot(old_up) < SLIGHT_TILT_COSINE && self.state.move_count > 0;
        if turns_about_middle {
            let shift = (old_up - up) * self.height() / 2.0;
            let data = &mut self.state.data;
            data.target_position += shift;
            data.base_position += shift;
            data.ground = None;
        }
        self.state.orientation.set_up(up);
        Ok(())
    }

    /// Like [`Self::set_up`], and the character also returns to `direction` after a gravity zone or a
    /// seat.
    pub fn set_home_up(&mut self, direction: Vec3) -> Result<(), CharacterError> {
        self.set_up(direction)?;
        self.state.home_up = direction.normalize();
        Ok(())
    }

    /// Stands the character up again if it has left its last gravity zone. This move's gravity has
    /// been set already, so it is turned too.
    pub(crate) fn return_to_home_up(&mut self) {
        if std::mem::take(&mut self.state.pending.wants_home_up) {
            let turn = Quat::from_rotation_arc(self.state.orientation.up, self.state.home_up);
            self.state.data.gravity = turn * self.state.data.gravity;
            self.set_up(self.state.home_up).ok();
        }
    }

    /// Turns the body at the end of a move, as its facing mode says.
    pub(crate) fn update_facing(&mut self) {
        let orientation = &mut self.state.orientation;
        let data = &self.state.data;
        match self.settings.facing_mode {
            FacingMode::Look => orientation.facing = orientation.look.yaw,
            FacingMode::Movement => {
                if let Some(yaw) = orientation.yaw_of(data.kinematic_direction) {
                    let max_turn = self.settings.turn_speed * data.delta;
                    let turn = wrap_angle(yaw - orientation.facing).clamp(-max_turn, max_turn);
                    orientation.facing = wrap_angle(orientation.facing + turn);
                }
            }
            FacingMode::Manual => {}
        }
    }
}

/// How far `rotation` turns about `axis`: the twist of its swing-twist decomposition.
pub(crate) fn twist_angle(rotation: Quat, axis: Vec3) -> f32 {
    2.0 * libm::atan2f(rotation.xyz().dot(axis), rotation.w)
}

/// The same angle in the range from -π to π. An angle that is in that range keeps its exact bits.
pub(crate) fn wrap_angle(angle: f32) -> f32 {
    angle - TAU * (angle / TAU).round_ties_even()
}
