//! The controls, the steering, the brakes and the idle lock.

use glam::Vec3;
use ns_vehicle::StepOutcome;
use ns_vehicle::modules::steering::SpeedLimitMode;

use crate::bench::*;

#[test]
fn the_pedals_move_over_their_times_unless_the_controls_are_off() {
    let mut car = Bench::car(60.0);
    car.settings.controls.throttle_time = 2.0;
    car.settings.controls.brake_time = 4.0;
    car.input().throttle = 1.0;
    car.input().brake = 1.0;
    car.run(1.0);
    assert_near(car.state.applied.throttle, 0.5, 1e-3);
    assert_near(car.state.applied.brake, 0.25, 1e-3);
    car.settings.controls.enabled = false;
    car.tick();
    assert_eq!((car.state.applied.throttle, car.state.applied.brake), (1.0, 1.0));
}

#[test]
fn the_brake_reverses_after_its_delay_and_the_throttle_then_stops_and_goes_on() {
    let mut car = Bench::car(60.0);
    car.input().brake = 1.0;
    assert_below(car.max_over(2.0, |car| car.speed().abs()), 0.01);
    car.settings.controls.brake_reverses = true;
    car.settings.controls.reverse_delay = 0.7;
    assert_near(car.until(|car| car.gear() == -1), 0.7, 0.02);
    car.settings.controls.reverse_speed = 5.0;
    assert_within(car.max_over(8.0, |car| -car.speed()), 5.0, 0.1);
    car.input().throttle = 1.0;
    car.input().brake = 0.0;
    assert_below(car.until(|car| car.speed() > 3.0), 2.5);
}

#[test]
fn the_steering_takes_its_times_to_its_angle_and_back() {
    let mut car = Bench::bare(60.0);
    car.settings.steering.default_steer_angle = 0.4;
    car.settings.steering.ackermann = 0.0;
    car.settings.steering.response_time = 1.0;
    car.settings.steering.return_time = 0.5;
    car.input().steer = -1.0;
    assert_near(car.until(|car| car.wheels[0].state.steer_angle < -0.3999), 1.0, 0.02);
    car.input().steer = 0.0;
    assert_near(car.until(|car| car.wheels[0].state.steer_angle == 0.0), 0.5, 0.02);
    car.settings.steering.enabled = false;
    car.wheels[0].state.steer_angle = 0.1;
    car.run(1.0);
    assert_eq!(car.wheels[0].state.steer_angle, 0.1);
}

#[test]
fn a_tracked_vehicle_turns_on_the_spot_at_its_turn_rate() {
    for rate in [0.5, 1.0] {
        let mut tank = Bench::shipped("tank", 0.0, 60.0);
        tank.settings.steering.track_turn_rate = rate;
        tank.run(1.0);
        tank.input().steer = 1.0;
        tank.run(4.0);
        assert_within(-tank.state.readings.yaw_rate, rate, 0.1);
    }
}

#[test]
fn with_ackermann_the_front_axles_meet_on_the_line_of_the_rear_one() {
    let mut car = Bench::bare(60.0);
    car.settings.steering.ackermann = 1.0;
    car.input().steer = 1.0;
    car.tick();
    let [outer, inner] = [0, 1].map(|wheel| WHEELBASE / car.wheels[wheel].state.steer_angle.tan());
    assert_near(outer - inner, TRACK, 1e-3);
}

#[test]
fn each_speed_limit_leaves_its_share_of_the_lock() {
    let share = |mode: SpeedLimitMode, speed: f32, points: &[(f32, f32)]| {
        let mut car = Bench::bare(60.0);
        car.settings.steering.speed_limit_mode = mode;
        car.settings.steering.limit_speed = 20.0;
        car.settings.steering.limited_lock = 0.4;
        car.settings.steering.ackermann = 0.0;
        car.settings.speed_limit_curve = points.to_vec().try_into().unwrap();
        car.launch(speed);
        car.input().steer = 1.0;
        car.tick();
        car.wheels[0].state.steer_angle / 35_f32.to_radians()
    };
    assert_near(share(SpeedLimitMode::None, 30.0, &[]), 1.0, 1e-4);
    assert_near(share(SpeedLimitMode::Constant, 19.0, &[]), 1.0, 1e-4);
    assert_near(share(SpeedLimitMode::Constant, 21.0, &[]), 0.4, 1e-4);
    assert_near(share(SpeedLimitMode::Linear, 10.0, &[]), 0.7, 1e-4);
    assert_near(share(SpeedLimitMode::Linear, 30.0, &[]), 0.4, 1e-4);
    assert_near(share(SpeedLimitMode::Curve, 10.0, &[(0.0, 1.0), (40.0, 0.0)]), 0.75, 1e-4);
    let at_the_grip = (WHEELBASE * GRAVITY / 15_f32.powi(2)).atan() / 35_f32.to_radians();
    assert_within(share(SpeedLimitMode::Curve, 15.0, &[]), at_the_grip, 0.15);
}

/// A car at 20 m/s whose tail has stepped out to the left by 0.4 rad.
fn sliding() -> Bench {
    let mut car = Bench::bare(60.0);
    car.chassis.state.linear = glam::Quat::from_rotation_y(0.4) * Vec3::NEG_Z * 20.0;
    car.settings.steering.ackermann = 0.0;
    car
}

#[test]
fn counter_steer_turns_the_wheels_into_a_slide() {
    let [none, half, whole] = [0.0, 0.5, 1.0].map(|help| {
        let mut car = sliding().with(|car| car.settings.steering.counter_steer = help);
        car.tick();
        car.wheels[0].state.steer_angle
    });
    assert_eq!(none, 0.0);
    assert_near(whole, -0.4, 0.08);
    assert_near(half, whole / 2.0, 1e-4);
}

#[test]
fn drift_torque_turns_a_sliding_car_with_the_steering() {
    let mut car = sliding().with(|car| car.settings.steering.drift_torque = 3.0);
    car.set_friction(0.0);
    car.input().steer = 1.0;
    car.run(0.2);
    assert_within(-car.state.readings.yaw_rate, 3.0 * 0.2, 0.01);
}

fn braking(change: impl FnOnce(&mut Bench)) -> Bench {
    let mut car = Bench::bare(60.0).with(|car| car.input().brake = 1.0).with(change);
    car.launch(30.0);
    car.run(0.7);
    car
}

#[test]
fn the_brakes_give_their_torque_by_their_bias() {
    let mut car = braking(|car| car.settings.brakes.max_torque = 1500.0);
    car.settings.brakes.front_bias = 0.8;
    assert_within(-car.acceleration(1.0), 1500.0 / RADIUS / ROLLING_MASS, 0.01);
    assert_within(-car.wheels[0].state.friction_torque, 1500.0 * 0.8 / 2.0, 1e-3);
    assert_within(-car.wheels[2].state.friction_torque, 1500.0 * 0.2 / 2.0, 1e-3);
    assert_near(braking(|car| car.settings.brakes.enabled = false).speed(), 30.0, 0.01);
    assert_near(braking(|car| car.state.switches.brakes_enabled = false).speed(), 30.0, 0.01);
}

#[test]
fn anti_lock_brakes_stop_sooner_and_still_steer() {
    let [mut locked, mut rolling] = [false, true].map(|is_on| {
        braking(|car| {
            car.settings.brakes.abs_enabled = is_on;
            car.settings.brakes.max_torque = 9e3;
        })
    });
    assert_eq!(locked.contact(0).slip_ratio, -1.0);
    assert_within(-locked.acceleration(0.5), 0.85 * GRAVITY, 0.02);
    assert_within(-rolling.acceleration(0.5), GRAVITY, 0.03);
    for car in [&mut locked, &mut rolling] {
        car.input().steer = 0.15;
        car.run(0.7);
    }
    assert!(rolling.position().x > 0.3 && locked.position().x.abs() < 0.05);
}

#[test]
fn the_handbrake_gives_its_torque_and_frees_the_rear() {
    let pulled = |car: &mut Bench| {
        car.input().brake = 0.0;
        car.input().handbrake = 1.0;
    };
    assert_eq!(braking(pulled).contact(2).slip_ratio, -1.0);
    let mut car = braking(|car| {
        pulled(car);
        car.settings.brakes.handbrake_torque = 400.0;
    });
    assert_within(-car.acceleration(1.0), 400.0 / RADIUS / ROLLING_MASS, 0.01);

    let mut car = Bench::bare(60.0).with(pulled);
    car.settings.brakes.handbrake_grip = 0.3;
    car.chassis.state.linear.x = 20.0;
    car.run(0.05);
    let [front, rear] = [1, 3].map(|wheel| car.contact(wheel).force.y / car.contact(wheel).load);
    assert_within(rear / front, 0.3, 0.03);
}

#[test]
fn the_idle_lock_holds_on_a_slope_below_its_threshold() {
    let speed_after = |is_on: bool, threshold: f32| {
        let mut car = Bench::stock(60.0).with(|car| car.tilt(20.0));
        car.settings.idle_lock.enabled = is_on;
        car.settings.idle_lock.speed_threshold = threshold;
        car.launch(-1.0);
        car.run(3.0);
        car.speed()
    };
    assert_near(speed_after(true, 2.0), 0.0, 1e-3);
    assert_below(speed_after(true, 0.5), -5.0);
    assert_below(speed_after(false, 2.0), -5.0);
}

#[test]
fn the_idle_lock_lets_a_car_pull_away_uphill_without_rolling_back() {
    for rate in RATES {
        let mut car = Bench::stock(rate).with(|car| car.tilt(20.0));
        car.run(3.0);
        car.input().throttle = 1.0;
        assert_below(car.max_over(3.0, |car| -car.speed()), 0.03);
        assert!(car.speed() > 3.0);
    }
}

#[test]
fn an_abandoned_car_brakes_to_a_stop_if_asked_to() {
    let [coasting, braked] = [false, true].map(|brakes| {
        let mut car = Bench::stock(60.0).with(|car| car.state.switches.parked = true);
        car.settings.idle_lock.brakes_when_parked = brakes;
        car.launch(20.0);
        car.run(5.0);
        car.speed()
    });
    assert!(coasting > 15.0 && braked.abs() < 0.01, "{coasting} {braked}");
}

#[test]
fn a_still_car_sleeps_after_its_delay_until_it_is_pushed() {
    let mut car = Bench::stock(60.0).with(|car| car.chassis.can_sleep = true);
    car.settings.idle_lock.sleep_delay = 2.5;
    assert_near(car.until(|car| car.chassis.is_asleep), 2.5, 0.1);
    assert_eq!(car.tick(), StepOutcome::Sleep);
    car.state.impulse.linear = Vec3::X * MASS;
    assert_ne!(car.tick(), StepOutcome::Sleep);
}
