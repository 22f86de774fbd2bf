//! The computer driver.

use std::f32::consts::PI;

use glam::{Affine3A, Vec3};
use ns_vehicle::ai::{AiDriver, AiSettings, DrivingLine};

use crate::bench::*;

/// Points half a metre apart along straights and bends, each given as a length and a turn to the
/// right.
pub fn course(parts: &[(f32, f32)]) -> Vec<Vec3> {
    let mut points = vec![Vec3::ZERO];
    let mut heading = 0_f32;
    for (length, turn) in parts {
        let steps = (length * 2.0).ceil();
        for _ in 0..steps as u32 {
            let (sin, cos) = (heading + turn / steps / 2.0).sin_cos();
            points.push(points[points.len() - 1] + Vec3::new(sin, 0.0, -cos) * length / steps);
            heading += turn / steps;
        }
    }
    points
}

/// A straight, a hairpin of 10 m radius, an S and a sweeping bend.
pub fn track() -> Vec<Vec3> {
    let quarter = PI / 2.0;
    let bends = [(10.0, PI), (20.0, -quarter), (20.0, quarter), (30.0, PI)];
    let [hairpin, left, right, sweep] =
        bends.map(|(radius, turn): (f32, f32)| (radius * turn.abs(), turn));
    course(&[(120.0, 0.0), hairpin, (40.0, 0.0), left, right, (40.0, 0.0), sweep])
}

/// Drives for some time, and calls `each` after every decision.
pub fn drive(
    car: &mut Bench,
    settings: &AiSettings,
    points: &[Vec3],
    seconds: f32,
    mut each: impl FnMut(&mut Bench, &AiDriver),
) {
    let line = DrivingLine::new(points.iter().copied()).unwrap();
    let mut driver = AiDriver::default();
    car.tick();
    car.run_with(seconds, |car| {
        driver.step(settings, &line, Affine3A::IDENTITY, car, car.delta);
        *car.input() = driver.controls;
        each(car, &driver);
    });
}

#[test]
fn the_driver_laps_a_track_with_a_hairpin_ten_times_on_the_line() {
    let points = track();
    for rate in RATES {
        let mut laps = 0;
        let mut last = 0.0;
        let mut worst = 0_f32;
        drive(&mut Bench::stock(rate), &AiSettings::default(), &points, 340.0, |car, driver| {
            let progress = driver.progress.unwrap();
            laps += u32::from(progress < std::mem::replace(&mut last, progress) - 100.0);
            let position = car.position().with_y(0.0);
            worst = worst
                .max(points.iter().map(|point| point.distance(position)).fold(f32::MAX, f32::min));
        });
        println!("{rate} Hz: {laps} laps, {worst:.2} m");
        assert!(laps >= 10, "{laps} laps");
        assert_below(worst, 1.5);
    }
}

#[test]
fn the_driver_stops_at_the_end_of_an_open_line() {
    let mut car = Bench::stock(60.0);
    drive(&mut car, &AiSettings::default(), &course(&[(150.0, 0.0)]), 30.0, |_, _| ());
    assert_near(car.position().z, -150.0, 3.0);
    assert_below(car.speed().abs(), 0.01);
}

#[test]
fn the_driver_finds_a_line_from_far_off_and_facing_the_wrong_way() {
    let mut car = Bench::stock(60.0);
    car.chassis.state.position.x = -40.0;
    car.chassis.state.rotation = glam::Quat::from_rotation_y(3.0);
    drive(&mut car, &AiSettings::default(), &course(&[(2000.0, 0.0)]), 30.0, |_, _| ());
    assert_near(car.position().x, 0.0, 0.3);
    assert!(car.chassis.state.forward().z < -0.99);
}

#[test]
fn points_that_make_no_line_are_refused() {
    assert!(DrivingLine::new([]).is_none());
    assert!(DrivingLine::new([Vec3::ONE; 3]).is_none());
    assert!(DrivingLine::new([Vec3::ZERO, Vec3::NAN, Vec3::X]).is_none());
}
