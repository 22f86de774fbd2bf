//! The settings and the motion of parts that follow a vehicle's readings and inputs: dials, pedals,
//! a crane's arm, and wheels that are only drawn.

use glam::{Affine3A, Quat, Vec3};
use ns_core::{angle, range, smoothing_factor, unlimited};

use crate::Vehicle;

ns_core::choice! {
    /// One of a part's own axes.
    pub enum PartAxis {
        /// To its right.
        X,
        /// Up.
        Y,
        /// Backwards.
        Z,
    }
}

ns_core::choice! {
    /// What an interior part shows.
    pub enum InteriorKind {
        /// What its script returns.
        Custom,
        /// The revs.
        Tachometer,
        /// The speed.
        Speedometer,
        /// The steering.
        SteeringWheel,
        /// The throttle.
        ThrottlePedal,
        /// The brake.
        BrakePedal,
        /// The handbrake.
        HandbrakeLever,
    }
}

ns_core::table! {
    /// A needle, a wheel, a pedal or a lever.
    pub struct InteriorSettings as interior_table {
        /// What the part shows: see the KIND constants.
        kind: InteriorKind = InteriorKind::Custom, unlimited();
        /// The axis of its own that it turns about, such as [constant Vector3.AXIS_Z].
        axis: PartAxis = PartAxis::Z, unlimited();
        /// How far it turns from where it is placed, at full scale. A negative angle is clockwise, seen from the axis's tip.
        full_angle: f32 = -270_f32.to_radians(), angle(-1440.0, 1440.0);
        /// The value at [member full_angle]. 0 picks the engine's most rpm, 70 m/s for a speedometer, and 1 for the rest.
        full_scale: f32 = 0.0, range(0.0, 1e6, "").slider(100.0);
        /// How long it takes to follow most of a change.
        smoothing_time: f32 = 0.05, range(0.0, 10.0, "s").slider(1.0);
    }
}

impl InteriorSettings {
    /// The value that a built-in kind of part shows.
    pub fn value(&self, vehicle: &Vehicle) -> f32 {
        let state = &vehicle.state;
        match self.kind {
            InteriorKind::Custom => 0.0,
            InteriorKind::Tachometer => state.powertrain.rpm,
            InteriorKind::Speedometer => state.readings.speed().abs(),
            InteriorKind::SteeringWheel => state.applied.steer,
            InteriorKind::ThrottlePedal => state.applied.throttle,
            InteriorKind::BrakePedal => state.applied.brake,
            InteriorKind::HandbrakeLever => state.applied.handbrake,
        }
    }

    /// The part's angle `delta` seconds after it was `angle`, as it follows `value`.
    pub fn follow(&self, angle: f32, value: f32, vehicle: &Vehicle, delta: f32) -> f32 {
        const SPEEDOMETER_SCALE: f32 = 70.0;
        let usual_scale = match self.kind {
            InteriorKind::Tachometer => vehicle.settings.engine.max_rpm,
            InteriorKind::Speedometer => SPEEDOMETER_SCALE,
            _ => 1.0,
        };
        let fraction = (value / crate::or_automatic(self.full_scale, usual_scale)).clamp(-1.0, 1.0);
        angle + (fraction * self.full_angle - angle) * smoothing_factor(self.smoothing_time, delta)
    }

    /// The part's pose at `angle`, from where it is placed.
    pub fn pose(&self, angle: f32) -> Affine3A {
        Affine3A::from_axis_angle(Vec3::AXES[self.axis as usize], angle)
    }
}

ns_core::choice! {
    /// How an articulated part moves.
    pub enum Articulation {
        /// About its axis.
        Turn,
        /// Along its axis.
        Slide,
    }
}

ns_core::table! {
    /// A crane's arm, a fork, a tipper's bed.
    pub struct ArticulatedSettings as articulated_table {
        /// Which of the vehicle's custom inputs moves it.
        input_index: u32 = 0, range(0.0, (crate::CUSTOM_INPUTS - 1) as f64, "");
        /// Whether it turns about its axis or slides along it.
        motion: Articulation = Articulation::Turn, unlimited();
        /// That axis, of its own, such as [constant Vector3.AXIS_X].
        axis: PartAxis = PartAxis::X, unlimited();
        /// How fast it moves at full input, in rad/s or m/s.
        speed: f32 = 0.5, range(0.0, 1000.0, "").slider(5.0);
        /// Off, it moves without end, as a turret does.
        limited: bool = true, unlimited();
        /// The least that it moves from where it is placed, in radians or metres.
        lower_limit: f32 = 0.0, range(-1000.0, 1000.0, "");
        /// The most.
        upper_limit: f32 = 1.0, range(-1000.0, 1000.0, "");
        /// With no input, it goes back to where it is placed.
        returns: bool = false, unlimited();
    }
}

impl ArticulatedSettings {
    /// Where the part is `delta` seconds after it was at `position`.
    pub fn advance(&self, position: f32, vehicle: &Vehicle, delta: f32) -> f32 {
        let custom = vehicle.state.effective_input().custom;
        let input = custom.get(self.input_index as usize).copied().unwrap_or_default();
        let max_motion = self.speed * delta;
        let way_back = if self.returns { position.clamp(-max_motion, max_motion) } else { 0.0 };
        let motion = if input == 0.0 { -way_back } else { input * max_motion };
        self.within_limits(position + motion)
    }

    /// The nearest position that the limits allow.
    fn within_limits(&self, position: f32) -> f32 {
        if self.limited { position.min(self.upper_limit).max(self.lower_limit) } else { position }
    }

    /// The part's pose at `position`, from where it is placed.
    pub fn pose(&self, position: f32) -> Affine3A {
        let axis = Vec3::AXES[self.axis as usize];
        match self.motion {
            Articulation::Turn => Affine3A::from_axis_angle(axis, position),
            Articulation::Slide => Affine3A::from_translation(axis * position),
        }
    }
}

ns_core::table! {
    /// A wheel that is only drawn.
    pub struct VisualWheelSettings as visual_wheel_table {
        /// The distance from its centre to its tread, which sets how fast it spins. 0 measures the mesh.
        radius: f32 = 0.0, range(0.0, 100.0, "m").slider(1.0);
        /// Its angle at full lock.
        max_steer_angle: f32 = 0.0, angle(-80.0, 80.0);
    }
}

ns_core::table! {
    /// A wheel that is only drawn, and needs no vehicle.
    pub struct StaticWheelSettings as static_wheel_table {
        /// The distance from its centre to its tread, which sets how fast it spins. 0 measures the mesh.
        radius: f32 = 0.0, range(0.0, 100.0, "m").slider(1.0);
    }
}

/// The rotation of a wheel that is steered to the right by `steer_angle` and has rolled forwards by
/// `angle`.
pub fn wheel_rotation(steer_angle: f32, angle: f32) -> Quat {
    Quat::from_rotation_y(-steer_angle) * Quat::from_rotation_x(-angle)
}
