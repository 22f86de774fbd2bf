//! The settings of a mechanism.

use glam::{Affine3A, Quat, Vec3};
use ns_core::{angle, range, unlimited};

ns_core::choice! {
    /// How a mechanism moves.
    pub enum MechanismMotion {
        /// It turns about its axis.
        Turn,
        /// It slides along its axis.
        Slide,
    }
}

ns_core::choice! {
    /// What a mechanism does when something is in its way.
    pub enum WhenBlocked {
        /// It waits.
        Stop,
        /// It goes back to where it came from.
        Reverse,
        /// It pushes, for as long as there is room.
        Push,
    }
}

ns_core::choice! {
    /// What a mechanism's action does to it.
    pub enum MechanismControl {
        /// Each use sends it to its other end, or to its next stop.
        Toggle,
        /// It moves while the action is held, and falls back if that is let go early.
        Hold,
        /// It follows the user's hand.
        Drag,
    }
}

ns_core::table! {
    /// How a mechanism moves.
    pub struct MechanismSettings as mechanism_table {
        /// Whether the parent turns about [member axis] or slides along it.
        motion: MechanismMotion = MechanismMotion::Turn, unlimited();
        /// The axis, in the parent's own space. It goes through the parent's origin.
        axis: Vec3 = Vec3::Y, range(-1.0, 1.0, "");
        /// How far the parent turns to be open.
        angle: f32 = 90_f32.to_radians(), angle(0.0, 36_000.0).slider(360.0);
        /// How far the parent slides to be open.
        distance: f32 = 1.0, range(0.0, 10_000.0, "m").slider(10.0);
        /// The full speed, in radians or in metres a second.
        speed: f32 = 3.0, range(0.001, 100.0, "").slider(10.0);
        /// The time from rest to full speed, and back.
        acceleration_time: f32 = 0.15, range(0.0, 600.0, "s").slider(2.0);
        /// A lift's floors, as values of [member travel]. With these, [method toggle] goes to the next one.
        stops: Vec<f32> = Vec::new(), range(0.0, 10_000.0, "");
        ["Behavior"]
        /// What [member action] does.
        control: MechanismControl = MechanismControl::Toggle, unlimited();
        /// Whether a door opens away from its user, whichever side that is on.
        swings_away: bool = false, unlimited();
        /// What happens when a character or a rigid body on the parent's collision mask is in the way. In every mode, riders and bodies under 10 kg are moved along while they have room, and nothing is crushed.
        when_blocked: WhenBlocked = WhenBlocked::Stop, unlimited();
    }
}

impl MechanismSettings {
    /// The travel at which the mechanism is open.
    pub fn open_travel(&self) -> f32 {
        let own = if self.motion == MechanismMotion::Turn { self.angle } else { self.distance };
        self.stops.iter().copied().reduce(f32::max).unwrap_or(own)
    }

    /// The nearest travel that is within the limits.
    pub fn limited(&self, travel: f32) -> f32 {
        let open = self.open_travel();
        travel.clamp(if self.swings_away { -open } else { 0.0 }, open)
    }

    /// From the parent's space at `travel` to its space when it is closed.
    pub fn transform_at(&self, travel: f32) -> Affine3A {
        let offset = self.axis.normalize_or(Vec3::Y) * travel;
        match self.motion {
            MechanismMotion::Turn => Affine3A::from_quat(Quat::from_scaled_axis(offset)),
            MechanismMotion::Slide => Affine3A::from_translation(offset),
        }
    }

    /// How far a point in the parent's space moves for each unit of travel.
    pub fn motion_of(&self, point: Vec3) -> Vec3 {
        let axis = self.axis.normalize_or(Vec3::Y);
        if self.motion == MechanismMotion::Turn { axis.cross(point) } else { axis }
    }
}
