//! How each peer steps a character.
//!
//! - The *authority* applies the controlling client's input, if there is one, and makes the move.
//! - The *owner* makes the same move from the same input, ahead of the server. [`Entity`] rolls it
//!   back and replays it when the server disagrees.
//! - An *observer* makes no move. It shows the server's states, a little in the past.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::Affine3A;
use glam::Vec3;
use ns_collision::BodyId;
use ns_core::{ObjectId, Tick};
use ns_kcc::{
    BeforeRollback, CharacterInput, CharacterRequests, CharacterState, CharacterWorld, EventCounts,
    MAX_MOVE_TIME, MIN_MOVE_TIME, MoveData, RecordedLists,
};
use ns_net::level::Saveable;
use ns_net::{Audience, Difference, Frame, RemoteInput, Role};

use super::client_events::ClientEvents;
use super::{CharacterNode, IdentityPurpose, SimulatedCharacter};
use crate::{Entity, GroupBody, ParallelStep, Phase, Simulated};

/// An observer looks its seat and its providers up again this often, in ticks, even if their names have
/// not changed. One of those nodes may have been added late.
const LOOK_UP_PERIOD: Tick = 30;

/// What a character keeps for multiplayer, apart from its state.
#[derive(Default)]
pub(super) struct CharacterReplication {
    /// On the server: the count of forced turns from before a load, until a client has been given the
    /// loaded look.
    turns_before_load: Cell<Option<u8>>,
    /// On an observer: the frame that its seat, sources and variables were last taken from.
    applied_frame: RefCell<Option<Rc<Frame>>>,
    /// The copy has just gone from predicting to observing, which moves it back in time.
    was_owner: Cell<bool>,
    client_events: RefCell<ClientEvents>,
    recorded_lists: RefCell<RecordedLists>,
    hand_requests: Cell<CharacterRequests>,
}

impl<N: CharacterNode> SimulatedCharacter<N> {
    /// Whether the character must move once in each tick to keep in step with another peer. If so, the
    /// setting `manual_update` does not apply.
    pub fn is_moved_by_network(&self) -> bool {
        let network = &self.entity.network;
        network.role() != Role::Authority || network.remote_input().is_some()
    }

    /// Keeps a load on the server from looking like events to the clients. `before` holds the event
    /// counts of the state that was replaced.
    pub(super) fn hide_load_from_clients(&self, before: EventCounts) {
        self.replication.turns_before_load.update(|turns| turns.or(Some(before.forced_turns)));
        if !self.entity.network.subscribers().is_empty() {
            let state = &mut self.character.core_mut().state;
            state.event_counts.counts = before.counts;
            state.impacts.forget();
        }
    }

    /// Makes a loaded look count as a forced turn, so that the client's own look gives way to it.
    ///
    /// This waits until a client controls the character. Otherwise, saving a state that has just been
    /// loaded would not give the same bytes.
    fn force_loaded_look(&self) {
        if let Some(turns) = self.replication.turns_before_load.take() {
            // A client's new copy starts at zero, so the count must not be that.
            let forced_turns = turns.wrapping_add(1).max(1);
            self.character.core_mut().state.event_counts.forced_turns = forced_turns;
        }
    }

    /// On the authority: takes a client's input for the next move, if a client controls the character.
    pub(super) fn take_input(&self, input: Option<RemoteInput>) {
        if let Some(input) = input
            && self.read_node()
        {
            self.force_loaded_look();
            self.character.core_mut().apply_input(&input.frame, input.is_repeat);
        } else if self.entity.controller().is_player() && !self.is_controlled_here() {
            // The controlling peer's connection has ended, and its input with it.
            self.character.core_mut().state.input = CharacterInput::default();
        }
        let requests = self.take_requests();
        self.replication.hand_requests.set(requests);
        if requests.leave_seat {
            self.node.leave_requested();
        }
    }

    /// On the authority: takes this tick's requests to drop or to throw what the character carries.
    pub fn take_hand_requests(&self) -> CharacterRequests {
        self.replication.hand_requests.take()
    }

    fn take_requests(&self) -> CharacterRequests {
        let requests = self.character.core().state.input.requests;
        // Writing only on a change lets a sleeping character sleep on.
        if requests != CharacterRequests::default() {
            self.character.core_mut().state.input.requests = CharacterRequests::default();
        }
        requests
    }

    pub(super) fn network_host(&self) -> N::Host<'_> {
        N::host(self, IdentityPurpose::Network)
    }

    fn carrier(&self) -> Option<BodyId> {
        self.character.core().state.carrier.map(|carrier| carrier.body)
    }

    /// Puts the node back at the character's true position, where processors must find it. Returns how
    /// far from there it was drawn.
    fn take_drawn_offset(&self) -> Vec3 {
        let offset = self.character.core().drawn_offset();
        if offset != Vec3::ZERO {
            self.character.core_mut().clear_drawn_offset();
            self.write_node();
        }
        offset
    }

    /// After a predicted move: keeps the character on its carrier, if that is drawn apart from its body.
    /// Returns whether it is.
    fn draw_on_carrier(&self, last_carrier: Option<BodyId>, last_offset: Vec3) -> bool {
        let position = self.character.core().state.data.target_position;
        let offset = self.on_drawn_carrier(position, self.carrier()) - position;
        if offset != Vec3::ZERO || last_offset != Vec3::ZERO {
            let jump =
                if last_carrier == self.carrier() { Vec3::ZERO } else { last_offset - offset };
            let ease_time = self.entity.network.settings().correction_time;
            self.character.core_mut().set_drawn_offset(offset, jump, ease_time);
        }
        offset != Vec3::ZERO
    }

    /// After the network has moved the character by `distance`, keeps its body from racing that far.
    fn teleport_body_if_far(&self, distance: f32) {
        if distance > self.character.core().height() {
            self.node.teleport_body(self.shown_pose.get().global);
        }
    }
}

impl<N: CharacterNode> Simulated for SimulatedCharacter<N> {
    type State = CharacterState;
    type Rollback = BeforeRollback;

    const PHASE: Phase = Phase::Characters;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn begin_step(&self, delta: f32) -> Option<f32> {
        let is_manual = self.character.core().settings.manual_update && !self.is_moved_by_network();
        // While the engine's time scale is zero, ticks come with no time in them.
        if !N::prepare_step(self) || is_manual || delta < MIN_MOVE_TIME {
            return None;
        }
        self.character.end_replay();
        if self.entity.network.role() == Role::Owner && !self.read_node() {
            return None;
        }
        Some(delta.min(MAX_MOVE_TIME))
    }

    fn step_as_authority(&self, input: Option<RemoteInput>, delta: f32) -> bool {
        self.take_input(input);
        self.settle_seat();
        self.simulate(delta)
    }

    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool {
        // The move uses the quantised input, as the server's will. The exact one is put back afterwards.
        let held_input = || CharacterInput {
            jump: false,
            requests: CharacterRequests::default(),
            ..self.character.core().state.input.clone()
        };
        let exact_input = held_input();
        self.character.core_mut().apply_input(input, false);
        let quantised_input = held_input();
        if self.take_requests().leave_seat {
            self.predict_exit();
        }
        self.predict_exit_from_lost_seat();
        let last_carrier = self.carrier();
        let last_offset = self.take_drawn_offset();
        let has_moved = self.simulate(delta);
        let is_drawn_apart = self.draw_on_carrier(last_carrier, last_offset);
        if is_drawn_apart || self.character.is_asleep() {
            // A move that changes nothing leaves the node alone, which still has the exact look's yaw.
            self.write_node();
        }

        // If a processor has changed the input in the move, that goes to the server on the next tick.
        let state = &mut self.character.core_mut().state;
        if state.input == quantised_input {
            state.input = exact_input;
        }
        has_moved
    }

    fn step_as_observer(&self, delta: f32) -> bool {
        let network = &self.entity.network;
        let Some(sample) = network.sample() else { return false };
        if !self.read_node() {
            return false;
        }
        let host = self.network_host();

        let last_frame = self.replication.applied_frame.replace(Some(sample.from.clone()));
        let are_lists_new = last_frame.is_none_or(|frame| frame.bytes != sample.from.bytes);
        if are_lists_new || network.now().is_multiple_of(LOOK_UP_PERIOD) {
            self.check(self.character.apply_public_lists(&sample.from, &host));
        }

        let was_owner = self.replication.was_owner.take();
        let ease_time = was_owner.then(|| network.settings().correction_time);
        self.reckon_live_tick(delta);
        let place = |position, carrier| self.drawn_position(position, carrier, delta);
        self.character.core_mut().apply_public_sample(&sample, place, delta, ease_time, &host);
        self.character.core_mut().let_heavy_bodies_pass(&host);
        self.write_node();
        let MoveData { base_position, target_position, .. } = self.character.core().state.data;
        self.teleport_body_if_far(base_position.distance(target_position));
        true
    }

    fn end_step(&self, role: Role, delta: f32) {
        if role != Role::Authority {
            let mut client_events = self.replication.client_events.borrow_mut();
            client_events.update(&mut self.character.core_mut(), delta);
        }
        self.publish_move();
    }

    fn encode_input(&self) -> Frame {
        self.read_node();
        self.character.core().pack_input()
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        // A recording is made just after the step, which has read the node.
        if audience != Audience::Recording {
            self.read_node();
        }
        self.check(match audience {
            Audience::Owner => {
                self.force_loaded_look();
                self.character.pack_for_owner(&self.network_host())
            }
            Audience::Public => self.character.pack_public(&self.network_host()),
            Audience::Recording => {
                let lists = &mut self.replication.recorded_lists.borrow_mut();
                self.character.pack_recorded(&self.network_host(), lists)
            }
        })
    }

    fn decode_state(&self, tick: Tick, frame: &Frame) -> Option<CharacterState> {
        self.check(self.character.unpack_for_owner(frame, tick.into(), &self.network_host()))
    }

    fn pose_in(state: &CharacterState) -> Option<Affine3A> {
        let rotation = state.orientation.body_rotation();
        Some(Affine3A::from_rotation_translation(rotation, state.data.target_position))
    }

    fn pose_in_public_state(&self, frame: Rc<Frame>) -> Option<Affine3A> {
        Some(ns_kcc::Character::public_pose(&frame, &self.network_host()))
    }

    fn predicted_state(&self, _tick: Tick) -> CharacterState {
        self.character.core().state.clone()
    }

    fn difference(predicted: &CharacterState, actual: &CharacterState) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn prepare_rollback(&self) -> bool {
        N::prepare_step(self) && self.read_node()
    }

    fn restore(&self, tick: Tick, state: &CharacterState, delta: f32) -> BeforeRollback {
        let now = self.host().tick();
        let before = self.character.core_mut().begin_rollback(state, tick.into(), now);
        self.write_node();
        self.rewrite_position(tick, state.data.target_position, delta);
        before
    }

    fn replay(&self, _: &mut BeforeRollback, tick: Tick, input: &Frame, delta: f32) {
        self.character.core_mut().apply_input(input, false);
        if self.take_requests().leave_seat {
            self.replay_exit();
        }
        self.predict_exit_from_lost_seat();
        self.simulate(delta.min(MAX_MOVE_TIME));
        let position = self.character.core().state.data.target_position;
        self.rewrite_position(tick, position, delta);
    }

    fn end_rollback(&self, before: BeforeRollback, _delta: f32) -> f32 {
        let ease_time = self.entity.network.settings().correction_time;
        let distance = self.character.core_mut().end_rollback(before, ease_time);
        self.write_node();
        self.teleport_body_if_far(distance);
        // Scripts run before the next move, and must find the visual where it was.
        N::after_move(&self.host(), self.colliding_pose());
        distance
    }

    fn as_group_body(self: Rc<Self>) -> Option<Rc<dyn GroupBody>> {
        Some(self)
    }

    fn role_changed(&self, before: Role) {
        self.membership.end(&self.entity.network);
        GroupBody::leave(self);
        self.take_drawn_offset();
        let replication = &self.replication;
        replication.applied_frame.take();
        replication.was_owner.set(before == Role::Owner);
        if !matches!(before, Role::Owner | Role::Observer) {
            replication.client_events.borrow_mut().restart_counts();
        }
        if self.entity.network.role() == Role::Authority {
            // The copy simulates on its own from now on, so it must find its ground and its zones.
            let core = &mut *self.character.core_mut();
            core.place(core.state.data.target_position).ok();
        } else if before == Role::Authority {
            // The game has heard of these sources from the copy's own moves.
            replication.client_events.borrow_mut().accept_sources(&self.character.core().state);
        }
        self.write_capsule();
    }

    /// The inputs of a new controller start out neutral.
    fn controller_changed(&self) {
        self.character.core_mut().state.input = CharacterInput::default();
        self.node.controller_changed();
    }

    fn dependencies(&self) -> Vec<ObjectId> {
        let state = &self.character.core().state;
        let sources = state.source_ids().chain(state.modifiers.iter().copied());
        sources.chain(state.seat).chain(state.load.map(|load| load.node)).collect()
    }

    fn carriers(&self) -> Vec<ObjectId> {
        let state = &self.character.core().state;
        let underfoot = state.carrier.and_then(|carrier| self.node.object_of(carrier.body));
        underfoot.into_iter().chain(state.seat).collect()
    }

    fn as_parallel_step(self: Rc<Self>) -> Option<Rc<dyn ParallelStep>> {
        Some(self)
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn waits_for_tweens(&self) -> bool {
        let state = &self.character.core().state;
        state.carrier.is_some()
            && state.data.ground.is_some_and(|ground| self.node.may_be_tweened(ground.body))
    }

    fn is_drawn(&self) -> bool {
        self.node.has_visual()
            || !self.character.is_asleep() && self.character.core().has_frame_callback()
    }

    fn draw(&self, _delta: f32) {
        if self.read_node() {
            N::draw(&self.host());
        }
    }
}
