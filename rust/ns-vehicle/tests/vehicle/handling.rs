//! Accelerating, braking and turning, against what mechanics predicts.

use crate::bench::*;

#[test]
fn the_tick_rate_changes_neither_the_sprint_nor_the_stop() {
    let results = RATES.map(|rate| {
        let mut car = Bench::car(rate);
        car.input().throttle = 1.0;
        let sprint = car.until(|car| car.speed() >= 100.0 * KMH);
        (sprint, Bench::car(rate).stopping_distance(100.0 * KMH))
    });
    println!("{results:?}");
    for (one, other) in results.iter().flat_map(|one| results.map(|other| (one, other))) {
        assert_within(one.0, other.0, 0.02);
        assert_within(one.1, other.1, 0.02);
    }
}

#[test]
fn a_wheel_in_the_air_spins_up_by_its_torque_over_its_inertia() {
    for rate in RATES {
        let mut car = Bench::bare(rate).with(Bench::float);
        car.wheels[0].setup.suspension.wheel_inertia = 1.7;
        car.wheels[0].state.drive_torque = 100.0;
        car.run(1.0);
        assert_within(car.wheels[0].state.spin, 100.0 / 1.7, 0.02);
    }
}

#[test]
fn a_steered_wheel_rolls_at_its_own_ground_speed() {
    for rate in RATES {
        let mut car = Bench::bare(rate);
        car.corner(3.0, 35_f32.to_radians());
        for (index, wheel) in car.wheels.iter().enumerate().take(2) {
            let speed =
                car.chassis.velocity_at(car.chassis.to_world(wheel.mount.position)).length();
            assert_within(wheel.state.spin * RADIUS, speed, 0.02);
            assert_below(car.contact(index).skid, f32::EPSILON);
        }
    }
}

#[test]
fn the_understeer_gradient_is_that_of_the_bicycle_model() {
    const CIRCLE: f32 = 50.0;
    for (rate, (front, rear)) in
        RATES.into_iter().flat_map(|rate| [(rate, (12.0, 20.0)), (rate, (20.0, 15.0))])
    {
        let [slow, fast] = [5.0, 10.0].map(|speed| {
            let mut car = Bench::bare(rate);
            for (index, wheel) in car.wheels.iter_mut().enumerate() {
                wheel.setup.tire.cornering_stiffness = if index < 2 { front } else { rear };
            }
            car.launch(speed);
            let lock = car.settings.steering.default_steer_angle;
            let mut angle = 0.0;
            car.run_with(15.0, |car| {
                let curvature = car.cornering() / (speed * speed);
                angle += (CIRCLE.recip() - curvature) * WHEELBASE * 2.0 * car.delta;
                car.input().steer = angle / lock;
                car.hold_speed(speed);
            });
            (angle, car.cornering() / GRAVITY)
        });
        assert_within((fast.0 - slow.0) / (fast.1 - slow.1), 1.0 / front - 1.0 / rear, 0.1);
    }
}

#[test]
fn a_motorbike_leans_as_far_as_its_turn_asks() {
    for rate in RATES {
        let mut bike = Bench::bike(rate);
        bike.corner(10.0, 1.4 / 30.0 * 0.95);
        assert_within(100.0 / bike.cornering(), 30.0, 0.03);
        assert_near(bike.roll(), (100.0 / (GRAVITY * 30.0)).atan(), 3_f32.to_radians());
        // In a steady turn it is balanced, and not held.
        assert_below(bike.state.balance_torque.abs(), 0.05 * 250.0 * GRAVITY * HEIGHT);
    }
}

#[test]
fn driving_and_cornering_share_one_grip() {
    let mut car = Bench::car(60.0);
    car.settings.engine.peak_torque = 2000.0;
    car.settings.drivetrain.traction_control = false;
    car.launch(15.0);
    car.input().throttle = 1.0;
    car.input().steer = 1.0;
    car.run_with(5.0, |car| {
        for contact in car.wheels.iter().filter_map(|wheel| wheel.state.contact) {
            assert!(contact.force.length() <= contact.load * 1.001);
        }
    });
}

#[test]
fn a_car_goes_straight_under_full_power_and_full_brake() {
    for rate in RATES {
        let mut car = Bench::car(rate);
        car.input().throttle = 1.0;
        car.run(20.0);
        car.input().throttle = 0.0;
        car.input().brake = 1.0;
        car.until(|car| car.speed() < 0.01);
        assert_below(car.position().x.abs(), 1e-3 * car.position().z.abs());
    }
}

#[test]
fn full_lock_in_reverse_does_not_spin_a_car_that_understeers() {
    let mut car = Bench::stock(60.0);
    car.wheels[..2].iter_mut().for_each(|wheel| wheel.setup.tire.friction = 0.9);
    car.input().brake = 1.0;
    car.run(5.0);
    car.input().steer = 1.0;
    assert_below(car.max_over(4.0, Bench::speed), -8.0);
}

#[test]
fn the_steering_torque_pulls_the_wheels_straight() {
    let mut car = Bench::bare(60.0);
    car.corner(15.0, 0.04);
    assert!(car.contact(0).steering_torque < 0.0 && car.contact(0).slip_angle < 0.0);
    assert_within(car.state.readings.acceleration.x, car.cornering(), 0.02);
}

#[test]
fn a_detached_wheel_lets_its_corner_sag() {
    let mut car = Bench::car(60.0);
    car.wheels[1].state.detached = true;
    car.chassis.center_of_mass = glam::Vec3::new(-0.2, 0.0, 0.3);
    car.run(3.0);
    assert!(car.roll() > 0.01 && car.pitch() < -0.01);
    let load: f32 = [0, 2, 3].map(|wheel| car.contact(wheel).load).iter().sum();
    assert_within(load, MASS * GRAVITY, 0.01);
}
