//! At rest: on slopes, on springs, and on ground that moves.

use glam::{Affine3A, Quat, Vec3};
use ns_collision::{BodyKind, Motion, Scene};
use ns_test_levels::Block;
use ns_vehicle::wheel::Wheel;

use crate::bench::*;

#[test]
fn a_braked_car_holds_on_a_slope_facing_up_and_across() {
    for (rate, heading) in RATES.into_iter().flat_map(|rate| [(rate, 0.0), (rate, 90_f32)]) {
        let mut car = Bench::car(rate);
        car.chassis.state.rotation = Quat::from_rotation_y(heading.to_radians());
        car.tilt(20.0);
        car.input().brake = 1.0;
        car.run(4.0);
        let settled = car.chassis.state;
        car.run(60.0);
        assert_below(car.position().distance(settled.position), 0.002);
        let turn = car.chassis.state.rotation * settled.rotation.inverse();
        assert_below(2.0 * turn.xyz().length(), 0.05_f32.to_radians());
    }
}

#[test]
fn a_braked_car_slides_down_a_slippery_slope_as_a_block_would() {
    let slope = 20_f32.to_radians();
    for (rate, heading) in RATES.into_iter().flat_map(|rate| [(rate, 0.0), (rate, 90_f32)]) {
        let mut car = Bench::car(rate);
        car.each_wheel(|wheel| wheel.tire.sliding_grip = 1.0);
        car.settings.brakes.abs_enabled = false;
        car.chassis.state.rotation = Quat::from_rotation_y(heading.to_radians());
        car.tilt(20.0);
        car.set_friction(0.2);
        car.input().brake = 1.0;
        car.run(1.0);
        let before = car.chassis.state.linear.length();
        car.run(2.0);
        let acceleration = (car.chassis.state.linear.length() - before) / 2.0;
        assert_within(acceleration, GRAVITY * (slope.sin() - 0.2 * slope.cos()), 0.05);
    }
}

#[test]
fn any_number_of_wheels_comes_to_rest_where_they_were_placed() {
    let mut three = axles(&[1.0]);
    three.push(Wheel::at(Vec3::new(0.0, RADIUS - HEIGHT, -1.6)));
    let layouts =
        [three, axles(&[-1.0, 1.6]), axles(&[-1.6, 0.6, 1.5]), axles(&[-1.8, -0.9, 0.7, 1.6])];
    for wheels in layouts {
        for (rate, frequency) in RATES.into_iter().flat_map(|rate| [(rate, 1.5), (rate, 3.0)]) {
            let mut car = Bench::car(rate);
            car.wheels = wheels.clone();
            car.each_wheel(|wheel| wheel.suspension.frequency = frequency);
            car.chassis.state.position.y += 0.5;
            car.run(3.0);
            assert_below(car.max_over(2.0, |car| car.chassis.state.linear.length()), 0.001);
            for wheel in &car.wheels {
                assert_near(wheel.state.compression, 0.0, 0.001);
            }
        }
    }
}

#[test]
fn the_bump_stops_catch_a_long_drop_without_a_bounce() {
    for rate in RATES {
        let mut car = Bench::car(rate);
        car.chassis.state.position.y += 3.0;
        let mut lowest = f32::MAX;
        let mut rebound = 0_f32;
        car.run_with(3.0, |car| {
            lowest = lowest.min(car.position().y);
            rebound = rebound.max(car.chassis.state.linear.y);
        });
        assert_below(HEIGHT - lowest, car.wheels[0].setup.suspension.travel + 0.005);
        assert_below(rebound, 0.3 * (2.0 * GRAVITY * 3.0).sqrt());
    }
}

#[test]
fn a_damper_never_pulls_the_body_down() {
    let mut car = Bench::bare(120.0);
    car.each_wheel(|wheel| wheel.suspension.damping_ratio = 5.0);
    car.chassis.state.linear.y = 3.0;
    car.run(0.1);
    assert_near(car.chassis.state.linear.y, 3.0 - GRAVITY * 0.1, 1e-3);
}

/// Carries a braked car on a deck whose pose is a function of time.
fn assert_carried(pose: impl Fn(f32) -> Affine3A) {
    for rate in RATES {
        let mut car = Bench::car(rate);
        let block = Block::ground(30.0);
        let delta = car.delta;
        car.scene = Scene::default();
        let deck = ns_test_levels::add_block(&mut car.scene, BodyKind::Kinematic, &block);
        car.chassis.state.position.x = 5.0;
        car.input().brake = 1.0;
        car.run(1.0);
        let start = car.time;
        let mut drift = 0_f32;
        let spots = [0, 1, 2, 3].map(|wheel| car.contact(wheel).point);
        for _ in 0..(10.0 * rate) as u32 {
            let now = pose(car.time - start);
            ns_test_levels::move_body(&mut car.scene, deck, now * block.pose, delta);
            car.tick();
            for (wheel, spot) in spots.iter().enumerate() {
                drift = drift.max(car.contact(wheel).point.distance(now.transform_point3(*spot)));
            }
        }
        assert_below(drift, 0.01);
        assert_below(car.speed().abs(), 0.03);
    }
}

/// How far something has gone that gains speed at 1 unit/s² up to `top`.
fn eased(time: f32, top: f32) -> f32 {
    if time < top { time * time / 2.0 } else { top * (time - top / 2.0) }
}

#[test]
fn a_braked_car_rides_a_deck_that_gathers_speed() {
    assert_carried(|time| Affine3A::from_translation(Vec3::NEG_Z * eased(time, 3.0)));
    assert_carried(|time| Affine3A::from_translation(Vec3::X * eased(time, 3.0)));
}

#[test]
fn a_braked_car_rides_a_turntable() {
    assert_carried(|time| Affine3A::from_rotation_y(eased(time, 1.0) * 0.3));
}

#[test]
fn a_braked_car_rides_a_lift() {
    assert_carried(|time| Affine3A::from_translation(Vec3::Y * time));
}

#[test]
fn a_conveyor_carries_a_braked_car() {
    let mut car = Bench::car(60.0);
    let motion = *car.scene.motion(GROUND, None).unwrap();
    car.scene.set_motion(GROUND, Motion { belt_linear: Vec3::X, ..motion });
    car.input().brake = 1.0;
    car.run(3.0);
    let start = car.position().x;
    car.run(2.0);
    assert_near(car.position().x - start, 2.0, 0.002);
}

#[test]
fn ground_that_is_put_somewhere_else_does_not_fire_the_car_off() {
    let mut car = Bench::car(60.0);
    car.run(1.0);
    let pose = Affine3A::from_translation(Vec3::Y * 50.0) * Block::ground(1.0).pose;
    ns_test_levels::move_body(&mut car.scene, GROUND, pose, 1.0 / 60.0);
    car.chassis.state.position.y += 50.0;
    car.tick();
    assert_below(car.chassis.state.linear.length(), 0.01);
}
