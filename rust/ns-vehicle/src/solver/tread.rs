//! A wheel's spin, its brake and its tyre, solved together.
//!
//! A wheel is so much lighter than the body that separate passes over the brake and the tyre would
//! hardly converge. Instead the wheel is first taken to be held at a wanted spin; if the brake
//! cannot give what that takes, it gives its most and the wheel turns.

use glam::{Vec2, Vec3};

use super::body::{Axis, Body};
use crate::readings::CRAWL;
use crate::square;
use crate::wheel::{Grip, PEAK_SLIP, Wheel};

/// Below this speed in m/s, anti-lock brakes let the wheel stop.
const ANTI_LOCK_SPEED: f32 = 1.5;
/// The share of its slip that anti-lock and traction control still allow in the hardest turn.
const LEAST_SLIP_SHARE: f32 = 0.3;

/// Pairs are along the wheel, then across it to the right.
#[derive(Default)]
pub struct Tread {
    pub spin: f32,
    pub inertia: f32,
    pub radius: f32,
    /// Its share of the gearbox's torque.
    pub drive_share: f32,
    /// The differential's impulse, and the most that it may be.
    pub coupling: f32,
    pub most_coupling: f32,
    /// The tyre's impulse on the body.
    pub impulse: Vec2,
    /// The impulse of the brakes and the rolling resistance on the wheel.
    pub friction: f32,
    pub grip: Grip,
    axes: [Axis; 2],
    ground_velocity: Vec2,
    /// The velocity over the ground at the start of the sub-step.
    start_velocity: Vec2,
    /// The speed by which sliding is divided to give slip.
    pace: f32,
    /// A sliding velocity that stands for the stretch from the anchor.
    pull: Vec2,
    /// The impulse that the game adds.
    drive: f32,
    /// The most that the pedal's brake gives, and the other brakes.
    pedal: f32,
    hold: f32,
    /// The arm of the rolling resistance.
    rolling_arm: f32,
    /// The sliding speed that anti-lock allows, and the direction of travel.
    braking: Option<(f32, f32)>,
    /// The sliding speed that traction control allows, and the direction of the drive.
    driving: Option<(f32, f32)>,
}

/// One outcome for the wheel.
#[derive(Clone, Copy)]
struct Trial {
    spin: f32,
    impulse: Vec2,
    friction: f32,
}

impl Tread {
    pub fn in_the_air(wheel: &Wheel, delta: f32) -> Self {
        let Wheel { state, demand, .. } = wheel;
        let most_coupling = demand.coupling * delta;
        Self {
            spin: state.spin,
            inertia: wheel.role.inertia,
            radius: wheel.radius(),
            drive_share: demand.drive_share,
            coupling: (state.coupling_torque * delta).min(most_coupling).max(-most_coupling),
            most_coupling,
            friction: state.friction_torque * delta,
            pace: CRAWL,
            drive: state.drive_torque * delta,
            pedal: demand.brake * delta,
            hold: (demand.handbrake + demand.hold + state.brake_torque).max(0.0) * delta,
            rolling_arm: wheel.setup.tire.rolling_resistance * wheel.radius(),
            ..Self::default()
        }
    }

    pub fn touch(&mut self, axes: [Axis; 2], ground_velocity: Vec2, pull: Vec2, body: &Body) {
        (self.axes, self.ground_velocity, self.pull) = (axes, ground_velocity, pull);
        self.start_velocity = self.velocity(body);
        self.pace = self.start_velocity.length().max((self.spin * self.radius).abs()).max(CRAWL);
    }

    /// The body's velocity over the ground, at the tyre.
    pub fn velocity(&self, body: &Body) -> Vec2 {
        Vec2::from(self.axes.map(|axis| body.speed_along(&axis))) - self.ground_velocity
    }

    pub fn to_world(&self, pair: Vec2) -> Vec3 {
        self.axes[0].direction * pair.x + self.axes[1].direction * pair.y
    }

    /// The sliding velocity over the speed, at the start of the sub-step.
    pub fn slip(&self) -> Vec2 {
        (self.start_velocity + self.pull - Vec2::X * self.spin * self.radius) / self.pace
    }

    pub fn slip_ratio(&self, body: &Body) -> f32 {
        let (travel, rolling) = (self.velocity(body).x, self.spin * self.radius);
        let ratio = (rolling - travel) / travel.abs().max(rolling.abs()).max(CRAWL);
        (ratio * (travel + rolling).signum()).clamp(-1.0, 1.0)
    }

    /// Works out the sliding that anti-lock and traction control allow. Both leave room for the
    /// sideways slip, so that the vehicle still turns.
    pub fn limit_slip(&mut self, wheel: &Wheel, gear: i32) {
        let travel = self.start_velocity.x;
        let sliding_at = |share: f32| {
            let whole = share * PEAK_SLIP;
            let room = (whole * whole - square(self.grip.scaled.y)).max(0.0).sqrt();
            room.max(whole * LEAST_SLIP_SHARE) * self.grip.unit_slip.x * self.pace
        };
        let brake_limit = wheel.demand.brake_limit.filter(|_| travel.abs() > ANTI_LOCK_SPEED);
        let allowances = [brake_limit, wheel.demand.traction_limit].map(|it| it.map(sliding_at));
        self.braking = allowances[0].map(|sliding| (sliding, travel.signum()));
        // A tyre that is still stretched the other way, as after pushing against a wall, has to turn
        // that much faster before it slips at all.
        let direction = gear.signum() as f32;
        let unwinding = (self.pull.x * direction).max(0.0);
        self.driving = allowances[1].map(|sliding| (sliding + unwinding, direction));
    }

    /// `impulse`, shortened to the ellipse of grip under the impulse `support`.
    pub fn within_grip(&self, impulse: Vec2, support: f32) -> Vec2 {
        let limit = self.grip.limit * support;
        if limit.min_element() <= 0.0 {
            return impulse.min(limit).max(-limit);
        }
        impulse / (impulse / limit).length().max(1.0)
    }

    pub fn warm_start(&mut self, body: &mut Body) {
        self.push(body, self.impulse);
        self.spin += (self.drive + self.friction - self.impulse.x * self.radius) / self.inertia;
    }

    pub fn solve(&mut self, body: &mut Body, support: f32) {
        let Self { radius, inertia, .. } = *self;
        let mobility = Vec2::from(self.axes.map(|axis| axis.mobility));
        let velocity = self.velocity(body);
        // The wheel and the body as they would be without this tyre and brake.
        let free_velocity = velocity + self.pull - mobility * self.impulse;
        let free_spin = self.spin + (self.impulse.x * radius - self.friction) / inertia;
        let rate = self.grip.stiffness * support / self.pace;

        let most_grip = (self.grip.limit.x * support * radius).abs();

        let tire = |spin: f32, wheel_mobility: f32| {
            let sliding = free_velocity - Vec2::X * spin * radius;
            let yielding = mobility + Vec2::X * wheel_mobility;
            self.within_grip(-rate * sliding / (1.0 + rate * yielding), support)
        };
        let hold_at = |spin: f32, least: f32, most: f32| {
            let mut friction = (spin - free_spin) * inertia;
            // Most often the wheel rolls, and no grip could make up what the brake lacks to hold it.
            if (least - most_grip..=most + most_grip).contains(&friction) {
                let impulse = tire(spin, 0.0);
                friction += impulse.x * radius;
                if (least..=most).contains(&friction) {
                    return Trial { spin, impulse, friction };
                }
            }
            let friction = friction.max(least).min(most);
            let braked = free_spin + friction / inertia;
            let impulse = tire(braked, radius * radius / inertia);
            Trial { spin: braked - impulse.x * radius / inertia, impulse, friction }
        };
        let hold_against = |direction: f32, spin: f32, least: f32, most: f32| {
            if direction > 0.0 { hold_at(spin, -most, -least) } else { hold_at(spin, least, most) }
        };

        let hold = self.hold + self.rolling_arm * support;
        let brake = hold + self.pedal;
        let mut trial = hold_at(0.0, -brake, brake);
        // A vehicle that still rolls the other way may stop its wheels, as a brake would.
        let spin_at = |sliding: f32, direction: f32| {
            (velocity.x * direction + sliding).max(0.0) * direction / radius
        };
        if let Some((sliding, direction)) = self.braking
            && (trial.spin - spin_at(-sliding, direction)) * direction < 0.0
        {
            let eased = hold_against(direction, spin_at(-sliding, direction), hold, brake);
            // The other brakes alone may lock the wheel, but never turn it backwards.
            trial = if eased.spin * direction > 0.0 { eased } else { hold_at(0.0, -hold, hold) };
        } else if let Some((sliding, direction)) = self.driving
            && (trial.spin - spin_at(sliding, direction)) * direction > 0.0
        {
            trial = hold_against(direction, spin_at(sliding, direction), brake, f32::MAX);
        }

        self.push(body, trial.impulse - self.impulse);
        Trial { spin: self.spin, impulse: self.impulse, friction: self.friction } = trial;
    }

    fn push(&self, body: &mut Body, impulse: Vec2) {
        body.push_along(&self.axes[0], impulse.x);
        body.push_along(&self.axes[1], impulse.y);
    }
}
