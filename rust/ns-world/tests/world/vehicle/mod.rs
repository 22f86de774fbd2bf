//! Vehicles in a game of several peers. They run the real simulation and network code, and
//! [`engine`] stands in for Godot's nodes and its physics.

mod control;
mod engine;
mod methods;
mod prediction;
mod towing;

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use glam::Vec3;
use ns_core::{PeerId, SERVER};
use ns_net::Controller;
use ns_test_levels::Block;
use ns_vehicle::{BodyState, Controls, Vehicle, VehicleEvent};
use ns_world::Entity;
use ns_world::vehicle::EngineBody;

pub use self::engine::{Car, TestSpace};
use crate::harness::{BAD_LINK, DELTA, Game, Peer};

/// The client that drives in most tests. Its copy of a car has the index 1.
const DRIVER: PeerId = 2;
/// The client that watches. Its copy has the index 2.
const WATCHER: PeerId = 3;

/// A game whose peers have rigid-body physics.
pub struct Road {
    pub game: Game,
    /// Each peer's physics space, the server's first.
    spaces: Vec<Rc<TestSpace>>,
}

/// Every peer's copy of one vehicle, the server's first.
pub struct Copies(Vec<Rc<Car>>);

impl Deref for Copies {
    type Target = [Rc<Car>];

    fn deref(&self) -> &[Rc<Car>] {
        &self.0
    }
}

impl Road {
    /// A game on a bad link, with a wide, level ground.
    pub fn new(clients: usize) -> Self {
        let game = Game::new(clients, BAD_LINK, 1);
        game.add_level("Ground", &[Block::ground(4000.0)]);
        Self::on(game)
    }

    /// Adds rigid-body physics to every peer of a game that has its own level.
    pub fn on(game: Game) -> Self {
        let spaces = game.peers().iter().map(TestSpace::install).collect();
        Self { game, spaces }
    }

    /// Puts a car of 1200 kg on the ground at `position`, on every peer.
    pub fn add_car(&self, name: &str, driver: PeerId, position: Vec3) -> Copies {
        let spawn = |(peer, space): (&Rc<Peer>, _)| {
            let car = engine::spawn_car(peer, space, name, position);
            Entity::set_controller(&*car, controller(driver));
            car
        };
        Copies(self.game.peers().iter().zip(&self.spaces).map(spawn).collect())
    }

    /// Waits until every copy has its state, and each client's buffer has found its depth.
    pub fn settle(&self) {
        self.game.wait(1.0 + 6.0 * BAD_LINK.delay);
    }

    /// Has [`DRIVER`] weave at `speed` for some seconds. `watch` is called once in each tick, when the
    /// nodes of all peers are where they are drawn.
    pub fn slalom(&self, cars: &Copies, speed: f32, seconds: f32, mut watch: impl FnMut()) {
        for tick in 0..(seconds / DELTA).round() as u32 {
            let throttle = (speed - cars[1].speed() + 0.3).clamp(0.0, 1.0);
            let steer = 0.5 * libm::cosf(tick as f32 * DELTA * std::f32::consts::PI);
            cars[1].drive(Controls { throttle, steer, ..Controls::default() });
            self.game.wait(DELTA);
            watch();
        }
    }

    /// Has [`DRIVER`] brake to a stop, and waits until every peer has heard.
    pub fn stop(&self, cars: &Copies) {
        cars[1].drive(Controls { brake: 1.0, handbrake: 1.0, ..Controls::default() });
        self.game.wait(6.0);
    }

    /// The distances of the corrections that a client has had since the last call, in rising order.
    pub fn take_corrections(&self, client: PeerId) -> Vec<f32> {
        let corrections = self.game.peer(client).take_corrections();
        let mut distances: Vec<_> =
            corrections.iter().map(|correction| correction.distance).collect();
        distances.sort_by(f32::total_cmp);
        distances
    }

    /// Checks that [`DRIVER`] had no correction.
    #[track_caller]
    pub fn assert_predicted(&self) {
        assert_eq!(self.take_corrections(DRIVER), [0.0; 0]);
    }

    pub fn replay_after_every_snapshot(&self) {
        self.game.peer(DRIVER).machine.settings.borrow_mut().always_replay = true;
    }
}

impl Copies {
    /// Changes every copy in the same way, as a scene that all peers load would.
    pub fn edit_all(&self, edit: impl Fn(&mut Vehicle)) {
        for car in self.iter() {
            edit(&mut car.vehicle().borrow_mut());
        }
    }

    /// Checks that every copy is drawn where the server's is.
    #[track_caller]
    pub fn assert_agree(&self, tolerance: f32) {
        for (index, car) in self.iter().enumerate() {
            let distance = car.position().distance(self[0].position());
            assert!(distance <= tolerance, "copy {index} is {distance} m from the server's");
        }
    }
}

/// What a game's script would do with an `NsVehicle`.
pub trait CarScript {
    fn vehicle(&self) -> &RefCell<Vehicle>;
    /// Where the node is drawn.
    fn position(&self) -> Vec3;
    /// Sets the car rolling along its nose.
    fn launch(&self, speed: f32);
    /// Moves the car by `offset`, and stops it.
    fn teleport_by(&self, offset: Vec3);
    /// Moves the body by `offset` with no word to the network, as setting the node's position does.
    fn shove(&self, offset: Vec3);
    /// The events since the last call.
    fn take_events(&self) -> Vec<VehicleEvent>;

    fn speed(&self) -> f32 {
        self.vehicle().borrow().state.readings.speed()
    }

    fn gear(&self) -> i32 {
        self.vehicle().borrow().state.powertrain.gear
    }

    /// The input that the car has.
    fn controls(&self) -> Controls {
        self.vehicle().borrow().state.input.controls
    }

    fn drive(&self, controls: Controls) {
        self.vehicle().borrow_mut().state.input.controls = controls;
    }

    fn set_throttle(&self, throttle: f32) {
        self.drive(Controls { throttle, ..self.controls() });
    }
}

impl CarScript for Car {
    fn vehicle(&self) -> &RefCell<Vehicle> {
        &self.body().vehicle
    }

    fn position(&self) -> Vec3 {
        self.body().engine.drawn_position()
    }

    fn launch(&self, speed: f32) {
        let state = self.body().engine.state().unwrap_or_default();
        let target = BodyState { linear: state.forward() * speed, angular: Vec3::ZERO, ..state };
        self.teleport(&target);
    }

    fn teleport_by(&self, offset: Vec3) {
        let BodyState { position, rotation, .. } = self.body().engine.state().unwrap_or_default();
        let target = BodyState { position: position + offset, rotation, ..BodyState::default() };
        self.teleport(&target);
    }

    fn shove(&self, offset: Vec3) {
        let state = self.body().engine.state().unwrap_or_default();
        self.body().engine.set_state(&BodyState { position: state.position + offset, ..state });
    }

    fn take_events(&self) -> Vec<VehicleEvent> {
        self.node.events.take()
    }
}

pub fn controller(peer: PeerId) -> Controller {
    Controller::new(peer.into()).expect("a peer's id is a controller")
}

/// Measures how evenly a car is drawn: each tick's motion, over what its speed would cover.
struct SmoothnessMeter {
    last_position: Option<Vec3>,
    min_ratio: f32,
    max_ratio: f32,
}

impl SmoothnessMeter {
    fn new() -> Self {
        Self { last_position: None, min_ratio: f32::MAX, max_ratio: f32::MIN }
    }

    fn measure(&mut self, car: &Car) {
        if let Some(last) = self.last_position.replace(car.position()) {
            let speed = car.vehicle().borrow().state.readings.local_velocity.length();
            let ratio = car.position().distance(last) / (speed * DELTA);
            self.min_ratio = self.min_ratio.min(ratio);
            self.max_ratio = self.max_ratio.max(ratio);
        }
    }

    #[track_caller]
    fn assert_between(&self, min: f32, max: f32) {
        let Self { min_ratio, max_ratio, .. } = *self;
        assert!(
            min <= min_ratio && min_ratio <= max_ratio && max_ratio <= max,
            "{min_ratio} to {max_ratio}"
        );
    }
}

#[track_caller]
fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    let is_near = (actual - expected).abs() <= tolerance;
    assert!(is_near, "expected {expected} within {tolerance}, got {actual}");
}

/// The peers of a game of two clients, in the order of a car's copies.
const PEERS: [PeerId; 3] = [SERVER, DRIVER, WATCHER];
