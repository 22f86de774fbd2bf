//! Finds the plane that a wheel rolls on during one tick.
//!
//! 1. A sphere sweeps down the suspension's travel. Where it hits too high or too far to the side
//!    to be the tread, a ray takes its place.
//! 2. The same is done where the wheel will be at the end of the tick.
//! 3. The plane is tilted to pass through both. The tangent of a kerb's edge holds for a few
//!    centimetres only, and would throw a fast car into the air.

use glam::{Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Capsule, Hit, Motion, NearBody, Nearby, Query};

use super::{Contact, Wheel};
use crate::{Chassis, Host};

/// The least cosine between a wheel's up and an edge that it can roll onto.
const STEEPEST_EDGE: f32 = 0.4;
/// The same for a face, which a leaning motorbike still rolls on.
const STEEPEST_FACE: f32 = 0.2;
/// Ground that departs from its plane by less than this in a tick is flat, in metres.
const FLAT: f32 = 1e-3;
/// How far past its travel a wheel looks, for ground that rises to meet it, in metres.
const LOOK_BEYOND: f32 = 0.05;

/// The plane under a wheel, in world space.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    /// The body that it belongs to.
    pub body: BodyId,
    /// What moves that body.
    pub kind: BodyKind,
    /// Its grip.
    pub friction: f32,
    /// Its pose and velocities.
    pub motion: Motion,
    /// A point on the plane, under the wheel.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
}

/// How a wheel, taken as a disc, stands on a plane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stance {
    /// How far above its rest the wheel must be to touch; not limited to its travel.
    pub compression: f32,
    /// The lowest point of the tread.
    pub point: Vec3,
    /// The direction of rolling, in the plane.
    pub forward: Vec3,
    /// The gap along the normal that closes for each metre of compression.
    pub leverage: f32,
    /// The spring's force over the load: below 1 where the wheel climbs.
    pub slope: f32,
}

/// A wheel's directions in world space.
struct Axes {
    up: Vec3,
    axle: Vec3,
}

impl Wheel {
    /// Fills in [`Self::ground`], the compression and the contact.
    pub(crate) fn find_ground(&mut self, chassis: &Chassis, host: &mut impl Host, delta: f32) {
        let travel = self.setup.suspension.travel;
        let rest = chassis.to_world(self.mount.position);
        self.ground = (!self.state.detached).then(|| self.look(chassis, host, delta)).flatten();
        let touch = self.ground.map(|ground| {
            (ground, self.stance(chassis.body.rotation, rest, ground.point, ground.normal))
        });
        let touch = touch.filter(|(_, stance)| stance.compression >= -travel);
        let compression = touch.map_or(-travel, |(_, stance)| stance.compression.min(travel));
        self.sag = compression - std::mem::replace(&mut self.state.compression, compression);
        self.state.contact = touch.map(|(ground, stance)| {
            let last = self.state.contact.unwrap_or_default();
            let Ground { body, normal, friction, .. } = ground;
            // A state from another machine names no body.
            let anchor = last.anchor.filter(|_| [body, BodyId::default()].contains(&last.body));
            Contact { body, point: stance.point, normal, friction, anchor, ..last }
        });
    }

    /// How the wheel stands on a plane, with its rest at `rest` and the body turned by `rotation`.
    pub(crate) fn stance(
        &self,
        rotation: Quat,
        rest: Vec3,
        on_plane: Vec3,
        normal: Vec3,
    ) -> Stance {
        let Axes { up, axle } = self.axes(rotation);
        let forward = normal.cross(axle).normalize_or_zero();
        let radial = axle.cross(forward);
        let leverage = normal.dot(up).max(STEEPEST_FACE);
        let tread = rest - radial * self.radius();
        let compression = normal.dot(on_plane - tread) / leverage;
        let slope = radial.dot(up).max(STEEPEST_EDGE);
        Stance { compression, point: tread + up * compression, forward, leverage, slope }
    }

    fn axes(&self, body: Quat) -> Axes {
        let rotation = body * self.mount.rotation;
        let (sin, cos) = self.state.steer_angle.sin_cos();
        Axes { up: rotation * Vec3::Y, axle: rotation * Vec3::new(cos, 0.0, sin) }
    }

    fn look(&self, chassis: &Chassis, host: &mut impl Host, delta: f32) -> Option<Ground> {
        let (radius, travel) = (self.radius(), self.setup.suspension.travel);
        let axes = self.axes(chassis.body.rotation);
        let top = chassis.to_world(self.mount.position) + axes.up * travel;
        let motion = chassis.velocity_at(top) * delta;
        let down = -axes.up * (2.0 * travel + LOOK_BEYOND + (-motion.dot(axes.up)).max(0.0));

        let mover = Capsule::sphere(top, radius);
        let mut query = Query::along(mover, down, LOOK_BEYOND);
        let at_end = mover.moved(motion.reject_from_normalized(axes.up)).swept_bounds(down);
        query.region.take_point(at_end.mins);
        query.region.take_point(at_end.maxs);
        let nearby = host.gather(&Query { body: chassis.id, mask: chassis.mask, ..query });

        let hit = self.probe(nearby, &axes, top, down)?;
        let body = nearby.body(hit.shape.body)?;
        let surface = surface_motion(body, hit.point);
        let mut ground = Ground {
            body: body.id,
            kind: body.kind,
            friction: body.friction.max(0.0),
            motion: surface,
            point: hit.point,
            normal: hit.normal,
        };

        let carried = surface.velocity_at(top) - surface.belt_velocity_at(top);
        let ahead = (motion - carried * delta).reject_from_normalized(axes.up);
        let hub_on = |hit: &Hit, top: Vec3| {
            top - axes.up * (hit.normal.dot(top - hit.point) - radius) / hit.normal.dot(axes.up)
        };
        if ahead.length() > FLAT
            && let Some(next) = self.probe(nearby, &axes, top + ahead, down)
        {
            let hub = hub_on(&hit, top);
            let chord = hub_on(&next, top + ahead) - hub;
            let normal = hit.normal.reject_from(chord).normalize_or_zero();
            if chord.dot(hit.normal).abs() > FLAT && normal.dot(axes.up) >= STEEPEST_EDGE {
                (ground.point, ground.normal) = (hub - normal * radius, normal);
            }
        }
        Some(ground)
    }

    fn probe(&self, nearby: &Nearby, axes: &Axes, top: Vec3, down: Vec3) -> Option<Hit> {
        let settings = &self.setup.suspension;
        if settings.sphere_sweep {
            let hit = nearby.cast(Capsule::sphere(top, self.radius()), down)?;
            let aside = hit.normal.dot(axes.axle).abs() * self.radius();
            if hit.normal.dot(axes.up) >= STEEPEST_EDGE && aside <= settings.wheel_width / 2.0 {
                return Some(hit);
            }
        }
        let hit = nearby.ray(top, down - axes.up * self.radius())?;
        (hit.normal.dot(axes.up) >= STEEPEST_FACE).then_some(hit)
    }
}

/// A body that the game puts somewhere else seems to move very fast for one tick, and would fire
/// the vehicle off. Such a jump counts as standing still.
fn surface_motion(body: &NearBody, point: Vec3) -> Motion {
    // In m/s. Level geometry is seldom moved steadily, while a platform may be a train.
    let fastest = match body.kind {
        BodyKind::Rigid => f32::MAX,
        BodyKind::Static => 10.0,
        _ => 150.0,
    };
    let motion = body.motion;
    let has_jumped =
        (motion.velocity_at(point) - motion.belt_velocity_at(point)).length() > fastest;
    if has_jumped { Motion { linear: Vec3::ZERO, angular: Vec3::ZERO, ..motion } } else { motion }
}
