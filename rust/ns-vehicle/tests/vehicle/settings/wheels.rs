//! The suspension and the tyre.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use ns_test_levels::{Block, Build};

use crate::bench::*;
use crate::ground::sinking_in_a_slot;

/// The deceleration of a car that slides on locked wheels.
fn sliding(change: impl FnOnce(&mut Bench)) -> f32 {
    let mut car = Bench::bare(60.0).with(change);
    car.settings.brakes.abs_enabled = false;
    car.settings.brakes.max_torque = 1e5;
    car.launch(30.0);
    car.input().brake = 1.0;
    car.run(0.5);
    -car.acceleration(0.5) / GRAVITY
}

#[test]
fn radius_and_inertia_set_the_spin_and_the_pull() {
    let mut car = Bench::bare(60.0);
    car.each_wheel(|wheel| wheel.suspension.wheel_radius = 0.5);
    car.each_wheel(|wheel| wheel.suspension.wheel_inertia = 25.0);
    car.chassis.state.position.y += 0.5 - RADIUS;
    car.wheels.iter_mut().for_each(|wheel| wheel.state.drive_torque = 200.0);
    assert_within(car.acceleration(3.0), 4.0 * 200.0 / 0.5 / (MASS + 4.0 * 25.0 / 0.25), 0.01);
    assert_within(car.wheels[0].state.spin, car.speed() / 0.5, 0.02);
}

#[test]
fn only_a_wide_wheel_reaches_a_kerb_beside_it() {
    let [narrow, wide] = [0.2, 0.4].map(|width| {
        let mut car = Bench::bare(60.0);
        car.each_wheel(|wheel| wheel.suspension.wheel_width = width);
        let kerb = Block::between([TRACK / 2.0 + 0.15, -1.0, -9.0], [9.0, 0.1, 9.0]);
        car.scene = Build::Boxes.scene(&[Block::ground(99.0), kerb]);
        car.tick();
        car.wheels[1].state.compression
    });
    assert_near(narrow, 0.0, 1e-4);
    assert!((0.01..=0.1).contains(&wide), "its shoulder rides up the edge: {wide}");
}

#[test]
fn a_ray_drops_into_a_slot() {
    let mut car = Bench::bare(60.0);
    car.each_wheel(|wheel| wheel.suspension.sphere_sweep = false);
    assert!(sinking_in_a_slot(car, Build::Boxes) > 0.1);
}

#[test]
fn travel_ends_the_compression_and_the_droop() {
    let mut car = Bench::bare(60.0);
    car.each_wheel(|wheel| wheel.suspension.travel = 0.07);
    car.run_with(2.0, |car| car.state.force = Vec3::NEG_Y * MASS * GRAVITY * 3.0);
    assert_near(car.position().y, HEIGHT - 0.07, 0.002);
    car.float();
    car.tick();
    assert_near(car.wheels[0].state.compression, -0.07, 1e-6);
}

#[test]
fn the_body_bounces_at_the_frequency_and_decays_by_the_damping_ratio() {
    for (frequency, ratio) in [(1.0, 0.2), (2.0, 0.4)] {
        let mut car = Bench::bare(480.0);
        car.each_wheel(|wheel| wheel.suspension.frequency = frequency);
        car.each_wheel(|wheel| wheel.suspension.damping_ratio = ratio);
        car.chassis.state.position.y -= 0.03;
        let half_period = car.until(|car| car.chassis.state.linear.y < 0.0);
        let damped = (1.0 - ratio * ratio).sqrt();
        assert_within(half_period, PI / (TAU * frequency * damped), 0.02);
        assert_within(car.position().y - HEIGHT, 0.03 * (-PI * ratio / damped).exp(), 0.05);
    }
}

#[test]
fn marked_wheels_steer_drive_and_handbrake_in_place_of_the_usual_ones() {
    let mut car = Bench::car(60.0);
    car.settings.steering.ackermann = 0.0;
    car.wheels[2].setup.suspension.max_steer_angle = -0.3;
    car.wheels[1].setup.suspension.driven = true;
    car.wheels[0].setup.suspension.handbrake = true;
    car.float();
    car.tick();
    car.wheels.iter_mut().for_each(|wheel| wheel.state.spin = 10.0);
    car.input().steer = 1.0;
    car.input().throttle = 1.0;
    car.input().handbrake = 1.0;
    car.run(2.0);
    let spins = [0, 1, 2, 3].map(|wheel| car.wheels[wheel].state.spin);
    assert!(spins[0] == 0.0 && spins[1] > 30.0 && spins[2..] == [10.0; 2], "{spins:?}");
    assert_eq!(car.wheels[0].state.steer_angle, 0.0);
    assert_near(car.wheels[2].state.steer_angle, -0.3, 1e-5);
}

#[test]
fn the_frictions_and_the_sliding_grip_multiply() {
    let grip = sliding(|car| {
        car.each_wheel(|wheel| wheel.tire.friction = 1.4);
        car.each_wheel(|wheel| wheel.tire.longitudinal_grip = 1.2);
        car.each_wheel(|wheel| wheel.tire.sliding_grip = 0.6);
        car.set_friction(0.5);
    });
    assert_within(grip, 1.4 * 1.2 * 0.6 * 0.5, 0.02);
}

#[test]
fn the_slip_curves_replace_the_fall_in_grip() {
    let falling_to = |left: f32| vec![(0.0, 1.0), (1.0, left)].try_into().unwrap();
    let grip = sliding(|car| car.each_wheel(|wheel| wheel.longitudinal_curve = falling_to(0.3)));
    assert_within(grip, 0.3, 0.02);

    let mut car = Bench::bare(60.0);
    car.each_wheel(|wheel| wheel.lateral_curve = falling_to(0.4));
    car.chassis.state.linear.x = 20.0;
    car.run(2.0);
    assert_within(20.0 - car.chassis.state.linear.x, 2.0 * 0.4 * GRAVITY, 0.02);
}

#[test]
fn the_stiffnesses_set_the_slip_for_a_small_force() {
    for stiffness in [10.0, 30.0] {
        let mut car = Bench::bare(60.0);
        car.each_wheel(|wheel| wheel.tire.cornering_stiffness = stiffness);
        car.corner(15.0, 0.012);
        assert_within(-car.contact(2).slip_angle, car.cornering() / GRAVITY / stiffness, 0.03);

        let mut car = Bench::bare(60.0);
        car.each_wheel(|wheel| wheel.tire.longitudinal_stiffness = stiffness);
        car.launch(15.0);
        car.run_with(1.0, |car| car.wheels[2].state.drive_torque = 100.0);
        let contact = car.contact(2);
        assert_within(contact.slip_ratio, contact.force.x / contact.load / stiffness, 0.03);
    }
}

#[test]
fn a_sensitive_tyre_loses_grip_under_twice_its_load() {
    let grip = sliding(|car| {
        car.each_wheel(|wheel| wheel.tire.load_sensitivity = 0.25);
        car.each_wheel(|wheel| wheel.tire.sliding_grip = 1.0);
        car.each_wheel(|wheel| wheel.tire.friction = 0.2);
        car.chassis.gravity *= 2.0;
    });
    assert_within(grip, 2.0 * 0.2 * 0.75, 0.02);
}

#[test]
fn rolling_resistance_slows_a_coasting_car() {
    let mut car = Bench::bare(60.0);
    car.each_wheel(|wheel| wheel.tire.rolling_resistance = 0.05);
    car.launch(20.0);
    car.run(0.5);
    assert_within(-car.acceleration(2.0), 0.05 * MASS * GRAVITY / ROLLING_MASS, 0.01);
}
