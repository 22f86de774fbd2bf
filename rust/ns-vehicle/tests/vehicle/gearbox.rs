//! An automatic gearbox settles, whatever holds the vehicle back.

use glam::Quat;
use ns_vehicle::VehicleEvent;
use ns_vehicle::modules::transmission::ShiftMode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::bench::*;

const GEARED: [&str; 6] =
    ["hatchback", "sports_car", "drift_car", "off_roader", "truck", "motorbike"];

/// Drives for a minute up a hill of `degrees`, and returns every gear that was chosen.
fn gears_on_a_hill(car: &mut Bench, degrees: f32, throttle: f32) -> Vec<i32> {
    // Tilting gravity makes a hill with no end.
    car.chassis.gravity = Quat::from_rotation_x(-degrees.to_radians()) * car.chassis.gravity;
    car.input().throttle = throttle;
    car.run(60.0);
    let gear = |event: &VehicleEvent| {
        if let VehicleEvent::GearChanged(gear) = event { Some(*gear) } else { None }
    };
    car.events.iter().filter_map(gear).collect()
}

#[test]
fn a_truck_takes_the_higher_gear_on_a_hill_only_where_it_can_pull_it() {
    // Second gear pulls 1500 N·m x 4.2 x 4.3 x 0.88 / 0.5 m = 48 kN. That holds 16 t on 17°.
    for (degrees, changes_up) in [(5.0, true), (20.0, false)] {
        let mut truck = Bench::shipped("truck", 1.0, 60.0);
        let gears = gears_on_a_hill(&mut truck, degrees, 1.0);
        assert_eq!(!gears.is_empty(), changes_up, "{gears:?}");
        assert!(truck.speed() > 4.0);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn steady_driving_from_rest_never_changes_down(
        name in prop::sample::select(&GEARED[..]),
        rate in prop::sample::select(&RATES[..]),
        mode in prop::sample::select(&[ShiftMode::AutomaticByRpm, ShiftMode::AutomaticBySpeed][..]),
        load in prop_oneof![Just(0.0), 0_f32..2.0],
        degrees in -5_f32..25.0,
        throttle in prop_oneof![Just(1.0), 0.1_f32..1.0],
    ) {
        let mut car = Bench::shipped(name, load, rate);
        car.settings.transmission.mode = mode;
        let gears = gears_on_a_hill(&mut car, degrees, throttle);
        prop_assert!(gears.is_sorted(), "{gears:?}");
    }
}
