//! Long seeded runs, which `cargo xtask emulate bits` compares between platforms.
//!
//! Each shipped vehicle is driven at random, in two ways: as a free body, and through the rapier
//! replay that a predicting client uses, where it crashes, tows a trailer and meets another vehicle.

#![deny(clippy::disallowed_methods, reason = "the inputs must be the same on every platform")]

use std::f32::consts::TAU;
use std::hash::{DefaultHasher, Hasher};

use glam::{Affine3A, Mat3, Quat, Vec3};
use ns_collision::{BodyId, BodyKind, Capsule, Nearby, Query, Scene, Shape};
use ns_test_levels::{Block, Build, add_shape};
use ns_vehicle::network::{ReplayPhysics, ReplayedBody};
use ns_vehicle::{BodyState, ChassisShape, DynamicBody, Hitch, HitchEnd, StepOutcome};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rapier3d::prelude::{Pose, SharedShape};

use crate::bench::{Bench, RATES};

const VEHICLES: [&str; 7] =
    ["drift_car", "hatchback", "kart", "motorbike", "off_roader", "sports_car", "truck"];
/// Each run starts the vehicle afresh, since one that has rolled over tests little.
const RUNS_OF_EACH: u8 = 12;
const TICKS: u32 = 3000;
const START: Vec3 = Vec3::new(0.0, 1.2, 0.0);
/// From the vehicle's origin, and from the trailer's, to the joint between them, in metres.
const DRAWBAR: f32 = 2.5;

#[test]
#[ignore = "prints the states that `cargo xtask emulate bits` compares"]
fn print_seeded_runs() {
    let mut top_speed = 0.0_f32;
    let mut has_hit_other_car = false;
    for (name, vehicle_number) in VEHICLES.into_iter().zip(0..) {
        for run in 0..RUNS_OF_EACH {
            let seed = vehicle_number * RUNS_OF_EACH + run;
            let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
            let mut car = Bench::shipped(name, 0.0, RATES[usize::from(run) % 3]);
            car.chassis.state.position = START;
            // A body of several shapes has principal axes that are not its own.
            let tilt = Mat3::from_rotation_x(between(&mut random, -0.1, 0.1));
            car.chassis.inverse_inertia = tilt * car.chassis.inverse_inertia * tilt.transpose();
            car.scene = yard(&mut random, Build::ALL[usize::from(run) % 2]);
            let mut replay =
                (run >= RUNS_OF_EACH / 2).then(|| Replay::new(&car.chassis, run % 2 == 0));
            let kind = if replay.is_some() { "replayed" } else { "free" };

            for tick in 0..TICKS {
                play(&mut car, &mut random);
                let mut hasher = DefaultHasher::new();
                if let Some(replay) = &mut replay {
                    replay.tick(&mut car);
                    hasher.write(&car.to_bytes(&replay.physics.bodies[1].body.state));
                    hasher.write(&car.to_bytes(&replay.other_car()));
                    has_hit_other_car |= replay.other_car().linear != Vec3::ZERO;
                } else {
                    car.tick();
                }
                top_speed = top_speed.max(car.speed());
                hasher.write(&car.to_bytes(&car.chassis.state));
                println!("state of {kind} {name} {run}, tick {tick}: {:016x}", hasher.finish());
            }
        }
    }
    assert!(top_speed > 20.0 && has_hit_other_car, "the runs were too tame");
}

fn between(random: &mut TestRng, low: f32, high: f32) -> f32 {
    low + (high - low) * (random.next_u32() as f32 / u32::MAX as f32)
}

/// Level ground, strewn with ramps, kerbs and walls, and with a solid of each convex kind.
fn yard(random: &mut TestRng, build: Build) -> Scene {
    let mut blocks = vec![Block::ground(10_000.0)];
    for _ in 0..20 {
        let ramp = Block::ramp(Vec3::ZERO, between(random, 0.05, 0.3), 5.0, 6.0);
        let kerb = Block::between([-6.0, 0.0, 0.0], [6.0, between(random, 0.03, 0.15), 0.4]);
        let wall = Block::between([-2.0, 0.0, 0.0], [2.0, 2.0, 0.3]);
        blocks.extend([ramp, kerb, wall].map(|block| block.placed(somewhere(random))));
    }
    let mut scene = build.scene(&blocks);
    for _ in 0..8 {
        let crate_corners = Block::between([-1.0; 3], [1.0; 3]).triangles().flatten();
        let rock_corners =
            [(); 12].map(|()| Vec3::from([(); 3].map(|()| between(random, -2.0, 2.0))));
        for shape in [
            Shape::Sphere { radius: 1.0 },
            Shape::Capsule { radius: 0.5, half_length: 1.0 },
            Shape::Cylinder { radius: 0.8, half_height: 1.5 },
            Shape::hull(crate_corners).unwrap(),
            Shape::hull(rock_corners).unwrap(),
        ] {
            add_shape(&mut scene, BodyKind::Static, shape, somewhere(random));
        }
    }
    scene
}

/// A pose on the ground that faces away from the start.
fn somewhere(random: &mut TestRng) -> Affine3A {
    let bearing = Affine3A::from_rotation_y(between(random, 0.0, TAU));
    bearing * Affine3A::from_translation(Vec3::NEG_Z * between(random, 10.0, 70.0))
}

/// Changes the controls about once in 40 ticks. Each is often at its limit or at rest.
fn play(car: &mut Bench, random: &mut TestRng) {
    if random.next_u32().is_multiple_of(40) {
        let input = car.input();
        input.throttle = between(random, -0.5, 2.0).clamp(0.0, 1.0);
        input.brake = between(random, -4.0, 1.5).clamp(0.0, 1.0);
        input.handbrake = between(random, -12.0, 1.5).clamp(0.0, 1.0);
        input.steer = (between(random, -1.0, 1.0) * 3.0).round() / 3.0;
    }
}

/// The other bodies of a replayed run.
struct Replay {
    shape: ChassisShape,
    /// The vehicle, its trailer and the other car.
    physics: ReplayPhysics,
}

impl Replay {
    /// A light trailer with no wheels behind the `vehicle`, and another car in its way.
    fn new(vehicle: &DynamicBody, is_hinged: bool) -> Self {
        let raised = Pose::from_translation(Vec3::Y * 0.5);
        let shape = ChassisShape::new(vec![(raised, SharedShape::cuboid(0.6, 0.3, 1.2))], 0.3, 0.1);
        let solid_box = |id, position, mass| DynamicBody {
            id: BodyId(id),
            state: BodyState { position, ..BodyState::default() },
            ..DynamicBody::solid_box(mass, Vec3::new(1.2, 0.6, 2.4))
        };
        let trailer = solid_box(1000, START + Vec3::Z * 2.0 * DRAWBAR, vehicle.mass / 10.0);
        let other_car = solid_box(1001, Vec3::new(0.5, 0.3, -6.0), vehicle.mass);
        let other_car = DynamicBody { gravity: Vec3::ZERO, ..other_car };

        let mut physics = ReplayPhysics::default();
        let replayed = |body| ReplayedBody::new(body, 1, shape.clone());
        physics.bodies.extend([*vehicle, trailer, other_car].map(replayed));
        let end = |body, z| HitchEnd { body, position: Vec3::Z * z, rotation: Quat::IDENTITY };
        physics
            .hitches
            .push(Hitch { ends: [end(0, DRAWBAR), end(1, -DRAWBAR)], is_hinge: is_hinged });
        Self { shape, physics }
    }

    fn other_car(&self) -> BodyState {
        self.physics.bodies[2].body.state
    }

    /// Steps the vehicle, and moves all three bodies as a client's replay does.
    fn tick(&mut self, car: &mut Bench) {
        let before = car.chassis;
        let StepOutcome::Push(impulse) = car.tick() else { return };
        let mut nearby = Nearby::default();
        let around = Capsule::sphere(before.state.position, 4.0 * DRAWBAR);
        car.scene.gather(&Query::along(around, Vec3::ZERO, 0.0), &mut nearby);

        let vehicle = &mut self.physics.bodies[0];
        vehicle.body = before;
        vehicle.impulse = self.shape.stop_at_walls(&before, impulse, &nearby, car.delta);
        self.physics.step(&car.scene, car.delta);
        car.chassis.state = self.physics.bodies[0].body.state;
    }
}
