//! The tyre model: force from combined slip.
//!
//! 1. The slip in each direction is normalised: it is multiplied by that direction's stiffness, and
//!    divided by its friction.
//! 2. The length of the normalised slip goes through one curve. The curve rises like the Pacejka
//!    formula of a road tyre, peaks at [`PEAK_SLIP`], and then falls to the sliding grip.
//! 3. The force points against the normalised slip, so driving and cornering share one grip.

use glam::Vec2;
use ns_core::range;

use super::Wheel;
use crate::LinearCurve;

/// The normalised slip at which a tyre gives its greatest force.
pub const PEAK_SLIP: f32 = 3.0;
/// Keeps the normalised slip finite on a surface with no grip.
const MIN_FRICTION: f32 = 1e-4;
/// Load sensitivity counts at most this much load above the resting load, as a multiple of the
/// resting load. More would leave almost no grip.
const MAX_OVERLOAD: f32 = 1.5;

ns_core::table! {
    /// How a tyre grips.
    pub struct TireSettings as tire_table {
        /// The most sideways force over the load: about 1 for a road tyre, 1.5 for a racing slick. The ground's friction multiplies it.
        friction: f32 = 1.0, range(0.0, 10.0, "").slider(2.0);
        /// The grip for driving and braking, as a multiple of [member friction].
        longitudinal_grip: f32 = 1.0, range(0.1, 10.0, "").slider(2.0);
        /// The sideways force for each radian of slip and unit of load. Higher feels sharper. Less at the front than at the rear gives understeer.
        cornering_stiffness: f32 = 18.0, range(1.0, 200.0, "/rad").slider(40.0);
        /// The driving or braking force for each unit of slip ratio and of load. Higher lets the wheel slip less for the same force.
        longitudinal_stiffness: f32 = 20.0, range(1.0, 200.0, "").slider(40.0);
        /// The share of the grip that is left in a full slide. At 1 the slip curve is flat, and slides are easy to hold; lower values punish a locked or spinning wheel.
        sliding_grip: f32 = 0.85, range(0.1, 1.0, "");
        /// The share of [member friction] that is lost at twice the resting load. Above 0, a stiffer anti-roll bar takes grip from its axle.
        load_sensitivity: f32 = 0.0, range(0.0, 0.5, "");
        /// The force against rolling, over the load: about 0.012 on a road, 0.05 on grass.
        rolling_resistance: f32 = 0.012, range(0.0, 1.0, "").slider(0.1);
    }
}

/// The tyre model, linearised at one slip. In each pair, x is along the wheel and y across it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grip {
    /// The secant stiffness: the force for each unit of slip and of load.
    pub stiffness: Vec2,
    /// The greatest force for each unit of load.
    pub friction: Vec2,
    /// The slip whose normalised value is 1.
    pub unit_slip: Vec2,
    /// The slip, divided by [`Self::unit_slip`].
    pub normalized_slip: Vec2,
}

impl Wheel {
    /// The tyre's grip at `slip`, which is the sliding velocity divided by the speed, when it carries
    /// `load_ratio` times its resting load.
    #[inline]
    pub(crate) fn grip(&self, slip: Vec2, surface_friction: f32, load_ratio: f32) -> Grip {
        let tire = &self.setup.tire;
        let overload = (load_ratio - 1.0).min(MAX_OVERLOAD);
        let friction = tire.friction * surface_friction * (1.0 - tire.load_sensitivity * overload);
        let friction = Vec2::new(tire.longitudinal_grip, 1.0 - self.demand.grip_loss) * friction;
        let stiffness = Vec2::new(tire.longitudinal_stiffness, tire.cornering_stiffness);

        let unit_slip = friction.max(Vec2::splat(MIN_FRICTION)) / stiffness;
        let normalized_slip = slip / unit_slip;
        let combined = normalized_slip.length();
        if combined <= PEAK_SLIP {
            // The curve is a Padé approximant of tanh(s), which levels off at 1 when s is 3. This is
            // that curve divided by s.
            let secant = (27.0 + combined * combined) / (27.0 + 9.0 * combined * combined);
            return Grip { stiffness: stiffness * secant, friction, unit_slip, normalized_slip };
        }

        let slip_at_peak = slip.length() * PEAK_SLIP / combined;
        let past_peak = (slip.length() - slip_at_peak) / (1.0 - slip_at_peak).max(f32::EPSILON);
        let remaining = self.remaining_grip(past_peak.min(1.0));
        Grip {
            stiffness: stiffness * remaining / combined,
            friction: friction * remaining,
            unit_slip,
            normalized_slip,
        }
    }

    /// The fraction of the grip that is left, from its peak (`past_peak` is 0) to a full slide (1).
    fn remaining_grip(&self, past_peak: f32) -> Vec2 {
        let built_in = 1.0 - (1.0 - self.setup.tire.sliding_grip) * past_peak * (2.0 - past_peak);
        let sample = |curve: &LinearCurve| curve.sample(past_peak).unwrap_or(built_in).max(0.0);
        Vec2::new(sample(&self.setup.longitudinal_curve), sample(&self.setup.lateral_curve))
    }
}
