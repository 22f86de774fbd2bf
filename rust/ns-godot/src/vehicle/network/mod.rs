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

use godot::classes::Engine;
use godot::prelude::*;
use ns_collision::BodyKind;
use ns_net::Frame;
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{AssemblyState, PlatformState, PublicDetail, join_frames};
use ns_vehicle::wheel::GroundPlane;
use ns_vehicle::{BodyState, Hitch, VehicleEvent, VehicleInput};

use self::observer::Observer;
use self::owner::Owner;
use self::traffic::Traffic;
pub use self::train::Train;
use super::body;
use super::rig::{Integrator, Rig};
use super::simulation::Simulation;
use crate::network::{self, Audience, Link, Replica, Role};
use crate::stepper::Space;
use crate::support::controller::Controller;

#[derive(Default)]
pub struct Network {
    pub link: Link,
    /// A replay is under way.
    pub is_replaying: Cell<bool>,
    train: Train,
    traffic: Traffic,
    owner: Owner,
    observer: Observer,
    /// The gear and the flight that a client's copy has last told the game of.
    announced: Cell<Option<(i32, bool)>>,
}

impl Simulation {
    /// What this copy is. With no replication, every copy decides for itself.
    pub fn role(&self) -> Role {
        match self.network.link.role() {
            role if role == Role::Authority || self.method() != ReplicationMethod::None => role,
            _ => Role::Authority,
        }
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

    pub fn step_on_network(self: &Rc<Self>, space: &Space, delta: f32) {
        let (role, train) = (self.role(), &self.network.train);
        if role != Role::Authority || train.is_new() {
            train.update(&self.rig);
        }
        if role != Role::Owner {
            self.network.traffic.clear();
        }
        match role {
            Role::Authority => {
                self.let_go();
                self.advance(space, delta, Integrator::Engine);
            }
            Role::Owner => self.predict(space, delta),
            Role::Observer => self.follow(space, delta),
            Role::Waiting => train.units().iter().for_each(|unit| unit.hold()),
            Role::Hidden => {
                train.units().iter().for_each(|unit| unit.hold_as(unit::Presence::Ghost))
            }
        }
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
        self.network.link.exit();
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
        let link = &self.network.link;
        let can_move =
            ground.kind != BodyKind::Static || link.is_mover(|| Some(node.instance_id()));
        Some(PlatformState::new(
            (can_move && !link.withholds_name_of(|| Some(node.instance_id())))
                .then(|| link.name_of(&node))??,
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

impl Replica for Simulation {
    fn controller(&self) -> Option<Controller> {
        Some(self.controller.get())
    }

    fn towed_bodies(&self) -> Vec<InstanceId> {
        if self.method() == ReplicationMethod::None {
            return Vec::new();
        }
        self.jointed_rigs().iter().filter_map(|rig| Some(rig.body()?.instance_id())).collect()
    }

    fn adopt_controller(&self, controller: Controller) {
        self.set_controller(controller);
    }

    fn role_changed(&self, before: Role) {
        let network = &self.network;
        network.owner.reset();
        network.observer.reset();
        if !matches!(before, Role::Owner | Role::Observer) {
            network.announced.take();
            network.train.units().iter().for_each(|unit| unit.forget_drawing());
        }
        if let Some(node) = self.node() {
            super::class::NsVehicle::simulation_of(&node).join_early();
        }
        self.note_control();
    }

    fn begin_own_tick(&self) {
        let is_running = self.node().is_some_and(|it| it.is_inside_tree() && it.can_process());
        if let Some(space) = self.space().filter(|_| is_running && self.role() == Role::Owner) {
            let engine = Engine::singleton();
            let delta = engine.get_time_scale() / f64::from(engine.get_physics_ticks_per_second());
            self.reconcile(&space, delta as f32);
        }
    }

    fn capture(&self, audience: Audience) -> Option<Frame> {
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

    fn input(&self) -> Frame {
        if self.role() == Role::Authority {
            return Frame::default();
        }
        let input: &mut VehicleInput = &mut self.rig.core.borrow_mut().state.input;
        let frame = input.pack();
        input.gear = None;
        self.network.owner.note_sent(network::now(), frame.clone());
        frame
    }
}
