//! A wheel's spin, its brakes and its tyre, solved together as one block.
//!
//! A wheel is so much lighter than the body that separate constraints for the brake and the tyre
//! would hardly converge. So each iteration solves the two exactly:
//!
//! 1. Take away the impulses that the tyre and the brakes have given so far.
//! 2. Try to hold the wheel still. If the brakes are too weak for that, they give all that they
//!    have, and the wheel turns. A free wheel is one whose only brake is its rolling resistance.
//! 3. If the wheel would then slip more than anti-lock or traction control allows, solve again, and
//!    hold it at the allowed slip instead.
//!
//! In every `Vec2` here, x points forwards along the wheel and y to its right.

use glam::Vec2;

use super::{at_least, at_most, clamp_magnitude};
use crate::readings::CRAWL_SPEED;
use crate::square;
use crate::wheel::{Grip, PEAK_SLIP, Wheel};

/// Below this speed in m/s, anti-lock brakes let the wheel stop.
const MIN_ANTI_LOCK_SPEED: f32 = 1.5;
/// The fraction of their slip that anti-lock and traction control still allow in the hardest turn.
const MIN_SLIP_FRACTION: f32 = 0.3;

/// One wheel's rotation and friction during one sub-step.
#[derive(Default)]
pub struct TireConstraint {
    /// In rad/s, positive forwards.
    pub spin: f32,
    /// The wheel's inertia about its axle.
    inertia: f32,
    pub inverse_inertia: f32,
    radius: f32,
    inverse_radius: f32,

    /// The wheel's fraction of the gearbox's torque.
    pub drive_share: f32,
    /// The angular impulse that the differential has moved to this wheel so far.
    pub differential_impulse: f32,
    pub max_differential_impulse: f32,
    /// How much faster than its carrier the differential turns this wheel.
    pub spin_offset: f32,
    /// The angular impulse of the drive torque that the game adds.
    extra_drive_impulse: f32,

    /// The angular impulse of all the brakes and of the rolling resistance so far.
    pub brake_impulse: f32,
    /// The most that the pedal's brake can give. Anti-lock releases only this brake.
    max_pedal_impulse: f32,
    /// The most that the handbrake, the idle lock and the game's brake torque can give together.
    max_parking_impulse: f32,
    /// The rolling resistance's torque for each newton of load, in metres.
    rolling_resistance_arm: f32,
    anti_lock: Option<SlipLimit>,
    traction_control: Option<SlipLimit>,

    /// The tyre's impulse on the body so far.
    pub impulse: Vec2,
    pub grip: Grip,
    /// The tyre's impulse for each m/s of sliding, and for each unit of the suspension's impulse.
    sliding_stiffness: Vec2,
    /// The body's inverse effective mass at the tyre.
    inverse_mass: Vec2,
    /// The body's velocity over the ground at the start of the sub-step.
    start_velocity: Vec2,
    /// The speed by which a sliding velocity is divided to give slip.
    reference_speed: f32,
    /// Added to the sliding velocity, so that the tyre pulls back towards its anchor.
    anchor_bias: Vec2,
}

/// How much a driving aid lets a wheel slip.
#[derive(Clone, Copy)]
struct SlipLimit {
    /// How much faster the tread may move than the ground, in m/s. It is negative when braking.
    sliding_speed: f32,
    /// 1 if the wheel travels or drives forwards, and -1 if backwards.
    direction: f32,
}

/// The wheel and the body as they would move with no impulse from this tyre or its brakes.
struct FreeWheel<'a> {
    tire: &'a TireConstraint,
    velocity: Vec2,
    spin: f32,
    normal_impulse: f32,
}

/// A spin, with the impulses of the tyre and of the brakes that produce it.
#[derive(Clone, Copy)]
struct TireSolution {
    spin: f32,
    impulse: Vec2,
    brake_impulse: f32,
}

impl TireConstraint {
    /// The tyre during a tick in sub-steps of `delta` seconds, with the `impulse` of the last sub-step.
    pub fn new(wheel: &Wheel, impulse: Vec2, delta: f32) -> Self {
        Self {
            inertia: wheel.role.inertia,
            inverse_inertia: wheel.role.inertia.recip(),
            radius: wheel.radius(),
            inverse_radius: wheel.radius().recip(),
            extra_drive_impulse: wheel.state.drive_torque * delta,
            rolling_resistance_arm: wheel.rolling_resistance() * wheel.radius(),
            impulse,
            ..Self::default()
        }
    }

    /// Begins a sub-step with the wheel's state, and with what the modules ask of the wheel.
    #[inline]
    pub fn take_demand(&mut self, wheel: &Wheel, delta: f32) {
        let Wheel { state, demand, .. } = wheel;
        self.spin = state.spin;
        self.drive_share = demand.drive_share;
        self.spin_offset = demand.spin_offset;
        self.max_differential_impulse = demand.max_coupling_torque * delta;
        self.differential_impulse =
            clamp_magnitude(state.coupling_torque * delta, self.max_differential_impulse);
        self.brake_impulse = state.friction_torque * delta;
        self.max_pedal_impulse = demand.brake_torque * delta;
        let parking_torque = demand.handbrake_torque + demand.idle_lock_torque + state.brake_torque;
        self.max_parking_impulse = at_least(parking_torque, 0.0) * delta;
        self.anti_lock = None;
        self.traction_control = None;
    }

    /// Makes the tyre touch nothing in this sub-step.
    pub fn leave_ground(&mut self) {
        self.touch(Vec2::ZERO, Vec2::ZERO, Vec2::ZERO);
        self.set_grip(Grip::default());
        self.impulse = Vec2::ZERO;
    }

    /// Puts the tyre on ground over which the body moves at `velocity`.
    #[inline]
    pub fn touch(&mut self, velocity: Vec2, inverse_mass: Vec2, anchor_bias: Vec2) {
        self.start_velocity = velocity;
        self.inverse_mass = inverse_mass;
        self.anchor_bias = anchor_bias;
        let rolling_speed = (self.spin * self.radius).abs();
        self.reference_speed = at_least(velocity.length(), at_least(rolling_speed, CRAWL_SPEED));
    }

    /// Takes the tyre model's answer for [`Self::slip`].
    #[inline]
    pub fn set_grip(&mut self, grip: Grip) {
        self.grip = grip;
        self.sliding_stiffness = grip.stiffness / self.reference_speed;
    }

    /// The slip at the start of the sub-step: the sliding velocity divided by the speed.
    pub fn slip(&self) -> Vec2 {
        let sliding = self.start_velocity + self.anchor_bias - Vec2::X * self.spin * self.radius;
        sliding / self.reference_speed
    }

    /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot).
    pub fn slip_ratio(&self, ground_speed: f32) -> f32 {
        let rolling_speed = self.spin * self.radius;
        let reference_speed = ground_speed.abs().max(rolling_speed.abs()).max(CRAWL_SPEED);
        let ratio = (rolling_speed - ground_speed) / reference_speed;
        (ratio * (ground_speed + rolling_speed).signum()).clamp(-1.0, 1.0)
    }

    /// Works out how much anti-lock and traction control let the wheel slip in this sub-step.
    pub fn set_slip_limits(&mut self, wheel: &Wheel, gear: i32) {
        let ground_speed = self.start_velocity.x;
        if let Some(fraction) = wheel.demand.anti_lock_slip
            && ground_speed.abs() > MIN_ANTI_LOCK_SPEED
        {
            let sliding_speed = -self.allowed_sliding_speed(fraction);
            self.anti_lock = Some(SlipLimit { sliding_speed, direction: ground_speed.signum() });
        }
        if let Some(fraction) = wheel.demand.traction_control_slip {
            let direction = gear.signum() as f32;
            // A tyre that is still stretched the other way, as after pushing against a wall, has to
            // turn that much faster before it slips at all.
            let unwinding_speed = (self.anchor_bias.x * direction).max(0.0);
            let sliding_speed = self.allowed_sliding_speed(fraction) + unwinding_speed;
            self.traction_control = Some(SlipLimit { sliding_speed, direction });
        }
    }

    /// The sliding speed along the wheel at which the combined slip is `fraction` of the peak slip.
    /// The sideways slip is served first, so that the vehicle still turns.
    fn allowed_sliding_speed(&self, fraction: f32) -> f32 {
        let combined = fraction * PEAK_SLIP;
        let longitudinal = (square(combined) - square(self.grip.normalized_slip.y)).max(0.0).sqrt();
        longitudinal.max(combined * MIN_SLIP_FRACTION)
            * self.grip.unit_slip.x
            * self.reference_speed
    }

    /// Shortens `impulse` to the friction ellipse of a tyre that is pressed by `normal_impulse`.
    #[inline]
    pub fn clamp_to_grip(&self, impulse: Vec2, normal_impulse: f32) -> Vec2 {
        let limit = self.grip.friction * normal_impulse;
        // The ellipse's equation, multiplied out. Most impulses are inside, and need no division.
        if square(impulse.x * limit.y) + square(impulse.y * limit.x) < square(limit.x * limit.y)
            && limit.x > 0.0
        {
            return impulse;
        }
        if limit.min_element() <= 0.0 {
            return impulse.min(limit).max(-limit);
        }
        impulse / (impulse / limit).length().max(1.0)
    }

    /// Turns the wheel by the first guess of the tyre's and the brakes' impulses, and by the game's
    /// drive torque.
    #[inline]
    pub fn warm_start(&mut self) {
        let on_wheel = self.extra_drive_impulse + self.brake_impulse - self.impulse.x * self.radius;
        self.spin += on_wheel * self.inverse_inertia;
    }

    /// One iteration, for a body that moves over the ground at `velocity`. The caller gives the body
    /// the change in [`Self::impulse`]. The numbers are those of the steps at the top of this file.
    #[inline]
    pub fn solve(&mut self, velocity: Vec2, normal_impulse: f32) {
        // 1.
        let wheel = self.without_own_impulses(velocity, normal_impulse);

        // 2.
        let without_pedal = self.max_parking_impulse + self.rolling_resistance_arm * normal_impulse;
        let with_pedal = without_pedal + self.max_pedal_impulse;
        let mut solution = wheel.hold_at(0.0, -with_pedal, with_pedal);

        // 3. A wheel of a vehicle that still rolls the other way may be stopped, but not reversed.
        let spin_at = |limit: SlipLimit| {
            let tread_speed = at_least(velocity.x * limit.direction + limit.sliding_speed, 0.0);
            tread_speed * limit.direction * self.inverse_radius
        };
        if let Some(limit) = self.anti_lock
            && (solution.spin - spin_at(limit)) * limit.direction < 0.0
        {
            solution = wheel.brake_to(spin_at(limit), limit.direction, without_pedal, with_pedal);
            // The other brakes alone may lock the wheel, but never turn it backwards.
            let is_turning = solution.spin * limit.direction > 0.0;
            if !is_turning {
                solution = wheel.hold_at(0.0, -without_pedal, without_pedal);
            }
        } else if let Some(limit) = self.traction_control
            && (solution.spin - spin_at(limit)) * limit.direction > 0.0
        {
            solution = wheel.brake_to(spin_at(limit), limit.direction, with_pedal, f32::MAX);
        }

        self.spin = solution.spin;
        self.impulse = solution.impulse;
        self.brake_impulse = solution.brake_impulse;
    }

    #[inline]
    fn without_own_impulses(&self, velocity: Vec2, normal_impulse: f32) -> FreeWheel<'_> {
        let on_wheel = self.brake_impulse - self.impulse.x * self.radius;
        FreeWheel {
            tire: self,
            velocity: velocity + (self.anchor_bias - self.inverse_mass * self.impulse),
            spin: self.spin - on_wheel * self.inverse_inertia,
            normal_impulse,
        }
    }
}

impl FreeWheel<'_> {
    /// Holds the wheel at `spin`, or as near to it as a brake impulse from `min` to `max` can.
    #[inline(always)]
    fn hold_at(&self, spin: f32, min: f32, max: f32) -> TireSolution {
        let TireConstraint { radius, inertia, inverse_inertia, grip, .. } = self.tire;
        let mut needed = (spin - self.spin) * inertia;

        // First suppose that the brakes hold. Most often the wheel rolls, and not even the tyre's
        // whole grip could make up what the brakes lack, so that this trial can be skipped.
        let max_from_tire = (grip.friction.x * self.normal_impulse * radius).abs();
        if (min - max_from_tire..=max + max_from_tire).contains(&needed) {
            let impulse = self.tire_impulse(spin, 0.0);
            needed += impulse.x * radius;
            if (min..=max).contains(&needed) {
                return TireSolution { spin, impulse, brake_impulse: needed };
            }
        }

        // The brakes slip at their limit, and the tyre turns the wheel as well as pushing the body.
        let brake_impulse = at_most(at_least(needed, min), max);
        let braked_spin = self.spin + brake_impulse * inverse_inertia;
        let spin_per_impulse = radius * inverse_inertia;
        let impulse = self.tire_impulse(braked_spin, radius * spin_per_impulse);
        TireSolution { spin: braked_spin - impulse.x * spin_per_impulse, impulse, brake_impulse }
    }

    /// As [`Self::hold_at`], with brakes that act against `direction` by from `min` to `max`.
    fn brake_to(&self, spin: f32, direction: f32, min: f32, max: f32) -> TireSolution {
        if direction > 0.0 { self.hold_at(spin, -max, -min) } else { self.hold_at(spin, min, max) }
    }

    /// The tyre's impulse on a wheel that turns at `spin`. It is implicit: it matches the sliding
    /// that is left once it has acted. `wheel_inverse_mass` is 0 for a wheel that the brakes hold.
    #[inline(always)]
    fn tire_impulse(&self, spin: f32, wheel_inverse_mass: f32) -> Vec2 {
        let tire = self.tire;
        let sliding = self.velocity.with_x(self.velocity.x - spin * tire.radius);
        let inverse_mass = tire.inverse_mass.with_x(tire.inverse_mass.x + wheel_inverse_mass);
        let stiffness = tire.sliding_stiffness * self.normal_impulse;
        let impulse = -stiffness * sliding / (1.0 + stiffness * inverse_mass);
        tire.clamp_to_grip(impulse, self.normal_impulse)
    }
}
