//! Rigid bodies that are too light to be ground by themselves: litter, planks and loose ramps.
//!
//! The solver takes the ground to be immovable. That is wrong for a body that is lighter than the
//! load on the wheel: the wheel would fling it, and then be flung by its velocity. Such a body only
//! passes the load on to whatever holds it up. So:
//!
//! 1. A light body that reaches under the whole vehicle is a deck, and counts as any other ground.
//! 2. Any other is taken to move with its *base*: the firm ground below it, or else the world.
//! 3. A wheel that can reach the base ignores a light body that is in flight or too high to roll onto.
//! 4. The wheel's push on a rigid body is limited, so that it fires nothing off.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Capsule, CastHit, Motion, NearBody, Nearby, Query};
use smallvec::SmallVec;

use super::Wheel;
use super::ground::{LOOK_BEYOND, Search, surface_motion};
use crate::{Chassis, Host, Impulse};

/// How far below its own reach a wheel looks for a base, in metres.
const BASE_DEPTH: f32 = 1.0;
/// A light body that moves faster than this over its base is in flight, in m/s. No wheel pushes
/// one to a higher speed.
const FLIGHT_SPEED: f32 = 3.0;
/// The highest step of a light body that a wheel rolls onto, as a share of its radius.
const MAX_STEP: f32 = 0.6;
/// The most that one wheel accelerates the body under it, in m/s². A can under a lorry's wheel
/// would otherwise be pressed through the floor.
const MAX_ACCELERATION: f32 = 100.0;

/// The light bodies round one wheel in one tick.
#[derive(Default)]
pub(super) struct LooseBodies {
    /// Those that move with the base.
    light: SmallVec<[BodyId; 8]>,
    /// Those that the wheel ignores.
    ignored: SmallVec<[BodyId; 8]>,
    base: Motion,
    /// The wheel would stand on the base if the light bodies were not there.
    can_reach_base: bool,
}

impl LooseBodies {
    /// How the wheel takes the surface of `body` to move at `point`.
    pub fn surface_motion(&self, body: &NearBody, point: Vec3) -> Motion {
        if !self.light.contains(&body.id) {
            return surface_motion(body, point);
        }
        let pose = body.motion.pose;
        let linear = self.base.velocity_at(pose.translation.into());
        Motion { linear, angular: self.base.angular + self.base.belt_angular, ..Motion::at(pose) }
    }

    /// Takes the bodies that the wheel ignores out of `nearby`.
    fn remove_ignored(&self, nearby: &mut Nearby) {
        self.ignored.iter().for_each(|id| nearby.retain_shapes(*id, |_| false));
    }
}

impl Wheel {
    /// The geometry that `query` selects, less what the wheel ignores, and the light bodies in it.
    pub(super) fn gather_ground<'a>(
        &self,
        query: &Query,
        search: &Search,
        chassis: &Chassis,
        host: &'a mut impl Host,
    ) -> (&'a Nearby, LooseBodies) {
        let rigid = rigid_bodies(host.gather(query));
        if rigid.is_empty() {
            return (host.gathered(), LooseBodies::default());
        }
        let mut loose = self.find_loose_bodies(&rigid, search, chassis, host);
        let nearby = host.gather(query);
        loose.remove_ignored(nearby);
        while let Some(hit) = self.probe(nearby, search, Vec3::ZERO)
            && loose.can_reach_base
            && loose.light.contains(&hit.shape.body)
            && !loose.ignored.contains(&hit.shape.body)
            && self.is_too_high(&hit, search)
        {
            loose.ignored.push(hit.shape.body);
            loose.remove_ignored(nearby);
        }
        (nearby, loose)
    }

    /// What the last step does to `body`, the rigid body under the wheel.
    pub fn push_on(&self, body: &Chassis, delta: f32) -> Impulse {
        let Some(ground) = self.ground else { return Impulse::default() };
        let max_speed_change = MAX_ACCELERATION * delta;
        let linear = self.reaction.clamp_length_max(max_speed_change * body.mass);

        // A small body is far easier to spin than to move, so its spin has a limit of its own.
        let arm = ground.touch - body.center();
        let angular = arm.cross(linear);
        let rim_speed_change = (body.world_inverse_inertia() * angular).length() * arm.length();
        let angular = angular * (max_speed_change / rim_speed_change).min(1.0);

        // The wheel does not notice a light body slip away, so the push fades as that gains speed.
        let slip = |point| body.velocity_at(point).distance(ground.motion.velocity_at(point));
        let slip = slip(ground.touch).max(slip(body.center()));
        let share = (1.0 - slip / FLIGHT_SPEED).max(0.0);
        Impulse { linear: linear * share, angular: angular * share }
    }

    /// Sorts the `rigid` bodies round the wheel, by the steps at the top of this file.
    fn find_loose_bodies(
        &self,
        rigid: &[BodyId],
        search: &Search,
        chassis: &Chassis,
        host: &mut impl Host,
    ) -> LooseBodies {
        let mut light = self.light_among(rigid, host);
        if light.is_empty() {
            return LooseBodies::default();
        }
        let reach = search.depth + self.radius();
        let down = -search.axes.up * (reach + BASE_DEPTH);
        let ray_query = |from: Vec3| Query {
            body: chassis.id,
            mask: chassis.mask,
            ..Query::along(Capsule::sphere(from, 0.0), down, LOOK_BEYOND)
        };

        let to_middle = (chassis.center() - search.rest).reject_from_normalized(search.axes.up);
        let far_corner = search.rest + 2.0 * to_middle;
        let under_far_corner = host.gather(&ray_query(far_corner)).ray(far_corner, down);
        let deck = under_far_corner.map(|hit| hit.shape.body);
        light.retain(|body| Some(body.id) != deck);

        let below = rigid_bodies(host.gather(&ray_query(search.rest)));
        let light_below = self.light_among(&below, host);
        let nearby = host.gathered();
        for body in light_below.iter().filter(|body| Some(body.id) != deck) {
            nearby.retain_shapes(body.id, |_| false);
        }
        let hit = nearby.ray(search.rest, down);
        let base =
            hit.and_then(|hit| Some(surface_motion(nearby.body(hit.shape.body)?, hit.point)));
        let base = base.unwrap_or_default();
        let can_reach_base = hit.is_some_and(|hit| hit.point.distance(search.rest) <= reach);

        let is_in_flight = |body: &&Chassis| {
            body.body.linear.distance(base.velocity_at(body.center())) > FLIGHT_SPEED
        };
        let ignored = light.iter().filter(|_| can_reach_base).filter(is_in_flight);
        LooseBodies {
            light: light.iter().map(|body| body.id).collect(),
            ignored: ignored.map(|body| body.id).collect(),
            base,
            can_reach_base,
        }
    }

    /// Those of the `rigid` bodies that are lighter than the wheel's share of the vehicle.
    fn light_among(&self, rigid: &[BodyId], host: &mut impl Host) -> SmallVec<[Chassis; 4]> {
        let bodies = rigid.iter().filter_map(|id| host.rigid_body(*id));
        bodies.filter(|body| body.mass < self.role.mass).collect()
    }

    fn is_too_high(&self, hit: &CastHit, search: &Search) -> bool {
        // A wheel that hangs in the air is judged from its rest.
        let tread = self.state.compression.max(0.0) - self.radius();
        (hit.point - search.rest).dot(search.axes.up) - tread > MAX_STEP * self.radius()
    }
}

fn rigid_bodies(nearby: &Nearby) -> SmallVec<[BodyId; 8]> {
    nearby.bodies().filter(|body| body.kind == BodyKind::Rigid).map(|body| body.id).collect()
}
