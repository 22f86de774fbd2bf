//! The search for a visible point, and where a pawn sees from.

use std::cell::Cell;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{Aabb, Mesh, PlacedShape, Shape};
use ns_interaction::{Obstacle, Pawn, PawnCamera, SightSearch, SmallList, Viewpoint};
use proptest::prelude::*;

fn placed(shape: Shape, centre: Vec3) -> PlacedShape {
    PlacedShape { shape: Arc::new(shape), pose: Affine3A::from_translation(centre) }
}

fn block(size: Vec3, centre: Vec3) -> PlacedShape {
    placed(Shape::Cuboid { half_extents: size / 2.0 }, centre)
}

/// Looks at `target` from the origin. Returns the visible point, and the number of traces made.
fn look(target: &PlacedShape, walls: &[PlacedShape]) -> (Option<Vec3>, usize) {
    let region = Aabb::from_half_extents(Vec3::ZERO, Vec3::splat(10.0));
    let traces = Cell::new(0);
    let trace = |point| {
        traces.set(traces.get() + 1);
        let mut pieces = SmallList::new();
        for wall in walls {
            wall.each_piece(&region, |piece| {
                pieces.extend(piece.ray(Vec3::ZERO, point).map(|_| piece));
            });
        }
        (!pieces.is_empty()).then(|| Obstacle { name: "wall".into(), pieces })
    };
    let search = SightSearch { viewer: Vec3::ZERO, accepts: &|_| true, trace: &trace };
    (search.find([], std::slice::from_ref(target), &region).ok(), traces.get())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_machine_is_seen_through_a_slot_of_ten_centimetres_wherever_that_is(slot in -0.9_f32..0.9) {
        let machine = block(Vec3::new(3.0, 2.0, 0.3), Vec3::new(0.0, 0.0, -1.6));
        let wall = |side: f32| block(Vec3::new(6.0, 6.0, 0.02), Vec3::new(slot + side * 3.05, 0.0, -1.0));
        let (point, traces) = look(&machine, &[wall(-1.0), wall(1.0)]);
        let point = point.expect("some of the machine is in view");
        prop_assert!((point.x / -point.z - slot).abs() <= 0.06);
        prop_assert!(traces <= 3, "one for each wall, and one that gets through");
    }

    #[test]
    fn a_wall_hides_a_barrel_at_any_turn_for_one_trace(turn in prop::array::uniform3(-3.0_f32..3.0)) {
        let mut barrel = placed(Shape::Cylinder { radius: 0.4, half_height: 0.6 }, Vec3::ZERO);
        let turn = Quat::from_scaled_axis(turn.into());
        barrel.pose = Affine3A::from_rotation_translation(turn, Vec3::NEG_Z * 1.6);
        let wall = block(Vec3::new(6.0, 6.0, 0.1), Vec3::NEG_Z * 0.8);
        prop_assert_eq!(look(&barrel, &[wall]), (None, 1));
    }

    #[test]
    fn the_distance_to_a_ring_wall_is_to_its_triangles(offset in 0.0_f32..19.0) {
        const SIDES: usize = 720;
        let corner = |index: usize, height: f32| {
            let angle = index as f32 / SIDES as f32 * std::f32::consts::TAU;
            Vec3::new(20.0 * angle.cos(), height, 20.0 * angle.sin())
        };
        let triangles: Vec<_> =
            (0..SIDES).map(|at| [corner(at, 0.0), corner(at + 1, 0.0), corner(at, 1.0)]).collect();
        let ring = placed(Shape::Mesh(Mesh::new(triangles, false)), Vec3::ZERO);
        // The first search has no tree yet, and builds the one that the second uses.
        for _ in 0..2 {
            let nearest = ring.nearest_to_point(Vec3::X * offset).expect("the ring is not empty");
            prop_assert!((nearest.distance - (20.0 - offset)).abs() < 1e-3);
        }
        let across = ring.nearest_to_segment(Vec3::new(-30.0, 0.01, 0.01), Vec3::new(30.0, 0.01, 0.01));
        prop_assert!(across.is_some_and(|entry| (entry.point.x + 20.0).abs() < 1e-3));
    }
}

#[test]
fn the_eyes_are_always_in_the_pawn() {
    let body = [placed(Shape::Capsule { radius: 0.35, half_length: 0.55 }, Vec3::Y * 0.9)];
    let hand = Vec3::Y * 1.1;
    let head = Vec3::Y * 1.6;
    let chase = Vec3::new(1.0, 2.0, 4.0);
    let view =
        |head, camera| Viewpoint::of_pawn(&Pawn { body: &body, hand, up: Vec3::Y, head, camera });

    assert_eq!(view(None, None), Viewpoint::at(hand));
    assert_eq!(
        view(None, Some(PawnCamera::At(head))),
        Viewpoint { hand, eyes: head, camera: None }
    );
    let third_person = Viewpoint { hand, eyes: head, camera: Some(chase) };
    assert_eq!(view(Some(head), Some(PawnCamera::At(chase))), third_person);
    for headless in
        [view(None, Some(PawnCamera::At(chase))), view(Some(chase), Some(PawnCamera::Unknown))]
    {
        assert!(headless.eyes.abs_diff_eq(Vec3::Y * 1.65, 1e-4), "{headless:?}");
    }
    let leaning = view(None, Some(PawnCamera::At(Vec3::new(0.8, 0.9, 0.0))));
    assert!(leaning.eyes.abs_diff_eq(Vec3::new(0.3, 0.9, 0.0), 1e-4), "{leaning:?}");
}
