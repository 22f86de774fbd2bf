//! Tests what a query of a scene finds, for each kind of shape, filter and past tick.

use std::sync::Arc;

use glam::{Affine3A, Vec3, vec3};
use ns_collision::{
    BodyId, BodyKind, Capsule, CastHit, FreeSpace, Heightmap, Mesh, Motion, Nearby, Query, Scene,
    Shape, Workers,
};
use ns_test_levels::{Block, Build, add_block, add_shape, move_body, next_tick};

const DELTA: f32 = 1.0 / 60.0;
const RADIUS: f32 = 0.25;
const FALL: Vec3 = vec3(0.0, -10.0, 0.0);

/// Casts a ball from `from` along `motion`. `edit` may change the query first.
fn cast(scene: &Scene, from: Vec3, motion: Vec3, edit: impl Fn(&mut Query)) -> Option<CastHit> {
    let ball = Capsule::sphere(from, RADIUS);
    let mut nearby = Nearby::default();
    let mut query = Query::along(ball, motion, 0.0);
    edit(&mut query);
    scene.gather(&query, &mut nearby);
    nearby.cast(ball, motion)
}

/// The height of the point that a ball dropped from 5 m first touches.
fn height_at(scene: &Scene, x: f32, z: f32) -> Option<f32> {
    cast(scene, vec3(x, 5.0, z), FALL, |_| ()).map(|hit| hit.point.y)
}

fn scene_of(shape: Shape, pose: Affine3A) -> Scene {
    let mut scene = Scene::default();
    add_shape(&mut scene, BodyKind::Static, shape, pose);
    scene
}

/// A level triangle, 2 m wide, that faces up and is centred on the given point.
fn tile(x: f32, y: f32, z: f32) -> [Vec3; 3] {
    [vec3(x - 1.0, y, z - 1.0), vec3(x + 1.0, y, z - 1.0), vec3(x, y, z + 1.0)]
}

#[test]
fn a_floor_a_kilometre_wide_is_level_to_a_hundredth_of_a_millimetre() {
    for build in Build::ALL {
        let scene = build.scene(&[Block::ground(1000.0)]);
        for step in -20..20 {
            let hit =
                cast(&scene, vec3(step as f32 * 23.7, 5.0, 3.0), FALL, |_| ()).expect("a hit");
            assert!((hit.fraction * 10.0 - (5.0 - RADIUS)).abs() < 1e-5, "{build:?} {hit:?}");
            assert_eq!(hit.normal, Vec3::Y);
        }
    }
}

#[test]
fn a_mesh_is_solid_from_behind_only_if_two_sided_even_in_a_mirror() {
    for mirror in [1.0, -1.0] {
        for is_two_sided in [false, true] {
            let mesh = Shape::Mesh(Mesh::new(vec![tile(0.0, 0.0, 0.0)], is_two_sided));
            let scene = scene_of(mesh, Affine3A::from_scale(vec3(mirror, 1.0, 1.0)));
            assert_eq!(height_at(&scene, 0.0, 0.0), Some(0.0));
            assert_eq!(cast(&scene, FALL / 2.0, -FALL, |_| ()).is_some(), is_two_sided);
        }
    }
}

#[test]
fn triangles_that_are_not_finite_leave_the_others_solid() {
    let bad = [Vec3::NAN; 3];
    let mesh = Mesh::new(vec![bad, bad, tile(0.0, 1.0, 0.0)], false);
    let scene = scene_of(Shape::Mesh(mesh), Affine3A::IDENTITY);
    assert_eq!(height_at(&scene, 0.0, 0.0), Some(1.0));
}

#[test]
fn a_large_mesh_answers_alike_before_and_after_its_tree_is_ready() {
    let height = |number: u32| (number % 7) as f32 / 4.0;
    let position = |number: u32| ((number % 300) as f32 * 3.0, (number / 300) as f32 * 3.0);
    let tiles =
        (0..70_000).map(|number| tile(position(number).0, height(number), position(number).1));
    let workers = Arc::new(Workers::default());
    let mesh = Mesh::new(tiles.collect::<Vec<_>>(), false).with_workers(workers.clone());
    let shape = Arc::new(Shape::Mesh(mesh));
    let mut scene = scene_of(Shape::Unsupported, Affine3A::IDENTITY);
    let transform = Affine3A::IDENTITY;
    scene.set_colliders(
        BodyId(1),
        [ns_collision::Collider { index: 0, shape: shape.clone(), transform }],
    );
    let is_indexed = || matches!(&*shape, Shape::Mesh(mesh) if mesh.is_indexed());

    let mut indexed_states = Vec::new();
    for _ in 0..5 {
        for number in (0..70_000).step_by(997) {
            let (x, z) = position(number);
            assert_eq!(height_at(&scene, x, z), Some(height(number)));
            indexed_states.push(is_indexed());
        }
        workers.wait();
        next_tick(&mut scene, DELTA);
    }
    indexed_states.dedup();
    assert_eq!(indexed_states, [false, true]);
}

#[test]
fn a_heightmap_has_godots_diagonal_and_holes() {
    let map = |heights: Vec<f32>| {
        let map = Heightmap::new(heights, 2, 2).expect("four heights");
        scene_of(Shape::Heightmap(map), Affine3A::from_scale(vec3(20.0, 1.0, 20.0)))
    };
    // The raised corner belongs to one triangle only, so the other stays level.
    assert_eq!(height_at(&map(vec![0.0, 0.0, 0.0, 2.0]), -2.0, -2.0), Some(0.0));
    for hole in [f32::NAN, f32::MAX] {
        let scene = map(vec![0.0, 0.0, 0.0, hole]);
        assert_eq!(height_at(&scene, -2.0, -2.0), Some(0.0));
        assert_eq!(height_at(&scene, 2.0, 2.0), None);
    }
    assert!(Heightmap::new(vec![0.0; 3], 2, 2).is_none());
}

#[test]
fn layers_and_exceptions_on_either_side_hide_a_body() {
    let mut scene = Scene::default();
    let floor = add_block(&mut scene, BodyKind::Static, &Block::ground(4.0));
    let mover = add_shape(
        &mut scene,
        BodyKind::Character,
        Shape::Sphere { radius: 1.0 },
        Affine3A::IDENTITY,
    );
    let hit_body = |scene: &Scene, mask| {
        let hit = cast(scene, -FALL / 2.0, FALL, |query| {
            query.body = mover;
            query.mask = mask;
        });
        hit.map(|hit| hit.shape.body)
    };
    assert_eq!(hit_body(&scene, 1), Some(floor));
    assert_eq!(hit_body(&scene, 2), None);
    for (holder, other) in [(floor, mover), (mover, floor)] {
        scene.body_mut(holder).expect("added").exceptions = vec![other];
        assert_eq!(hit_body(&scene, 1), None);
        scene.body_mut(holder).expect("added").exceptions.clear();
    }
    scene.remove(floor);
    assert_eq!(hit_body(&scene, 1), None);
}

#[test]
fn a_replay_sees_a_lift_where_it_was() {
    let mut scene = Scene::default();
    let lift = add_block(&mut scene, BodyKind::Kinematic, &Block::ground(2.0));
    let position = |tick: u64| vec3(tick as f32, tick as f32 / 64.0, 0.0);
    for tick in 1..=100 {
        next_tick(&mut scene, DELTA);
        move_body(
            &mut scene,
            lift,
            Affine3A::from_translation(position(tick) - Vec3::Y / 2.0),
            DELTA,
        );
    }
    for tick in [1, 37, 100] {
        let hit = cast(&scene, position(tick) + Vec3::Y, FALL, |query| query.tick = Some(tick));
        assert_eq!(hit.map(|hit| hit.point), Some(position(tick)));
        let speed = scene.motion(lift, Some(tick)).expect("added").linear.x;
        assert!((speed - 60.0).abs() < 1e-3);
    }
}

#[test]
fn a_thin_trigger_is_noticed_at_any_speed_and_stops_nothing() {
    let mut scene = Scene::default();
    let gate = add_block(
        &mut scene,
        BodyKind::Trigger,
        &Block::between([-1.0, 0.0, -1.0], [1.0, 0.01, 1.0]),
    );
    let ball = Capsule::sphere(-FALL / 2.0, RADIUS);
    let mut nearby = Nearby::default();
    scene.gather(&Query { triggers: true, ..Query::along(ball, FALL, 0.0) }, &mut nearby);
    assert!(nearby.cast(ball, FALL).is_none());
    assert_eq!(nearby.triggers(ball, FALL).map(|it| it.body).collect::<Vec<_>>(), [gate]);
    assert_eq!(nearby.triggers(ball, FALL / 4.0).count(), 0);
}

#[test]
fn a_body_with_no_size_or_no_finite_pose_is_not_there() {
    for pose in [Affine3A::from_scale(Vec3::ZERO), Affine3A::from_translation(Vec3::NAN)] {
        let scene = scene_of(Shape::Cuboid { half_extents: Vec3::ONE }, pose);
        assert_eq!(height_at(&scene, 0.0, 0.0), None);
    }
}

#[test]
fn a_past_tick_finds_a_body_all_along_its_way_and_after_a_teleport() {
    let mut scene = Scene::default();
    let place = |tick: u64| vec3(tick as f32 * 0.6, 0.0, if tick < 200 { 0.0 } else { 500.0 });
    let ball = Shape::Sphere { radius: 0.25 };
    let id = add_shape(&mut scene, BodyKind::Kinematic, ball, Affine3A::IDENTITY);
    for tick in 1..400 {
        scene.begin_tick(tick, DELTA);
        scene.set_motion(id, Motion::at(Affine3A::from_translation(place(tick))));
        for past in tick.saturating_sub(120)..=tick {
            let hit = cast(&scene, place(past) + Vec3::Y, FALL, |query| query.tick = Some(past));
            assert!(hit.is_some(), "tick {past}, seen from tick {tick}");
        }
    }
}

#[test]
fn free_space_covers_all_that_is_not_in_a_box_and_is_one_part_over_a_floor() {
    let query = Query::along(Capsule::sphere(vec3(0.3, 0.4, 0.1), RADIUS), Vec3::ZERO, 1.0);
    let columns =
        (0..36).map(|index| vec3((index % 6) as f32 - 2.5, -0.5, (index / 6) as f32 - 2.5));
    for has_steps in [false, true] {
        let mut scene = Scene::default();
        let mut free_space = FreeSpace::default();
        let mut centers: Vec<_> = columns.clone().collect();
        if has_steps {
            centers.retain(|center| center.x != 0.5 || center.z != -0.5);
            centers.push(vec3(1.5, 0.5, 0.5));
        }
        let mut poses: Vec<_> = centers.iter().copied().map(Affine3A::from_translation).collect();
        // A box that is turned is not cut out.
        poses.push(Affine3A::from_rotation_y(0.3));
        for pose in poses {
            let cube = Shape::Cuboid { half_extents: Vec3::splat(0.5) };
            let id = add_shape(&mut scene, BodyKind::Static, cube, pose);
            free_space.add_body(&scene, id, &query, |_| true);
        }
        let parts = free_space.take_parts(query.region);
        assert_eq!(parts.len() == 1, !has_steps);
        for index in 0..1000 {
            let fractions =
                vec3((index % 10) as f32, (index / 10 % 10) as f32, (index / 100) as f32);
            let point = query.region.mins + query.region.extents() * (fractions + 0.5) / 10.0;
            let is_solid = centers.iter().any(|center| (point - center).abs().max_element() < 0.5);
            let is_free = parts.iter().any(|part| part.contains_local_point(point));
            assert_ne!(is_free, is_solid, "{point}");
        }
    }
}
