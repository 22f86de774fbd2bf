//! Interior and articulated parts, and the computer driver.
//!
//! The visual wheels need a mesh, so the engine's tests cover them.

use std::f32::consts::PI;

use glam::Vec3;
use ns_vehicle::ai::AiSettings;
use ns_vehicle::parts::*;

use crate::ai::{course, drive};
use crate::bench::*;

#[test]
fn an_interior_part_turns_to_its_share_of_the_full_angle() {
    let mut car = Bench::car(60.0);
    car.state.powertrain.rpm = 3250.0;
    let mut part = InteriorSettings::default();
    part.kind = InteriorKind::Tachometer;
    part.full_angle = 2.0;
    part.smoothing_time = 0.0;
    let angle = |part: &InteriorSettings| part.follow(0.0, part.value(&car), &car, 0.1);
    assert_near(angle(&part), 1.0, 1e-5);
    part.full_scale = 13000.0;
    assert_near(angle(&part), 0.5, 1e-5);
    part.smoothing_time = 0.1;
    assert_near(angle(&part), 0.5 * (1.0 - (-1_f32).exp()), 1e-5);
    part.axis = PartAxis::Y;
    assert!(part.pose(PI / 2.0).transform_point3(Vec3::X).abs_diff_eq(Vec3::NEG_Z, 1e-5));
}

#[test]
fn an_articulated_part_moves_by_its_input_within_its_limits() {
    let mut car = Bench::car(60.0);
    let mut part = ArticulatedSettings::default();
    part.input_index = 4;
    part.speed = 2.0;
    part.lower_limit = -0.3;
    part.upper_limit = 1.5;
    car.state.input.custom[4] = 0.5;
    assert_eq!([0.0, 1.0].map(|from| part.advance(from, &car, 1.0)), [1.0, 1.5]);
    car.state.input.custom[4] = -1.0;
    assert_eq!(part.advance(0.0, &car, 1.0), -0.3);
    part.limited = false;
    assert_eq!(part.advance(0.0, &car, 1.0), -2.0);
    car.state.input.custom[4] = 0.0;
    assert_eq!(part.advance(1.0, &car, 0.25), 1.0);
    part.returns = true;
    assert_eq!([1.0, 0.2].map(|from| part.advance(from, &car, 0.25)), [0.5, 0.0]);
    part.motion = Articulation::Slide;
    assert_eq!(part.pose(2.0).transform_point3(Vec3::ZERO), Vec3::X * 2.0);
}

#[test]
fn the_driver_keeps_to_its_speeds_and_brakes_as_planned() {
    let mut settings = AiSettings::default();
    settings.max_speed = 20.0;
    settings.cornering_acceleration = 3.0;
    settings.braking_deceleration = 2.0;
    let points = course(&[(300.0, 0.0), (20.0 * PI, PI), (300.0, 0.0)]);
    let mut fastest = 0_f32;
    let mut before = 0.0;
    let mut in_bend = 0.0;
    drive(&mut Bench::stock(60.0), &settings, &points, 35.0, |car, driver| {
        fastest = fastest.max(car.speed());
        match driver.progress.unwrap() {
            ..250.0 => before = driver.target_speed,
            ..340.0 => in_bend = car.speed(),
            _ => {}
        }
    });
    assert_within(fastest, 20.0, 0.03);
    assert_within(before, (3.0 * 20.0 + 2.0 * 2.0 * 50_f32).sqrt(), 0.03);
    assert_within(in_bend, (3.0 * 20_f32).sqrt(), 0.03);
}

/// How far to the right of a straight line a car is at 10 m/s: after `seconds`, and at the least.
fn off_line(
    seconds: f32,
    start: f32,
    wind: f32,
    change: impl FnOnce(&mut AiSettings),
) -> (f32, f32) {
    let mut settings = AiSettings { max_speed: 10.0, integral_gain: 0.0, ..Default::default() };
    change(&mut settings);
    let mut car = Bench::stock(60.0);
    let mut least = start;
    car.chassis.state.position.x = start;
    car.launch(10.0);
    drive(&mut car, &settings, &course(&[(900.0, 0.0)]), seconds, |car, _| {
        car.state.force.x = wind;
        least = least.min(car.position().x);
    });
    (car.position().x, least)
}

#[test]
fn a_longer_look_or_a_lower_gain_returns_to_the_line_more_slowly() {
    let usual = off_line(1.0, 1.0, 0.0, |_| ()).0;
    assert!(
        off_line(1.0, 1.0, 0.0, |settings| settings.look_ahead_distance = 15.0).0 > usual + 0.2
    );
    assert!(off_line(1.0, 1.0, 0.0, |settings| settings.look_ahead_time = 1.5).0 > usual + 0.2);
    assert!(off_line(1.0, 1.0, 0.0, |settings| settings.proportional_gain = 0.2).0 > usual + 0.2);
}

#[test]
fn the_integral_gain_makes_up_for_a_side_wind() {
    let without = off_line(30.0, 0.0, 3000.0, |_| ()).0;
    assert_below(
        off_line(30.0, 0.0, 3000.0, |settings| settings.integral_gain = 0.3).0.abs(),
        without / 5.0,
    );
}

#[test]
fn the_derivative_gain_damps_the_overshoot() {
    let [loose, damped] = [0.0, 0.5].map(|gain| {
        let change = |settings: &mut AiSettings| {
            settings.derivative_gain = gain;
            settings.proportional_gain = 0.3;
        };
        -off_line(20.0, 1.0, 0.0, change).1
    });
    assert_below(damped, 0.8 * loose);
}
