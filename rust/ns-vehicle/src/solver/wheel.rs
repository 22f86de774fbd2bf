//! One wheel between the body and the ground: its suspension, its tyre and its anchor.
//!
//! - The suspension is a soft constraint along the ground's normal, for the spring and the damper.
//!   At the end of the travel, the bump stop makes it a hard one.
//! - The [tyre](super::tire) pushes along the ground, as hard as the suspension's load allows.
//! - The anchor gives static friction. A tyre's force comes from slip, so a parked vehicle would
//!   creep down any slope. A nearly still tyre therefore holds on to a spot on the ground, and is
//!   pulled back to it, like a bristle in a brush model.

use glam::{Vec2, Vec3};

use super::body::{ConstraintAxis, SolverBody};
use super::tire::TireConstraint;
use crate::readings::CRAWL_SPEED;
use crate::wheel::{ContactGeometry, GroundPlane, PEAK_SLIP, TireContact, Wheel};
use crate::{DynamicBody, STANDARD_GRAVITY, Vehicle};

/// The warm start is at most this many times the spring's impulse, because a hit on the bump stop
/// says little about the next sub-step.
const MAX_WARM_START: f32 = 2.0;
/// How fast a tyre returns to its anchor, and a wheel out of its bump stop, in 1/s. Multiplied by
/// the longest tick, it must stay well under 1.
const CORRECTION_RATE: f32 = 12.0;
/// The highest speed that the bump stop gives, in m/s, so that it never throws the body.
const MAX_BUMP_STOP_SPEED: f32 = 0.5;
/// The bump stop does not push a body that axis locks hold. A body counts as held when a push moves
/// it by less than this fraction of what the push would move the wheel's sprung mass.
const MIN_RESPONSE: f32 = 1e-3;
/// The rolling distance over which a tyre lets go of its anchor, in metres.
const RELAXATION_LENGTH: f32 = 0.05;
/// A tyre that slides faster than this loses its anchor, in m/s. It is above the jump in speed that
/// a platform makes from one tick to the next.
const MAX_ANCHORED_SLIDING_SPEED: f32 = 0.15;
/// A tyre that gets this far from its anchor drags the anchor along, in metres. The pull at this
/// distance is beyond the peak of any road tyre's grip.
const MAX_STRETCH: f32 = 0.015;
/// A tyre that starts a tick this far from its anchor has been moved by the game, in metres.
const BROKEN_STRETCH: f32 = 0.05;
/// The trail, which is how far behind the steering axis a gripping tyre pushes, over its radius.
const TRAIL_RATIO: f32 = 0.15;
/// The fraction of the trail that is due to caster, and so remains in a slide.
const CASTER_FRACTION: f32 = 0.3;

/// One wheel during one tick. Its impulses are those of the present sub-step.
#[derive(Default)]
pub struct WheelConstraint {
    /// From the centre of mass to the wheel's rest position, in the body's space.
    arm: Vec3,
    travel: f32,
    sprung_mass: f32,
    /// The ground within the wheel's reach.
    plane: Option<SolverPlane>,
    geometry: ContactGeometry,
    pub is_touching: bool,

    normal_axis: ConstraintAxis,
    /// The spring and the damper together give `spring_impulse - damping * extension_speed`.
    spring_impulse: f32,
    damping: f32,
    /// The bump stop keeps the suspension's speed of extension above this.
    min_extension_speed: f32,
    /// The ground's impulse along its normal so far.
    normal_impulse: f32,

    /// From the anchor to the tyre, while the tyre has an anchor.
    stretch: Option<Vec3>,
    /// How far the anchor has moved over the ground in this tick.
    anchor_shift: Vec3,
    /// The anchor that the wheel's state holds has been let go in this tick.
    has_lost_anchor: bool,

    pub tire: TireConstraint,
}

/// The ground under a wheel. Its point is measured as [`SolverBody::center`] is.
#[derive(Clone, Copy)]
struct SolverPlane {
    point: Vec3,
    normal: Vec3,
    velocity: Vec3,
    friction: f32,
}

impl WheelConstraint {
    pub fn new(wheel: &Wheel, chassis: &DynamicBody) -> Self {
        let plane = wheel.ground.map(|ground| SolverPlane {
            point: ground.point - chassis.center(),
            normal: ground.normal,
            velocity: ground.motion.velocity_at(ground.point),
            friction: ground.friction,
        });
        let stretch = stretch_from_anchor(wheel);
        Self {
            arm: wheel.mount.position - chassis.center_of_mass,
            travel: wheel.setup.suspension.travel,
            sprung_mass: wheel.role.sprung_mass,
            plane,
            stretch,
            has_lost_anchor: stretch.is_none(),
            ..Self::default()
        }
    }

    fn touched_plane(&self) -> Option<SolverPlane> {
        if self.is_touching { self.plane } else { None }
    }

    /// The friction of the ground, while the wheel touches it.
    pub fn ground_friction(&self) -> Option<f32> {
        Some(self.touched_plane()?.friction)
    }

    /// The suspension's compression, limited to its travel.
    pub fn compression(&self) -> f32 {
        if self.is_touching { self.geometry.compression.min(self.travel) } else { -self.travel }
    }

    /// Finds where the wheel meets its plane at the start of a sub-step.
    pub fn find_contact(&mut self, wheel: &Wheel, body: &SolverBody) {
        let Some(plane) = self.plane else { return };
        let rest_position = body.center + body.rotation * self.arm;
        let on_plane = plane.point + plane.velocity * body.elapsed;
        self.geometry = wheel.contact_with(body.rotation, rest_position, on_plane, plane.normal);
        self.is_touching = self.geometry.compression >= -self.travel;
    }

    /// Sets up the suspension and the tyre for a sub-step, with the last sub-step's forces as the
    /// first guess. `opposite_compression` is that of the wheel at the other end of the axle.
    pub fn prepare(
        &mut self,
        wheel: &Wheel,
        vehicle: &Vehicle,
        opposite_compression: Option<f32>,
        body: &SolverBody,
        delta: f32,
    ) {
        let mut last = wheel.state.contact.unwrap_or_default();
        if body.elapsed > 0.0 {
            last.load = self.normal_impulse / delta;
            last.force = self.tire.impulse / delta;
        }
        self.tire = TireConstraint::in_the_air(wheel, delta);
        self.normal_impulse = 0.0;
        let Some(plane) = self.touched_plane() else { return };

        self.normal_axis = body.axis_at(self.geometry.point, plane.normal);
        self.prepare_suspension(wheel, vehicle, opposite_compression, delta);
        let max_warm_start = MAX_WARM_START * self.spring_impulse.max(0.0);
        self.normal_impulse = (last.load * delta).min(max_warm_start);

        self.put_tire_on(&plane, body, delta);
        let load_ratio = last.load / (wheel.role.sprung_mass * STANDARD_GRAVITY);
        self.tire.grip = wheel.grip(self.tire.slip(), plane.friction, load_ratio);
        self.tire.set_slip_limits(wheel, vehicle.state.powertrain.gear);
        self.tire.impulse = self.tire.clamp_to_grip(last.force * delta, self.normal_impulse);
    }

    /// Works out the spring with its anti-roll bar, the damper and the bump stop.
    fn prepare_suspension(
        &mut self,
        wheel: &Wheel,
        vehicle: &Vehicle,
        opposite_compression: Option<f32>,
        delta: f32,
    ) {
        let ContactGeometry { motion_ratio, force_ratio, .. } = self.geometry;
        let compression = self.compression();
        let stiffness = wheel.stiffness();
        let bar_twist = opposite_compression.map_or(0.0, |opposite| (compression - opposite) / 2.0);
        // The preload carries the wheel's part of the weight, so the wheel rests where it was placed.
        let preload = wheel.role.sprung_mass * vehicle.chassis.gravity.length();
        let force = preload + stiffness * (compression + wheel.demand.anti_roll * bar_twist);
        self.spring_impulse = force / force_ratio * delta;
        // The spring is implicit: its change of force during the sub-step acts as more damping.
        self.damping = (stiffness * delta + wheel.damping()) / (force_ratio * motion_ratio) * delta;

        let bump_stop_depth = (self.geometry.compression - self.travel) * motion_ratio;
        self.min_extension_speed = if bump_stop_depth < 0.0 {
            bump_stop_depth / delta
        } else {
            (bump_stop_depth * CORRECTION_RATE).min(MAX_BUMP_STOP_SPEED)
        };
    }

    /// Gives the tyre its two axes on the ground, and the pull of its anchor.
    fn put_tire_on(&mut self, plane: &SolverPlane, body: &SolverBody, delta: f32) {
        let ContactGeometry { point, forward, .. } = self.geometry;
        // The tyre reacts to the velocity at the end of the sub-step, so it must point as it will then.
        let yaw = body.angular_velocity.dot(plane.normal) * delta;
        let forward = (forward + plane.normal.cross(forward) * yaw).normalize_or_zero();
        let right = forward.cross(plane.normal);
        let along_tire = |vector: Vec3| Vec2::new(forward.dot(vector), right.dot(vector));

        let axes = [body.axis_at(point, forward), body.axis_at(point, right)];
        let anchor_bias = along_tire(self.stretch.unwrap_or_default()) * CORRECTION_RATE;
        self.tire.touch(axes, along_tire(plane.velocity), anchor_bias, body);
    }

    /// Applies the first guess that [`Self::prepare`] made.
    pub fn warm_start(&mut self, body: &mut SolverBody) {
        if self.is_touching {
            body.apply_along(&self.normal_axis, self.normal_impulse);
        }
        self.tire.warm_start(body);
    }

    /// One iteration: the suspension first, since its load limits the tyre.
    pub fn solve(&mut self, body: &mut SolverBody) {
        if let Some(plane) = self.touched_plane() {
            self.solve_suspension(&plane, body);
        }
        self.tire.solve(body, self.normal_impulse);
    }

    fn solve_suspension(&mut self, plane: &SolverPlane, body: &mut SolverBody) {
        let inverse_mass = self.normal_axis.inverse_mass;
        let speed = body.speed_along(&self.normal_axis) - plane.velocity.dot(plane.normal);
        // The speed at which the suspension would extend if the ground did not push at all.
        let free_speed = speed - inverse_mass * self.normal_impulse;
        let spring =
            (self.spring_impulse - self.damping * free_speed) / (1.0 + self.damping * inverse_mass);
        let can_move = inverse_mass * self.sprung_mass > MIN_RESPONSE;
        let bump_stop =
            if can_move { (self.min_extension_speed - free_speed) / inverse_mass } else { 0.0 };
        // The ground only pushes, so the damper never pulls the body down.
        let impulse = spring.max(bump_stop).max(0.0);
        body.apply_along(&self.normal_axis, impulse - self.normal_impulse);
        self.normal_impulse = impulse;
    }

    /// Ends a sub-step: writes the wheel's spin and torques, and moves the anchor.
    pub fn store(&mut self, wheel: &mut Wheel, body: &SolverBody, delta: f32) {
        let tire = &self.tire;
        wheel.state.spin = tire.spin;
        wheel.state.turn(tire.spin * delta);
        wheel.state.friction_torque = tire.brake_impulse / delta;
        wheel.state.coupling_torque = tire.differential_impulse / delta;
        wheel.ground_impulse -=
            self.normal_axis.linear * self.normal_impulse + tire.to_world(tire.impulse);
        self.update_anchor(wheel.radius(), body, delta);
    }

    /// Stretches the tyre by as much as it has slid, or lets the anchor go if the tyre is not still.
    fn update_anchor(&mut self, radius: f32, body: &SolverBody, delta: f32) {
        let velocity = self.tire.velocity(body);
        let rolling_speed = self.tire.spin * radius;
        let is_holding = self.normal_impulse > 0.0
            && velocity.length().max(rolling_speed.abs()) < CRAWL_SPEED
            && (velocity - Vec2::X * rolling_speed).length() < MAX_ANCHORED_SLIDING_SPEED;
        if !is_holding {
            self.has_lost_anchor = true;
            self.stretch = None;
        }
        let Some(stretch) = self.stretch else { return };

        let rolled = self.tire.to_world(Vec2::X * rolling_speed * delta);
        let stretch = stretch + self.tire.to_world(velocity * delta) - rolled;
        let relaxed = stretch * (1.0 - rolling_speed.abs() * delta / RELAXATION_LENGTH);
        let released = stretch - relaxed.clamp_length_max(MAX_STRETCH);
        self.anchor_shift += rolled + released;
        self.stretch = Some(stretch - released);
    }

    /// Ends the tick: writes the forces, the slip and the anchor into the wheel's contact.
    pub fn store_contact(&self, wheel: &mut Wheel, body: &SolverBody, delta: f32) {
        let radius = wheel.radius();
        let (Some(ground), Some(contact)) = (&wheel.ground, &mut wheel.state.contact) else {
            return;
        };
        let velocity = self.tire.velocity(body);
        let force = self.tire.impulse / delta;
        let grip_used = self.tire.grip.normalized_slip.length() / PEAK_SLIP;
        let trail = TRAIL_RATIO * radius * (1.0 - (1.0 - CASTER_FRACTION) * grip_used.min(1.0));
        *contact = TireContact {
            load: self.normal_impulse / delta,
            force,
            slip_ratio: self.tire.slip_ratio(body),
            slip_angle: libm::atan2f(velocity.y, velocity.x.abs().max(CRAWL_SPEED)),
            skid: (grip_used - 1.0).clamp(0.0, 1.0),
            steering_torque: -force.y * trail,
            anchor: self.next_anchor(ground, contact, body).filter(|anchor| anchor.is_finite()),
            ..*contact
        };
    }

    /// The anchor for the next tick, in the ground's space. A tyre that has none gets a new one when
    /// it is nearly still.
    fn next_anchor(
        &self,
        ground: &GroundPlane,
        contact: &TireContact,
        body: &SolverBody,
    ) -> Option<Vec3> {
        let to_ground = ground.motion.pose.inverse();
        let belt_travel = ground.motion.belt_velocity_at(contact.point) * body.elapsed;
        let shift = self.anchor_shift + belt_travel;
        if let Some(anchor) = contact.anchor
            && !self.has_lost_anchor
        {
            return Some(anchor + to_ground.transform_vector3(shift));
        }
        let velocity = self.tire.velocity(body);
        (velocity.length() < CRAWL_SPEED).then(|| {
            let moved = self.tire.to_world(velocity) * body.elapsed;
            to_ground.transform_point3(contact.point + moved + shift)
        })
    }
}

/// The vector from a wheel's anchor to its tyre at the start of the tick, if it still has an anchor.
fn stretch_from_anchor(wheel: &Wheel) -> Option<Vec3> {
    let ground = wheel.ground.as_ref()?;
    let contact = wheel.state.contact?;
    let stretch = contact.point - ground.motion.pose.transform_point3(contact.anchor?);
    (stretch.length() < BROKEN_STRETCH).then_some(stretch)
}
