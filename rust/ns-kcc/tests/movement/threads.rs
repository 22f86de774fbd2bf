//! A move only reads the collision scene, so characters that are far apart can move on threads.

use std::sync::{Arc, RwLock, mpsc};

use glam::{Affine3A, Vec3, vec3};
use ns_collision::{BodyId, BodyKind, Scene, Shape};
use ns_test_levels::{Block, Build, add_shape, move_body, next_tick};

use crate::rig::{RADIUS, Rig, heading, rigs};

const RATE: f32 = 60.0;
const TICKS: usize = 120;
/// An island is a group of characters that can touch each other, and no other group.
const ISLANDS: usize = 4;
const ISLAND_SPACING: f32 = 40.0;
/// The members of an island walk towards its middle from these sides, in degrees.
const SIDES: [f32; 2] = [5.0, 180.0];

type SharedScene = Arc<RwLock<Scene>>;

fn start_of(island: usize, side: f32) -> Vec3 {
    Vec3::X * ISLAND_SPACING * island as f32 - heading(side) * (1.5 + island as f32 / 4.0)
}

/// One mesh with a low stage in the middle of each island, and the bodies of each island's members.
fn level() -> (SharedScene, [[BodyId; SIDES.len()]; ISLANDS]) {
    let mut blocks = vec![Block::ground(400.0)];
    for island in 0..ISLANDS {
        let x = ISLAND_SPACING * island as f32;
        blocks.push(Block::between([x - 3.0, 0.0, -1.0], [x + 3.0, 0.2, 1.0]));
    }
    let mut scene = Build::Mesh.scene(&blocks);
    let bodies = std::array::from_fn(|island| {
        SIDES.map(|side| {
            let shape = Shape::Capsule { radius: RADIUS, half_length: 0.9 - RADIUS };
            let pose = Affine3A::from_translation(start_of(island, side) + Vec3::Y * 0.9);
            add_shape(&mut scene, BodyKind::Character, shape, pose)
        })
    });
    (Arc::new(scene.into()), bodies)
}

fn members(scene: &SharedScene, island: usize, bodies: &[BodyId]) -> Vec<Rig> {
    let member = |(side, body): (&f32, &BodyId)| {
        let rig = Rig::new(scene.clone(), RATE, start_of(island, *side));
        rig.character.core_mut().body.id = *body;
        rig.steer(heading(*side));
        rig
    };
    SIDES.iter().zip(bodies).map(member).collect()
}

/// The pose of every character after each tick. They move one after another, island by island.
fn poses_on_one_thread() -> Vec<Affine3A> {
    let (scene, bodies) = level();
    let mut characters: Vec<Rig> =
        (0..ISLANDS).flat_map(|island| members(&scene, island, &bodies[island])).collect();
    let mut poses = Vec::new();
    let mut have_met = false;
    for _ in 0..TICKS {
        characters[0].begin_tick();
        for rig in &mut characters {
            rig.checks_overlap = false;
            rig.step();
            poses.push(rig.body_pose());
            let nearby = rig.nearby(0.01);
            have_met |= nearby
                .contacts(rig.capsule(), 0.01)
                .any(|contact| contact.kind == BodyKind::Character && rig.feet().y > 0.1);
        }
    }
    assert!(have_met, "no two characters met on a stage");
    poses
}

/// The same with a thread for each island. In each round, one member of every island moves while
/// the scene is locked against writing. Their new poses are written after the round.
fn poses_on_threads() -> Vec<Affine3A> {
    let (scene, bodies) = level();
    let mut poses = Vec::new();
    std::thread::scope(|scope| {
        let channels: [_; ISLANDS] = std::array::from_fn(|island| {
            let (order_sender, orders) = mpsc::channel::<usize>();
            let (pose_sender, new_poses) = mpsc::channel();
            let scene = &scene;
            scope.spawn(move || {
                let members = members(scene, island, &bodies[island]);
                for member in orders {
                    let rig = &members[member];
                    rig.character.step(rig, rig.delta).expect("a move");
                    pose_sender.send(rig.body_pose()).expect("the test is waiting");
                }
            });
            (order_sender, new_poses)
        });
        for _ in 0..TICKS {
            next_tick(&mut scene.write().expect("no panic"), RATE.recip());
            for member in 0..SIDES.len() {
                let read_only = scene.read().expect("no panic");
                channels.iter().for_each(|(orders, _)| orders.send(member).expect("no panic"));
                let moved = channels.each_ref().map(|(_, poses)| poses.recv().expect("no panic"));
                drop(read_only);
                for (island, pose) in bodies.iter().zip(moved) {
                    let scene = &mut scene.write().expect("no panic");
                    move_body(scene, island[member], pose, RATE.recip());
                }
            }
            let scene = scene.read().expect("no panic");
            let pose_of = |body: &BodyId| scene.motion(*body, None).expect("added").pose;
            poses.extend(bodies.as_flattened().iter().map(pose_of));
        }
    });
    poses
}

#[test]
fn islands_on_threads_move_exactly_as_on_one_thread() {
    assert!(poses_on_threads() == poses_on_one_thread());
}

#[test]
fn walking_climbing_jumping_and_falling_search_only_within_the_reach() {
    let mut blocks =
        vec![Block::ground(100.0), Block::between([-9.0, 0.0, -15.0], [9.0, 9.0, -14.0])];
    blocks.push(Block::ramp(vec3(0.0, 0.0, -1.0), 0.4, 2.0, 8.0));
    blocks.extend(Block::stairs(vec3(0.0, 0.0, -6.0), 6, 0.2, 0.3, 8.0));
    for mut rig in rigs(&blocks, Vec3::ZERO) {
        rig.steer(heading(5.0));
        let mut highest = 0.0_f32;
        rig.run_each(4.0, |rig| highest = highest.max(rig.feet().y));
        rig.jump();
        rig.run(1.0);
        assert!(highest > 1.15 && rig.feet().z < -13.6, "{}: {}", rig.case, rig.feet());
        assert_eq!(rig.unprepared_searches.get(), 0, "{}", rig.case);
    }
}
