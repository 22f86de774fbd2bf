//! Picking a target by looking, among small balls and with the angles worked out by hand.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use ns_collision::{Aabb, PlacedShape, Shape};
use ns_core::ObjectId;
use ns_interaction::*;

const RADIUS: f32 = 0.05;

/// Balls at these centres. Each is an actor, whose id is its index.
struct Balls(Vec<Vec3>);

fn target(ball: usize) -> Target {
    ActorId(ObjectId(ball as u64)).into()
}

impl Tracer for Balls {
    type Collider = usize;

    fn ray(
        &self,
        from: Vec3,
        to: Vec3,
        _: bool,
        stops: impl FnMut(&TraceHit<usize>) -> bool,
    ) -> Option<TraceHit<usize>> {
        let hit_on = |ball: usize| {
            let shapes = self.shapes_of(&ball, Aabb::new(from, from));
            let nearest = shapes[0].nearest_to_segment(from, to).filter(|it| it.distance <= 0.0)?;
            Some(TraceHit { collider: Some(ball), is_area: false, position: nearest.point })
        };
        let mut hits: Vec<_> = (0..self.0.len()).filter_map(hit_on).collect();
        hits.sort_by(|a, b| a.position.distance(from).total_cmp(&b.position.distance(from)));
        hits.into_iter().find(stops)
    }

    fn colliders_in_sweep(&self, _: &ViewSettings, _: &ViewLine, _: Vec3, _: Aabb) -> Vec<usize> {
        Vec::new()
    }

    fn colliders_in_sphere(&self, _: Vec3, _: f32, _: Aabb) -> Vec<usize> {
        (0..self.0.len()).collect()
    }

    fn actor_of(&self, ball: &usize) -> Option<ActorId> {
        Some(target(*ball).actor)
    }

    fn target_of(&self, ball: &usize) -> Option<Target> {
        Some(target(*ball))
    }

    fn is_separate_from(&self, _: &usize, _: PartId) -> bool {
        true
    }

    fn is_point(&self, _: Target) -> bool {
        false
    }

    fn name_of(&self, _: &TraceHit<usize>) -> Text {
        "a ball".into()
    }

    fn shapes_of(&self, ball: &usize, _: Aabb) -> SmallList<PlacedShape> {
        let shape = Arc::new(Shape::Capsule { radius: RADIUS, half_length: 0.0 });
        SmallList::from_iter([PlacedShape {
            shape,
            pose: Affine3A::from_translation(self.0[*ball]),
        }])
    }

    fn hittable_shapes_of(&self, ball: &usize, region: Aabb) -> SmallList<PlacedShape> {
        self.shapes_of(ball, region)
    }

    fn viewpoint(&self) -> Viewpoint {
        Viewpoint::at(Vec3::ZERO)
    }
}

/// A ball at this depth, whose near side is this many degrees to the right of the line of view.
fn ball(degrees: f32, depth: f32) -> Vec3 {
    Vec3::new(depth * degrees.to_radians().tan() + RADIUS * degrees.signum(), 0.0, -depth)
}

/// A view along -Z, with an assist of 10° and the default stickiness of 2°.
fn view(balls: &[Vec3]) -> ViewQuery<Balls> {
    ViewQuery {
        settings: ViewSettings { assist_angle: 10_f32.to_radians(), ..Default::default() },
        line: ViewLine::ahead(Vec3::ZERO, Vec3::NEG_Z, Vec3::ZERO, Vec3::Y, 5.0),
        up: Vec3::Y,
        tracer: Balls(balls.to_vec()),
    }
}

#[test]
fn the_smallest_angle_within_the_cone_wins_however_far_away_it_is() {
    let find = |balls: &[Vec3]| view(balls).find_target(None, |_, _| true);
    assert_eq!(find(&[ball(6.0, 1.0), ball(-4.0, 4.0)]), Some(target(1)));
    assert_eq!(find(&[ball(9.9, 2.0)]), Some(target(0)));
    assert_eq!(find(&[ball(10.1, 2.0)]), None);
}

#[test]
fn the_last_target_is_kept_until_another_is_nearer_by_the_stickiness() {
    for (other_angle, expected) in [(-4.1, 0), (-3.9, 1)] {
        let view = view(&[ball(6.0, 2.0), ball(other_angle, 2.0)]);
        assert_eq!(view.find_target(Some(target(0)), |_, _| true), Some(target(expected)));
    }
}

#[test]
fn a_target_that_is_hidden_or_offers_nothing_is_passed_over() {
    let hidden = ball(5.0, 4.0);
    // At a quarter of the distance, this ball looks four times as large.
    let in_front = hidden / 4.0;
    let view = view(&[in_front, hidden, ball(-8.0, 2.0)]);
    assert_eq!(view.find_target(None, |found, _| found != target(0)), Some(target(2)));
}
