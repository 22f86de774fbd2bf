//! What the game does to a character: pushes, teleports, seats and changes of height.

use glam::{Affine3A, Quat, Vec3};
use ns_core::ObjectId;
use serde::{Deserialize, Serialize};

use crate::motion::level;
use crate::settings::GREATEST_HEIGHT;
use crate::{
    CharacterCore, CharacterError, CharacterWorld, LookAngles, Turning, check_position,
    check_vector,
};

/// A push from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExternalEffect {
    /// A change of velocity.
    Velocity,
    /// A change of momentum.
    Impulse,
    /// An acceleration for one move.
    Acceleration,
    /// A force for one move.
    Force,
    /// A displacement that collides and leaves no velocity.
    Delta,
}

/// What a teleport does to the velocity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Momentum {
    /// The character carries on.
    Kept,
    /// It arrives at rest.
    Lost,
}

/// What waits for the next move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PendingEffects {
    pub velocity: Vec3,
    pub acceleration: Vec3,
    pub delta: Vec3,
    /// The axes of the whole velocity that the game has set.
    pub written_velocity: [Option<f32>; 3],
    /// The character has been put somewhere, and has not looked round yet.
    pub needs_settling: bool,
    pub has_teleported: bool,
    /// It returns to its full height as soon as there is room.
    pub wants_full_height: bool,
    /// It returns to its own up direction, unless a gravity zone sets one in the next move.
    pub wants_home_up: bool,
}

impl CharacterCore {
    /// Adds a push, which acts when the capsule is next swept.
    pub fn add_effect(
        &mut self,
        effect: ExternalEffect,
        amount: Vec3,
    ) -> Result<(), CharacterError> {
        let pending = &mut self.state.pending;
        let (name, sum, mass) = match effect {
            ExternalEffect::Velocity => ("an external velocity", &mut pending.velocity, 1.0),
            ExternalEffect::Impulse => {
                ("an external impulse", &mut pending.velocity, self.settings.mass)
            }
            ExternalEffect::Acceleration => {
                ("an external acceleration", &mut pending.acceleration, 1.0)
            }
            ExternalEffect::Force => {
                ("an external force", &mut pending.acceleration, self.settings.mass)
            }
            ExternalEffect::Delta => ("an external delta", &mut pending.delta, 1.0),
        };
        *sum = check_vector(name, *sum + check_vector(name, amount)? / mass)?;
        let is_blow = matches!(effect, ExternalEffect::Velocity | ExternalEffect::Impulse);
        self.state.is_knocked_back |=
            is_blow && level(amount, self.state.orientation.up) != Vec3::ZERO;
        Ok(())
    }

    /// Makes the next move's velocity `velocity`, on each axis on which that differs from the real
    /// one. It carries on as dynamic velocity.
    pub fn overwrite_velocity(&mut self, velocity: Vec3) -> Result<(), CharacterError> {
        check_vector("velocity", velocity)?;
        let shown = self.state.data.real_velocity;
        for axis in (0..3).filter(|axis| velocity[*axis] != shown[*axis]) {
            self.state.pending.written_velocity[axis] = Some(velocity[axis]);
        }
        self.state.data.real_velocity = velocity;
        Ok(())
    }

    /// Puts the feet at `position` with no sweep and no event, as when the character is spawned.
    pub fn place(&mut self, position: Vec3) -> Result<(), CharacterError> {
        check_position("the position", position)?;
        let data = &mut self.state.data;
        (data.base_position, data.desired_position, data.target_position) =
            (position, position, position);
        (data.ground, data.platform_velocity, data.is_on_ledge) = (None, Vec3::ZERO, false);
        data.hits.clear();
        self.state.carrier = None;
        self.state.pending.needs_settling = true;
        self.view.jump_to(position);
        Ok(())
    }

    /// Puts the feet at `position`, out of any seat. In a move, this ends the sweep.
    pub fn teleport(&mut self, position: Vec3, momentum: Momentum) -> Result<(), CharacterError> {
        self.place(position)?;
        self.leave_seat();
        self.state.pending.has_teleported = true;
        if momentum == Momentum::Lost {
            self.halt();
        }
        Ok(())
    }

    /// Attaches the character to a seat, facing the seat's front.
    pub fn attach(&mut self, seat: ObjectId, world: &dyn CharacterWorld) {
        self.state.seat = Some(seat);
        let orientation = &mut self.state.orientation;
        (orientation.facing, orientation.look) = (0.0, LookAngles { yaw: 0.0, ..orientation.look });
        self.state.event_counts.turns = self.state.event_counts.turns.wrapping_add(1);
        self.halt();
        self.follow_seat(world);
        self.place(self.state.data.target_position).ok();
    }

    /// Leaves the seat for `position`, with the seat's velocity.
    pub fn detach(&mut self, position: Vec3) -> Result<(), CharacterError> {
        let velocity = self.state.data.real_velocity;
        self.teleport(position, Momentum::Lost)?;
        self.state.data.dynamic_velocity =
            check_vector("the seat's velocity", velocity).unwrap_or_default();
        self.state.is_knocked_back = self.state.data.dynamic_velocity != Vec3::ZERO;
        Ok(())
    }

    /// Switches moving and colliding on or off.
    pub fn set_active(&mut self, is_active: bool) {
        if std::mem::replace(&mut self.state.is_active, is_active) != is_active {
            self.halt();
            self.place(self.state.data.target_position).ok();
        }
    }

    /// Changes the capsule's height, with the feet still. It grows only if there is room.
    pub fn try_set_height(
        &mut self,
        height: f32,
        world: &dyn CharacterWorld,
    ) -> Result<bool, CharacterError> {
        if !(height > 0.0 && height <= GREATEST_HEIGHT) {
            return Err(CharacterError::value("the height", height, "above 0 and at most 200 m"));
        }
        let (feet, growth) = (self.state.data.target_position, height - self.height());
        let is_solid = self.state.is_solid();
        if growth > 0.0 && is_solid && !self.probe(world).has_headroom(feet, growth) {
            return Ok(false);
        }
        self.state.height = Some(height).filter(|height| *height != self.settings.height);
        self.state.pending.wants_full_height = false;
        Ok(true)
    }

    /// Whether the capsule would be clear of every solid with its feet at `position`, standing
    /// as it does out of a seat.
    pub fn can_fit_at(
        &mut self,
        position: Vec3,
        world: &dyn CharacterWorld,
    ) -> Result<bool, CharacterError> {
        check_position("the position", position)?;
        let up =
            if self.state.seat.is_some() { self.state.home_up } else { self.state.orientation.up };
        self.query_cache.forget();
        let mut probe = self.probe(world);
        probe.up = up;
        Ok(probe.fits(position))
    }

    /// Takes the seat's pose, or leaves a seat that is gone.
    pub(crate) fn follow_seat(&mut self, world: &dyn CharacterWorld) {
        let Some(seat) = self.state.seat else { return };
        match self.pose_of(seat, world) {
            Some(pose) => self.sit_at(pose),
            None => _ = self.detach(self.state.data.target_position),
        }
    }

    pub(crate) fn sit_at(&mut self, pose: Affine3A) {
        let rotation = ns_collision::Motion::at(pose).rotation();
        if let Ok(position) = check_position("the seat", pose.translation.into()) {
            self.state.data.target_position = position;
            (self.state.orientation.frame, self.state.orientation.up) =
                (rotation, rotation * Vec3::Y);
        }
    }

    fn leave_seat(&mut self) {
        if self.state.seat.take().is_some() {
            let forward = self.state.orientation.frame
                * Quat::from_rotation_y(self.state.orientation.look.yaw)
                * Vec3::NEG_Z;
            self.state.orientation.set_up(self.state.home_up);
            self.face(forward, Turning::BodyAndGaze);
        }
    }

    fn halt(&mut self) {
        let (data, pending) = (&mut self.state.data, &mut self.state.pending);
        for vector in [
            &mut data.kinematic_velocity,
            &mut data.dynamic_velocity,
            &mut data.real_velocity,
            &mut pending.velocity,
            &mut pending.acceleration,
            &mut pending.delta,
        ] {
            *vector = Vec3::ZERO;
        }
        pending.written_velocity = [None; 3];
        self.state.is_knocked_back = false;
        self.state.shift_before_hit = Vec3::ZERO;
    }
}
