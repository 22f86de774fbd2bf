//! Tests that several threads can query one scene at once.

use std::sync::{Arc, Barrier};

use glam::{Affine3A, Vec3, vec3};
use ns_collision::{
    BodyKind, Capsule, GravityArea, GravityField, GravityOverride, Mesh, Nearby, Query, Scene,
    Shape, Workers,
};
use ns_test_levels::{Block, add_block, add_shape, move_body, next_tick};

const DELTA: f32 = 1.0 / 60.0;
const THREADS: usize = 4;
const STEPS: usize = 300;

/// A cobbled floor, whose bounding volume tree a worker thread builds during the queries. On it are
/// characters, convex hulls, a gravity area and a lift with a pose history.
fn level() -> Scene {
    let mut scene = Scene::default();
    let cobble = |number: u32| {
        let corner = vec3((number % 40) as f32, -1.0, (number / 40) as f32 - 20.0);
        Block::between(corner, corner + vec3(1.0, 1.0 + (number % 5) as f32 * 0.02, 1.0))
    };
    let triangles: Vec<_> = (0..1600).flat_map(|number| cobble(number).triangles()).collect();
    let floor = Mesh::new(triangles, false).with_workers(Arc::new(Workers::default()));
    add_shape(&mut scene, BodyKind::Static, Shape::Mesh(floor), Affine3A::IDENTITY);
    for number in 0..30 {
        let along = number as f32;
        let person = Shape::Capsule { radius: 0.3, half_length: 0.6 };
        let pose = Affine3A::from_translation(vec3(5.0 + along * 0.02, 1.0, 0.5));
        add_shape(&mut scene, BodyKind::Character, person, pose);
        let rock = Shape::hull([Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z]).expect("four points");
        let pose = Affine3A::from_translation(vec3(along, 0.0, along % 3.0 - 1.0));
        add_shape(&mut scene, BodyKind::Static, rock, pose);
    }
    let zone = Block::between([10.0, 0.0, -5.0], [15.0, 5.0, 5.0]);
    let zone = add_block(&mut scene, BodyKind::Trigger, &zone);
    let field = GravityField::Point { center: Vec3::ZERO, unit_distance: 2.0 };
    let mode = GravityOverride::Replace;
    scene.set_gravity(zone, Some(GravityArea { mode, priority: 0, mask: 1, strength: 5.0, field }));
    let lift = add_block(&mut scene, BodyKind::Kinematic, &Block::ground(3.0));
    for tick in 0..60 {
        next_tick(&mut scene, DELTA);
        move_body(&mut scene, lift, Affine3A::from_translation(Vec3::X * tick as f32 / 2.0), DELTA);
    }
    scene
}

/// Moves a capsule across the level, and makes every kind of query on the way. Returns the results
/// as debug text, in which different floats never look the same.
fn walk(scene: &Scene, lane: usize) -> Vec<String> {
    let mut nearby = Nearby::default();
    let mut gravity_scratch = Nearby::default();
    let mut answers = Vec::new();
    for step in 0..STEPS {
        let feet = vec3(step as f32 * 0.1, 0.1, lane as f32 * 0.3);
        let capsule = Capsule::standing(feet, Vec3::Y, 0.35, 1.8);
        let motion = vec3(0.1, -0.2, 0.0);
        let tick = (step % 3 == 0).then_some(step as u64 / 5);
        let query = Query { tick, triggers: true, ..Query::along(capsule, motion, 0.2) };
        scene.gather(&query, &mut nearby);
        let answer = (
            nearby.bodies().collect::<Vec<_>>(),
            nearby.contacts(capsule, 0.2).collect::<Vec<_>>(),
            nearby.cast(capsule, motion),
            nearby.ray(capsule.a, motion * 2.0),
            nearby.triggers(capsule, motion).collect::<Vec<_>>(),
            scene.area_gravity(capsule, 1, tick, &mut gravity_scratch),
        );
        answers.push(format!("{answer:?}"));
    }
    answers
}

#[test]
fn threads_that_share_a_scene_get_the_same_bits_as_one_thread() {
    let private_scene = level();
    let expected: [_; THREADS] = std::array::from_fn(|lane| walk(&private_scene, lane));
    for kind in ["Static", "Kinematic", "Character", "Trigger", "has_point_gravity: true"] {
        assert!(expected[0].iter().any(|answer| answer.contains(kind)), "it never met {kind}");
    }

    let shared_scene = &level();
    let start = &Barrier::new(THREADS);
    let answers = std::thread::scope(|scope| {
        let threads: [_; THREADS] = std::array::from_fn(|lane| {
            scope.spawn(move || {
                start.wait();
                walk(shared_scene, lane)
            })
        });
        threads.map(|thread| thread.join().expect("no panic"))
    });
    assert!(answers == expected);
}
