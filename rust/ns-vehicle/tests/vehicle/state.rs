//! Saved states, and what no input may break.

use glam::{Quat, Vec3};
use ns_test_levels::{Block, Build};
use ns_vehicle::{LoadError, StepOutcome};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::bench::*;

/// Input that depends only on the tick, and goes through every control.
fn play(car: &mut Bench, ticks: std::ops::Range<u32>) {
    for tick in ticks {
        let wave = |period: f32| (tick as f32 / period).sin();
        car.input().throttle = wave(130.0).max(0.0);
        car.input().brake = (-wave(130.0)).max(0.0);
        car.input().handbrake = f32::from(wave(45.0) > 0.9);
        car.input().steer = wave(31.0);
        car.tick();
    }
}

#[test]
fn a_fresh_vehicle_replays_from_any_saved_state_bit_for_bit() {
    for make in
        [Bench::stock, |rate| Bench::bike(rate).with(|bike| bike.settings = Default::default())]
    {
        let mut car = make(60.0).with(|car| car.settings.anti_gravity.enabled = true);
        for start in (0..1200).step_by(40) {
            let mut copy = make(60.0).with(|copy| copy.settings = car.settings.clone());
            copy.chassis.state = copy.load_bytes(&car.to_bytes(&car.chassis.state)).unwrap();
            play(&mut car, start..start + 40);
            play(&mut copy, start..start + 40);
            assert_eq!(copy.to_bytes(&copy.chassis.state), car.to_bytes(&car.chassis.state));
        }
    }
}

#[test]
fn a_state_of_the_first_format_still_loads() {
    let mut car = Bench::stock(60.0);
    let body = car.load_bytes(include_bytes!("../samples/state_1.bin")).unwrap();
    assert_eq!(body.position, Vec3::new(1.0, 2.0, 3.0));
    assert_eq!((car.gear(), car.state.input.controls.steer), (3, -0.5));
    assert!(car.wheels[3].state.detached && car.wheels[0].state.contact.is_some());
}

#[test]
fn a_damaged_or_unfitting_state_is_refused_and_changes_nothing() {
    let mut car = Bench::stock(60.0);
    play(&mut car, 0..100);
    let body = car.chassis.state;
    let mut other = Bench::stock(60.0);
    let bytes = car.to_bytes(&body);
    let before = other.to_bytes(&body);
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(other.load_bytes(&flipped).is_err() && other.load_bytes(&bytes[..at]).is_err());
    }
    car.wheels[0].state.spin = f32::NAN;
    assert_eq!(other.load_bytes(&car.to_bytes(&body)), Err(LoadError::Damaged));
    car.wheels.remove(0);
    assert_eq!(
        other.load_bytes(&car.to_bytes(&body)),
        Err(LoadError::WheelCount { saved: 3, present: 4 })
    );
    assert_eq!(other.to_bytes(&body), before);
}

/// The two ends of a range, or its usual value.
fn extreme(min: f32, usual: f32, max: f32) -> impl Strategy<Value = f32> {
    prop_oneof![Just(min), Just(usual), Just(usual), Just(max)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_allowed_set_up_overflows(
        mass in extreme(0.01, 1200.0, 1e6),
        wheels in 0..=6_usize,
        (radius, inertia) in (extreme(0.01, 0.33, 10.0), extreme(1e-6, 0.0, 1e6)),
        (travel, frequency, damping) in
            (extreme(0.001, 0.15, 10.0), extreme(0.1, 1.6, 20.0), extreme(0.0, 0.5, 5.0)),
        (friction, stiffness) in (extreme(0.0, 1.0, 10.0), extreme(1.0, 18.0, 200.0)),
        (max_rpm, ratio) in (extreme(100.0, 6500.0, 1e5), extreme(0.01, 3.9, 1000.0)),
        (gears, rate) in (0..3_usize, extreme(10.0, 60.0, 1000.0)),
        tilt in -3_f32..3.0,
    ) {
        let mut car = Bench::stock(rate);
        car.chassis = ns_vehicle::DynamicBody::solid_box(mass, Vec3::new(1.8, 1.0, 4.2));
        car.chassis.state.position.y = radius + HEIGHT;
        car.chassis.state.rotation = Quat::from_rotation_z(tilt.powi(3) / 9.0);
        car.scene = Build::Boxes.scene(&[Block::ground(1e4), Block::ramp(Vec3::ZERO, 0.5, 4.0, 1.0)]);
        car.wheels = axles(&[-1.3, 1.3, 0.0]);
        car.wheels.truncate(wheels);
        car.each_wheel(|wheel| {
            let spring = &mut wheel.suspension;
            let tire = &mut wheel.tire;
            spring.wheel_radius = radius;
            spring.wheel_inertia = inertia;
            spring.travel = travel;
            spring.frequency = frequency;
            spring.damping_ratio = damping;
            tire.friction = friction;
            tire.cornering_stiffness = stiffness;
        });
        car.settings.engine.max_rpm = max_rpm;
        car.settings.drivetrain.differential_ratio = ratio;
        car.settings.transmission.gear_ratios.truncate(gears);
        for tick in 0..200 {
            play(&mut car, 2 * tick..2 * tick + 1);
            prop_assert_ne!(car.tick(), StepOutcome::Overflow);
            prop_assert!(car.chassis.state.is_valid());
        }
    }
}
