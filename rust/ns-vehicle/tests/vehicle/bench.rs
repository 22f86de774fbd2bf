//! A test bench: one vehicle on a free rigid body, in a collision scene, with no physics engine.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use glam::{Affine3A, Mat3, Quat, Vec3};
use ns_collision::{BodyId, Nearby, Query, Scene};
use ns_test_levels::{Block, Build};
use ns_vehicle::preset::VehiclePreset;
use ns_vehicle::wheel::{PhysicsSpace, Surroundings, TireContact, Wheel, WheelSetup};
use ns_vehicle::{BodyState, Controls, DynamicBody, LoadError, SavedVehicle, StepOutcome, Vehicle};

pub const RATES: [f32; 3] = [30.0, 60.0, 120.0];
pub const GRAVITY: f32 = 9.81;
pub const MASS: f32 = 1200.0;
pub const RADIUS: f32 = 0.33;
/// The height of the centre of mass, which is the body's origin.
pub const HEIGHT: f32 = 0.55;
pub const WHEELBASE: f32 = 2.6;
pub const TRACK: f32 = 1.6;
/// The mass that a force accelerates, with that of the default wheels' spin.
pub const ROLLING_MASS: f32 = MASS * 1.04;
pub const KMH: f32 = 1.0 / 3.6;
/// The first body of a scene.
pub const GROUND: BodyId = BodyId(1);

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    let is_near = (actual - expected).abs() <= tolerance;
    assert!(is_near, "expected {expected} within {tolerance}, got {actual}");
}

/// As [`assert_near`], with a tolerance that is a `share` of the expected value.
#[track_caller]
pub fn assert_within(actual: f32, expected: f32, share: f32) {
    assert_near(actual, expected, expected.abs() * share);
}

#[track_caller]
pub fn assert_below(actual: f32, limit: f32) {
    assert!(actual < limit, "expected less than {limit}, got {actual}");
}

/// A vehicle, the scene that it drives in, and its clock.
pub struct Bench {
    vehicle: Vehicle,
    pub scene: Scene,
    searches: Vec<Nearby>,
    pub delta: f32,
    pub time: f32,
    /// How many heap allocations the vehicle's steps have made.
    pub allocations: u64,
}

impl Deref for Bench {
    type Target = Vehicle;

    fn deref(&self) -> &Vehicle {
        &self.vehicle
    }
}

impl DerefMut for Bench {
    fn deref_mut(&mut self) -> &mut Vehicle {
        &mut self.vehicle
    }
}

/// A level in which no body gives way.
struct FixedLevel<'a>(&'a Scene);

impl PhysicsSpace for FixedLevel<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        self.0.gather(query, nearby);
    }

    fn rigid_body(&self, _body: BodyId) -> Option<DynamicBody> {
        None
    }
}

/// Both wheels of an axle at each of `places` along the vehicle.
pub fn axles(places: &[f32]) -> Vec<Wheel> {
    let axle = |z: &f32| [-0.5, 0.5].map(|side| Vec3::new(side * TRACK, RADIUS - HEIGHT, *z));
    places.iter().flat_map(axle).map(Wheel::at).collect()
}

impl Bench {
    /// Four default wheels and default modules, standing on level ground.
    pub fn stock(rate: f32) -> Self {
        let mut vehicle = Vehicle::default();
        vehicle.wheels = axles(&[-WHEELBASE / 2.0, WHEELBASE / 2.0]);
        vehicle.chassis.state.position.y = HEIGHT;
        let scene = Build::Boxes.scene(&[Block::ground(40_000.0)]);
        Self {
            vehicle,
            scene,
            searches: Vec::new(),
            delta: rate.recip(),
            time: 0.0,
            allocations: 0,
        }
    }

    /// A stock car with no idle lock, and a brake that only brakes.
    pub fn car(rate: f32) -> Self {
        let mut car = Self::stock(rate);
        car.settings.idle_lock.enabled = false;
        car.settings.controls.brake_reverses = false;
        car
    }

    /// A car that nothing slows or helps, whose controls act at once.
    pub fn bare(rate: f32) -> Self {
        let mut car = Self::car(rate);
        let settings = &mut car.settings;
        settings.controls.enabled = false;
        settings.engine.enabled = false;
        settings.aerodynamics.enabled = false;
        settings.steering.response_time = 0.0;
        settings.steering.return_time = 0.0;
        settings.steering.counter_steer = 0.0;
        settings.steering.speed_limit_mode = ns_vehicle::modules::steering::SpeedLimitMode::None;
        car.each_wheel(|wheel| wheel.tire.rolling_resistance = 0.0);
        car
    }

    /// One of the addon's vehicles, without its trailer, carrying `load` times its own mass.
    pub fn shipped(name: &str, load: f32, rate: f32) -> Self {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../addons/ns_gameplay/presets");
        let text = std::fs::read(format!("{folder}/{name}.ron")).unwrap();
        let preset: VehiclePreset = ns_core::preset::read(&text).unwrap();
        let mut bench = Self::stock(rate);
        bench.settings = preset.settings();
        let wheel = |(position, setup)| {
            let mut wheel = Wheel::at(position);
            wheel.setup = setup;
            wheel
        };
        bench.wheels = preset.all_wheels().into_iter().map(wheel).collect();
        bench.chassis = DynamicBody {
            mass: preset.mass.unwrap() * (1.0 + load),
            center_of_mass: preset.center_of_mass.unwrap(),
            inverse_inertia: Mat3::from_diagonal((preset.inertia.unwrap() * (1.0 + load)).recip()),
            ..DynamicBody::default()
        };
        bench
    }

    /// A motorbike of 250 kg.
    pub fn bike(rate: f32) -> Self {
        let mut bike = Self::bare(rate);
        bike.chassis = DynamicBody::solid_box(250.0, Vec3::new(0.4, 1.0, 1.8));
        bike.chassis.state.position.y = HEIGHT;
        bike.wheels = [-0.7, 0.7].map(|z| Wheel::at(Vec3::new(0.0, RADIUS - HEIGHT, z))).into();
        bike
    }

    #[must_use]
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn each_wheel(&mut self, change: impl Fn(&mut WheelSetup)) {
        self.wheels.iter_mut().for_each(|wheel| change(&mut wheel.setup));
    }

    /// Tilts the ground and the vehicle on it, so that the way to -Z leads uphill.
    pub fn tilt(&mut self, degrees: f32) {
        let turn = Quat::from_rotation_x(degrees.to_radians());
        self.scene = Build::Boxes.scene(&[Block::ground(400.0).placed(Affine3A::from_quat(turn))]);
        let body = &mut self.chassis.state;
        body.position = turn * body.position;
        body.rotation = turn * body.rotation;
    }

    /// Takes the ground and gravity away.
    pub fn float(&mut self) {
        self.scene = Scene::default();
        self.chassis.gravity = Vec3::ZERO;
    }

    pub fn set_friction(&mut self, friction: f32) {
        self.scene.body_mut(GROUND).unwrap().friction = friction;
    }

    /// Sets the vehicle rolling along its nose.
    pub fn launch(&mut self, speed: f32) {
        self.chassis.state.linear = self.chassis.state.forward() * speed;
        self.reset_motion();
    }

    /// The vehicle's saved state, with its rigid body at `body`.
    pub fn to_bytes(&self, body: &BodyState) -> Vec<u8> {
        SavedVehicle { vehicle: self.save(*body), trailers: Vec::new(), orders: Vec::new() }
            .to_bytes()
    }

    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<BodyState, LoadError> {
        self.load(SavedVehicle::from_bytes(bytes)?.vehicle)
    }

    pub fn input(&mut self) -> &mut Controls {
        &mut self.state.input.controls
    }

    pub fn speed(&self) -> f32 {
        self.state.readings.speed()
    }

    pub fn position(&self) -> Vec3 {
        self.chassis.state.position
    }

    pub fn rpm(&self) -> f32 {
        self.state.powertrain.rpm
    }

    pub fn gear(&self) -> i32 {
        self.state.powertrain.gear
    }

    pub fn contact(&self, wheel: usize) -> TireContact {
        self.wheels[wheel].state.contact.unwrap()
    }

    /// How far the body rolls to the right, in radians.
    pub fn roll(&self) -> f32 {
        (-self.chassis.state.right().y).asin()
    }

    /// How far the nose points up, in radians.
    pub fn pitch(&self) -> f32 {
        self.chassis.state.forward().y.asin()
    }

    /// The acceleration towards the centre of a steady turn to the right.
    pub fn cornering(&self) -> f32 {
        -self.chassis.state.angular.y * self.chassis.state.linear.length()
    }

    pub fn tick(&mut self) -> StepOutcome {
        let mut scene = std::mem::take(&mut self.scene);
        let outcome = self.tick_in(&scene);
        ns_test_levels::next_tick(&mut scene, self.delta);
        self.scene = scene;
        outcome
    }

    /// Runs a tick in another scene than the bench's own.
    pub fn tick_in(&mut self, scene: &Scene) -> StepOutcome {
        let vehicle = RefCell::new(std::mem::take(&mut self.vehicle));
        let chassis = vehicle.borrow().chassis;
        let level = FixedLevel(scene);
        let surroundings = &mut Surroundings::new(&level, None, &mut self.searches);
        let mut outcome = StepOutcome::Skip;
        let step =
            || outcome = ns_vehicle::step(&vehicle, chassis, surroundings, |_| false, self.delta);
        self.allocations += allocation_counter::measure(step).count_total;
        self.vehicle = vehicle.into_inner();
        self.chassis.is_asleep = outcome == StepOutcome::Sleep;
        if let StepOutcome::Push(impulse) = outcome {
            self.chassis.state = self.chassis.integrated(impulse, self.delta);
        }
        self.time += self.delta;
        outcome
    }

    pub fn run(&mut self, seconds: f32) {
        self.run_with(seconds, |_| ());
    }

    /// Calls `each` before every tick.
    pub fn run_with(&mut self, seconds: f32, mut each: impl FnMut(&mut Self)) {
        for _ in 0..(seconds / self.delta).round() as u32 {
            each(self);
            self.tick();
        }
    }

    /// The greatest value of `measure` over some time.
    pub fn max_over(&mut self, seconds: f32, measure: impl Fn(&Self) -> f32) -> f32 {
        let mut max = f32::MIN;
        self.run_with(seconds, |car| max = max.max(measure(car)));
        max
    }

    /// Runs until `is_done`, and returns how long that took.
    #[track_caller]
    pub fn until(&mut self, is_done: impl Fn(&Self) -> bool) -> f32 {
        let start = self.time;
        loop {
            self.tick();
            if is_done(self) {
                return self.time - start;
            }
            assert!(self.time - start < 120.0, "it never happened");
        }
    }

    /// The mean acceleration along the nose over some time.
    pub fn acceleration(&mut self, seconds: f32) -> f32 {
        let before = self.speed();
        self.run(seconds);
        (self.speed() - before) / seconds
    }

    /// Drives the last two wheels, or a bike's last, towards `speed`.
    pub fn hold_speed(&mut self, speed: f32) {
        let driven = self.wheels.len() / 2;
        let error = speed - self.chassis.state.linear.length();
        let force = (4.0 * error).clamp(-3.0, 3.0) * self.chassis.mass / driven as f32;
        for wheel in self.wheels.iter_mut().skip(driven) {
            wheel.state.drive_torque = force * wheel.radius();
        }
    }

    /// Settles into a turn at `speed`, with the steered wheels at `angle`.
    pub fn corner(&mut self, speed: f32, angle: f32) {
        self.launch(speed);
        let start = self.time;
        let lock = self.settings.steering.default_steer_angle;
        self.run_with(8.0, |car| {
            car.input().steer = (car.time - start).min(1.0) * angle / lock;
            car.hold_speed(speed);
        });
    }

    /// The distance in which the vehicle stops from `speed` at full pedal.
    pub fn stopping_distance(&mut self, speed: f32) -> f32 {
        self.launch(speed);
        let start = self.position();
        self.input().throttle = 0.0;
        self.input().brake = 1.0;
        self.until(|car| car.speed() < 0.05);
        self.position().distance(start)
    }
}
