//! Body dynamics, the air, anti-gravity and animation.

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec3};
use ns_test_levels::{Block, Build};
use ns_vehicle::{StepOutcome, VehicleEvent};

use crate::bench::*;

/// What the default springs set against roll, in N·m/rad.
const ROLL_STIFFNESS: f32 = MASS * (TAU * 1.6) * (TAU * 1.6) * TRACK * TRACK / 4.0;

#[test]
fn anti_roll_bars_add_their_shares_to_the_springs() {
    for (is_on, front, rear) in [(true, 2.0, 0.0), (true, 0.0, 1.0), (false, 2.0, 2.0)] {
        let mut car = Bench::bare(60.0);
        car.settings.body_dynamics.enabled = is_on;
        car.settings.body_dynamics.front_anti_roll = front;
        car.settings.body_dynamics.rear_anti_roll = rear;
        car.corner(15.0, 0.03);
        let [front, rear] = [front, rear].map(|bar| 1.0 + bar * f32::from(is_on));
        let stiffness = ROLL_STIFFNESS * (front + rear) / 2.0 - MASS * GRAVITY * HEIGHT;
        assert_within(-car.roll(), MASS * car.cornering() * HEIGHT / stiffness, 0.03);
        let transfer = |left: usize| car.contact(left).load - car.contact(left + 1).load;
        assert_within(transfer(0) / transfer(2), front / rear, 0.05);
    }
}

#[test]
fn rollover_protection_keeps_a_tall_car_on_its_wheels() {
    let [tipped, held] = [false, true].map(|is_on| {
        let mut car = Bench::bare(60.0).with(|car| car.chassis.center_of_mass.y = 0.6);
        car.settings.body_dynamics.rollover_protection = is_on;
        car.launch(100.0 * KMH);
        car.input().steer = 1.0;
        car.max_over(3.0, |car| car.roll().abs().to_degrees())
    });
    assert!(tipped > 60.0 && held < 12.0, "{tipped} {held}");
}

#[test]
fn rollover_protection_keeps_a_short_car_from_going_over_its_nose() {
    let [tipped, held] = [false, true].map(|is_on| {
        let mut car = Bench::bare(60.0).with(|car| car.chassis.center_of_mass.y = 0.4);
        car.wheels = axles(&[-0.6, 0.6]);
        car.settings.body_dynamics.rollover_protection = is_on;
        car.launch(100.0 * KMH);
        car.input().brake = 1.0;
        car.max_over(4.0, |car| -car.pitch().to_degrees())
    });
    assert!(tipped > 60.0 && held < 20.0, "{tipped} {held}");
}

#[test]
fn rollover_protection_keeps_three_wheels_down_whichever_end_has_two() {
    for single in [-1.1, 1.1] {
        let [tipped, held] = [false, true].map(|is_on| {
            let mut car = Bench::car(60.0).with(|car| car.chassis.center_of_mass.y = 0.1);
            car.wheels = axles(&[-single, single]);
            car.wheels.pop();
            car.wheels[2].mount.position.x = 0.0;
            car.settings.body_dynamics.rollover_protection = is_on;
            car.launch(100.0 * KMH);
            car.input().steer = 1.0;
            car.input().throttle = 1.0;
            car.max_over(4.0, |car| car.roll().abs().to_degrees())
        });
        assert!(tipped > 60.0 && held < 12.0, "{single}: {tipped} {held}");
    }
}

#[test]
fn full_lock_and_full_brake_use_the_grip_of_any_gravity() {
    for scale in [0.17, 1.0, 3.0] {
        let make = || Bench::car(60.0).with(|car| car.chassis.gravity *= scale);
        let mut car = make();
        let speed = 20.0 * scale.sqrt();
        car.launch(speed);
        car.input().steer = 1.0;
        car.run(2.0);
        let sideways = car.state.readings.acceleration.x;
        assert_within(sideways, 0.9 * scale * GRAVITY, 0.15);
        assert_below(car.state.readings.side_slip_angle().abs(), 0.2);
        assert_within(make().stopping_distance(speed), 400.0 / (2.0 * GRAVITY), 0.2);
    }
}

#[test]
fn full_lock_uses_the_grip_that_downforce_adds() {
    let mut car = Bench::car(60.0);
    let air = &mut car.settings.aerodynamics;
    // As much again as the weight, at 30 m/s.
    air.downforce_coefficient = MASS * GRAVITY / (0.5 * air.air_density * 2.2 * 900.0);
    car.launch(30.0);
    car.input().steer = 1.0;
    car.run_with(3.0, |car| car.hold_speed(30.0));
    assert_within(car.cornering(), 0.9 * 2.0 * GRAVITY, 0.1);
}

#[test]
fn extra_pitch_scales_the_dive() {
    let [level, plain, doubled] = [-1.0, 0.0, 1.0].map(|extra| {
        let mut car = Bench::bare(60.0).with(|car| car.settings.body_dynamics.extra_pitch = extra);
        car.launch(30.0);
        car.input().brake = 0.25;
        car.run(2.0);
        car.pitch()
    });
    assert!(plain < 0.0);
    assert_near(level, 0.0, -0.03 * plain);
    assert_within(doubled, 2.0 * plain, 0.03);
}

#[test]
fn lean_steer_rolls_the_body_into_the_turn() {
    let mut car = Bench::bare(60.0).with(|car| car.settings.body_dynamics.lean_steer = 5.0);
    car.set_friction(0.0);
    car.launch(20.0);
    car.input().steer = 1.0;
    car.run(3.0);
    let inertia = car.chassis.inverse_inertia.z_axis.z.recip();
    assert_within(
        car.roll(),
        5.0 * inertia / (1.4 * ROLL_STIFFNESS - MASS * GRAVITY * HEIGHT),
        0.03,
    );
}

#[test]
fn a_two_wheeler_rights_itself_in_its_lean_time_or_falls() {
    let lean_after = |balances: bool, time: f32| {
        let mut bike = Bench::bike(60.0);
        bike.settings.body_dynamics.balance = balances;
        bike.settings.body_dynamics.lean_time = time;
        bike.chassis.state.rotation = Quat::from_rotation_z(-0.2);
        bike.run(0.5);
        bike.roll()
    };
    assert_within(lean_after(true, 0.5), 0.2 / std::f32::consts::E, 0.05);
    assert_near(lean_after(true, 0.1), 0.0, 0.003);
    assert!(lean_after(false, 0.5) > 0.5);
}

#[test]
fn a_two_wheeler_leans_no_further_than_its_limit() {
    let mut bike = Bench::bike(60.0).with(|bike| bike.settings.body_dynamics.max_lean_angle = 0.2);
    bike.corner(10.0, 0.07);
    assert_near(bike.roll(), 0.2, 0.005);
}

fn in_the_wind(change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = Bench::bare(60.0);
    car.settings.aerodynamics.enabled = true;
    car.settings.aerodynamics.air_density = 1.0;
    car.settings.aerodynamics.frontal_area = 3.0;
    car.settings.aerodynamics.drag_coefficient = 0.0;
    let mut car = car.with(change);
    car.launch(40.0);
    car.run(2.0);
    car
}

#[test]
fn drag_grows_with_the_square_of_the_speed() {
    let mut car = in_the_wind(|car| car.settings.aerodynamics.drag_coefficient = 0.5);
    let drag = 0.5 * 3.0 * 0.5 * car.speed().powi(2);
    assert_within(-car.acceleration(0.1), drag / ROLLING_MASS, 0.01);
    car.settings.aerodynamics.enabled = false;
    car.run(0.5);
    assert_near(car.acceleration(1.0), 0.0, 1e-3);
}

#[test]
fn downforce_loads_the_axle_that_it_is_over() {
    let car = in_the_wind(|car| {
        car.settings.aerodynamics.downforce_coefficient = 1.0;
        car.settings.aerodynamics.downforce_offset = -WHEELBASE / 2.0;
    });
    let at_rest = MASS * GRAVITY / 4.0;
    assert_within(car.contact(0).load, at_rest, 0.02);
    assert_within(car.contact(2).load, at_rest + 0.5 * 3.0 * 1600.0 / 2.0, 0.02);
}

#[test]
fn external_resistance_stops_a_car_and_never_reverses_it() {
    let mut car = Bench::bare(60.0).with(|car| car.state.switches.external_resistance = 2500.0);
    car.launch(5.0);
    car.tick();
    assert_within(-car.acceleration(1.0), 2500.0 / ROLLING_MASS, 0.01);
    assert_below(car.max_over(5.0, |car| -car.speed()), 0.001);
}

#[test]
fn air_control_turns_the_car_by_its_accelerations() {
    let turning = |input: Vec3, is_on: bool| {
        let mut car = Bench::bare(60.0).with(Bench::float);
        car.settings.air_control.enabled = is_on;
        car.settings.air_control.pitch_acceleration = 1.0;
        car.settings.air_control.yaw_acceleration = 2.0;
        car.settings.air_control.roll_acceleration = 3.0;
        car.state.input.air = input;
        car.run(0.5);
        (car.pitch(), car.chassis.state.forward().x.asin(), car.roll())
    };
    // Half the acceleration times the time squared, with the last tick counted whole.
    let angle = 0.5 * 0.5 * (0.5 + 1.0 / 60.0);
    assert_within(turning(Vec3::X, true).0, angle, 0.01);
    assert_within(turning(Vec3::Y, true).1, 2.0 * angle, 0.01);
    assert_within(turning(Vec3::Z, true).2, 3.0 * angle, 0.01);
    assert_eq!(turning(Vec3::ONE, false), (0.0, 0.0, 0.0));
}

#[test]
fn air_damping_calms_a_tumble() {
    let mut car = Bench::bare(60.0).with(Bench::float);
    car.settings.air_control.damping = 2.0;
    car.chassis.state.angular.x = 3.0;
    car.run(1.0);
    assert_within(car.chassis.state.angular.x, 3.0 * (-2_f32).exp(), 0.01);
}

#[test]
fn the_wheel_count_says_when_a_car_is_airborne() {
    for (count, events) in [(0, vec![]), (3, vec![]), (2, vec![VehicleEvent::TookOff])] {
        let mut car = Bench::bare(60.0);
        car.settings.air_control.airborne_wheel_count = count;
        car.tick();
        car.scene = Build::Boxes.scene(&[Block::between([-9.0, -1.0, 0.0], [9.0, 0.0, 9.0])]);
        car.tick();
        assert_eq!(car.events, events);
    }
}

fn on_a_ceiling(change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = Bench::bare(60.0).with(|car| car.tilt(180.0));
    car.settings.anti_gravity.enabled = true;
    let mut car = car.with(change);
    car.launch(10.0);
    car.run(2.0);
    car
}

#[test]
fn anti_gravity_pulls_by_its_strength_above_its_speed() {
    let car = on_a_ceiling(|car| car.settings.anti_gravity.strength = 1.5);
    assert_within(car.contact(0).load, 1.5 * MASS * GRAVITY / 4.0, 0.01);
    assert!(
        on_a_ceiling(|car| car.settings.anti_gravity.enabled = false).state.readings.is_airborne
    );
    assert!(
        on_a_ceiling(|car| car.settings.anti_gravity.min_speed = 11.0).state.readings.is_airborne
    );
}

#[test]
fn anti_gravity_lasts_for_its_hold_time() {
    let mut car = on_a_ceiling(|car| car.settings.anti_gravity.hold_time = 0.8);
    car.scene = Default::default();
    assert_within(car.max_over(2.0, |car| car.chassis.state.linear.y), 0.8 * GRAVITY, 0.03);
}

/// Moves a car round a circle of 10 m to the right at 5 m/s, measured at its rear axle.
fn animated(seconds: f32, change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = Bench::bare(60.0).with(change);
    car.state.switches.animation_mode = true;
    for tick in 0..=(seconds * 60.0) as u32 {
        let turn = Affine3A::from_rotation_y(-0.5 * tick as f32 / 60.0 % (2.0 * PI));
        car.chassis.state.position = turn.transform_point3(Vec3::new(-10.0, 9.0, -WHEELBASE / 2.0));
        car.chassis.state.rotation = Quat::from_affine3a(&turn);
        assert_eq!(car.tick(), StepOutcome::Skip);
    }
    car
}

#[test]
fn in_animation_mode_the_wheels_follow_the_motion() {
    let car = animated(2.0, |_| ());
    let inner = 10.0 - TRACK / 2.0;
    assert_within(car.speed(), 5.0, 0.01);
    assert_within(car.wheels[3].state.spin * RADIUS, 0.5 * inner, 0.01);
    assert_within(car.wheels[1].state.steer_angle, (WHEELBASE / inner).atan(), 0.01);

    let slow = animated(1.0, |car| car.settings.wheel_animation.smoothing_time = 1.0);
    assert_within(slow.speed(), 5.0 * (1.0 - (-1_f32).exp()), 0.01);
    let straight = animated(1.0, |car| car.settings.wheel_animation.steers = false);
    assert_eq!(straight.wheels[1].state.steer_angle, 0.0);
    let still = animated(1.0, |car| car.settings.wheel_animation.enabled = false);
    assert_eq!(still.wheels[3].state.angle, 0.0);
}
