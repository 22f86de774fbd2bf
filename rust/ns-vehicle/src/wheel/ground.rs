//! Finds the plane that a wheel rolls on during one tick.
//!
//! 1. A sphere sweeps down the suspension's travel. Where it hits too high or too far to the side
//!    to be the tread, a ray takes its place.
//! 2. The same is done where the wheel will be at the end of the tick.
//! 3. Where the ground rises in a step between the two, [`super::climb`] limits the wheel's rise.
//! 4. The plane is tilted to pass through the wheel's places at the start and the end of the tick.
//!    The body then pays for every rise with its speed, so no obstacle gives it energy.

use glam::{Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Capsule, CastHit, Motion, NearBody, Nearby, Query};

use super::climb::{Ascent, Climb, Path};
use super::{Contact, Wheel};
use crate::{BodyState, Chassis, Host};

/// The least cosine between a wheel's up and an edge that it can roll onto.
pub(super) const STEEPEST_EDGE: f32 = 0.4;
/// The same for a level face, which a leaning motorbike still rolls on.
const STEEPEST_FACE: f32 = 0.2;
/// The same for a face that stands upright, such as the side of a loop. A motorbike that leans
/// away from a kerb stays below it, and so does not take the kerb's side for the road.
const STEEPEST_UPRIGHT_FACE: f32 = 0.8;
/// Ground that departs from its plane by less than this in a tick is flat, in metres.
pub(super) const FLAT: f32 = 1e-3;
/// However short the way is, ground is not flat if it departs from its plane by this slope.
const MAX_FLAT_SLOPE: f32 = 0.1;
/// How far past its travel a wheel looks, for ground that rises to meet it, in metres.
pub(super) const LOOK_BEYOND: f32 = 0.05;

/// The plane under a wheel, in world space.
#[derive(Clone, Copy, Debug)]
pub struct Ground {
    /// The body that it belongs to.
    pub body: BodyId,
    /// What moves that body.
    pub kind: BodyKind,
    /// Its grip.
    pub friction: f32,
    /// Its pose and velocities. A light body has the velocities of what it lies on.
    pub motion: Motion,
    /// A point on the plane, under the wheel.
    pub point: Vec3,
    /// Out of the ground.
    pub normal: Vec3,
    /// Where the wheel meets the body itself. At an edge, that is not on the plane.
    pub touch: Vec3,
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
pub(super) struct Axes {
    pub up: Vec3,
    pub axle: Vec3,
    /// Against gravity, or the wheel's up where there is no gravity.
    pub skyward: Vec3,
}

impl Axes {
    /// Whether the wheel can roll on a face with this normal.
    pub fn rolls_on(&self, normal: Vec3) -> bool {
        let is_upright = normal.dot(self.skyward) < STEEPEST_EDGE;
        normal.dot(self.up) >= if is_upright { STEEPEST_UPRIGHT_FACE } else { STEEPEST_FACE }
    }
}

/// Where a wheel looks for the ground in one tick, in world space.
pub(super) struct Search {
    pub axes: Axes,
    /// The wheel's centre at rest.
    pub rest: Vec3,
    /// How far that point moves in the tick.
    pub motion: Vec3,
    /// How far below that point the wheel's centre is looked for.
    pub depth: f32,
}

impl Wheel {
    /// Fills in [`Self::ground`], [`Self::barrier`], the compression and the contact. `previous` is
    /// the body at the start of the last tick.
    pub(crate) fn find_ground(
        &mut self,
        chassis: &Chassis,
        previous: Option<BodyState>,
        host: &mut impl Host,
        delta: f32,
    ) {
        let travel = self.setup.suspension.travel;
        let rest = chassis.to_world(self.mount.position);
        if self.state.detached {
            self.ground = None;
            self.barrier = None;
            self.state.climb = None;
        } else {
            self.survey(chassis, previous, host, delta);
        }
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
        let Axes { up, axle, .. } = self.axes(rotation, Vec3::ZERO);
        let forward = normal.cross(axle).normalize_or_zero();
        let radial = axle.cross(forward);
        let leverage = normal.dot(up).max(STEEPEST_FACE);
        let tread = rest - radial * self.radius();
        let compression = normal.dot(on_plane - tread) / leverage;
        let slope = radial.dot(up).max(STEEPEST_EDGE);
        Stance { compression, point: tread + up * compression, forward, leverage, slope }
    }

    fn axes(&self, body: Quat, gravity: Vec3) -> Axes {
        let rotation = body * self.mount.rotation;
        let (sin, cos) = libm::sincosf(self.state.steer_angle);
        let up = rotation * Vec3::Y;
        Axes { up, axle: rotation * Vec3::new(cos, 0.0, sin), skyward: (-gravity).normalize_or(up) }
    }

    /// Sets the ground, the barrier and the plan for the climb, by the steps at the top of this file.
    fn survey(
        &mut self,
        chassis: &Chassis,
        previous: Option<BodyState>,
        host: &mut impl Host,
        delta: f32,
    ) {
        let rotation = chassis.body.rotation;
        let search = self.search(chassis, delta);
        let Search { rest, motion, axes: Axes { up, .. }, .. } = search;
        let query = self.query(&search, chassis);
        let (nearby, loose) = self.gather_ground(&query, &search, chassis, host);
        let found = self.probe(nearby, &search, Vec3::ZERO);
        let Some((hit, body)) = found.and_then(|hit| Some((hit, nearby.body(hit.shape.body)?)))
        else {
            self.ground = None;
            self.barrier = self.find_barrier(nearby, &search, 0.0);
            self.state.climb = Some(Climb { height: -search.depth, squash: 0.0 });
            return;
        };
        let surface = loose.surface_motion(body, hit.point);
        let (id, kind, friction) = (body.id, body.kind, body.friction.max(0.0));
        let height = self.stance(rotation, rest, hit.point, hit.normal).compression;
        self.barrier = self.find_barrier(nearby, &search, height);

        let carried = (surface.velocity_at(rest) - surface.belt_velocity_at(rest)) * delta;
        let ahead = (motion - carried).reject_from_normalized(up);
        let is_rolling = ahead.length() > FLAT;
        let next = is_rolling.then(|| self.probe(nearby, &search, ahead)).flatten();
        let CastHit { point, normal, .. } = next.unwrap_or(hit);
        let next_height = self.stance(rotation, rest + ahead, point, normal).compression;

        let hub = rest + up * height;
        let squash =
            previous.map_or(0.0, |previous| self.squash_on(&hit, &search, carried, &previous));
        let path =
            Path { hub: hub - up * squash, ahead, rise: next_height - height + squash, squash };
        let ascent = self.ascend(&path, &hit, &search.axes, chassis, host, delta);
        let rise = ascent.rise;
        self.state.climb = Some(Climb { height: height - squash + rise, squash: path.rise - rise });

        let (point, normal) = self.plane_along(&path, &ascent, &hit, &search.axes);
        self.ground = Some(Ground {
            body: id,
            kind,
            friction,
            motion: surface,
            point,
            normal,
            touch: hit.point,
        });
    }

    /// A point and the normal of the plane on which the wheel's centre makes `ascent`. It differs
    /// from the surface at `hit` as little as that allows.
    fn plane_along(
        &self,
        path: &Path,
        ascent: &Ascent,
        hit: &CastHit,
        axes: &Axes,
    ) -> (Vec3, Vec3) {
        let chord = ascent.direction + axes.up * ascent.slope;
        let departure = chord.dot(hit.normal).abs();
        if departure * path.ahead.length() > FLAT || departure > MAX_FLAT_SLOPE {
            let normal = hit.normal.reject_from(chord).normalize_or_zero();
            if normal.dot(axes.up) >= STEEPEST_EDGE {
                let to_hub = normal.reject_from_normalized(axes.axle).normalize_or_zero();
                return (path.hub - to_hub * self.radius(), normal);
            }
        }
        (hit.point - axes.up * path.squash, hit.normal)
    }

    fn search(&self, chassis: &Chassis, delta: f32) -> Search {
        let axes = self.axes(chassis.body.rotation, chassis.gravity);
        let rest = chassis.to_world(self.mount.position);
        let motion = chassis.velocity_at(rest) * delta;
        let fall = (-motion.dot(axes.up)).max(0.0);
        Search { axes, rest, motion, depth: self.setup.suspension.travel + LOOK_BEYOND + fall }
    }

    /// The start and the motion of the sweep down the suspension's travel.
    fn sweep(&self, search: &Search) -> (Vec3, Vec3) {
        let (up, travel) = (search.axes.up, self.setup.suspension.travel);
        (search.rest + up * travel, -up * (travel + search.depth))
    }

    /// Selects all that the sweeps at the start and at the end of the tick can meet.
    fn query(&self, search: &Search, chassis: &Chassis) -> Query {
        let (top, down) = self.sweep(search);
        let mover = Capsule::sphere(top, self.radius());
        let mut query = Query::along(mover, down, LOOK_BEYOND);
        let ahead = search.motion.reject_from_normalized(search.axes.up);
        let at_end = mover.grown(LOOK_BEYOND).moved(ahead).swept_bounds(down);
        query.region.take_point(at_end.mins);
        query.region.take_point(at_end.maxs);
        Query { body: chassis.id, mask: chassis.mask, ..query }
    }

    /// The ground under the wheel once that has moved by `offset`.
    pub(super) fn probe(&self, nearby: &Nearby, search: &Search, offset: Vec3) -> Option<CastHit> {
        let (settings, axes) = (&self.setup.suspension, &search.axes);
        let (top, down) = self.sweep(search);
        let top = top + offset;
        if settings.sphere_sweep {
            let hit = nearby.cast(Capsule::sphere(top, self.radius()), down)?;
            let aside = hit.normal.dot(axes.axle).abs() * self.radius();
            if hit.normal.dot(axes.up) >= STEEPEST_EDGE && aside <= settings.wheel_width / 2.0 {
                return Some(hit);
            }
        }
        let end = top + down - axes.up * self.radius();
        let first = nearby.ray(top, end - top)?;
        if axes.rolls_on(first.normal) {
            return Some(first);
        }
        // The ray of a leaning wheel may pass through the side of a kerb on its way to the road.
        let behind = first.point - axes.up * FLAT;
        nearby.ray(behind, end - behind).filter(|hit| axes.rolls_on(hit.normal))
    }
}

/// A body that the game puts somewhere else seems to move very fast for one tick, and would fire
/// the vehicle off. Such a jump counts as standing still.
pub(crate) fn surface_motion(body: &NearBody, point: Vec3) -> Motion {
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
