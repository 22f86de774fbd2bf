//! A vehicle's part in multiplayer: telling of it, predicting it ([`owner`]) and following it
//! ([`observer`]), always together with what it tows ([`train`]).

mod observer;
mod owner;
mod replay;
mod traffic;
mod train;
mod unit;

use std::cell::Cell;
use std::rc::Rc;

use crate::support::ids::object_id;
use godot::prelude::*;
use ns_collision::BodyKind;
use ns_core::{ObjectId, Tick};
use ns_net::{Difference, Frame, RemoteInput};
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{AssemblyState, PlatformState, PublicDetail, join_frames};
use ns_vehicle::wheel::GroundPlane;
use ns_vehicle::{BodyState, Hitch, VehicleEvent, VehicleInput};
use ns_world::{Entity, Integration, Phase, Simulated};

use self::observer::Observer;
use self::replay::Replay;
use self::traffic::Traffic;
pub use self::train::Train;
use super::body;
use super::rig::{Integrator, Rig};
use super::simulation::Simulation;
use ns_net::Audience;

use crate::network;
use ns_net::Role;

#[derive(Default)]
pub struct Network {
    /// A replay is under way.
    pub is_replaying: Cell<bool>,
    train: Train,
    traffic: Traffic,
    observer: Observer,
    /// The gear and the flight that a client's copy has last told the game of.
    announced: Cell<Option<(i32, bool)>>,
}

impl Simulation {
    /// What this copy is. With no replication, every copy decides for itself.
    pub fn role(&self) -> Role {
        Entity::role(self)
    }

    /// Whether what a script does to the vehicle counts: on a client, only in the vehicle's step.
    pub fn decides(&self) -> bool {
        self.rig.is_stepping() || !self.role().is_following()
    }

    /// As [`Self::decides`], and if not, warns once that `call` does nothing.
    pub fn may_call(&self, call: &str) -> bool {
        let decides = self.decides();
        if !decides {
            let advice = "do it on the server, or in _vehicle_step(), which is predicted and can \
                          read what the driver's script passes to set_custom_input()";
            self.warn_of_server_call(call, advice);
        }
        decides
    }

    /// Warns once of a change that a client's copy takes, but that the server's next state undoes.
    pub fn warn_if_overruled(&self, call: &str) {
        self.may_call(call);
    }

    pub fn warn_of_server_call(&self, call: &str, advice: &str) {
        self.node()
            .inspect(|node| network::warn_of_server_call(&self.rig.once, node, call, advice));
    }

    /// Gives the train back to physics, as the game had set it up, before the game moves it.
    pub fn release_train(&self) {
        self.network.train.update(&self.rig);
        self.let_go();
    }

    /// The rigs of the plain rigid bodies that hang on the vehicle by joints.
    pub fn jointed_rigs(&self) -> Vec<Rc<Rig>> {
        self.network.train.update(&self.rig);
        self.network.train.units().iter().skip(1).map(|unit| unit.rig.clone()).collect()
    }

    /// The joints between `bodies`, by their numbers there, from the vehicle outwards.
    pub fn hitches(&self, bodies: &[InstanceId]) -> Vec<Hitch> {
        self.network.train.hitches(bodies)
    }

    pub fn exit_world(&self) {
        self.membership.take();
        self.entity.exit();
        self.network.observer.leave();
        self.network.traffic.clear();
        self.let_go();
        self.network.train.clear();
    }

    fn let_go(&self) {
        if self.network.train.let_go() {
            self.adopt_animation_mode();
        }
    }

    fn method(&self) -> ReplicationMethod {
        self.copy_settings();
        self.rig.core.borrow().settings.replication.method
    }

    /// The state of the train, without what it stands on.
    fn train_state(&self) -> AssemblyState {
        let units = self.network.train.units().iter().filter_map(|unit| unit.state()).collect();
        AssemblyState {
            teleport_count: self.rig.core.borrow().teleport_count,
            platform: None,
            bodies: units,
        }
    }

    /// The ground of the last tick, if several wheels stood on it and none on any other.
    fn common_ground(&self) -> Option<GroundPlane> {
        let core = self.rig.core.borrow();
        let mut grounds = core.grounded_wheels().filter_map(|wheel| wheel.ground).peekable();
        let first = grounds.next()?;
        (grounds.peek().is_some() && grounds.all(|it| it.body == first.body)).then_some(first)
    }

    /// That ground, if it can move.
    fn carrier(&self) -> Option<PlatformState> {
        let ground = self.common_ground()?;
        let node = self.space()?.collision().object(ground.body)?.try_cast::<Node>().ok()?;
        let link = &self.entity.network;
        let can_move =
            ground.kind != BodyKind::Static || link.is_replicated_body(|| Some(object_id(&node)));
        Some(PlatformState::new(
            (can_move && !link.withholds_name_of(|| Some(object_id(&node))))
                .then(|| link.name_of(object_id(&node)))??,
            &ground.motion,
        ))
    }

    /// Replaces the events of a client's copy with what has changed since the game last heard.
    /// The first state from the server is no event. Scripts may run.
    fn announce(&self) {
        let has_heard = {
            let core = &mut *self.rig.core.borrow_mut();
            let (gear, flies) = (core.state.powertrain.gear, core.state.readings.is_airborne);
            let before = self.network.announced.replace(Some((gear, flies)));
            let (old_gear, flew) = before.unwrap_or((gear, flies));
            let flight = if flies { VehicleEvent::TookOff } else { VehicleEvent::Landed };
            core.events.clear();
            core.events.extend((gear != old_gear).then_some(VehicleEvent::GearChanged(gear)));
            core.events.extend((flies != flew).then_some(flight));
            before.is_some()
        };
        for unit in self.network.train.units() {
            for link in unit.rig.links() {
                if has_heard {
                    link.announce();
                } else {
                    link.follow_loss();
                }
            }
        }
    }
}

impl Simulated for Simulation {
    type State = AssemblyState;
    type Rollback = Option<Replay>;

    const PHASE: Phase = Phase::Vehicles;
    const INTEGRATION: Integration = Integration::ByEngine;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn begin_step(&self, delta: f32) -> Option<f32> {
        self.note_control();
        let role = self.role();
        if role != Role::Observer {
            self.impose_input();
        }
        if role != Role::Authority || self.network.train.is_new() {
            self.network.train.update(&self.rig);
        }
        if role != Role::Owner {
            self.network.traffic.clear();
        }
        Some(delta)
    }

    /// A client's input has been imposed by [`Self::note_control`].
    fn step_as_authority(&self, _: Option<RemoteInput>, delta: f32) -> bool {
        let Some(space) = self.space() else { return false };
        self.let_go();
        self.advance(&space, delta, Integrator::Engine);
        true
    }

    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool {
        let Some(space) = self.space() else { return false };
        self.predict(VehicleInput::unpack(input), &space, delta);
        true
    }

    fn step_as_observer(&self, delta: f32) -> bool {
        let Some(space) = self.space() else { return false };
        self.follow(&space, delta);
        true
    }

    fn hold_still(&self, role: Role) {
        let presence =
            if role == Role::Hidden { unit::Presence::Ghost } else { unit::Presence::Solid };
        for unit in self.network.train.units() {
            unit.hold_as(presence);
        }
        self.emit_events();
    }

    fn end_step(&self, _: Role, _: f32) {
        self.emit_events();
    }

    fn decode_state(&self, tick: Tick, frame: &Frame) -> Option<AssemblyState> {
        self.localise(tick, frame, &*self.space()?)
    }

    fn predicted_state(&self, tick: Tick) -> AssemblyState {
        for unit in self.network.train.units() {
            unit.rig.log_damping(tick.into());
        }
        self.train_state()
    }

    fn difference(predicted: &AssemblyState, actual: &AssemblyState) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn before_reconciling(&self, actual: Option<&AssemblyState>, delta: f32) {
        self.prepare_to_reconcile(actual, delta);
    }

    fn restore(&self, tick: Tick, state: &AssemblyState, delta: f32) -> Option<Replay> {
        Some(Replay::begin(self, self.space()?, tick, state, delta))
    }

    fn replay(
        &self,
        replay: &mut Option<Replay>,
        tick: Tick,
        input: &Frame,
        _: f32,
    ) -> AssemblyState {
        if let Some(replay) = replay {
            replay.run_tick(self, tick, input);
        }
        self.train_state()
    }

    fn end_rollback(&self, replay: Option<Replay>, is_hand_over: bool, delta: f32) -> f32 {
        let Some(replay) = replay else { return 0.0 };
        let before = replay.finish(self);
        self.ease_correction(&before, is_hand_over, delta)
    }

    fn after_reconciling(&self) {
        self.draw_eased();
    }

    fn is_replicated(&self) -> bool {
        self.method() != ReplicationMethod::None
    }

    fn towed_bodies(&self) -> Vec<ObjectId> {
        if !self.is_replicated() {
            return Vec::new();
        }
        self.jointed_rigs().iter().filter_map(|rig| Some(object_id(&rig.body()?))).collect()
    }

    fn controller_changed(&self) {
        self.note_control();
        if let Some(node) = self.node() {
            node.signals().controller_changed().emit();
        }
    }

    fn draw(&self, delta: f32) {
        self.rig.draw();
        if !self.attachments.is_bare()
            && let Some(node) = self.node()
        {
            self.attachments.draw(&node, &self.rig, delta);
        }
    }

    fn role_changed(&self, before: Role) {
        let network = &self.network;
        network.observer.reset();
        if !matches!(before, Role::Owner | Role::Observer) {
            network.announced.take();
            network.train.units().iter().for_each(|unit| unit.forget_drawing());
        }
        self.join_early();
        self.note_control();
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        let (method, is_frozen) = (self.method(), self.rig.body()?.is_freeze_enabled());
        if audience == Audience::Owner {
            return (method == ReplicationMethod::Predicted && !is_frozen)
                .then(|| AssemblyState { platform: self.carrier(), ..self.train_state() }.pack());
        }
        let detail = match method {
            ReplicationMethod::None => return None,
            ReplicationMethod::DataOnly if !is_frozen => PublicDetail::Driving,
            _ => PublicDetail::Wheels,
        };
        self.network.train.update(&self.rig);
        let units = self.network.train.units();
        let platform = self.common_ground().filter(|ground| ground.kind != BodyKind::Rigid);
        Some(join_frames(units.iter().filter_map(|unit| {
            let mut state = body::state(&mut unit.rig.body()?);
            // The engine has carried it a tick beyond a platform that the game is yet to move.
            if let Some(GroundPlane { motion, .. }) = platform {
                let carried =
                    motion.velocity_at(state.position) - motion.belt_velocity_at(state.position);
                let back = BodyState { linear: carried, angular: motion.angular, ..state }
                    .extrapolated(-network::delta());
                (state.position, state.rotation) = (back.position, back.rotation);
            }
            unit.rig.note_loose_wheels();
            let mut core = unit.rig.core.borrow_mut();
            if core.state.switches.animation_mode {
                state.linear = state.rotation * core.state.readings.local_velocity;
                state.angular = state.up() * core.state.readings.yaw_rate;
            }
            Some(core.pack_public(state, is_frozen, detail))
        })))
    }

    fn encode_input(&self) -> Frame {
        let input: &mut VehicleInput = &mut self.rig.core.borrow_mut().state.input;
        let frame = input.pack();
        input.gear = None;
        frame
    }
}
