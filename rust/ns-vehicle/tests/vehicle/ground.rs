//! Rolling over gaps, kerbs, seams and loops.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{BodyKind, Mesh, Scene, Shape};
use ns_test_levels::{Block, Build};

use crate::bench::*;

/// How far the front hubs sink at most as a car crosses a slot 0.2 m wide at 1 m/s.
pub fn sinking_in_a_slot(mut car: Bench, build: Build) -> f32 {
    let near = Block::between([-9.0, -1.0, -3.0], [9.0, 0.0, 9.0]);
    car.scene = build.scene(&[near, Block::between([-9.0, -1.0, -20.0], [9.0, 0.0, -3.2])]);
    car.launch(1.0);
    let mut lowest = RADIUS;
    for _ in 0..(8.0 / car.delta) as u32 {
        let chassis = car.chassis;
        car.hold_speed(1.0);
        car.tick();
        let wheel = &car.wheels[0];
        let hub = chassis.to_world(wheel.mount.position + Vec3::Y * wheel.state.compression);
        lowest = lowest.min(hub.y);
    }
    assert!(car.position().z < -5.0, "the car goes on, but is at {}", car.position());
    RADIUS - lowest
}

#[test]
fn a_wheel_bridges_a_slot() {
    for (rate, build) in RATES.into_iter().flat_map(|rate| Build::ALL.map(|build| (rate, build))) {
        assert_near(sinking_in_a_slot(Bench::bare(rate), build), 0.016, 0.005);
    }
}

#[test]
fn mounting_a_kerb_neither_rolls_the_car_nor_gives_it_energy() {
    let energy = |car: &Bench| {
        let body = &car.chassis.state;
        let momentum = car.chassis.world_inverse_inertia().inverse() * body.angular;
        let spins = car.wheels.iter().map(|wheel| wheel.role.inertia * wheel.state.spin.powi(2));
        (MASS * body.linear.length_squared() + momentum.dot(body.angular) + spins.sum::<f32>())
            / 2.0
            + MASS * GRAVITY * (body.position.y - HEIGHT)
    };
    for (rate, build) in RATES.into_iter().flat_map(|rate| Build::ALL.map(|build| (rate, build))) {
        let mut car = Bench::bare(rate);
        let kerb = Block::between([3.0, -1.0, -100.0], [30.0, 0.12, 100.0]);
        car.scene = build.scene(&[Block::ground(400.0), kerb]);
        car.chassis.state.rotation = Quat::from_rotation_y(-20_f32.to_radians());
        car.launch(50.0 * KMH);
        car.tick();
        let before = energy(&car);
        let mut max_energy = 0_f32;
        let mut roll = 0_f32;
        car.run_with(3.0, |car| {
            max_energy = max_energy.max(energy(car));
            roll = roll.max(car.roll().abs());
        });
        assert_near(car.position().y, HEIGHT + 0.12, 0.005);
        assert_below(roll, 15_f32.to_radians());
        assert_below(max_energy, before * 1.01);
    }
}

#[test]
fn a_kerb_met_head_on_at_speed_does_not_throw_the_car() {
    for (rate, start) in
        RATES.into_iter().flat_map(|rate| [0.0, 0.2, 0.4].map(|start| (rate, start)))
    {
        let mut car = Bench::bare(rate);
        let kerb = Block::between([-9.0, -1.0, -200.0], [9.0, 0.1, -5.0 - start]);
        car.scene = Build::Boxes.scene(&[Block::ground(400.0), kerb]);
        car.launch(30.0);
        assert_below(car.max_over(2.0, |car| car.position().y), HEIGHT + 0.1 + 0.05);
        assert_within(car.speed(), 30.0, 0.02);
    }
}

#[test]
fn the_load_is_steady_at_speed_over_a_long_box_and_a_flat_mesh() {
    let cells = (-2..2).flat_map(|x| (-260..260).map(move |z| (x as f32 * 2.0, z as f32 * 2.0)));
    let triangles = cells.flat_map(|(x, z)| {
        let [a, b, c, d] = [(0.0, 0.0), (2.0, 0.0), (2.0, 2.0), (0.0, 2.0)]
            .map(|(across, along)| Vec3::new(x + across, 0.0, z + along));
        [[a, b, c], [a, c, d]]
    });
    let triangles: Vec<_> = triangles.collect();
    for (rate, build) in RATES.into_iter().flat_map(|rate| Build::ALL.map(|build| (rate, build))) {
        let mut car = Bench::bare(rate);
        car.scene = Build::Boxes.scene(&[Block::ground(1000.0)]);
        if build == Build::Mesh {
            car.scene = Scene::default();
            let mesh = Shape::Mesh(Mesh::new(triangles.clone(), false));
            ns_test_levels::add_shape(&mut car.scene, BodyKind::Static, mesh, Affine3A::IDENTITY);
        }
        car.chassis.state.position.z = 490.0;
        car.launch(30.0);
        car.run(0.5);
        car.run_with(32.0, |car| {
            (0..4).for_each(|wheel| {
                assert_within(car.contact(wheel).load, MASS * GRAVITY / 4.0, 0.01)
            });
        });
    }
}

#[test]
fn sphere_and_ray_give_the_same_compression_on_flat_ground() {
    let compressions = [true, false].map(|sphere_sweep| {
        let mut car = Bench::bare(60.0);
        car.each_wheel(|wheel| wheel.suspension.sphere_sweep = sphere_sweep);
        car.chassis.state.rotation = Quat::from_rotation_x(0.04) * Quat::from_rotation_z(0.06);
        car.tick();
        car.wheels.iter().map(|wheel| wheel.state.compression).collect::<Vec<_>>()
    });
    for (sphere, ray) in compressions[0].iter().zip(&compressions[1]) {
        assert_near(*sphere, *ray, 1e-5);
    }
}

#[test]
fn a_wall_beside_or_ahead_of_a_wheel_does_not_lift_it() {
    let beside = Block::between([TRACK / 2.0 + 0.15, -1.0, -50.0], [5.0, 0.3, 50.0]);
    let ahead = Block::between([-5.0, -1.0, -9.0], [5.0, 0.3, -WHEELBASE / 2.0 - 0.32]);
    let mut car = Bench::bare(60.0);
    car.scene = Build::Boxes.scene(&[Block::ground(100.0), beside, ahead]);
    assert_below(car.max_over(1.0, |car| (car.position().y - HEIGHT).abs()), 1e-3);
}

#[test]
fn anti_gravity_carries_a_car_round_a_loop_and_along_a_ceiling() {
    const LOOP_RADIUS: f32 = 10.0;
    const SLABS: u32 = 96;
    let length = TAU * LOOP_RADIUS / SLABS as f32;
    let round = |angle: f32| {
        let center = Affine3A::from_translation(Vec3::Y * LOOP_RADIUS);
        center * Affine3A::from_rotation_x(angle) * center.inverse()
    };
    let slab = Block::between([-5.0, -1.0, -length], [5.0, 0.0, length]);
    let ring: Vec<_> =
        (0..SLABS).map(|index| slab.placed(round(TAU * index as f32 / SLABS as f32))).collect();
    let mut way_up = ring[..=SLABS as usize / 2].to_vec();
    way_up.push(Block::between([-5.0, -1.0, -300.0], [5.0, 0.0, 0.0]).placed(round(PI)));
    way_up.push(Block::between([-5.0, -1.0, 0.0], [5.0, 0.0, 9.0]));

    for rate in RATES {
        for blocks in [&ring, &way_up] {
            // Far too slow to stay up by speed alone.
            let mut car = Bench::bare(rate);
            car.scene = Build::Mesh.scene(blocks);
            car.settings.anti_gravity.enabled = true;
            car.chassis.state.position.y += 0.1;
            car.launch(8.0);
            let mut highest = 0_f32;
            car.tick();
            car.run_with(9.0, |car| {
                car.hold_speed(8.0);
                highest = highest.max(car.position().y);
                assert_eq!(car.grounded_wheels().count(), 4, "at {} s", car.time);
            });
            assert_near(highest, 2.0 * LOOP_RADIUS - HEIGHT, 0.2);
            assert_eq!(car.chassis.state.up().y < -0.99, blocks.len() < ring.len());
        }
    }
}

#[test]
fn a_short_ramp_is_no_kerb_and_throws_the_car_as_its_angle_says() {
    const SPEED: f32 = 15.0;
    const LENGTH: f32 = 3.0;
    let angle = 10_f32.to_radians();
    for rate in RATES {
        let mut car = Bench::bare(rate);
        let ramp = Block::ramp(Vec3::NEG_Z * 5.0, angle, LENGTH, 9.0);
        car.scene = Build::Boxes.scene(&[Block::ground(400.0), ramp]);
        car.launch(SPEED);
        let flight = (SPEED * angle.sin()).powi(2) / (2.0 * GRAVITY);
        let highest = car.max_over(2.0, |car| car.position().y) - HEIGHT;
        assert_within(highest, LENGTH * angle.sin() + flight, 0.25);
    }
}

#[test]
fn an_edge_above_the_hub_stops_the_wheels() {
    const EDGE: f32 = -5.0;
    for (rate, build) in RATES.into_iter().flat_map(|rate| Build::ALL.map(|build| (rate, build))) {
        for speed in [2.0, 20.0] {
            let mut car = Bench::bare(rate);
            let step = Block::between([-9.0, -1.0, -20.0], [9.0, 1.5 * RADIUS, EDGE]);
            car.scene = build.scene(&[Block::ground(400.0), step]);
            car.launch(speed);
            assert_below(car.max_over(3.0, |car| car.position().y), HEIGHT + 0.05);
            assert_near(car.position().z, EDGE + RADIUS + WHEELBASE / 2.0, 0.1);
        }
    }
}
