//! Rigid bodies that are too light to be ground by themselves: litter, planks and loose ramps.
//!
//! The solver takes the ground to be immovable. That is wrong for a body that is lighter than the
//! load on the wheel: the wheel would fling it, and then be flung by its velocity. Such a body only
//! passes the load on to whatever holds it up. So:
//!
//! 1. A light body that reaches under the whole vehicle is a deck, and counts as ordinary ground.
//! 2. Any other is taken to move with its *base*: the firm ground below it, or else the world.
//! 3. A wheel that can reach the base ignores a light body that is in flight or too high to roll onto.
//! 4. The wheel's push on a rigid body is limited, so that it flings nothing away.
//! 5. A light body that touches its base under the wheel cannot give way, so the push goes straight
//!    to the base. GodotPhysics holds a tilted box by its lowest edge alone, so a plank that was
//!    pressed with many times its weight would rock from edge to edge, and sink.

use glam::Vec3;
use ns_collision::{BodyId, BodyKind, Capsule, CastHit, Impulse, Motion, NearBody, Nearby, Query};
use smallvec::SmallVec;

use super::ground::{GroundSearch, SEARCH_MARGIN, surface_motion};
use super::surroundings::bodies_in;
use super::{PhysicsSpace, Surroundings, Wheel};
use crate::DynamicBody;

/// How far below its own reach a wheel looks for a base, in metres.
const BASE_DEPTH: f32 = 1.0;
/// A light body that moves faster than this over its base is in flight, in m/s. No wheel pushes
/// one to a higher speed.
const FLIGHT_SPEED: f32 = 3.0;
/// The highest step of a light body that a wheel rolls onto, as a fraction of its radius.
const MAX_STEP_HEIGHT: f32 = 0.6;
/// The most that one wheel accelerates the body under it, in m/s². A can under a lorry's wheel
/// would otherwise be pressed through the floor.
const MAX_ACCELERATION: f32 = 100.0;
/// A light body that is this near to its base touches it, in metres. A wheel's push would close
/// such a gap within one tick.
const MAX_RESTING_GAP: f32 = 0.03;

/// The light bodies round one wheel in one tick.
#[derive(Default)]
pub(super) struct LightBodies {
    /// The bodies that are taken to move with the base.
    on_base: SmallVec<[BodyId; 8]>,
    /// The bodies that the wheel passes through.
    ignored: SmallVec<[BodyId; 8]>,
    /// Where a ray down from the wheel hits the base.
    base: Option<CastHit>,
    base_motion: Motion,
    /// Whether the wheel would stand on the base if the light bodies were not there.
    can_reach_base: bool,
}

/// The firm ground on which a light body lies.
#[derive(Clone, Copy, Debug)]
pub struct GroundBase {
    /// The body that holds the light one up.
    pub body: BodyId,
    /// Whether that body is static, kinematic or rigid.
    pub kind: BodyKind,
}

impl LightBodies {
    /// How the wheel takes the surface of `body` to move at `point`.
    pub fn surface_motion(&self, body: &NearBody, point: Vec3) -> Motion {
        if !self.on_base.contains(&body.id) {
            return surface_motion(body, point);
        }
        let pose = body.motion.pose;
        Motion {
            linear: self.base_motion.velocity_at(pose.translation.into()),
            angular: self.base_motion.angular + self.base_motion.belt_angular,
            ..Motion::at(pose)
        }
    }

    /// The base, if the wheel's `hit` is on a light body that touches the base below that point.
    pub fn base_under(&self, hit: &CastHit, nearby: &Nearby) -> Option<GroundBase> {
        let base = self.base.filter(|_| self.on_base.contains(&hit.shape.body))?;
        let below = hit.point - (hit.point - base.point).project_onto_normalized(base.normal);
        let mut contacts = nearby.contacts(Capsule::sphere(below, 0.0), MAX_RESTING_GAP);
        let touches = contacts.any(|contact| contact.shape.body == hit.shape.body);
        touches.then_some(GroundBase { body: base.shape.body, kind: base.kind })
    }

    fn remove_ignored_from(&self, nearby: &mut Nearby) {
        for id in &self.ignored {
            nearby.retain_shapes(*id, |_| false);
        }
    }
}

impl Wheel {
    /// Gathers the geometry that `query` selects, without the bodies that the wheel ignores.
    pub(super) fn gather_ground<'a>(
        &self,
        query: &Query,
        search: &GroundSearch,
        surroundings: &'a mut Surroundings,
    ) -> (&'a Nearby, LightBodies) {
        let rigid_bodies = bodies_in(surroundings.gather(query), BodyKind::Rigid);
        let round_wheel = surroundings.last_search();
        if rigid_bodies.is_empty() {
            return (surroundings.gathered(round_wheel), LightBodies::default());
        }
        let mut light = self.find_light_bodies(&rigid_bodies, search, surroundings);
        let nearby = surroundings.gathered(round_wheel);
        light.remove_ignored_from(nearby);
        // Each body that is too high to roll onto may hide another one below it.
        while light.can_reach_base
            && let Some(hit) = self.cast_down(nearby, search, Vec3::ZERO)
            && light.on_base.contains(&hit.shape.body)
            && !light.ignored.contains(&hit.shape.body)
            && self.is_too_high(&hit, search)
        {
            light.ignored.push(hit.shape.body);
            light.remove_ignored_from(nearby);
        }
        (nearby, light)
    }

    /// The rigid body that takes the push of the wheel's last step, if there is one.
    pub fn pushed_body(&self) -> Option<BodyId> {
        let ground = self.ground.filter(|_| self.ground_impulse != Vec3::ZERO)?;
        let (body, kind) = match ground.base {
            Some(base) => (base.body, base.kind),
            None => (ground.body, ground.kind),
        };
        (kind == BodyKind::Rigid).then_some(body)
    }

    /// The impulse that the wheel's last step gives to `body`, which [`Self::pushed_body`] has named.
    pub fn impulse_on(&self, body: &DynamicBody, delta: f32) -> Impulse {
        let Some(ground) = self.ground else { return Impulse::default() };
        let max_speed_change = MAX_ACCELERATION * delta;
        let linear = self.ground_impulse.clamp_length_max(max_speed_change * body.mass);

        // A small body is far easier to spin than to move, so its spin has a limit of its own.
        let arm = ground.hit_point - body.center();
        let angular = arm.cross(linear);
        let rim_speed_change = (body.world_inverse_inertia() * angular).length() * arm.length();
        let angular = angular * (max_speed_change / rim_speed_change).min(1.0);

        // The wheel does not notice a light body slip away, so the push fades as the body gains speed.
        let slip_at = |point| body.velocity_at(point).distance(ground.motion.velocity_at(point));
        let slip = slip_at(ground.hit_point).max(slip_at(body.center()));
        let fade = (1.0 - slip / FLIGHT_SPEED).max(0.0);
        Impulse { linear, angular }.scaled(fade)
    }

    /// Classifies the rigid bodies round the wheel. The numbers are those of the rules at the top of
    /// this file.
    fn find_light_bodies(
        &self,
        rigid_bodies: &[BodyId],
        search: &GroundSearch,
        surroundings: &mut Surroundings,
    ) -> LightBodies {
        let mut light = self.light_among(rigid_bodies, surroundings.space);
        if light.is_empty() {
            return LightBodies::default();
        }
        let GroundSearch { chassis, rest_position, .. } = *search;
        let reach = search.depth + self.radius();
        let down = -search.axes.up * (reach + BASE_DEPTH);
        let ray_query = |from: Vec3| {
            chassis.filtered(Query::along(Capsule::sphere(from, 0.0), down, SEARCH_MARGIN))
        };

        // 1. A deck is also under the opposite corner of the vehicle.
        let to_middle = (chassis.center() - rest_position).reject_from_normalized(search.axes.up);
        let far_corner = rest_position + 2.0 * to_middle;
        let under_far_corner = surroundings.gather(&ray_query(far_corner)).ray(far_corner, down);
        let deck = under_far_corner.map(|hit| hit.shape.body);
        light.retain(|body| Some(body.id) != deck);

        // 2. The base is what a ray hits once the light bodies are out of its way.
        let below = bodies_in(surroundings.gather(&ray_query(rest_position)), BodyKind::Rigid);
        let light_below = self.light_among(&below, surroundings.space);
        let nearby = surroundings.gathered(surroundings.last_search());
        for body in light_below.iter().filter(|body| Some(body.id) != deck) {
            nearby.retain_shapes(body.id, |_| false);
        }
        let mut found = LightBodies::default();
        if let Some(hit) = nearby.ray(rest_position, down) {
            found.base = Some(hit);
            found.can_reach_base = hit.point.distance(rest_position) <= reach;
            if let Some(base) = nearby.body(hit.shape.body) {
                found.base_motion = surface_motion(base, hit.point);
            }
        }

        // 3.
        for body in &light {
            found.on_base.push(body.id);
            let speed = body.state.linear.distance(found.base_motion.velocity_at(body.center()));
            if found.can_reach_base && speed > FLIGHT_SPEED {
                found.ignored.push(body.id);
            }
        }
        found
    }

    /// Those of the rigid bodies `ids` that are lighter than the mass that the wheel carries.
    fn light_among(&self, ids: &[BodyId], space: &dyn PhysicsSpace) -> SmallVec<[DynamicBody; 4]> {
        let bodies = ids.iter().filter_map(|id| space.rigid_body(*id));
        bodies.filter(|body| body.mass < self.role.sprung_mass).collect()
    }

    /// Whether `hit` is too far above the bottom of the wheel for the wheel to roll onto it.
    fn is_too_high(&self, hit: &CastHit, search: &GroundSearch) -> bool {
        // A wheel that hangs in the air is judged from its rest position.
        let bottom = self.state.compression.max(0.0) - self.radius();
        let step_height = (hit.point - search.rest_position).dot(search.axes.up) - bottom;
        step_height > MAX_STEP_HEIGHT * self.radius()
    }
}
