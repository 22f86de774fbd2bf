//! Traces lines through the game's colliders for one user, and decides what blocks the user's
//! sight.

use glam::Vec3;
use ns_collision::{Aabb, PlacedShape};

use crate::{
    ActorId, Obstacle, PartId, SmallList, Target, Text, ViewLine, ViewSettings, Viewpoint,
    nearest_shape,
};

/// A line of sight ends this many metres short of its point, which may be flush with a wall. It is
/// less than the thickness of a pane of glass.
const SURFACE_MARGIN: f32 = 0.002;
/// The same for an actor with no collider, whose origin may be sunk a little into what it stands
/// on.
const ORIGIN_MARGIN: f32 = 0.02;
/// To allow for rounding, the margin grows by this fraction of the point's largest coordinate.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// A line of sight starts this many metres from the viewer. On GodotPhysics a ray hits a surface
/// that it starts on.
const START_OFFSET: f32 = 1e-3;
/// An [`Obstacle`] holds the convex pieces that are this near to where it was hit, in metres.
const OCCLUDER_RADIUS: f32 = 0.02;

/// What a ray has met. `C` is the game's collider.
pub struct TraceHit<C> {
    /// The collider, unless the body has no node.
    pub collider: Option<C>,
    /// Whether it is an area, as opposed to a solid body.
    pub is_area: bool,
    /// Where the ray met it.
    pub position: Vec3,
}

/// The game's colliders on some layers, as one user sees them. Rays and overlaps leave out those
/// that the user sees through, such as its own pawn.
pub trait Tracer {
    /// A collision shape, a body or an area.
    type Collider;

    /// The first hit on a line that `stops` accepts. The ray passes through all others. `stops` may
    /// run scripts.
    fn ray(
        &self,
        from: Vec3,
        to: Vec3,
        hits_areas: bool,
        stops: impl FnMut(&TraceHit<Self::Collider>) -> bool,
    ) -> Option<TraceHit<Self::Collider>>;
    /// The colliders of the bodies and areas that overlap a sphere. Those that belong to no actor, or lie
    /// outside `region`, may be left out.
    fn colliders_in_sphere(&self, centre: Vec3, radius: f32, region: Aabb) -> Vec<Self::Collider>;
    /// The same for all that a view's `trace_shape` passes through as it moves along a line. A cube has
    /// one face towards `up`, which is at a right angle to the line.
    fn colliders_in_sweep(
        &self,
        view: &ViewSettings,
        line: &ViewLine,
        up: Vec3,
        region: Aabb,
    ) -> Vec<Self::Collider>;
    /// The actor that a collider belongs to.
    fn actor_of(&self, collider: &Self::Collider) -> Option<ActorId>;
    /// A collider as a target, if it is a usable part of an actor.
    fn target_of(&self, collider: &Self::Collider) -> Option<Target>;
    /// Whether `part` exists, and neither it nor the collider holds the other.
    fn is_separate_from(&self, collider: &Self::Collider, part: PartId) -> bool;
    /// Whether a target has no collider, and so is only a point at its origin.
    fn is_point(&self, target: Target) -> bool;
    /// The name of the body that a ray has met, for a message.
    fn name_of(&self, hit: &TraceHit<Self::Collider>) -> Text;
    /// A collider's shapes. Those outside `region` may be left out.
    fn shapes_of(&self, collider: &Self::Collider, region: Aabb) -> SmallList<PlacedShape>;
    /// The same, but none for a collider that is on no layer.
    fn hittable_shapes_of(&self, collider: &Self::Collider, region: Aabb)
    -> SmallList<PlacedShape>;
    /// The points from which the user reaches and sees.
    fn viewpoint(&self) -> Viewpoint;
}

/// The first thing that hides a point of the target from a viewer at `from`.
pub fn find_obstacle(
    tracer: &impl Tracer,
    target: Target,
    from: Vec3,
    point: Vec3,
) -> Option<Obstacle> {
    let margin = SURFACE_MARGIN + point.abs().max_element() * ROUNDING;
    let length = from.distance(point) - margin;
    if length <= START_OFFSET {
        return None;
    }
    let start = from.move_towards(point, START_OFFSET);
    let end = from.move_towards(point, length);
    let hit = tracer.ray(start, end, false, |hit| hides(tracer, hit, target, point))?;
    if hit.position.distance(point) <= ORIGIN_MARGIN && tracer.is_point(target) {
        return None;
    }

    let mut pieces = SmallList::new();
    if let Some(collider) = &hit.collider {
        let region = Aabb::from_half_extents(hit.position, Vec3::splat(OCCLUDER_RADIUS));
        for shape in tracer.shapes_of(collider, region) {
            shape.each_piece(&region, |piece| pieces.push(piece));
        }
    }
    Some(Obstacle { name: tracer.name_of(&hit), pieces })
}

/// Whether something that a ray has met on its way to a point of the target hides that point.
fn hides<T: Tracer>(tracer: &T, hit: &TraceHit<T::Collider>, target: Target, point: Vec3) -> bool {
    let Some(collider) = &hit.collider else { return true };
    if tracer.actor_of(collider) != Some(target.actor) {
        return true;
    }
    // An actor does not hide itself. It hides one of its parts, unless that part is set into it, as
    // a handle is into a door.
    if !target.part.is_some_and(|part| tracer.is_separate_from(collider, part)) {
        return false;
    }
    let shapes = tracer.shapes_of(collider, Aabb::new(point, point));
    let nearest = nearest_shape(&shapes, point);
    let is_set_into_it = nearest.is_some_and(|(_, nearest)| nearest.distance <= SURFACE_MARGIN);
    !is_set_into_it
}
