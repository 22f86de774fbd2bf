//! A step only reads the collision scene, so vehicles can be stepped on threads.

use ns_collision::Scene;
use ns_test_levels::{Block, Build};
use ns_vehicle::BodyState;

use crate::bench::Bench;

const LANES: [f32; 4] = [0.0, 10.0, 20.0, 30.0];

/// One mesh: level ground with a row of kerbs across every lane.
fn road() -> Scene {
    let mut blocks = vec![Block::ground(400.0)];
    for z in [-5.0, -9.0, -14.0] {
        blocks.push(Block::between([-50.0, 0.0, z], [50.0, 0.08, z - 0.5]));
    }
    Build::Mesh.scene(&blocks)
}

/// The state of a car after each tick of a drive over the kerbs.
fn drive(scene: &Scene, lane: f32) -> Vec<BodyState> {
    let mut car = Bench::car(60.0);
    car.chassis.state.position.x = lane;
    car.launch(8.0 + lane / 10.0);
    let mut states = Vec::new();
    for _ in 0..180 {
        car.tick_in(scene);
        states.push(car.chassis.state);
    }
    assert!(car.position().z < -17.0, "it stopped at {}", car.position());
    assert!(states.iter().any(|state| state.linear.y > 0.1), "it felt no kerb");
    states
}

#[test]
fn cars_on_threads_that_share_a_scene_drive_exactly_as_on_one_thread() {
    let scene = &road();
    let on_threads = std::thread::scope(|scope| {
        let threads = LANES.map(|lane| scope.spawn(move || drive(scene, lane)));
        threads.map(|thread| thread.join().expect("no panic"))
    });
    assert!(on_threads == LANES.map(|lane| drive(&road(), lane)));
}
