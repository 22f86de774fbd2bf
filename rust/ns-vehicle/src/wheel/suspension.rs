//! The settings of a wheel's spring, damper and size.

use ns_core::{angle, range, unlimited};

use super::Wheel;
use crate::square;

ns_core::table! {
    /// How one wheel is built and sprung.
    pub struct SuspensionSettings as suspension_table {
        /// The distance from the wheel's centre to its tread.
        wheel_radius: f32 = 0.33, range(0.01, 10.0, "m").slider(1.0);
        /// The tread's width. Kerbs that lie further to the side than half of it do not lift the wheel.
        wheel_width: f32 = 0.22, range(0.01, 10.0, "m").slider(1.0);
        /// How hard the wheel is to spin up or lock. 0 sizes it from the load that the wheel carries.
        wheel_inertia: f32 = 0.0, range(0.0, 1e6, "kg·m²").slider(10.0);
        /// Sweeps the whole wheel, so that it rolls over edges and gaps. Off, one ray finds the ground: cheaper, but the wheel drops into every crack.
        sphere_sweep: bool = true, unlimited();
        ["Spring"]
        /// How far the wheel can move up from where it is placed, and how far down.
        travel: f32 = 0.15, range(0.001, 10.0, "m").slider(0.5);
        /// How fast the body bounces on this spring, whatever its mass: about 1.2 for a soft saloon, 2 for a sports car, 3 for a racing car.
        frequency: f32 = 1.6, range(0.1, 20.0, "Hz").slider(5.0);
        /// How soon a bounce dies away. At 0.2 the body floats; at 1 it does not overshoot, and bumps are harsh.
        damping_ratio: f32 = 0.5, range(0.0, 5.0, "").slider(1.0);
        ["Duties"]
        /// The angle at full lock. A negative one steers the other way, as a rear wheel would. If no wheel has an angle, the front ones steer.
        max_steer_angle: f32 = 0.0, angle(-80.0, 80.0);
        /// The engine drives this wheel. If no wheel is marked, it drives all.
        driven: bool = false, unlimited();
        /// The handbrake holds this wheel. If no wheel is marked, it holds the rear ones.
        handbrake: bool = false, unlimited();
    }
}

impl Wheel {
    /// The spring's rate, in N/m.
    pub(crate) fn stiffness(&self) -> f32 {
        self.role.sprung_mass * square(self.angular_frequency())
    }

    /// The damper's rate, in N·s/m.
    pub(crate) fn damping(&self) -> f32 {
        2.0 * self.setup.suspension.damping_ratio * self.role.sprung_mass * self.angular_frequency()
    }

    fn angular_frequency(&self) -> f32 {
        std::f32::consts::TAU * self.setup.suspension.frequency
    }
}
