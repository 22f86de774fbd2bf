//! Finds the plane that a wheel rolls on during one tick.
//!
//! 1. Gather the geometry near the wheel, without the [light bodies](super::light_bodies) that it
//!    ignores.
//! 2. Cast a sphere down the suspension's travel. If the sphere hits too high or too far to the side
//!    to be the tread, cast a ray instead.
//! 3. Look for a [barrier](super::barrier) in the wheel's way.
//! 4. Cast again where the wheel will be at the end of the tick, which gives the wheel's path.
//! 5. If the ground rises in a step along that path, limit how fast the wheel [climbs](super::climb).
//! 6. Tilt the plane so that it passes through the wheel's positions at the start and the end of the
//!    tick. The body then pays for every rise with its speed, so no obstacle gives it energy.

use glam::{Mat3, Vec3};
use ns_collision::{BodyId, BodyKind, Capsule, CastHit, Motion, NearBody, Nearby, Query};
use smallvec::SmallVec;

use super::climb::{Ascent, Climb, WheelPath};
use super::light_bodies::GroundBase;
use super::{Surroundings, TireContact, Wheel};
use crate::{BodyState, DynamicBody, Vehicle};

/// The least cosine between a wheel's up and the normal of an edge that it can roll onto.
pub(super) const MIN_EDGE_COSINE: f32 = 0.4;
/// The least cosine between a wheel's up and a level face that it rolls on. It is low, so that a
/// motorbike can lean far.
const MIN_LEVEL_FACE_COSINE: f32 = 0.2;
/// The least cosine between a wheel's up and an upright face that it rolls on, such as the side of
/// a loop. A motorbike that leans away from a kerb stays below it, and so does not take the kerb's
/// side for the road.
const MIN_UPRIGHT_FACE_COSINE: f32 = 0.8;
/// The ground search treats a distance below this as zero, in metres.
pub(super) const MIN_DISTANCE: f32 = 1e-3;
/// However short a wheel's path is, it is not flat if it leaves the surface at more than this slope.
const MAX_FLAT_SLOPE: f32 = 0.1;
/// How far past its travel a wheel looks, for ground that rises to meet it, in metres.
pub(super) const SEARCH_MARGIN: f32 = 0.05;
/// A static body that seems to move faster than this has been teleported, in m/s. Level geometry
/// is seldom moved steadily.
const MAX_STATIC_SPEED: f32 = 10.0;
/// A kinematic body that seems to move faster than this has been teleported, in m/s.
const MAX_PLATFORM_SPEED: f32 = 150.0;

/// The plane under a wheel, in world space.
#[derive(Clone, Copy, Debug)]
pub struct GroundPlane {
    /// The body that the wheel stands on.
    pub body: BodyId,
    /// Whether that body is static, kinematic or rigid.
    pub kind: BodyKind,
    /// That body's friction, or the grip of its surface.
    pub friction: f32,
    /// What its surface adds to the tyre's rolling resistance.
    pub rolling_resistance: f32,
    /// That body's pose and velocities. A light body has the velocities of what it lies on.
    pub motion: Motion,
    /// A point on the plane, under the wheel.
    pub point: Vec3,
    /// The direction out of the ground.
    pub normal: Vec3,
    /// Where the wheel meets the body itself. At an edge, this point is not on the plane.
    pub hit_point: Vec3,
    /// If the body is a light one that touches firm ground under the wheel, this is that ground.
    pub base: Option<GroundBase>,
}

/// How a wheel, taken as a thin disc, meets a plane.
#[derive(Clone, Copy, Debug, Default)]
pub struct ContactGeometry {
    /// How far above its rest position the wheel must be to touch. It is not limited to the travel.
    pub compression: f32,
    /// The point of the tread that touches.
    pub point: Vec3,
    /// The direction of rolling, in the plane.
    pub forward: Vec3,
    /// How far the body moves along the normal for each metre of compression.
    pub motion_ratio: f32,
    /// The spring's force divided by the tyre's load. It is below 1 where the wheel climbs.
    pub force_ratio: f32,
}

/// Which way a wheel points, in the body's space or in the world's.
#[derive(Clone, Copy, Debug, Default)]
pub struct WheelOrientation {
    /// Along the suspension.
    pub up: Vec3,
    /// To the right, with the steering.
    pub axle: Vec3,
}

impl WheelOrientation {
    #[inline]
    pub fn rotated(&self, rotation: &Mat3) -> Self {
        Self { up: *rotation * self.up, axle: *rotation * self.axle }
    }
}

/// A wheel's directions in world space.
pub(super) struct WheelAxes {
    /// Along the suspension.
    pub up: Vec3,
    /// To the right, with the steering.
    pub axle: Vec3,
    /// Against gravity, or the wheel's up where there is no gravity.
    pub world_up: Vec3,
}

impl WheelAxes {
    fn orientation(&self) -> WheelOrientation {
        WheelOrientation { up: self.up, axle: self.axle }
    }

    /// Whether the wheel can roll on a face with this normal.
    pub fn rolls_on(&self, normal: Vec3) -> bool {
        let is_upright = normal.dot(self.world_up) < MIN_EDGE_COSINE;
        let min_cosine = if is_upright { MIN_UPRIGHT_FACE_COSINE } else { MIN_LEVEL_FACE_COSINE };
        normal.dot(self.up) >= min_cosine
    }
}

/// Where a wheel looks for the ground in one tick, in world space.
pub(super) struct GroundSearch<'a> {
    pub chassis: &'a DynamicBody,
    /// The chassis at the start of the last tick, unless it is new or has just been teleported.
    pub previous_body: Option<BodyState>,
    pub axes: WheelAxes,
    /// The wheel's orientation in the body's space.
    pub in_body: WheelOrientation,
    /// The wheel's centre at zero compression.
    pub rest_position: Vec3,
    /// How far the rest position moves in the tick.
    pub motion: Vec3,
    /// How far below the rest position the wheel's centre is looked for.
    pub depth: f32,
    /// The length of the tick, in seconds.
    pub delta: f32,
}

impl Vehicle {
    /// The search with which each attached wheel will begin, in a step of `chassis`.
    pub fn ground_queries(&self, chassis: &DynamicBody, delta: f32) -> impl Iterator<Item = Query> {
        self.attached_wheels()
            .map(move |wheel| wheel.ground_query(&wheel.ground_search(chassis, None, delta)))
    }

    /// Fills in each wheel's ground, barrier, compression and contact.
    pub(crate) fn find_ground(&mut self, surroundings: &mut Surroundings, delta: f32) {
        let Self { wheels, chassis, state, .. } = self;
        let mut searches = SmallVec::<[_; 8]>::new();
        for wheel in wheels.iter().filter(|wheel| !wheel.state.detached) {
            let search = wheel.ground_search(chassis, state.previous_body, delta);
            let query = wheel.ground_query(&search);
            searches.push((search, query));
        }
        surroundings.space.prepare(&mut searches.iter().map(|(_, query)| *query));

        let mut searches = searches.iter();
        for wheel in wheels {
            wheel.ground = None;
            if wheel.state.detached {
                wheel.barrier = None;
                wheel.state.climb = None;
                wheel.set_contact(None);
            } else if let Some((search, query)) = searches.next() {
                wheel.find_plane(search, query, surroundings);
                let orientation = search.axes.orientation();
                wheel.set_contact(wheel.ground.as_ref().map(|ground| {
                    wheel.contact_with(
                        orientation,
                        search.rest_position,
                        ground.point,
                        ground.normal,
                    )
                }));
            }
        }
    }
}

impl Wheel {
    /// Sets the ground, the barrier and the climb. The numbers are those of the steps at the top of
    /// this file.
    fn find_plane(
        &mut self,
        search: &GroundSearch,
        query: &Query,
        surroundings: &mut Surroundings,
    ) {
        let rest_position = search.rest_position;
        let up = search.axes.up;

        // 1.
        let (nearby, light_bodies) = self.gather_ground(query, search, surroundings);

        // 2.
        let hit = self.cast_down(nearby, search, Vec3::ZERO);
        let body = hit.and_then(|hit| nearby.body(hit.shape.body).copied());
        let (Some(hit), Some(body)) = (hit, body) else {
            self.barrier = self.find_barrier(nearby, search, 0.0);
            self.state.climb = Some(Climb { height: -search.depth, deflection: 0.0 });
            return;
        };
        let motion = light_bodies.surface_motion(&body, hit.point);
        let base = light_bodies.base_under(&hit, nearby);
        let height = self.height_on(&hit, search, rest_position);

        // 3.
        self.barrier = self.find_barrier(nearby, search, height);

        // 4. A conveyor belt moves its surface, but the shape of the ground stays where it is.
        let ground_travel = (motion.velocity_at(rest_position)
            - motion.belt_velocity_at(rest_position))
            * search.delta;
        let run = (search.motion - ground_travel).reject_from_normalized(up);
        let is_rolling = run.length() > MIN_DISTANCE;
        let end_hit = if is_rolling { self.cast_down(nearby, search, run) } else { None };
        let end_height = self.height_on(&end_hit.unwrap_or(hit), search, rest_position + run);
        let deflection = self.deflection_on(&hit, search, ground_travel);
        let path = WheelPath {
            start: rest_position + up * height - up * deflection,
            run,
            rise: end_height - height + deflection,
            deflection,
        };

        // 5.
        let ascent = self.ascend(&path, &hit, search, surroundings);
        self.state.climb = Some(Climb {
            height: height - deflection + ascent.rise,
            deflection: path.rise - ascent.rise,
        });

        // 6.
        let (point, normal) = self.plane_along(&path, &ascent, &hit, &search.axes);
        self.ground = Some(GroundPlane {
            body: body.id,
            kind: body.kind,
            friction: body.friction.max(0.0),
            rolling_resistance: 0.0,
            motion,
            point,
            normal,
            hit_point: hit.point,
            base,
        });
    }

    /// Sets the compression and the contact from the `geometry` of the ground that has been found. The
    /// contact keeps the last tick's forces, which warm start the solver.
    fn set_contact(&mut self, geometry: Option<ContactGeometry>) {
        let travel = self.setup.suspension.travel;
        let last_contact = self.state.contact.take().unwrap_or_default();
        let mut compression = -travel;
        if let Some(GroundPlane { body, normal, friction, .. }) = self.ground
            && let Some(geometry) = geometry
            && geometry.compression >= -travel
        {
            compression = geometry.compression.min(travel);
            // A state from another machine names no body, since ids differ between machines.
            let is_same_body = [body, BodyId::default()].contains(&last_contact.body);
            let anchor = if is_same_body { last_contact.anchor } else { None };
            let point = geometry.point;
            self.state.contact =
                Some(TireContact { body, point, normal, friction, anchor, ..last_contact });
        }
        self.compression_change = compression - self.state.compression;
        self.state.compression = compression;
    }

    /// How the wheel meets the plane through `on_plane`. All the arguments are in world space.
    #[inline]
    pub(crate) fn contact_with(
        &self,
        WheelOrientation { up, axle }: WheelOrientation,
        rest_position: Vec3,
        on_plane: Vec3,
        normal: Vec3,
    ) -> ContactGeometry {
        let forward = normal.cross(axle).normalize_or_zero();
        let tread_to_center = axle.cross(forward);
        let tread = rest_position - tread_to_center * self.radius();
        let motion_ratio = normal.dot(up).max(MIN_LEVEL_FACE_COSINE);
        let compression = normal.dot(on_plane - tread) / motion_ratio;
        ContactGeometry {
            compression,
            point: tread + up * compression,
            forward,
            motion_ratio,
            force_ratio: tread_to_center.dot(up).max(MIN_EDGE_COSINE),
        }
    }

    /// How far above `rest_position` a rigid wheel is when it stands on the surface at `hit`.
    fn height_on(&self, hit: &CastHit, search: &GroundSearch, rest_position: Vec3) -> f32 {
        self.contact_with(search.axes.orientation(), rest_position, hit.point, hit.normal)
            .compression
    }

    /// Which way the wheel points, in the body's space.
    pub(crate) fn orientation(&self) -> WheelOrientation {
        let (sin, cos) = libm::sincosf(self.state.steer_angle);
        let mount = Mat3::from_quat(self.mount.rotation);
        WheelOrientation { up: mount.y_axis, axle: mount.x_axis * cos + mount.z_axis * sin }
    }

    /// A point and the normal of the plane on which the wheel's centre makes `ascent`. The plane
    /// differs from the surface at `hit` as little as that allows.
    fn plane_along(
        &self,
        path: &WheelPath,
        ascent: &Ascent,
        hit: &CastHit,
        axes: &WheelAxes,
    ) -> (Vec3, Vec3) {
        let heading = ascent.direction + axes.up * ascent.slope;
        let slope_to_surface = heading.dot(hit.normal).abs();
        let leaves_surface = slope_to_surface * path.run.length() > MIN_DISTANCE
            || slope_to_surface > MAX_FLAT_SLOPE;
        if leaves_surface {
            let normal = hit.normal.reject_from(heading).normalize_or_zero();
            if normal.dot(axes.up) >= MIN_EDGE_COSINE {
                let tread_to_center = normal.reject_from_normalized(axes.axle).normalize_or_zero();
                return (path.start - tread_to_center * self.radius(), normal);
            }
        }
        (hit.point - axes.up * path.deflection, hit.normal)
    }

    /// The start and the motion of the cast down the suspension's travel.
    fn cast_line(&self, search: &GroundSearch) -> (Vec3, Vec3) {
        let up = search.axes.up;
        let travel = self.setup.suspension.travel;
        (search.rest_position + up * travel, -up * (travel + search.depth))
    }

    fn ground_search<'a>(
        &self,
        chassis: &'a DynamicBody,
        previous_body: Option<BodyState>,
        delta: f32,
    ) -> GroundSearch<'a> {
        let in_body = self.orientation();
        let WheelOrientation { up, axle } =
            in_body.rotated(&Mat3::from_quat(chassis.state.rotation));
        let axes = WheelAxes { up, axle, world_up: (-chassis.gravity).normalize_or(up) };
        let rest_position = chassis.to_world(self.mount.position);
        let motion = chassis.velocity_at(rest_position) * delta;
        let fall = (-motion.dot(axes.up)).max(0.0);
        let depth = self.setup.suspension.travel + SEARCH_MARGIN + fall;
        GroundSearch { chassis, previous_body, axes, in_body, rest_position, motion, depth, delta }
    }

    /// The query for all that the casts at the start and at the end of the tick can hit.
    fn ground_query(&self, search: &GroundSearch) -> Query {
        let (top, down) = self.cast_line(search);
        let sphere = Capsule::sphere(top, self.radius());
        let mut query = Query::along(sphere, down, SEARCH_MARGIN);
        let run = search.motion.reject_from_normalized(search.axes.up);
        let at_end = sphere.grown(SEARCH_MARGIN).moved(run).swept_bounds(down);
        query.region.take_point(at_end.mins);
        query.region.take_point(at_end.maxs);
        search.chassis.filtered(query)
    }

    /// Finds the ground under the wheel, as if the wheel had moved by `offset`.
    pub(super) fn cast_down(
        &self,
        nearby: &Nearby,
        search: &GroundSearch,
        offset: Vec3,
    ) -> Option<CastHit> {
        let settings = &self.setup.suspension;
        let axes = &search.axes;
        let (top, down) = self.cast_line(search);
        let top = top + offset;
        if settings.sphere_sweep {
            let hit = nearby.cast(Capsule::sphere(top, self.radius()), down)?;
            let sideways = hit.normal.dot(axes.axle).abs() * self.radius();
            let is_on_tread = hit.normal.dot(axes.up) >= MIN_EDGE_COSINE
                && sideways <= settings.wheel_width / 2.0;
            if is_on_tread {
                return Some(hit);
            }
        }
        let end = top + down - axes.up * self.radius();
        let first_hit = nearby.ray(top, end - top)?;
        if axes.rolls_on(first_hit.normal) {
            return Some(first_hit);
        }
        // The ray of a leaning wheel may pass through the side of a kerb on its way to the road.
        let past_hit = first_hit.point - axes.up * MIN_DISTANCE;
        nearby.ray(past_hit, end - past_hit).filter(|hit| axes.rolls_on(hit.normal))
    }
}

/// How the surface of `body` moves at `point`. A body that the game teleports seems to move very
/// fast for one tick, and would fling the vehicle away, so it counts as standing still.
pub(crate) fn surface_motion(body: &NearBody, point: Vec3) -> Motion {
    let max_speed = match body.kind {
        BodyKind::Rigid => f32::MAX,
        BodyKind::Static => MAX_STATIC_SPEED,
        _ => MAX_PLATFORM_SPEED,
    };
    let motion = body.motion;
    let speed = (motion.velocity_at(point) - motion.belt_velocity_at(point)).length();
    if speed > max_speed {
        return Motion { linear: Vec3::ZERO, angular: Vec3::ZERO, ..motion };
    }
    motion
}
