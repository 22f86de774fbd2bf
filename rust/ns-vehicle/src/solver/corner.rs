//! One wheel between the body and its plane: the spring, the bump stop and the hold at rest.

use glam::{Vec2, Vec3};

use super::body::{Axis, Body};
use super::tread::Tread;
use crate::readings::CRAWL;
use crate::wheel::{Contact, PEAK_SLIP, Stance, Wheel};
use crate::{Chassis, STANDARD_GRAVITY, Vehicle};

/// The most that a sub-step starts from, over the spring's impulse: a blow on the bump stop is no guide.
const WARMEST_START: f32 = 2.0;
/// How fast a tyre returns to its anchor, and a wheel out of its bump stop, in 1/s. Times the
/// longest tick, it must stay well under 1.
const RETURN_RATE: f32 = 12.0;
/// The most speed that the bump stop gives, in m/s, so that it never throws the body.
const FASTEST_RETURN: f32 = 0.5;
/// Where a push moves the body by less than this share of what it would move the wheel's sprung
/// mass, axis locks hold the body, and the bump stop does not push.
const MIN_MOBILITY: f32 = 1e-3;
/// The distance of rolling over which a tyre lets go of its anchor, in metres.
const RELAXATION_LENGTH: f32 = 0.05;
/// A tyre that slides faster than this loses its anchor, in m/s. It is above the jump in speed that
/// a platform makes from one tick to the next.
const SLIDING_SPEED: f32 = 0.15;
/// The furthest that a tyre gets from its anchor before it drags that along, in metres. The pull
/// there is beyond the peak of any road tyre's grip.
const DRAGGING_STRETCH: f32 = 0.015;
/// A tyre that is further than this from its anchor has been moved, in metres.
const LONGEST_STRETCH: f32 = 0.05;
/// How far behind the steering axis a gripping tyre pushes, over its radius.
const TRAIL: f32 = 0.15;
/// The share of that trail that caster keeps in a slide.
const CASTER_SHARE: f32 = 0.3;

#[derive(Default)]
pub struct Corner {
    /// The wheel's rest from the centre of mass, in the body's space.
    arm: Vec3,
    plane: Option<Plane>,
    stance: Stance,
    travel: f32,
    sprung_mass: f32,
    is_touching: bool,
    normal: Axis,
    /// The spring's impulse is `spring - damping * speed`, for the speed at which it extends.
    spring: f32,
    damping: f32,
    /// The bump stop lets the wheel extend no slower than this.
    least_speed: f32,
    /// The impulse along the normal.
    support: f32,
    /// From the anchor to the tyre, while it has one.
    stretch: Option<Vec3>,
    /// How far the anchor has moved over the ground in this tick.
    anchor_shift: Vec3,
    /// The anchor has been let go in this tick, so the stored one is void.
    has_slid: bool,
    pub tread: Tread,
}

#[derive(Clone, Copy)]
struct Plane {
    point: Vec3,
    normal: Vec3,
    velocity: Vec3,
    friction: f32,
}

impl Corner {
    pub fn new(wheel: &Wheel, chassis: &Chassis) -> Self {
        let travel = wheel.setup.suspension.travel;
        let plane = wheel.ground.map(|ground| Plane {
            point: ground.point - chassis.center(),
            normal: ground.normal,
            velocity: ground.motion.velocity_at(ground.point),
            friction: ground.friction,
        });
        let stretch = wheel.ground.zip(wheel.state.contact).and_then(|(ground, contact)| {
            let stretch = contact.point - ground.motion.pose.transform_point3(contact.anchor?);
            (stretch.length() < LONGEST_STRETCH).then_some(stretch)
        });
        let arm = wheel.mount.position - chassis.center_of_mass;
        let sprung_mass = wheel.role.mass;
        let has_slid = stretch.is_none();
        Self { arm, plane, travel, sprung_mass, stretch, has_slid, ..Self::default() }
    }

    pub fn is_touching(&self) -> bool {
        self.is_touching
    }

    /// The friction of the ground, while the wheel touches it.
    pub fn ground_friction(&self) -> Option<f32> {
        self.plane.filter(|_| self.is_touching).map(|plane| plane.friction)
    }

    /// The compression, within the travel.
    pub fn compression(&self) -> f32 {
        if self.is_touching { self.stance.compression.min(self.travel) } else { -self.travel }
    }

    /// Finds how the wheel stands at the start of a sub-step.
    pub fn locate(&mut self, wheel: &Wheel, body: &Body) {
        let Some(plane) = self.plane else { return };
        let rest = body.center + body.rotation * self.arm;
        let on_plane = plane.point + plane.velocity * body.time;
        self.stance = wheel.stance(body.rotation, rest, on_plane, plane.normal);
        self.is_touching = self.stance.compression >= -self.travel;
    }

    /// Sets up the spring and the tyre. `partner` is the compression across the axle.
    pub fn prepare(
        &mut self,
        wheel: &Wheel,
        vehicle: &Vehicle,
        partner: Option<f32>,
        body: &Body,
        delta: f32,
    ) {
        let last = wheel.state.contact.unwrap_or_default();
        let (load, force) = if body.time > 0.0 {
            (self.support / delta, self.tread.impulse / delta)
        } else {
            (last.load, last.force)
        };
        self.tread = Tread::in_the_air(wheel, delta);
        self.support = 0.0;
        let Some(plane) = self.plane.filter(|_| self.is_touching) else { return };

        let Stance { point, forward, leverage, slope, .. } = self.stance;
        let axis = |direction| body.axis(direction, (point - body.center).cross(direction));
        let (compression, stiffness) = (self.compression(), wheel.stiffness());
        let twist = partner.map_or(0.0, |partner| (compression - partner) / 2.0);
        let preload = wheel.role.mass * vehicle.chassis.gravity.length();
        let push = preload + stiffness * (compression + wheel.demand.anti_roll * twist);
        self.normal = axis(plane.normal);
        self.spring = push / slope * delta;
        self.damping = (stiffness * delta + wheel.damping()) / (slope * leverage) * delta;
        let overrun = (self.stance.compression - self.travel) * leverage;
        self.least_speed = if overrun < 0.0 {
            overrun / delta
        } else {
            (overrun * RETURN_RATE).min(FASTEST_RETURN)
        };
        self.support = (load * delta).min(WARMEST_START * self.spring.max(0.0));

        // The tyre answers the velocity at the end of the sub-step, so it must point as it will then.
        let turn = body.angular.dot(plane.normal) * delta;
        let forward = (forward + plane.normal.cross(forward) * turn).normalize_or_zero();
        let axes = [axis(forward), axis(forward.cross(plane.normal))];
        let along = |vector: Vec3| Vec2::from(axes.map(|axis| axis.direction.dot(vector)));
        let pull = along(self.stretch.unwrap_or_default()) * RETURN_RATE;
        self.tread.touch(axes, along(plane.velocity), pull, body);
        let load_ratio = load / (wheel.role.mass * STANDARD_GRAVITY);
        self.tread.grip = wheel.grip(self.tread.slip(), plane.friction, load_ratio);
        self.tread.limit_slip(wheel, vehicle.state.powertrain.gear);
        self.tread.impulse = self.tread.within_grip(force * delta, self.support);
    }

    pub fn warm_start(&mut self, body: &mut Body) {
        if self.is_touching {
            body.push_along(&self.normal, self.support);
        }
        self.tread.warm_start(body);
    }

    pub fn solve(&mut self, body: &mut Body) {
        if let Some(plane) = self.plane.filter(|_| self.is_touching) {
            let mobility = self.normal.mobility;
            let speed = body.speed_along(&self.normal) - plane.velocity.dot(plane.normal);
            let unsupported = speed - mobility * self.support;
            let spring =
                (self.spring - self.damping * unsupported) / (1.0 + self.damping * mobility);
            let can_yield = mobility * self.sprung_mass > MIN_MOBILITY;
            let bump_stop =
                if can_yield { (self.least_speed - unsupported) / mobility } else { 0.0 };
            // The ground only pushes, so the damper never pulls the body down.
            let support = spring.max(bump_stop).max(0.0);
            body.push_along(&self.normal, support - self.support);
            self.support = support;
        }
        self.tread.solve(body, self.support);
    }

    /// Ends a sub-step.
    pub fn store(&mut self, wheel: &mut Wheel, body: &Body, delta: f32) {
        let tread = &self.tread;
        wheel.state.spin = tread.spin;
        wheel.state.turn(tread.spin * delta);
        wheel.state.friction_torque = tread.friction / delta;
        wheel.state.coupling_torque = tread.coupling / delta;
        wheel.reaction -= self.normal.direction * self.support + tread.to_world(tread.impulse);

        let (velocity, rolling) = (tread.velocity(body), tread.spin * wheel.radius());
        let holds = self.support > 0.0
            && velocity.length().max(rolling.abs()) < CRAWL
            && (velocity - Vec2::X * rolling).length() < SLIDING_SPEED;
        self.has_slid |= !holds;
        self.stretch = self.stretch.filter(|_| holds).map(|stretch| {
            let rolled = tread.to_world(Vec2::X * rolling * delta);
            let stretch = stretch + tread.to_world(velocity * delta) - rolled;
            let relaxed = stretch * (1.0 - rolling.abs() * delta / RELAXATION_LENGTH);
            let released = stretch - relaxed.clamp_length_max(DRAGGING_STRETCH);
            self.anchor_shift += rolled + released;
            stretch - released
        });
    }

    /// Ends the tick.
    pub fn finish(&self, wheel: &mut Wheel, body: &Body, delta: f32) {
        let radius = wheel.radius();
        let (Some(ground), Some(contact)) = (wheel.ground, &mut wheel.state.contact) else {
            return;
        };
        let tread = &self.tread;
        let (velocity, force) = (tread.velocity(body), tread.impulse / delta);
        let usage = tread.grip.scaled.length() / PEAK_SLIP;
        let trail = TRAIL * radius * (1.0 - (1.0 - CASTER_SHARE) * usage.min(1.0));
        let to_ground = ground.motion.pose.inverse();
        let shift = self.anchor_shift + ground.motion.belt_velocity_at(contact.point) * body.time;
        let anchor = match contact.anchor {
            Some(anchor) if !self.has_slid => Some(anchor + to_ground.transform_vector3(shift)),
            _ if velocity.length() < CRAWL => {
                let moved = tread.to_world(velocity) * body.time;
                Some(to_ground.transform_point3(contact.point + moved + shift))
            }
            _ => None,
        };
        *contact = Contact {
            load: self.support / delta,
            force,
            slip_ratio: tread.slip_ratio(body),
            slip_angle: libm::atan2f(velocity.y, velocity.x.abs().max(CRAWL)),
            skid: (usage - 1.0).clamp(0.0, 1.0),
            steering_torque: -force.y * trail,
            anchor: anchor.filter(|anchor| anchor.is_finite()),
            ..*contact
        };
    }
}
