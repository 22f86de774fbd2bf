//! The tyre: force from slip, with one limit for both directions.
//!
//! Slip in each direction is scaled by that direction's stiffness over its friction. The length of
//! the scaled pair goes through one curve, and the force points against the pair. The curve rises
//! like the magic formula of a road tyre, peaks at [`PEAK_SLIP`], and then falls to the sliding grip.

use glam::Vec2;
use ns_core::range;

use super::Wheel;
use crate::Curve;

/// The scaled slip at which a tyre gives the most.
pub const PEAK_SLIP: f32 = 3.0;
/// Keeps the scaled slip finite on a surface with no grip.
const LEAST_FRICTION: f32 = 1e-4;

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

/// A tyre's answer to one slip. Each pair is along the wheel, then across it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grip {
    /// The force for each unit of slip and of load.
    pub stiffness: Vec2,
    /// The most force for each unit of load.
    pub limit: Vec2,
    /// The slip for each unit of scaled slip.
    pub unit_slip: Vec2,
    /// The scaled slip.
    pub scaled: Vec2,
}

impl Wheel {
    /// The grip at `slip`, which is the sliding velocity over the speed, on a surface of the given
    /// friction and at `load_ratio` times the resting load.
    pub(crate) fn grip(&self, slip: Vec2, surface: f32, load_ratio: f32) -> Grip {
        // Beyond this load the loss would leave next to no grip.
        const MAX_OVERLOAD: f32 = 1.5;
        let tire = &self.setup.tire;
        let overload = (load_ratio - 1.0).min(MAX_OVERLOAD);
        let friction = tire.friction * surface * (1.0 - tire.load_sensitivity * overload);
        let friction = Vec2::new(tire.longitudinal_grip, 1.0 - self.demand.grip_loss) * friction;
        let stiffness = Vec2::new(tire.longitudinal_stiffness, tire.cornering_stiffness);
        let unit_slip = friction.max(Vec2::splat(LEAST_FRICTION)) / stiffness;
        let scaled = slip / unit_slip;
        let (amount, slide) = (scaled.length(), slip.length());
        if amount <= PEAK_SLIP {
            // A Padé approximant of tanh(s), over s. It reaches 1 at s = 3, with no slope.
            let secant = (27.0 + amount * amount) / (27.0 + 9.0 * amount * amount);
            return Grip { stiffness: stiffness * secant, limit: friction, unit_slip, scaled };
        }
        let peak = slide * PEAK_SLIP / amount;
        let past_peak = ((slide - peak) / (1.0 - peak).max(f32::EPSILON)).min(1.0);
        let left = |curve: &Curve| {
            let fallen = (1.0 - tire.sliding_grip) * past_peak * (2.0 - past_peak);
            curve.sample(past_peak).unwrap_or(1.0 - fallen).max(0.0)
        };
        let left = Vec2::new(left(&self.setup.longitudinal_curve), left(&self.setup.lateral_curve));
        Grip { stiffness: stiffness * left / amount, limit: friction * left, unit_slip, scaled }
    }
}
