//! The vehicle as a [`Simulated`] thing: whose input drives it, and what each role does with it.
//!
//! [`body`] runs the vehicle's step against a rigid body of the [`engine`]. A vehicle and the rigid
//! bodies that are jointed to it make an [`assembly`], which is sent, predicted and frozen as one.
//!
//! | Role | File | What it does |
//! |---|---|---|
//! | Authority | [`server`] | Steps with the controller's input, and encodes the states. Among many vehicles, its step is a [`job`]. |
//! | Owner, or an observer near the player | [`prediction`], [`replay`], [`track`] | Steps ahead of the server, and replays if that disagrees |
//! | Any other observer | [`observer`] | Follows the server's states, in the past |

mod assembly;
mod body;
mod collisions;
mod control;
mod damping;
mod engine;
mod job;
mod observer;
mod prediction;
mod replay;
mod saving;
mod server;
mod sweeper;
mod track;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glam::Affine3A;
use ns_core::{ObjectId, Sample, Tick};
use ns_net::level::Saveable;
use ns_net::{Audience, Difference, Frame, RemoteInput, Role};
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::sample_assembly;
use ns_vehicle::network::{AssemblyState, PublicBodyState};
use ns_vehicle::{Module, VehicleEvent, VehicleInput};

use self::assembly::Assembly;
pub use self::body::{AnyBody, WheeledBody};
use self::body::{StepContext, VehicleScripts};
use self::collisions::VehicleCollisions;
use self::control::InputControl;
pub use self::engine::{BodyLoads, EngineBody, VehicleNode};
use self::job::VehicleJob;
use self::observer::VehicleObserver;
use self::prediction::NearbyPrediction;
pub use self::replay::VehicleRollback;
pub use self::saving::TrailerLoading;
use crate::{
    Entity, GroupBody, GroupMembership, Integration, ParallelStep, Phase, Simulated, WorldSpace,
};

/// All that runs behind one vehicle node.
pub struct VehicleSimulation<N: VehicleNode> {
    /// The node, with its modules, scripts and parts.
    pub node: N,
    entity: Entity<Self>,
    this: Weak<Self>,
    control: InputControl,
    assembly: RefCell<Assembly<N::Body>>,
    /// The copy's part in a client's predicted group.
    pub membership: GroupMembership,
    nearby: NearbyPrediction,
    observer: VehicleObserver,
    collisions: VehicleCollisions,
    /// It is made for the first step on another thread, and is kept for its memory.
    job: Cell<Option<Box<VehicleJob>>>,
    /// Whether the step that is running repeats a past tick.
    pub is_replaying: Cell<bool>,
    /// On a client: the values that the game was last told of, once it has had a state.
    announced: Cell<Option<AnnouncedState>>,
}

/// The values whose changes the game hears of as events.
#[derive(Clone, Copy)]
struct AnnouncedState {
    /// The server's tick on which the values held.
    tick: f64,
    gear: i32,
    is_airborne: bool,
}

impl AnnouncedState {
    fn of_public(state: &PublicBodyState, tick: f64) -> Self {
        Self { tick, gear: state.discrete.gear, is_airborne: state.discrete.is_airborne }
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// The simulation of a node that is not yet in the tree. [`Entity::enter`] starts it.
    pub fn new(node: N) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            node,
            entity: Entity::default(),
            this: this.clone(),
            control: InputControl::default(),
            assembly: RefCell::default(),
            membership: GroupMembership::default(),
            nearby: NearbyPrediction::default(),
            observer: VehicleObserver::default(),
            collisions: VehicleCollisions::default(),
            job: Cell::default(),
            is_replaying: Cell::default(),
            announced: Cell::default(),
        })
    }

    /// Call when the node leaves the tree. It undoes all that a client has done to the bodies.
    pub fn exit(&self) {
        self.entity.exit();
        self.observer.placer.take();
        self.end_prediction();
        self.release_assembly();
        self.assembly.take();
    }

    /// The vehicle's own body.
    pub fn body(&self) -> &Rc<WheeledBody<N::Body>> {
        self.node.body()
    }

    /// The part that this machine's copy plays.
    pub fn role(&self) -> Role {
        Entity::role(self)
    }

    /// Whether what a script does to the vehicle now lasts. On a client it does so only during the
    /// vehicle's step, which the server runs too.
    pub fn keeps_changes(&self) -> bool {
        self.body().is_stepping.get()
            || !self.role().is_following()
            || self.entity.network.is_changed_by_prediction()
    }

    /// Brings the settings, the script variables and the list of parts up to date. Scripts may run.
    pub fn refresh(&self) {
        self.node.refresh();
        self.node.find_parts();
    }

    /// Advances the vehicle alone, with no collisions and no events, for a script's own replay.
    pub fn step_alone(&self, delta: f32) {
        self.step_body(WheeledBody::step_alone, delta);
        self.body().vehicle.borrow_mut().events.clear();
    }

    /// Brings the settings up to date, and runs one `step` of the vehicle's own body in the present.
    fn step_body(&self, step: fn(&WheeledBody<N::Body>, StepContext), delta: f32) {
        let Some(space) = self.node.space() else { return };
        self.prepare_step(&*space);
        step(self.body(), self.live_context(&*space, delta));
    }

    /// Finds the last tick's collisions, and brings the settings up to date. Scripts may run.
    fn prepare_step(&self, space: &dyn WorldSpace) {
        self.detect_collisions(space);
        self.node.refresh();
        self.node.check_set_up();
    }

    fn live_context<'a>(&'a self, space: &'a dyn WorldSpace, delta: f32) -> StepContext<'a> {
        StepContext { space, scripts: Some(self), delta, past_tick: None }
    }

    /// For an authority: takes the input that counts, and undoes what a client had done to the bodies.
    fn take_control(&self, input: Option<RemoteInput>) {
        self.update_control(input);
        self.enforce_input();
        self.release_assembly();
    }

    fn replication_method(&self) -> ReplicationMethod {
        self.node.copy_settings();
        self.body().vehicle.borrow().settings.replication.method
    }

    /// The values that a predicted step has just left.
    fn present_announcement(&self) -> AnnouncedState {
        let state = &self.body().vehicle.borrow().state;
        AnnouncedState {
            tick: self.entity.network.predicted_tick().unwrap_or_default() as f64,
            gear: state.powertrain.gear,
            is_airborne: state.readings.is_airborne,
        }
    }

    /// On a client: replaces the step's events with what has changed since the game was last told, so
    /// that a correction neither repeats an event nor loses one. Scripts may run.
    fn announce_changes(&self, state: AnnouncedState) {
        /// A time that is set back by more than this many ticks belongs to another server.
        const MAX_STEP_BACK: f64 = 240.0;
        let mut vehicle = self.body().vehicle.borrow_mut();
        let before = self.announced.get();
        // A copy that has gone back to the past must not tell of the same changes again.
        let is_old_news = |before: &AnnouncedState| {
            (0.0..MAX_STEP_BACK).contains(&(before.tick - state.tick - 1.0))
        };
        let state = before.filter(is_old_news).unwrap_or(state);
        self.announced.set(Some(state));
        let AnnouncedState { gear, is_airborne, .. } = state;
        vehicle.events.clear();
        if before.is_some_and(|before| before.gear != gear) {
            vehicle.events.push(VehicleEvent::GearChanged(gear));
        }
        if before.is_some_and(|before| before.is_airborne != is_airborne) {
            vehicle.events.push(VehicleEvent::for_flight(is_airborne));
        }
        drop(vehicle);
        // The first state from the server is not a change.
        for body in self.assembly().iter() {
            body.engine.update_detached_wheels(before.is_some());
        }
    }
}

impl<N: VehicleNode> VehicleScripts for VehicleSimulation<N> {
    fn run_hooks(&self, delta: f32) {
        self.node.run_hooks(delta);
        self.enforce_input();
        self.node.step_parts(delta);
        self.enforce_input();
        // A hook may have edited a module.
        self.node.copy_settings();
    }

    fn run_module_script(&self, module: Module, delta: f32) -> bool {
        self.node.run_module_script(module, delta)
    }

    fn has_trailer(&self) -> bool {
        self.node.has_trailer_wheels()
    }
}

impl<N: VehicleNode> Simulated for VehicleSimulation<N> {
    type State = AssemblyState;
    type Rollback = VehicleRollback;

    const PHASE: Phase = Phase::Vehicles;
    const INTEGRATION: Integration = Integration::ByEngine;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn begin_step(&self, delta: f32) -> Option<f32> {
        let role = self.role();
        // An authority does this in its step, which is given the controlling client's input.
        if role != Role::Authority {
            self.update_control(None);
            // An observer keeps the input that it has from the server.
            if role != Role::Observer {
                self.enforce_input();
            }
        }
        // Looking for joints is slow, and an authority needs them only when it encodes or teleports.
        // But a new joint must be measured before the bodies move away from its node.
        let has_new_joints = self.node.may_have_new_joints();
        if has_new_joints || role != Role::Authority || self.assembly.borrow().is_empty() {
            self.update_assembly();
        }
        Some(delta)
    }

    fn step_as_authority(&self, input: Option<RemoteInput>, delta: f32) -> bool {
        self.take_control(input);
        self.step_body(WheeledBody::step, delta);
        true
    }

    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool {
        self.predict(VehicleInput::unpack(input), delta);
        self.announce_changes(self.present_announcement());
        true
    }

    fn step_as_observer(&self, delta: f32) -> bool {
        if self.membership.is_member() {
            self.predict_nearby(delta);
        } else {
            self.follow_server(delta);
        }
        true
    }

    fn hold_still(&self, role: Role) {
        for body in self.assembly().iter() {
            body.freeze(role == Role::Hidden);
        }
    }

    fn end_step(&self, role: Role, _delta: f32) {
        let events = std::mem::take(&mut self.body().vehicle.borrow_mut().events);
        for event in events {
            self.node.emit(event);
        }
        self.emit_collisions(role);
    }

    fn encode_input(&self) -> Frame {
        let input = &mut self.body().vehicle.borrow_mut().state.input;
        let frame = input.pack();
        input.gear = None;
        frame
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        let state = match audience {
            Audience::Owner => self.encode_full_state(),
            Audience::Public => self.encode_public_state(),
            Audience::Recording => self.encode_recorded_state(),
        };
        Some(self.with_collision_log(state?))
    }

    fn decode_state(&self, tick: Tick, frame: &Frame) -> Option<AssemblyState> {
        let mut state = AssemblyState::unpack(frame)?;
        self.read_collision_log(frame);
        for (body, state) in self.assembly().iter().zip(&state.bodies) {
            body.engine.follow_detached_wheels(&mut state.detached_wheels());
        }
        if let Some(platform) = self.local_platform(&state, tick) {
            state.move_with_platform(platform);
        }
        Some(state)
    }

    fn pose_in(state: &AssemblyState) -> Option<Affine3A> {
        Some(state.bodies.first()?.body.pose())
    }

    fn pose_in_public_state(&self, frame: Rc<Frame>) -> Option<Affine3A> {
        let states = sample_assembly(&Sample::of(frame), self.entity.network.tick_duration());
        Some(states.first()?.body.pose())
    }

    fn predicted_state(&self, tick: Tick) -> AssemblyState {
        if self.is_replaying.get() {
            self.record_replayed_tick(tick);
            return self.assembly_state();
        }
        for body in self.assembly().iter() {
            let expected = body.vehicle.borrow().chassis.damping;
            body.damping.borrow_mut().record(tick.into(), &body.engine, expected);
        }
        self.assembly_state()
    }

    fn difference(predicted: &AssemblyState, actual: &AssemblyState) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn restore(&self, tick: Tick, state: &AssemblyState, _delta: f32) -> VehicleRollback {
        self.roll_back(tick, |index, vehicle| {
            let body = state.bodies.get(index)?;
            vehicle.roll_back_to(body);
            if index == 0 {
                vehicle.teleport_count = state.teleport_count;
            }
            Some((body.body, body.is_asleep))
        })
    }

    fn replay(&self, rollback: &mut VehicleRollback, tick: Tick, input: &Frame, delta: f32) {
        self.replay_tick(rollback, tick, VehicleInput::unpack(input), delta);
    }

    fn end_rollback(&self, rollback: VehicleRollback, _delta: f32) -> f32 {
        self.return_to_present(rollback)
    }

    fn as_group_body(self: Rc<Self>) -> Option<Rc<dyn GroupBody>> {
        Some(self)
    }

    fn as_parallel_step(self: Rc<Self>) -> Option<Rc<dyn ParallelStep>> {
        Some(self)
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn is_replicated(&self) -> bool {
        self.replication_method() != ReplicationMethod::None
    }

    fn role_changed(&self, before: Role) {
        self.observer.reset();
        if !matches!(self.entity.network.role(), Role::Owner | Role::Observer) {
            self.end_prediction();
        }
        // Between owner and observer the vehicle stays in view, so its events and its easing go on.
        if !matches!(before, Role::Owner | Role::Observer) {
            self.announced.take();
            self.forget_collisions();
            for body in self.assembly().iter() {
                body.client_copy.forget_drawing();
                if self.entity.network.is_played() {
                    // A seek is no acceleration.
                    body.vehicle.borrow_mut().state.previous_body = None;
                }
            }
        }
        self.schedule_placing();
        self.update_control(self.entity.network.remote_input());
    }

    fn controller_changed(&self) {
        self.update_control(self.entity.network.remote_input());
        self.node.emit(VehicleEvent::ControllerChanged);
    }

    fn carriers(&self) -> Vec<ObjectId> {
        let Some(space) = self.node.space() else { return Vec::new() };
        let wheels = &self.body().vehicle.borrow().wheels;
        wheels.iter().filter_map(|wheel| space.object_of(wheel.ground?.body)).collect()
    }

    fn towed_bodies(&self) -> Vec<ObjectId> {
        if !self.is_replicated() {
            return Vec::new();
        }
        self.update_assembly().iter().skip(1).filter_map(|body| body.engine.object()).collect()
    }

    fn draw(&self, delta: f32) {
        self.node.draw(delta);
    }
}
