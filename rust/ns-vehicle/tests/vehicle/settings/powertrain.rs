//! The engine, the transmission and the drivetrain.

use std::f32::consts::TAU;

use ns_vehicle::VehicleEvent;
use ns_vehicle::modules::drivetrain::{Differential, ForcePoint};
use ns_vehicle::modules::engine::EngineMode;
use ns_vehicle::modules::transmission::ShiftMode;

use crate::bench::*;

const TORQUE: f32 = 100.0;
/// First gear and the differential, by default.
const FIRST: f32 = 3.4 * 3.9;

/// A bare car at full throttle, with a flat torque curve, no losses and next to no flywheel.
fn powered(change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = Bench::bare(60.0);
    car.settings.engine.enabled = true;
    car.settings.engine.inertia = 0.003;
    car.settings.torque_curve = vec![(0.0, TORQUE)].try_into().unwrap();
    car.settings.transmission.efficiency = 1.0;
    car.settings.transmission.mode = ShiftMode::Manual;
    car.input().throttle = 1.0;
    car.with(change)
}

fn in_neutral(change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = powered(|car| car.settings.engine.inertia = 0.2);
    car.state.powertrain.gear = 0;
    car.with(change)
}

/// The force on a powered car, from `speed` on.
fn pull(speed: f32, change: impl FnOnce(&mut Bench)) -> f32 {
    let mut car = powered(change);
    car.launch(speed);
    car.run(0.4);
    car.acceleration(0.3) * ROLLING_MASS
}

fn rpm_of(spin: f32) -> f32 {
    spin * 60.0 / TAU
}

#[test]
fn the_pull_is_the_torque_through_the_ratios_and_the_efficiency() {
    let through = |ratio: f32| TORQUE * ratio / RADIUS;
    assert_within(pull(7.0, |_| ()), through(FIRST), 0.01);
    let geared = pull(10.0, |car| {
        car.settings.transmission.gear_ratios = vec![9.0, 2.0];
        car.settings.transmission.efficiency = 0.7;
        car.settings.drivetrain.differential_ratio = 5.0;
        car.state.input.gear = Some(2);
    });
    assert_within(geared, through(2.0 * 5.0 * 0.7), 0.01);
    let reversing = pull(-10.0, |car| {
        car.settings.transmission.reverse_ratio = 2.5;
        car.state.input.gear = Some(-1);
    });
    assert_within(reversing, through(-2.5 * 3.9), 0.01);
    let overridden = pull(15.0, |car| {
        car.state.switches.gear_ratio_override = 2.0;
        car.state.switches.differential_ratio_override = 3.0;
    });
    assert_within(overridden, through(6.0), 0.01);
}

#[test]
fn nothing_pulls_without_an_engine_a_drivetrain_or_input() {
    assert_near(pull(7.0, |car| car.settings.engine.enabled = false), 0.0, 1.0);
    assert_near(pull(7.0, |car| car.settings.drivetrain.enabled = false), 0.0, 1.0);
    assert_near(pull(7.0, |car| car.state.switches.engine_running = false), 0.0, 1.0);
    assert!(pull(7.0, |car| car.state.switches.input_enabled = false) < 0.0);
}

#[test]
fn the_built_in_curve_peaks_at_the_peak_torque() {
    let mut car = in_neutral(|car| car.settings.torque_curve = Default::default());
    car.settings.engine.peak_torque = 77.0;
    assert_within(car.max_over(3.0, |car| car.state.powertrain.engine_torque), 77.0, 0.001);
}

#[test]
fn the_revs_rise_by_torque_over_inertia_from_idle_to_the_limit() {
    let mut car = in_neutral(|car| car.settings.engine.inertia = 0.5);
    car.settings.engine.idle_rpm = 700.0;
    car.settings.engine.max_rpm = 4000.0;
    car.run(1.0);
    assert_within(car.rpm(), 700.0 + rpm_of(TORQUE / 0.5), 0.01);
    car.run(2.0);
    assert_near(car.rpm(), 4000.0, 1.0);
    car.input().throttle = 0.0;
    car.run(30.0);
    assert_near(car.rpm(), 700.0, 1.0);
    car.state.switches.engine_running = false;
    car.run(10.0);
    assert_near(car.rpm(), 0.0, 1e-3);
}

#[test]
fn the_limiter_cuts_for_its_time_while_the_engine_brakes() {
    let mut car = in_neutral(|car| car.settings.engine.limiter_cut_time = 0.2);
    car.settings.engine.engine_braking = 0.3;
    car.run(3.0);
    let drop = car.max_over(2.0, |car| 6500.0 - car.rpm());
    assert_within(drop, rpm_of(0.3 * TORQUE / 0.2 * 0.2), 0.1);
}

#[test]
fn an_arcade_engine_pulls_evenly_to_its_top_speed() {
    let mut car = powered(|car| car.settings.engine.mode = EngineMode::Arcade);
    car.settings.engine.arcade_acceleration = 4.0;
    car.settings.engine.arcade_top_speed = 20.0;
    assert_within(car.acceleration(3.0), 4.0 * MASS / ROLLING_MASS, 0.01);
    assert_within(car.max_over(10.0, Bench::speed), 20.0, 0.01);
    assert_within(car.rpm(), 6500.0, 0.01);
    car.state.input.gear = Some(-1);
    car.run(15.0);
    assert_within(car.speed(), -20.0 / 3.0, 0.1);
}

#[test]
fn a_gear_change_interrupts_the_drive_for_the_shift_time() {
    let mut car = powered(|car| car.settings.transmission.shift_time = 0.5);
    car.run(3.0);
    car.state.input.gear = Some(2);
    assert_near(car.until(|car| car.state.powertrain.clutch_torque > 0.0), 0.5, 0.02);
    assert_eq!(car.events, [VehicleEvent::GearChanged(2)]);
    car.run(40.0);
    assert_eq!(car.gear(), 2, "a manual gearbox stays in gear");
}

#[test]
fn the_clutch_holds_the_launch_rpm_while_it_slips() {
    let mut car = powered(|car| car.settings.transmission.launch_rpm = 3500.0);
    car.settings.engine.inertia = 0.05;
    car.run(1.5);
    assert_within(car.rpm(), 3500.0, 0.01);
}

/// The revs and the speed at which an automatic gearbox changes.
fn next_change(car: &mut Bench) -> (f32, f32) {
    let gear = car.gear();
    let mut before = (0.0, 0.0);
    while car.gear() == gear {
        before = (car.rpm(), car.speed());
        assert!(car.until(|_| true) < 1.0 && car.time < 99.0);
    }
    before
}

#[test]
fn an_automatic_changes_at_its_shift_points() {
    let mut car = powered(|car| car.settings.transmission.mode = ShiftMode::AutomaticByRpm);
    car.settings.transmission.shift_up_point = 0.8;
    car.settings.transmission.shift_down_point = 0.3;
    assert_within(next_change(&mut car).0, 0.8 * 6500.0, 0.02);
    car.state.switches.external_resistance = 4000.0;
    assert_within(next_change(&mut car).0, 0.3 * 6500.0, 0.02);
    assert_eq!(car.gear(), 1);
}

#[test]
fn an_automatic_by_speed_changes_at_its_speeds() {
    let mut car = powered(|car| car.settings.transmission.mode = ShiftMode::AutomaticBySpeed);
    car.settings.transmission.shift_speeds = vec![6.0, 11.0];
    assert_within(next_change(&mut car).1, 6.0, 0.02);
    assert_within(next_change(&mut car).1, 11.0, 0.02);
    car.state.switches.external_resistance = 4000.0;
    assert_within(next_change(&mut car).1, 0.85 * 11.0, 0.02);
}

/// The pull of a rear-driven car with no grip under one rear wheel.
fn pull_with_a_wheel_on_ice(differential: Differential, lock: f32) -> f32 {
    pull(4.0, |car| {
        car.wheels[2..].iter_mut().for_each(|wheel| wheel.setup.suspension.driven = true);
        car.wheels[2].setup.tire.friction = 0.0;
        car.wheels[3].setup.tire.friction = 3.0;
        car.settings.drivetrain.traction_control = false;
        car.settings.drivetrain.differential = differential;
        car.settings.drivetrain.limited_slip_lock = lock;
    })
}

#[test]
fn the_differential_moves_torque_to_the_wheel_that_grips() {
    let whole = TORQUE * FIRST / RADIUS;
    assert_near(pull_with_a_wheel_on_ice(Differential::Open, 0.5), 0.0, 0.03 * whole);
    for lock in [0.2, 0.5] {
        assert_within(pull_with_a_wheel_on_ice(Differential::LimitedSlip, lock), lock * whole, 0.1);
    }
    assert_within(pull_with_a_wheel_on_ice(Differential::Locked, 0.5), whole, 0.03);
}

#[test]
fn the_front_share_splits_the_drive() {
    let mut car = powered(|car| car.settings.drivetrain.front_share = 0.3);
    car.run(1.0);
    let [front, rear] = [0, 2].map(|wheel| car.contact(wheel).force.x);
    assert_near(front / (front + rear), 0.3, 0.02);
}

#[test]
fn traction_control_holds_the_slip_that_it_allows() {
    let slip = |is_on: bool, allowed: f32| {
        let mut car = powered(|car| car.set_friction(0.2));
        car.settings.drivetrain.traction_control = is_on;
        car.settings.drivetrain.traction_slip = allowed;
        car.run(2.0);
        car.drive_slip()
    };
    // The tyre grips best at three times its friction over its stiffness.
    let best = 3.0 * 0.2 / 20.0;
    assert_within(slip(true, 0.5), 0.5 * best, 0.1);
    assert_within(slip(true, 2.0), 2.0 * best, 0.1);
    assert!(slip(false, 0.5) > 0.5);
}

#[test]
fn a_drive_at_the_centre_of_mass_pulls_with_no_squat_as_far_as_the_ground_grips() {
    for friction in [1.0, 0.5, 0.05] {
        let mut car = powered(|car| car.settings.drivetrain.force_point = ForcePoint::CenterOfMass);
        car.set_friction(friction);
        car.run(0.5);
        let on_tarmac = TORQUE * FIRST / RADIUS / ROLLING_MASS;
        assert_within(car.acceleration(1.5), friction * on_tarmac, 0.02);
        assert_below(car.pitch().abs(), 0.002);
    }
}
