//! A vehicle in the predicted group: the driver's copy, or a copy near another player.
//!
//! The engine moves either as it would offline. The driver's copy has the server's whole state and the
//! driver's inputs. Any other copy starts from the newest public state, and holds that state's input.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_collision::Aabb;
use ns_core::{Sample, Tick};
use ns_net::{KinematicState, NetworkHandle, Role};
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{AssemblyState, PublicBodyState, sample_assembly};
use ns_vehicle::{BodyState, VehicleInput};

use super::{
    AnnouncedState, AnyBody, EngineBody, VehicleNode, VehicleRollback, VehicleSimulation,
    WheeledBody,
};
use crate::{Footprint, FootprintKind, GroupBody, GroupMembership, Replayed, WorldSpace};

/// What a copy keeps to predict another player's vehicle.
#[derive(Default)]
pub(super) struct NearbyPrediction {
    /// The newest public state of each body, and the server's tick of those.
    newest: RefCell<(u64, Rc<[PublicBodyState]>)>,
    /// The server's tick of the state that the last rollback started from.
    restored_tick: Cell<Option<u64>>,
    rollback: RefCell<Option<VehicleRollback>>,
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Runs a live tick with `input`.
    pub(super) fn predict(&self, input: VehicleInput, delta: f32) {
        let assembly = self.assembly();
        assembly.iter().for_each(|body| body.draw_at_body());
        self.with_input(input, || self.step_body(WheeledBody::step, delta));
        assembly.iter().for_each(|body| body.draw_apart_again());
    }

    /// Runs a live tick of another player's vehicle.
    pub(super) fn predict_nearby(&self, delta: f32) {
        let (_, states) = self.newest_public_states();
        let Some(newest) = states.first() else { return };
        self.predict(newest.input(), delta);
        self.hold_gear(newest);
        if self.has_remote_input() {
            self.replace_input(newest.input());
        }
        for (body, state) in self.assembly().iter().zip(states.iter()) {
            body.engine.follow_detached_wheels(&mut state.detached_wheels());
        }

        let network = &self.entity.network;
        let shown_tick = self.membership.shown_server_tick(network.now());
        if self.membership.is_in_present() {
            self.announce_changes(self.present_announcement());
        } else if let Some(shown) = self.public_states_at(shown_tick).first() {
            let tick = shown_tick.min(self.nearby.newest.borrow().0 as f64);
            self.announce_changes(AnnouncedState::of_public(shown, tick));
        }
    }

    /// Forgets all that the copy has kept as a member of the group.
    pub(super) fn end_prediction(&self) {
        self.membership.end(&self.entity.network);
        self.observer.reset();
        self.nearby.restored_tick.take();
        for body in self.assembly().iter() {
            body.end_prediction(self.node.space().as_deref());
        }
    }

    /// A gear change is heard, so a copy leaves it to the server rather than risk taking it back.
    fn hold_gear(&self, newest: &PublicBodyState) {
        self.body().vehicle.borrow_mut().state.powertrain.gear = newest.discrete.gear;
    }

    /// The newest public state of each body, and the server's tick of those.
    fn newest_public_states(&self) -> (u64, Rc<[PublicBodyState]>) {
        let network = &self.entity.network;
        let Some((tick, frame)) = network.newest_public_state() else { return Default::default() };
        let mut newest = self.nearby.newest.borrow_mut();
        if newest.0 != tick || newest.1.is_empty() {
            *newest = (tick, sample_assembly(&Sample::of(frame), network.tick_duration()).into());
        }
        newest.clone()
    }

    fn public_states_at(&self, server_tick: f64) -> Vec<PublicBodyState> {
        let network = &self.entity.network;
        let sample = network.sample_at(server_tick);
        sample.map(|sample| sample_assembly(&sample, network.tick_duration())).unwrap_or_default()
    }

    /// Whether a copy that is not the driver's can be predicted.
    fn is_predictable(&self, newest: &PublicBodyState) -> bool {
        self.replication_method() == ReplicationMethod::Predicted
            && !newest.discrete.is_frozen
            && !newest.discrete.switches.animation_mode
    }

    /// The box round the whole assembly, in the vehicle's own space.
    fn assembly_bounds(&self, space: &dyn WorldSpace) -> Option<Aabb> {
        let engine = &self.body().engine;
        let mut bounds =
            self.membership.bounds_of(engine.id()?, space, self.entity.network.now())?;
        for trailer in self.assembly().iter().skip(1) {
            // A trailer may swing to any side, and is taken to be no larger than the vehicle.
            let distance = trailer.engine.node_position().distance(engine.node_position());
            let reach = glam::Vec3::new(distance, 0.0, distance) / 2.0;
            bounds.take_point(bounds.maxs + reach);
        }
        Some(bounds)
    }

    /// For each body of another player's assembly, its public state and its state at the end of `start`.
    fn states_to_restore(&self, start: Tick, delta: f32) -> Vec<BodyState> {
        let (tick, states) = self.newest_public_states();
        let age = self.membership.age_of(tick, start);
        let assembly = self.assembly();
        let bodies = assembly.iter().zip(states.iter());
        bodies
            .map(|(body, public)| body.state_to_restore(start, (public.moving, age), delta))
            .collect()
    }

    /// Where this machine had the platform of the server's `state` on `tick`, if it knows.
    pub(super) fn local_platform(&self, state: &AssemblyState, tick: Tick) -> Option<BodyState> {
        let platform = self.entity.network.find(&state.platform.as_ref()?.name)?;
        let motion = self.node.space()?.past_motion(platform, tick)?;
        Some(BodyState::from(&motion)).filter(BodyState::is_valid)
    }
}

impl<N: VehicleNode> GroupBody for VehicleSimulation<N> {
    fn network(&self) -> &NetworkHandle {
        &self.entity.network
    }

    fn membership(&self) -> &GroupMembership {
        &self.membership
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        self.node.space()
    }

    fn footprint(&self) -> Option<Footprint> {
        let network = &self.entity.network;
        let engine = &self.body().engine;
        let drawn = self.body().client_copy.drawn.get().map(KinematicState::from);
        // A vehicle with no shapes is still predicted by its driver.
        let no_bounds = Aabb::new(glam::Vec3::ZERO, glam::Vec3::ZERO);
        let bounds = self.assembly_bounds(&*self.node.space()?).unwrap_or(no_bounds);

        let footprint = if self.role() == Role::Owner {
            let is_simulated = self.membership.is_member();
            let state = if is_simulated { engine.state().map(KinematicState::from) } else { drawn };
            Footprint::new(
                self,
                bounds,
                (state.or_else(|| Some(engine.state()?.into()))?, 0.0),
                drawn,
            )?
        } else {
            let (_, age) = network.newest_state()?;
            let (_, states) = self.newest_public_states();
            let newest = states.first()?;
            let past = drawn
                .and_then(|_| Some(self.public_states_at(network.past_tick()?).first()?.moving));
            let footprint = Footprint::new(self, bounds, (newest.moving, age), past)?;
            Footprint { is_predictable: self.is_predictable(newest), ..footprint }
        };
        let (layer, mask) = (engine.layer(), engine.mask());
        Some(Footprint { kind: FootprintKind::Vehicle, id: engine.id()?, layer, mask, ..footprint })
    }

    fn rigid_bodies(&self) -> Vec<Rc<AnyBody>> {
        self.assembly().iter().map(|body| body.clone() as Rc<AnyBody>).collect()
    }

    fn begin_tick(&self, delta: f32) -> bool {
        let (_, states) = self.newest_public_states();
        if self.role() != Role::Owner && !states.first().is_some_and(|it| self.is_predictable(it)) {
            return false;
        }
        for body in self.update_assembly().iter() {
            body.simulate_here();
            body.begin_predicted_tick(&self.membership, self.entity.network.now(), delta);
        }
        true
    }

    fn before_rollback(&self) {
        if let Some(space) = self.node.space() {
            self.detect_collisions(&*space);
        }
    }

    fn show(&self, _delta: f32) {
        let Some(space) = self.node.space() else { return };
        for (index, body) in self.assembly().iter().enumerate() {
            let on_servers_path = |tick| Some(self.public_states_at(tick).get(index)?.body);
            body.draw_predicted(&self.membership, &self.entity.network, &*space, on_servers_path);
        }
    }

    fn leave(&self) {
        self.assembly().iter().for_each(|body| body.move_to_drawn_state());
        self.end_prediction();
    }
}

impl<N: VehicleNode> Replayed for VehicleSimulation<N> {
    fn needs_replay(&self, start: Tick, delta: f32) -> bool {
        // A new state may hold a new input, even if the bodies are where they were predicted.
        let is_new = self.nearby.restored_tick.get() != Some(self.newest_public_states().0);
        let states = self.states_to_restore(start, delta);
        let assembly = self.assembly();
        is_new
            || assembly.iter().zip(&states).any(|(body, state)| body.is_mispredicted(start, state))
    }

    fn restore(&self, start: Tick, delta: f32) {
        let (tick, public_states) = self.newest_public_states();
        self.nearby.restored_tick.set(Some(tick));
        let states = self.states_to_restore(start, delta);
        let rollback = self.roll_back(start, |index, vehicle| {
            let (public, state) = (public_states.get(index)?, *states.get(index)?);
            vehicle.roll_back_to_public(public, state, delta);
            Some((state, state.is_at_rest()))
        });
        self.nearby.rollback.replace(Some(rollback));
    }

    fn replay(&self, tick: Tick, delta: f32) {
        let (_, states) = self.newest_public_states();
        if let (Some(newest), Some(rollback)) = (states.first(), self.nearby.rollback.take()) {
            self.replay_tick(&rollback, tick, newest.input(), delta);
            self.hold_gear(newest);
            self.nearby.rollback.replace(Some(rollback));
        }
    }

    fn record(&self, tick: Tick) {
        self.record_replayed_tick(tick);
    }

    fn end_rollback(&self, _delta: f32) {
        if let Some(rollback) = self.nearby.rollback.take() {
            self.return_to_present(rollback);
        }
    }
}
