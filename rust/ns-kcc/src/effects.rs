//! What the game does to a character from outside: pushes, teleports and changes of height.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::motion::horizontal;
use crate::settings::MAX_HEIGHT;
use crate::{CharacterCore, CharacterError, CharacterWorld, check_position, check_vector};

/// A kind of push from outside.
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
    /// A displacement that collides and leaves no velocity behind, such as root motion.
    Delta,
}

/// What the game has asked for since the last move. The next move uses it up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PendingEffects {
    /// The sum of the external velocities and impulses.
    pub velocity: Vec3,
    /// The sum of the external accelerations and forces.
    pub acceleration: Vec3,
    /// The sum of the external displacements.
    pub displacement: Vec3,
    /// The axes of the whole velocity that the game has set.
    pub written_velocity: [Option<f32>; 3],
    /// The character has been placed somewhere, and has yet to find its ground there.
    pub needs_settling: bool,
    /// The character has been teleported, and has yet to report that.
    pub has_teleported: bool,
    /// The character returns to its full height as soon as there is room.
    pub wants_full_height: bool,
    /// The character returns to its own up direction, unless a gravity zone sets one in the next move.
    pub wants_home_up: bool,
}

impl CharacterCore {
    /// Adds a push, which acts when the capsule is next swept.
    pub fn add_effect(
        &mut self,
        effect: ExternalEffect,
        amount: Vec3,
    ) -> Result<(), CharacterError> {
        use ExternalEffect::{Acceleration, Delta, Force, Impulse, Velocity};

        let pending = &mut self.state.pending;
        let (name, sum) = match effect {
            Velocity => ("an external velocity", &mut pending.velocity),
            Impulse => ("an external impulse", &mut pending.velocity),
            Acceleration => ("an external acceleration", &mut pending.acceleration),
            Force => ("an external force", &mut pending.acceleration),
            Delta => ("an external delta", &mut pending.displacement),
        };
        let divisor = if matches!(effect, Impulse | Force) { self.settings.mass } else { 1.0 };
        let amount = check_vector(name, amount)?;
        *sum = check_vector(name, *sum + amount / divisor)?;

        let is_sideways = horizontal(amount, self.state.orientation.up) != Vec3::ZERO;
        if matches!(effect, Velocity | Impulse) && is_sideways {
            self.state.is_knocked_back = true;
        }
        Ok(())
    }

    /// Sets the next move's velocity on each axis on which `velocity` differs from the real one. The
    /// value then carries on as dynamic velocity.
    pub fn overwrite_velocity(&mut self, velocity: Vec3) -> Result<(), CharacterError> {
        check_vector("velocity", velocity)?;
        for axis in 0..3 {
            if velocity[axis] != self.state.data.real_velocity[axis] {
                self.state.pending.written_velocity[axis] = Some(velocity[axis]);
            }
        }
        self.state.data.real_velocity = velocity;
        Ok(())
    }

    /// Puts the feet at `position` with no sweep and no event, as when the character is spawned.
    pub fn place(&mut self, position: Vec3) -> Result<(), CharacterError> {
        check_position("the position", position)?;
        let data = &mut self.state.data;
        data.base_position = position;
        data.desired_position = position;
        data.target_position = position;
        data.ground = None;
        data.platform_velocity = Vec3::ZERO;
        data.is_on_ledge = false;
        data.hits.clear();
        self.state.carrier = None;
        self.end_traversal();
        self.state.pending.needs_settling = true;
        self.render.snap_to(position);
        Ok(())
    }

    /// Puts the feet at `position`, out of any seat, and keeps the velocity. During a move, this ends the
    /// sweep.
    pub fn teleport(&mut self, position: Vec3) -> Result<(), CharacterError> {
        self.place(position)?;
        self.clear_seat();
        self.state.load = None;
        self.state.pending.has_teleported = true;
        Ok(())
    }

    /// Whether the character has been teleported since its last move.
    pub fn has_just_teleported(&self) -> bool {
        self.state.pending.has_teleported
    }

    /// Switches moving and colliding on or off. A change stops the character.
    pub fn set_active(&mut self, is_active: bool) {
        if self.state.is_active != is_active {
            self.state.is_active = is_active;
            self.state.load = None;
            self.stop();
            self.place(self.state.data.target_position).ok();
        }
    }

    /// Changes the capsule's height, while the feet stay where they are. Returns false, and changes
    /// nothing, if there is no room to grow.
    pub fn try_set_height(
        &mut self,
        height: f32,
        world: &dyn CharacterWorld,
    ) -> Result<bool, CharacterError> {
        if !(height > 0.0 && height <= MAX_HEIGHT) {
            return Err(CharacterError::value("the height", height, "above 0 and at most 200 m"));
        }
        let feet = self.state.data.target_position;
        let growth = height - self.height();
        if growth > 0.0 && self.state.is_solid() {
            self.query_cache.invalidate();
            let motion = self.state.orientation.up * growth;
            if self.probe(world).cast(feet, motion).is_some() {
                return Ok(false);
            }
        }
        self.state.height = (height != self.settings.height).then_some(height);
        self.state.pending.wants_full_height = false;
        Ok(true)
    }

    /// Whether the capsule would be clear of every solid with its feet at `position`. A seated
    /// character is tested upright, as it would stand after getting out.
    pub fn can_fit_at(
        &mut self,
        position: Vec3,
        world: &dyn CharacterWorld,
    ) -> Result<bool, CharacterError> {
        check_position("the position", position)?;
        let is_seated = self.state.seat.is_some();
        let up = if is_seated { self.state.home_up } else { self.state.orientation.up };
        self.query_cache.invalidate();
        let mut probe = self.probe(world);
        probe.up = up;
        Ok(probe.fits(position))
    }

    /// Clears every velocity, and every push that is pending.
    pub fn stop(&mut self) {
        let state = &mut self.state;
        state.data.kinematic_velocity = Vec3::ZERO;
        state.data.dynamic_velocity = Vec3::ZERO;
        state.data.real_velocity = Vec3::ZERO;
        state.pending.velocity = Vec3::ZERO;
        state.pending.acceleration = Vec3::ZERO;
        state.pending.displacement = Vec3::ZERO;
        state.pending.written_velocity = [None; 3];
        state.is_knocked_back = false;
        state.shift_before_hit = Vec3::ZERO;
    }
}
