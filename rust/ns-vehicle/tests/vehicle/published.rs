//! Real cars, set up from their published parameters alone.

use std::f32::consts::TAU;

use glam::{Mat3, Vec3};
use ns_vehicle::wheel::Wheel;

use crate::bench::*;

/// A car of the CommonRoad vehicle models 3.0.2. The wheel rates and roll stiffnesses are its
/// springs and bars in series with its tyres.
struct Model {
    name: &'static str,
    mass: f32,
    /// The unsprung mass of each axle.
    unsprung: f32,
    /// The distances from the centre of mass to the front axle, the rear axle and the ground.
    distances: [f32; 3],
    /// Pitch, yaw, and the roll of the body with both axles.
    inertia: [f32; 3],
    /// Front, then rear: track, wheel rate, damping and roll stiffness.
    axles: [[f32; 4]; 2],
    is_front_driven: bool,
    /// The multibody model's answer to a step of steering at each of `STEP_SPEEDS`: yaw gain, rise
    /// time, side slip in degrees, and roll in degrees for each g.
    steps: [[f32; 4]; 3],
}

/// The speeds of the steering steps, in km/h.
const STEP_SPEEDS: [f32; 3] = [40.0, 80.0, 120.0];

const BMW: Model = Model {
    name: "BMW 320i",
    mass: 1093.2952,
    unsprung: 63.7922,
    distances: [1.156_195_7, 1.422_717_1, 0.574_869],
    inertia: [1565.8179, 1791.5995, 267.608_93],
    axles: [[1.38684, 21181.0, 1786.2441, 25361.0], [1.36398, 17469.0, 1649.0833, 18309.0]],
    is_front_driven: false,
    steps: [
        [4.286, 0.132, 0.33, 8.87],
        [8.3811, 0.242, -0.347, 8.91],
        [11.1869, 0.27, -1.507, 9.03],
    ],
};

const ESCORT: Model = Model {
    name: "Ford Escort",
    mass: 1225.8878,
    unsprung: 65.6726,
    distances: [0.88392, 1.50876, 0.557_784],
    inertia: [1342.2598, 1538.8534, 309.1265],
    axles: [[1.389_888, 19633.0, 1459.3903, 28703.0], [1.423_416, 19633.0, 1459.3903, 19889.0]],
    is_front_driven: true,
    steps: [
        [4.5794, 0.126, 0.393, 8.7],
        [8.7014, 0.211, -0.306, 8.74],
        [10.9467, 0.209, -1.369, 8.86],
    ],
};

const VANAGON: Model = Model {
    name: "VW Vanagon",
    mass: 1478.898,
    unsprung: 81.1443,
    distances: [1.150_791_6, 1.321_136_4, 0.747_816_7],
    inertia: [2204.3228, 2473.1177, 578.5101],
    axles: [[1.574_292, 28998.0, 2405.564, 58720.0], [1.543_812, 33045.0, 2769.7272, 44755.0]],
    is_front_driven: false,
    steps: [
        [4.4804, 0.144, 0.303, 6.47],
        [8.7904, 0.266, -0.412, 6.49],
        [11.4677, 0.279, -1.602, 6.54],
    ],
};

// The wheel and the tyre that all three share, under the names that they have there.
const R_W: f32 = 0.344;
const I_Y_W: f32 = 1.7;
const P_CX1: f32 = 1.6411;
const P_DX1: f32 = 1.1739;
const P_EX1: f32 = 0.46403;
const P_KX1: f32 = 22.303;
const P_DY1: f32 = 1.0489;
const P_KY1: f32 = 21.92;

fn build(model: &Model, rate: f32) -> Bench {
    let [ahead, behind, height] = model.distances;
    let mut car = Bench::bare(rate);
    car.chassis.mass = model.mass;
    car.chassis.inverse_inertia = Mat3::from_diagonal(Vec3::from(model.inertia).recip());
    car.chassis.state.position.y = height;
    // The magic formula at a locked wheel, over its peak.
    let slip = P_KX1 / (P_CX1 * P_DX1);
    let sliding_grip = (P_CX1 * (slip - P_EX1 * (slip - slip.atan())).atan()).sin();

    car.wheels.clear();
    for ([track, rate, damping, _], (z, share)) in
        model.axles.into_iter().zip([(-ahead, behind), (behind, ahead)])
    {
        let mass = model.mass * share / (ahead + behind) / 2.0;
        // The multibody model turns its whole mass about the body's centre, but rests each axle's
        // own weight on that axle. This gives each tyre the forces that it has under that load.
        let sprung = mass * (1.0 - 2.0 * model.unsprung / model.mass);
        let load_ratio = (sprung + model.unsprung / 2.0) / mass;
        for side in [-0.5, 0.5] {
            let mut wheel = Wheel::at(Vec3::new(side * track, R_W - height, z));
            let suspension = &mut wheel.setup.suspension;
            let tire = &mut wheel.setup.tire;
            suspension.wheel_radius = R_W;
            suspension.wheel_inertia = I_Y_W;
            suspension.frequency = (rate / mass).sqrt() / TAU;
            suspension.damping_ratio = damping / (2.0 * (rate * mass).sqrt());
            tire.friction = P_DY1 * load_ratio;
            tire.longitudinal_grip = P_DX1 / P_DY1;
            tire.cornering_stiffness = P_KY1 * load_ratio;
            tire.longitudinal_stiffness = P_KX1 * load_ratio;
            tire.sliding_grip = sliding_grip;
            tire.rolling_resistance = 0.0;
            car.wheels.push(wheel);
        }
    }
    let settings = &mut car.settings;
    [settings.body_dynamics.front_anti_roll, settings.body_dynamics.rear_anti_roll] =
        model.axles.map(|[track, rate, _, roll]| roll / (rate * track * track / 2.0) - 1.0);
    settings.body_dynamics.rollover_protection = false;
    settings.steering.ackermann = 0.0;
    car
}

/// Holds `speed` as the reference does, while the road wheels follow `degrees` over time. Returns
/// the car, and after each tick the time, the yaw rate and the sideways acceleration.
fn steer(
    model: &Model,
    rate: f32,
    speed: f32,
    seconds: f32,
    degrees: impl Fn(f32) -> f32,
) -> (Bench, Vec<[f32; 3]>) {
    let mut car = build(model, rate);
    car.launch(speed);
    car.run(1.0);
    let start = car.time;
    let mut integral = 0.0;
    let mut samples = Vec::new();
    while car.time - start < seconds
        && car.grounded_wheels().all(|wheel| wheel.state.contact.unwrap().load > 0.0)
        && car.state.readings.side_slip_angle().abs() < 10_f32.to_radians()
    {
        let angle = degrees(car.time - start + car.delta / 2.0).to_radians();
        car.input().steer = angle / car.settings.steering.default_steer_angle;
        let error = speed - car.chassis.state.linear.length();
        integral += error * car.delta;
        for wheel in
            car.wheels.iter_mut().filter(|wheel| wheel.role.is_front == model.is_front_driven)
        {
            wheel.state.drive_torque = model.mass * R_W * (2.0 * error + integral) / 2.0;
        }
        car.tick();
        samples.push([
            car.time - start,
            -car.chassis.state.angular.y,
            car.state.readings.acceleration.x,
        ]);
    }
    (car, samples)
}

/// When the yaw rate first reaches `level`, by the parabola through the samples round it. A straight
/// line would be a millisecond late at 30 Hz.
fn time_at(samples: &[[f32; 3]], level: f32) -> f32 {
    let after = samples.iter().position(|sample| sample[1] >= level).unwrap();
    let [[_, first, _], [start, second, _], [end, third, _]] =
        [2, 1, 0].map(|back| samples[after - back]);
    let slope = (third - first) / 2.0;
    let bend = (third + first) / 2.0 - second;
    let rise = level - second;
    start + (end - start) * 2.0 * rise / (slope + (slope * slope + 4.0 * bend * rise).sqrt())
}

#[test]
fn three_cars_answer_a_step_of_steering_as_their_multibody_models_do() {
    for (model, rate) in
        [&BMW, &ESCORT, &VANAGON].into_iter().flat_map(|model| RATES.map(|rate| (model, rate)))
    {
        for (speed, [gain, rise_time, side_slip, roll]) in STEP_SPEEDS.into_iter().zip(model.steps)
        {
            let name = model.name;
            let (car, samples) = steer(model, rate, speed * KMH, 5.0, |time| (time / 0.1).min(1.0));
            let last = &samples[samples.len() - (rate / 2.0) as usize..];
            let steady = last.iter().map(|sample| sample[1]).sum::<f32>() / last.len() as f32;
            let measured = [
                steady / 1_f32.to_radians(),
                time_at(&samples, 0.9 * steady) - 0.05,
                car.state.readings.side_slip_angle().to_degrees(),
                -car.roll().to_degrees() / (car.cornering() / GRAVITY),
            ];
            println!(
                "{name}, {rate} Hz, {speed} km/h: gain, rise time, side slip, roll {measured:.4?}"
            );
            assert_within(measured[0], gain, 0.01);
            assert_near(measured[1], rise_time, 0.04);
            assert_near(measured[2], side_slip, (0.15 * side_slip.abs()).max(0.15));
            assert_within(measured[3], roll, 0.15);
        }
    }
}

#[test]
fn the_bmw_corners_as_hard_as_its_models_do() {
    for rate in RATES {
        let (_, samples) = steer(&BMW, rate, 80.0 * KMH, 15.0, |time| 0.5 * time);
        let limit = samples.iter().map(|sample| sample[2] / GRAVITY).fold(0.0, f32::max);
        println!("{rate} Hz: limit {limit:.3} g");
        // From the multibody model's wheel lift to the single-track model's limit.
        assert!((0.903 - 0.05..=0.993 + 0.05).contains(&limit), "{limit}");
    }
}

#[test]
fn the_bmw_stops_where_its_multibody_model_does() {
    for rate in RATES {
        for (command, distance, tolerance) in
            [(4.0, 101.61, 0.02), (7.0, 58.12, 0.02), (40.0, 46.6, 0.05)]
        {
            let mut car = build(&BMW, rate);
            car.settings.brakes.front_bias = 0.66;
            car.settings.brakes.abs_enabled = false;
            car.settings.brakes.max_torque = BMW.mass * R_W * command;
            let measured = car.stopping_distance(100.0 * KMH);
            println!("{rate} Hz, {command} m/s²: {measured:.2} m");
            assert_within(measured, distance, tolerance);
        }
    }
}

/// The 2016 Jaguar F-Type V6. Friction, shift time, wheelbase, balance and height are assumed; all
/// else that its maker does not publish is left at the default.
#[test]
#[allow(clippy::approx_constant, reason = "second gear is 3.14")]
fn the_jaguar_is_as_quick_and_as_fast_as_its_maker_says() {
    for rate in RATES {
        let mut car = Bench::car(rate);
        car.chassis = ns_vehicle::DynamicBody::solid_box(1741.0, Vec3::new(1.9, 1.3, 4.5));
        car.chassis.state.position.y = 0.5;
        car.wheels = axles(&[-1.31, 1.31]);
        for wheel in &mut car.wheels {
            wheel.mount.position.y = 0.336 - 0.5;
            wheel.setup.suspension.wheel_radius = 0.336;
            wheel.setup.suspension.driven = wheel.mount.position.z > 0.0;
            wheel.setup.tire.friction = 1.1;
        }
        let rpms = [1000.0, 2020.0, 2990.0, 3500.0, 5000.0, 6500.0];
        let curve: Vec<_> =
            rpms.into_iter().zip([306.0, 385.0, 439.0, 450.0, 450.0, 367.0]).collect();
        let settings = &mut car.settings;
        settings.torque_curve = curve.try_into().unwrap();
        settings.transmission.gear_ratios = vec![4.71, 3.14, 2.11, 1.67, 1.29, 1.0, 0.84, 0.67];
        settings.transmission.shift_time = 0.1;
        settings.drivetrain.differential_ratio = 3.31;
        settings.aerodynamics.drag_coefficient = 0.36;
        settings.aerodynamics.frontal_area = 2.42;
        car.input().throttle = 1.0;
        let sprint = car.until(|car| car.speed() >= 100.0 * KMH);
        let top_speed = car.max_over(150.0, Bench::speed) / KMH;
        println!("{rate} Hz: {sprint:.2} s, {top_speed:.1} km/h");
        assert_within(sprint, 5.3, 0.18);
        assert_within(top_speed, 260.0, 0.06);
    }
}
