//! Where a user sees from, and what is in the way.

use glam::Vec3;
use godot::prelude::*;
use ns_collision::Aabb;
use ns_interaction::{List, Obstacle, Pawn, Target, Viewpoint, nearest_shape};

use super::UserLink;
use crate::interaction::registry::{self, object};
use crate::interaction::scene::shapes::ShapeReader;
use crate::interaction::scene::trace::{Hit, Tracer};
use crate::interaction::scene::{is_shape, is_within, parts};
use crate::support::convert::ToCore;

/// A line of sight ends this many metres short of its point, which may be flush with a wall. It is
/// less than the thickness of a pane of glass.
const SURFACE_MARGIN: f32 = 0.002;
/// The same for an actor with no collider, whose origin may be sunk a little into what it stands on.
const ORIGIN_MARGIN: f32 = 0.02;
/// The margin grows by this part of the point's distance from the world's origin, for rounding.
const ROUNDING: f32 = 8.0 * f32::EPSILON;
/// The pieces of an obstacle that are this near to where it was hit are remembered, in metres.
const OCCLUDER_RADIUS: f32 = 0.02;

impl UserLink {
    /// Where reach starts.
    pub fn hand(&self) -> Vec3 {
        self.node.get().and_then(|node| position_of(&node)).unwrap_or(Vec3::NAN)
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let hand = self.hand();
        let Some(pawn) = self.pawn.get::<Node>() else { return Viewpoint::at(hand) };
        let head = pawn.is_class("KCC").then(|| pawn.get("head"));
        let head = head.and_then(|head| position_of(&head.try_to().ok()?));
        let camera = self
            .sensors()
            .iter()
            .find_map(|sensor| sensor.view.as_ref()?.camera(&sensor.node.get()?, self));
        if head.is_none() && camera.is_none() {
            return Viewpoint::at(hand);
        }
        let body = self.shape_reader(Aabb::new(hand, hand)).map(|reader| reader.of_body(&pawn));
        let Some((body, component)) = body.zip(self.node.get::<Node3D>()) else {
            return Viewpoint::at(hand);
        };
        let up = component.get_global_basis().col_b().to_core().normalize_or(Vec3::Y);
        Viewpoint::of_pawn(&Pawn { body: &body, hand, up, head, camera })
    }

    /// What hides a point of the target from `from`, among the bodies that `tracer` sees.
    pub fn obstacle(
        &self,
        tracer: &Tracer,
        target: Target,
        from: Vec3,
        point: Vec3,
    ) -> Option<Obstacle> {
        let margin = SURFACE_MARGIN + point.abs().max_element() * ROUNDING;
        let hit =
            tracer.obstacle((from, point), margin, |hit| self.is_hidden_by(hit, target, point))?;
        if hit.position.distance(point) <= ORIGIN_MARGIN && has_no_collider(target) {
            return None;
        }
        let mut pieces = List::new();
        let region = Aabb::from_half_extents(hit.position, Vec3::splat(OCCLUDER_RADIUS));
        if let Some((reader, part)) = self.shape_reader(region).zip(hit.part.as_ref()) {
            for shape in reader.of(part) {
                shape.each_piece(&region, |piece| pieces.push(piece));
            }
        }
        Some(Obstacle { name: hit.name().into(), pieces })
    }

    /// Whether what a ray met on its way to a point of the target hides that point.
    fn is_hidden_by(&self, hit: &Hit, target: Target, point: Vec3) -> bool {
        let Some(collider) = &hit.part else { return true };
        if self.sees_through(collider) {
            return false;
        }
        if parts::actor_of(collider) != Some(target.actor) {
            return true;
        }
        // The rest of an actor hides a part, unless that is set into it, as a handle is into a door.
        let Some(part) = target.part.and_then(|part| object::<Node>(part.0)) else { return false };
        let is_same_part = is_within(collider, &part) || is_within(&part, collider);
        !is_same_part && !self.contains(collider, point)
    }

    fn contains(&self, collider: &Gd<Node>, point: Vec3) -> bool {
        let reader = self.shape_reader(Aabb::new(point, point));
        let shapes = reader.map(|reader| reader.of(collider)).unwrap_or_default();
        nearest_shape(&shapes, point).is_some_and(|(_, nearest)| nearest.distance <= SURFACE_MARGIN)
    }

    /// `None` while the component is in no world.
    pub fn shape_reader(&self, region: Aabb) -> Option<ShapeReader> {
        Some(ShapeReader { space: self.space()?, region })
    }
}

fn has_no_collider(target: Target) -> bool {
    let host = registry::actor(target.actor.0).and_then(|actor| actor.host());
    let root = target.part.and_then(|part| object(part.0)).or(host);
    root.is_some_and(|root| !parts::has_colliders(&root) && !is_shape(&root))
}

fn position_of(node: &Gd<Node3D>) -> Option<Vec3> {
    node.is_inside_tree().then(|| node.get_global_position().to_core())
}
