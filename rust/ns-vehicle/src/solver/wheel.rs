//! One wheel between the body and the ground: its suspension, its tyre and its anchor.
//!
//! - The suspension is a soft constraint along the ground's normal, for the spring and the damper.
//!   At the end of the travel, the bump stop makes it a hard one.
//! - The [tyre](super::tire) pushes along the ground, as hard as the suspension's load allows.
//! - The anchor gives static friction. A tyre's force comes from slip, so a parked vehicle would
//!   creep down any slope. A nearly still tyre therefore holds on to a spot on the ground, and is
//!   pulled back to it, like a bristle in a brush model.

use glam::{Mat3, Vec2, Vec3};

use super::at_least;
use super::body::SolverBody;
use super::contact::ContactFrame;
use super::tire::TireConstraint;
use crate::readings::CRAWL_SPEED;
use crate::wheel::{ContactGeometry, GroundPlane, PEAK_SLIP, TireContact, Wheel, WheelOrientation};
use crate::{DynamicBody, STANDARD_GRAVITY, square};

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
    /// In the body's space.
    orientation: WheelOrientation,
    travel: f32,
    sprung_mass: f32,
    /// The spring's force at the rest position. It carries the wheel's part of the weight, so the
    /// wheel rests where it was placed.
    preload: f32,
    /// The ground within the wheel's reach.
    plane: Option<SolverPlane>,
    geometry: ContactGeometry,
    pub is_touching: bool,

    frame: ContactFrame,
    /// The spring and the damper together give `spring_impulse - damping * free_speed`. The *free
    /// speed* is that at which the suspension would extend if the ground did not push at all.
    spring_impulse: f32,
    damping: f32,
    /// The impulse with which the bump stop changes the speed by 1 m/s. It is 0 if the body is held.
    bump_stop_mass: f32,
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
    /// Prepares a tick in sub-steps of `delta` seconds.
    pub fn new(wheel: &Wheel, chassis: &DynamicBody, delta: f32) -> Self {
        let plane = wheel.ground.map(|ground| SolverPlane {
            point: ground.point - chassis.center(),
            normal: ground.normal,
            velocity: ground.motion.velocity_at(ground.point),
            friction: ground.friction,
        });
        let stretch = stretch_from_anchor(wheel);
        let last = wheel.state.contact.unwrap_or_default();
        Self {
            orientation: wheel.orientation(),
            preload: wheel.role.sprung_mass * chassis.gravity.length(),
            normal_impulse: last.load * delta,
            tire: TireConstraint::new(wheel, last.force * delta, delta),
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

    /// Finds where the wheel meets its plane at the start of a sub-step. `rotation` is the body's.
    #[inline]
    pub fn find_contact(&mut self, wheel: &Wheel, body: &SolverBody, rotation: &Mat3) {
        let Some(plane) = self.plane else { return };
        let rest_position = body.center + *rotation * self.arm;
        let on_plane = plane.point + plane.velocity * body.elapsed;
        let orientation = self.orientation.rotated(rotation);
        self.geometry = wheel.contact_with(orientation, rest_position, on_plane, plane.normal);
        self.is_touching = self.geometry.compression >= -self.travel;
    }

    /// Sets up the suspension and the tyre for a sub-step, with the last sub-step's impulses as the
    /// first guess. `opposite_compression` is that of the wheel at the other end of the axle.
    #[inline]
    pub fn prepare(
        &mut self,
        wheel: &Wheel,
        gear: i32,
        opposite_compression: Option<f32>,
        body: &SolverBody,
        delta: f32,
    ) {
        self.tire.take_demand(wheel, delta);
        let Some(plane) = self.touched_plane() else {
            self.frame = ContactFrame::default();
            self.normal_impulse = 0.0;
            self.tire.leave_ground();
            return;
        };
        self.frame = self.frame_on(&plane, body, delta);

        let load_ratio = self.normal_impulse / (self.sprung_mass * STANDARD_GRAVITY * delta);
        self.prepare_suspension(wheel, opposite_compression, delta);

        let stretch = self.stretch.map_or(Vec3::ZERO, |stretch| self.frame.to_local(stretch));
        let anchor_bias = stretch.truncate() * CORRECTION_RATE;
        self.tire.touch(
            self.velocity_along_ground(body),
            self.frame.inverse_mass.truncate(),
            anchor_bias,
        );
        self.tire.set_grip(wheel.grip(self.tire.slip(), plane.friction, load_ratio));
        self.tire.set_slip_limits(wheel, gear);
        self.tire.impulse = self.tire.clamp_to_grip(self.tire.impulse, self.normal_impulse);
    }

    #[inline]
    fn frame_on(&self, plane: &SolverPlane, body: &SolverBody, delta: f32) -> ContactFrame {
        let ContactGeometry { point, forward, .. } = self.geometry;
        // The tyre reacts to the velocity at the end of the sub-step, so it must point as it will then.
        let yaw = body.spin_about(plane.normal) * delta;
        let forward =
            (forward + plane.normal.cross(forward) * yaw) * (1.0 + square(yaw)).sqrt().recip();
        let right = forward.cross(plane.normal);
        ContactFrame::new(body, point, [forward, right, plane.normal], plane.velocity)
    }

    /// Works out the spring with its anti-roll bar, the damper and the bump stop.
    #[inline]
    fn prepare_suspension(&mut self, wheel: &Wheel, opposite_compression: Option<f32>, delta: f32) {
        let ContactGeometry { motion_ratio, force_ratio, .. } = self.geometry;
        let inverse_mass = self.frame.inverse_mass.z;
        let compression = self.compression();
        let stiffness = wheel.stiffness();
        let bar_twist = opposite_compression.map_or(0.0, |opposite| (compression - opposite) / 2.0);
        let force = self.preload + stiffness * (compression + wheel.demand.anti_roll * bar_twist);
        let spring_impulse = force / force_ratio * delta;
        let max_warm_start = MAX_WARM_START * at_least(spring_impulse, 0.0);
        self.normal_impulse = self.normal_impulse.min(max_warm_start);

        // The spring is implicit: its change of force during the sub-step acts as more damping.
        let damping = (stiffness * delta + wheel.damping()) / (force_ratio * motion_ratio) * delta;
        // The damper's own impulse slows the motion that it acts against, which leaves this much of it.
        let softness = (1.0 + damping * inverse_mass).recip();
        self.spring_impulse = spring_impulse * softness;
        self.damping = damping * softness;

        let can_move = inverse_mass * self.sprung_mass > MIN_RESPONSE;
        self.bump_stop_mass = if can_move { inverse_mass.recip() } else { 0.0 };
        let bump_stop_depth = (self.geometry.compression - self.travel) * motion_ratio;
        self.min_extension_speed = if bump_stop_depth < 0.0 {
            bump_stop_depth / delta
        } else {
            (bump_stop_depth * CORRECTION_RATE).min(MAX_BUMP_STOP_SPEED)
        };
    }

    /// The body's velocity along the ground, at the tyre.
    #[inline]
    fn velocity_along_ground(&self, body: &SolverBody) -> Vec2 {
        self.frame.velocity(body).truncate()
    }

    /// The ground's impulse on the body so far.
    #[inline]
    fn impulse(&self) -> Vec3 {
        self.tire.impulse.extend(self.normal_impulse)
    }

    /// Applies the first guess that [`Self::prepare`] made.
    #[inline]
    pub fn warm_start(&mut self, body: &mut SolverBody) {
        self.frame.apply(body, self.impulse());
        self.tire.warm_start();
    }

    /// One iteration: the suspension first, since its load limits the tyre.
    #[inline]
    pub fn solve(&mut self, body: &mut SolverBody) {
        let old_impulse = self.impulse();
        let velocity = self.frame.velocity(body);
        if self.is_touching {
            self.solve_suspension(velocity.z);
        }
        let from_suspension = self.frame.normal_coupling * (self.normal_impulse - old_impulse.z);
        self.tire.solve(velocity.truncate() + from_suspension, self.normal_impulse);
        self.frame.apply(body, self.impulse() - old_impulse);
    }

    #[inline]
    fn solve_suspension(&mut self, extension_speed: f32) {
        let free_speed = extension_speed - self.frame.inverse_mass.z * self.normal_impulse;
        let spring = self.spring_impulse - self.damping * free_speed;
        let bump_stop = (self.min_extension_speed - free_speed) * self.bump_stop_mass;
        // The ground only pushes, so the damper never pulls the body down.
        self.normal_impulse = at_least(spring, at_least(bump_stop, 0.0));
    }

    /// Ends a sub-step: adds up the impulse, writes the wheel's spin and torques, and moves the anchor.
    #[inline]
    pub fn store(&mut self, wheel: &mut Wheel, body: &mut SolverBody, delta: f32) {
        let impulse = self.frame.impulse_on_body(self.impulse());
        body.total_impulse += impulse;
        wheel.ground_impulse -= impulse.linear;

        let tire = &self.tire;
        wheel.state.spin = tire.spin;
        wheel.state.turn(tire.spin * delta);
        wheel.state.friction_torque = tire.brake_impulse / delta;
        wheel.state.coupling_torque = tire.differential_impulse / delta;
        self.update_anchor(wheel.radius(), body, delta);
    }

    /// Stretches the tyre by as much as it has slid, or lets the anchor go if the tyre is not still.
    fn update_anchor(&mut self, radius: f32, body: &SolverBody, delta: f32) {
        let Some(stretch) = self.stretch else { return };
        let velocity = self.velocity_along_ground(body);
        let rolling_speed = self.tire.spin * radius;
        let is_holding = self.normal_impulse > 0.0
            && velocity.length().max(rolling_speed.abs()) < CRAWL_SPEED
            && (velocity - Vec2::X * rolling_speed).length() < MAX_ANCHORED_SLIDING_SPEED;
        if !is_holding {
            self.has_lost_anchor = true;
            self.stretch = None;
            return;
        }

        let rolled = self.frame.to_world(Vec3::X * rolling_speed * delta);
        let stretch = stretch + self.frame.to_world(velocity.extend(0.0) * delta) - rolled;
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
        let velocity = self.velocity_along_ground(body);
        let force = self.tire.impulse / delta;
        let grip_used = self.tire.grip.normalized_slip.length() / PEAK_SLIP;
        let trail = TRAIL_RATIO * radius * (1.0 - (1.0 - CASTER_FRACTION) * grip_used.min(1.0));
        *contact = TireContact {
            load: self.normal_impulse / delta,
            force,
            slip_ratio: self.tire.slip_ratio(velocity.x),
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
        let velocity = self.velocity_along_ground(body);
        let kept_anchor = contact.anchor.filter(|_| !self.has_lost_anchor);
        let is_still = velocity.length() < CRAWL_SPEED;
        if kept_anchor.is_none() && !is_still {
            return None;
        }
        let to_ground = ground.motion.pose.inverse();
        let belt_travel = ground.motion.belt_velocity_at(contact.point) * body.elapsed;
        let shift = self.anchor_shift + belt_travel;
        if let Some(anchor) = kept_anchor {
            return Some(anchor + to_ground.transform_vector3(shift));
        }
        let moved = self.frame.to_world(velocity.extend(0.0)) * body.elapsed;
        Some(to_ground.transform_point3(contact.point + moved + shift))
    }
}

/// The vector from a wheel's anchor to its tyre at the start of the tick, if it still has an anchor.
fn stretch_from_anchor(wheel: &Wheel) -> Option<Vec3> {
    let ground = wheel.ground.as_ref()?;
    let contact = wheel.state.contact?;
    let stretch = contact.point - ground.motion.pose.transform_point3(contact.anchor?);
    (stretch.length() < BROKEN_STRETCH).then_some(stretch)
}
