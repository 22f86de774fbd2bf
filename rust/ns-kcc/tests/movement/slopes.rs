//! Ramps, steep slopes, creases and planets.

use std::f32::consts::{PI, TAU};
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, vec3};
use ns_collision::{BodyKind, Scene, Shape};
use ns_kcc::stock::{Gravity, GravityMode};
use ns_test_levels::{Block, add_shape};

use crate::rig::{GRAVITY, RADIUS, Rig, TICK_RATES, heading, rigs};

fn slope(degrees: f32) -> [Block; 2] {
    [Block::ground(200.0), Block::ramp(Vec3::ZERO, degrees.to_radians(), 30.0, 150.0)]
}

#[test]
fn a_ramp_between_two_flats_is_never_left() {
    let top = vec3(0.0, 2.0, -2.0 * 3_f32.sqrt());
    let ramp = Block::ramp(Vec3::ZERO, 30_f32.to_radians(), 4.0, 20.0);
    let level =
        [Block::ground(100.0), ramp, Block::between(top - Vec3::X * 10.0, [10.0, 0.0, -40.0])];
    for (start, angle, end_height) in [(Vec3::Z, 0.0, 2.0), (top - Vec3::Z, 180.0, 0.0)] {
        for speed in [1.0, 5.0, 12.0] {
            for mut rig in rigs(&level, start) {
                rig.walk_at(speed, heading(angle));
                rig.run_each(7.0 / speed, |rig| rig.check(rig.is_grounded()));
                rig.check((rig.feet().y - end_height).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn a_ramp_keeps_the_heading_and_the_speed_along_it() {
    for mut rig in rigs(&slope(30.0), [0.0, 0.0, 1.0]) {
        rig.steer(heading(50.0));
        rig.run(1.0);
        let velocity = rig.data().real_velocity;
        assert!((velocity.length() - 5.0).abs() < 0.01, "{}: {velocity}", rig.case);
        rig.check(velocity.with_y(0.0).normalize().distance(heading(50.0)) < 1e-3);
    }
}

#[test]
fn standing_on_a_walkable_slope_does_not_drift() {
    for mut rig in rigs(&slope(44.0), [0.0, 5.2, -5.0]) {
        rig.run(1.0);
        let rest = rig.feet();
        rig.run_each(60.0, |rig| rig.check(rig.is_grounded()));
        assert!(
            rig.feet().distance(rest) < 1e-3 && (rest.z + 5.0).abs() < 1e-3,
            "{} at {rest}",
            rig.case
        );
    }
}

#[test]
fn a_slope_at_the_limit_is_climbed_and_a_steeper_one_is_not() {
    for (degrees, is_climbed) in [(45.0, true), (46.0, false), (70.0, false)] {
        for (speed, angle) in [(0.02, 0.0), (5.0, 0.0), (5.0, 60.0), (12.0, 85.0)] {
            for mut rig in rigs(&slope(degrees), [0.0, 0.0, 0.25]) {
                rig.walk_at(speed, heading(angle));
                let mut highest = 0_f32;
                rig.run_each(if speed < 1.0 { 10.0 } else { 3.0 }, |rig| {
                    assert!(rig.is_grounded(), "{}, {degrees}°, {speed} m/s", rig.case);
                    highest = highest.max(rig.feet().y);
                });
                assert_eq!(
                    highest >= 0.02,
                    is_climbed,
                    "{}, {degrees}°, {speed} m/s: {highest}",
                    rig.case
                );
            }
        }
    }
}

#[test]
fn jumping_at_a_steep_slope_gains_no_height() {
    for mut rig in rigs(&slope(60.0), [0.0, 0.0, 1.0]) {
        rig.steer(heading(0.0));
        rig.run(0.5);
        rig.run_each(10.0, |rig| {
            rig.jump();
            rig.check(rig.feet().y <= 1.001);
        });
        rig.check(rig.count(ns_kcc::CharacterEvent::Jumped) >= 10);
    }
}

#[test]
fn a_crease_of_two_steep_slopes_can_be_stood_in_walked_along_and_jumped_from() {
    let side = slope(60.0)[1];
    for mut rig in rigs(&[side, side.placed(Affine3A::from_rotation_y(PI))], [0.0, 2.0, 0.3]) {
        rig.run(1.5);
        rig.check(rig.is_grounded() && (rig.feet().y - RADIUS).abs() < 2e-3);
        rig.walk_at(5.0, heading(90.0));
        rig.run_each(1.0, |rig| rig.check(rig.is_grounded() && rig.horizontal_speed() > 4.99));
        rig.jump();
        rig.run(0.3);
        rig.check(rig.feet().y > RADIUS + 0.95);
    }
}

#[test]
fn a_walk_round_a_planet_comes_back() {
    for rate in TICK_RATES {
        let mut scene = Scene::default();
        add_shape(&mut scene, BodyKind::Static, Shape::Sphere { radius: 10.0 }, Affine3A::IDENTITY);
        let mut rig = Rig::new(Arc::new(scene.into()), rate, Vec3::Y * 10.0);
        rig.add_own_processor(Gravity {
            mode: GravityMode::Point,
            strength: GRAVITY,
            ..Default::default()
        });
        let speed = TAU * 10.0 / 12.0;
        for _ in 0..rig.ticks_in(12.0) {
            let forward = rig.character.core().state.orientation.body_rotation() * Vec3::NEG_Z;
            rig.walk_at(speed, forward);
            rig.tick();
            rig.check(rig.is_grounded());
        }
        rig.check(rig.feet().distance(Vec3::Y * 10.0) < 0.1);
    }
}

#[test]
fn stairs_work_under_any_up_direction() {
    let level =
        [vec![Block::ground(100.0)], Block::stairs(vec3(0.0, 0.0, -1.0), 30, 0.18, 0.28, 9.0)]
            .concat();
    for turn in [vec3(0.0, 0.0, PI), vec3(PI / 2.0, 0.0, 0.0), vec3(1.0, 2.0, 0.5)]
        .map(Quat::from_scaled_axis)
    {
        let turned: Vec<_> =
            level.iter().map(|block| block.placed(Affine3A::from_quat(turn))).collect();
        for (mut upright, mut rig) in rigs(&level, Vec3::ZERO).zip(rigs(&turned, Vec3::ZERO)) {
            rig.character.core_mut().set_up(turn * Vec3::Y).expect("a direction");
            rig.character.core_mut().place(Vec3::ZERO).expect("a position");
            upright.steer(heading(20.0));
            rig.steer(turn * heading(20.0));
            upright.run(1.5);
            rig.run(1.5);
            rig.check(upright.feet().y > 3.0 && rig.feet().distance(turn * upright.feet()) < 0.01);
        }
    }
}

#[test]
fn a_gravity_zone_stands_the_character_on_the_ceiling_until_it_leaves() {
    let level = [Block::ground(100.0), Block::between([-9.0, 4.0, -40.0], [9.0, 5.0, 9.0])];
    for mut rig in rigs(&level, Vec3::ZERO) {
        let zone = Block::between([-9.0, 0.0, -2.0], [9.0, 4.0, -12.0]);
        rig.add_zone(zone, Gravity { direction: Vec3::Y, ..Default::default() });
        rig.steer(heading(0.0));
        rig.run(2.0);
        rig.check(rig.is_grounded() && (rig.feet().y - 4.0).abs() < 1e-3);
        rig.run(2.0);
        let orientation = rig.character.core().state.orientation;
        rig.check(rig.is_grounded() && rig.feet().y.abs() < 1e-3 && orientation.up == Vec3::Y);
        assert!(orientation.look.yaw.abs() < 1e-4, "{}: {orientation:?}", rig.case);
    }
}
