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
//! 4. Apply the change in the tyre's impulse to the body.
//!
//! In every `Vec2` here, x points forwards along the wheel and y to its right.

use glam::{Vec2, Vec3};

use super::body::{ConstraintAxis, SolverBody};
use super::clamp_magnitude;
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
    pub inertia: f32,
    radius: f32,

    /// The wheel's fraction of the gearbox's torque.
    pub drive_share: f32,
    /// The angular impulse that the differential has moved to this wheel so far.
    pub differential_impulse: f32,
    pub max_differential_impulse: f32,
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
    /// Forwards and to the right, at the contact point.
    axes: [ConstraintAxis; 2],
    ground_velocity: Vec2,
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
    /// The body's inverse effective mass along the tyre's axes.
    inverse_mass: Vec2,
    normal_impulse: f32,
    /// The tyre's impulse for each m/s of sliding.
    sliding_stiffness: Vec2,
}

/// A spin, with the impulses of the tyre and of the brakes that produce it.
#[derive(Clone, Copy)]
struct TireSolution {
    spin: f32,
    impulse: Vec2,
    brake_impulse: f32,
}

impl TireConstraint {
    /// A tyre that touches nothing. [`Self::touch`] puts it on the ground.
    pub fn in_the_air(wheel: &Wheel, delta: f32) -> Self {
        let Wheel { state, demand, .. } = wheel;
        let max_differential_impulse = demand.max_coupling_torque * delta;
        let parking_torque = demand.handbrake_torque + demand.idle_lock_torque + state.brake_torque;
        Self {
            spin: state.spin,
            inertia: wheel.role.inertia,
            radius: wheel.radius(),
            drive_share: demand.drive_share,
            differential_impulse: clamp_magnitude(
                state.coupling_torque * delta,
                max_differential_impulse,
            ),
            max_differential_impulse,
            extra_drive_impulse: state.drive_torque * delta,
            brake_impulse: state.friction_torque * delta,
            max_pedal_impulse: demand.brake_torque * delta,
            max_parking_impulse: parking_torque.max(0.0) * delta,
            rolling_resistance_arm: wheel.setup.tire.rolling_resistance * wheel.radius(),
            reference_speed: CRAWL_SPEED,
            ..Self::default()
        }
    }

    /// Puts the tyre on ground that moves at `ground_velocity`.
    pub fn touch(
        &mut self,
        axes: [ConstraintAxis; 2],
        ground_velocity: Vec2,
        anchor_bias: Vec2,
        body: &SolverBody,
    ) {
        self.axes = axes;
        self.ground_velocity = ground_velocity;
        self.anchor_bias = anchor_bias;
        self.start_velocity = self.velocity(body);
        let rolling_speed = (self.spin * self.radius).abs();
        self.reference_speed = self.start_velocity.length().max(rolling_speed).max(CRAWL_SPEED);
    }

    /// The body's velocity over the ground, at the tyre.
    pub fn velocity(&self, body: &SolverBody) -> Vec2 {
        Vec2::from(self.axes.map(|axis| body.speed_along(&axis))) - self.ground_velocity
    }

    /// Turns a vector along the tyre's axes into one in world space.
    pub fn to_world(&self, vector: Vec2) -> Vec3 {
        self.axes[0].linear * vector.x + self.axes[1].linear * vector.y
    }

    /// The slip at the start of the sub-step: the sliding velocity divided by the speed.
    pub fn slip(&self) -> Vec2 {
        let sliding = self.start_velocity + self.anchor_bias - Vec2::X * self.spin * self.radius;
        sliding / self.reference_speed
    }

    /// From -1 (locked) through 0 (rolling) to 1 (spinning on the spot).
    pub fn slip_ratio(&self, body: &SolverBody) -> f32 {
        let ground_speed = self.velocity(body).x;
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
    pub fn clamp_to_grip(&self, impulse: Vec2, normal_impulse: f32) -> Vec2 {
        let limit = self.grip.friction * normal_impulse;
        if limit.min_element() <= 0.0 {
            return impulse.min(limit).max(-limit);
        }
        impulse / (impulse / limit).length().max(1.0)
    }

    /// Applies the first guess of the tyre's and the brakes' impulses, and the game's drive torque.
    pub fn warm_start(&mut self, body: &mut SolverBody) {
        self.apply_to_body(body, self.impulse);
        let on_wheel = self.extra_drive_impulse + self.brake_impulse - self.impulse.x * self.radius;
        self.spin += on_wheel / self.inertia;
    }

    /// One iteration. The numbers are those of the steps at the top of this file.
    pub fn solve(&mut self, body: &mut SolverBody, normal_impulse: f32) {
        // 1.
        let velocity = self.velocity(body);
        let wheel = self.without_own_impulses(velocity, normal_impulse);

        // 2.
        let without_pedal = self.max_parking_impulse + self.rolling_resistance_arm * normal_impulse;
        let with_pedal = without_pedal + self.max_pedal_impulse;
        let mut solution = wheel.hold_at(0.0, -with_pedal, with_pedal);

        // 3. A wheel of a vehicle that still rolls the other way may be stopped, but not reversed.
        let spin_at = |limit: SlipLimit| {
            let tread_speed = (velocity.x * limit.direction + limit.sliding_speed).max(0.0);
            tread_speed * limit.direction / self.radius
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

        // 4.
        self.apply_to_body(body, solution.impulse - self.impulse);
        self.spin = solution.spin;
        self.impulse = solution.impulse;
        self.brake_impulse = solution.brake_impulse;
    }

    fn without_own_impulses(&self, velocity: Vec2, normal_impulse: f32) -> FreeWheel<'_> {
        let inverse_mass = Vec2::from(self.axes.map(|axis| axis.inverse_mass));
        FreeWheel {
            tire: self,
            velocity: velocity + self.anchor_bias - inverse_mass * self.impulse,
            spin: self.spin + (self.impulse.x * self.radius - self.brake_impulse) / self.inertia,
            inverse_mass,
            normal_impulse,
            sliding_stiffness: self.grip.stiffness * normal_impulse / self.reference_speed,
        }
    }

    fn apply_to_body(&self, body: &mut SolverBody, impulse: Vec2) {
        body.apply_along(&self.axes[0], impulse.x);
        body.apply_along(&self.axes[1], impulse.y);
    }
}

impl FreeWheel<'_> {
    /// Holds the wheel at `spin`, or as near to it as a brake impulse from `min` to `max` can.
    fn hold_at(&self, spin: f32, min: f32, max: f32) -> TireSolution {
        let TireConstraint { radius, inertia, grip, .. } = self.tire;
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
        let brake_impulse = needed.max(min).min(max);
        let braked_spin = self.spin + brake_impulse / inertia;
        let impulse = self.tire_impulse(braked_spin, radius * radius / inertia);
        TireSolution { spin: braked_spin - impulse.x * radius / inertia, impulse, brake_impulse }
    }

    /// As [`Self::hold_at`], with brakes that act against `direction` by from `min` to `max`.
    fn brake_to(&self, spin: f32, direction: f32, min: f32, max: f32) -> TireSolution {
        if direction > 0.0 { self.hold_at(spin, -max, -min) } else { self.hold_at(spin, min, max) }
    }

    /// The tyre's impulse on a wheel that turns at `spin`. It is implicit: it matches the sliding
    /// that is left once it has acted. `wheel_inverse_mass` is 0 for a wheel that the brakes hold.
    fn tire_impulse(&self, spin: f32, wheel_inverse_mass: f32) -> Vec2 {
        let sliding = self.velocity - Vec2::X * spin * self.tire.radius;
        let inverse_mass = self.inverse_mass + Vec2::X * wheel_inverse_mass;
        let stiffness = self.sliding_stiffness;
        let impulse = -stiffness * sliding / (1.0 + stiffness * inverse_mass);
        self.tire.clamp_to_grip(impulse, self.normal_impulse)
    }
}
