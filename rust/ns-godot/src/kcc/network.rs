//! A character's part in multiplayer: predicting it, following it, and telling of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::ObjectId;
use ns_kcc::{CharacterEvent, CharacterInput, CharacterState, EventCounts};
use ns_net::{Difference, EventCounter, Frame, RemoteInput, Tick};
use ns_world::{Entity, Phase, Simulated};

use super::simulation::CharacterSimulation;
use ns_net::Audience;

use crate::network;
use ns_net::Role;

/// A remote copy looks its seat and its providers up again this often, in ticks: one may have come late.
const LOOK_UP_PERIOD: u32 = 30;

#[derive(Default)]
pub struct CharacterNetwork {
    /// The frame whose seat, interactions and variables a remote copy has.
    adopted: RefCell<Option<Rc<Frame>>>,
    /// The copy has gone from predicting to following, which puts it back in time.
    is_falling_back: Cell<bool>,
    /// On the server: the count of turns from before a load that no client has been told of yet.
    turns_before_load: Cell<Option<u8>>,
    announcers: RefCell<[EventCounter; ns_kcc::EventCounts::KINDS]>,
    hit_announcer: RefCell<EventCounter>,
    announced_interactions: RefCell<Vec<ObjectId>>,
}

impl CharacterSimulation {
    /// Whether the network makes this character's moves, whatever `manual_update` says.
    pub fn is_moved_by_network(&self) -> bool {
        self.entity.network.role() != Role::Authority
            || self.entity.network.remote_input().is_some()
    }

    /// Whether what a script does to the character counts: on a client, only a processor's doing does.
    pub fn decides(&self) -> bool {
        self.is_moving.get() || !self.entity.network.role().is_following()
    }

    /// As [`Self::decides`], and if not, warns once that `call` does nothing.
    pub fn may_call(&self, call: &str) -> bool {
        let decides = self.decides();
        if !decides {
            let advice = "do it on the server, or in a KCCProcessor, which is predicted and can \
                          read what the player's script passes to set_input()";
            self.warn_of_server_call(call, advice);
        }
        decides
    }

    /// As [`Self::may_call`] for a property. A client may write the value that it has anyway.
    pub fn may_set(&self, property: &str, is_change: bool) -> bool {
        self.decides() || is_change && self.may_call(&format!("setting {property}"))
    }

    pub fn warn_of_server_call(&self, call: &str, advice: &str) {
        self.body
            .node()
            .inspect(|node| network::warn_of_server_call(&self.once, node, call, advice));
    }

    /// Call after a saved state has replaced one with the tally `before`.
    pub fn note_load(&self, before: EventCounts) {
        self.network.turns_before_load.update(|turns| turns.or(Some(before.turns)));
        // Clients emit a signal for each step of a count, and a load has no signals.
        if !self.entity.network.subscribers().is_empty() {
            let state = &mut self.character.core_mut().state;
            state.event_counts.take_event_counts(before);
            state.impacts.forget();
        }
    }

    /// Makes a loaded look count as a turn by the game, so that the client's own look gives way to
    /// it. This waits until a client controls the character, because it changes the state's bits.
    fn impose_loaded_look(&self) {
        if let Some(turns) = self.network.turns_before_load.take() {
            // A client's new copy starts at zero.
            self.character.core_mut().state.event_counts.turns = turns.wrapping_add(1).max(1);
        }
    }

    fn follow(&self, delta: f32) -> bool {
        let Some(sample) = self.entity.network.sample().filter(|_| self.read_node()) else {
            return false;
        };
        let host = self.wire_host();
        let adopted = self.network.adopted.replace(Some(sample.from.clone()));
        if adopted.is_none_or(|it| it.bytes != sample.from.bytes)
            || network::now().is_multiple_of(LOOK_UP_PERIOD)
        {
            self.check(self.character.adopt_company(&sample.from, &host));
        }
        let ease_time = self
            .network
            .is_falling_back
            .take()
            .then(|| self.entity.network.settings().correction_time);
        self.character.core_mut().show(&sample, delta, ease_time, &host);
        self.character.core_mut().let_heavy_bodies_pass(&host);
        self.write_node();
        let distance = {
            let data = &self.character.core().state.data;
            data.base_position.distance(data.target_position)
        };
        self.stop_racing_if_far(distance);
        true
    }

    fn stop_racing_if_far(&self, distance: f32) {
        if distance > self.character.core().height() {
            self.stop_body_racing();
        }
    }

    /// Replaces the events of this tick with those that the state has and the game has not heard of.
    fn announce(&self, delta: f32) {
        let core = &mut *self.character.core_mut();
        let started: Vec<ObjectId> = core.state.sources.iter().map(|it| it.subject).collect();
        let before = self.network.announced_interactions.replace(started.clone());
        core.events.clear();
        core.events.extend(
            before
                .iter()
                .filter(|id| !started.contains(id))
                .map(|id| CharacterEvent::SourceStopped(*id)),
        );
        core.events.extend(
            started
                .iter()
                .filter(|id| !before.contains(id))
                .map(|id| CharacterEvent::SourceStarted(*id)),
        );
        let impacts = &core.state.impacts;
        let new_hits = self.network.hit_announcer.borrow_mut().follow(impacts.count, delta);
        core.events.extend(impacts.latest(new_hits).iter().copied().map(CharacterEvent::HitBy));
        let (event_counts, mut announcers) =
            (core.state.event_counts, self.network.announcers.borrow_mut());
        for ((announcer, count), event) in
            announcers.iter_mut().zip(event_counts.counts()).zip(event_counts.events())
        {
            core.events.extend(std::iter::repeat_n(event, announcer.follow(count, delta).into()));
        }
    }
}

impl Simulated for CharacterSimulation {
    type State = CharacterState;
    type Rollback = ns_kcc::BeforeRollback;

    const PHASE: Phase = Phase::Characters;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn begin_step(&self, delta: f32) -> Option<f32> {
        let is_automatic =
            !self.character.core().settings.manual_update || self.is_moved_by_network();
        let is_here = self.stays_in_space();
        // With `Engine.time_scale` at zero, ticks come with no time in them.
        if !is_automatic || !is_here || delta < ns_kcc::MIN_MOVE_TIME {
            return None;
        }
        self.character.end_replay();
        let can_move = self.entity.network.role() != Role::Owner || self.read_node();
        can_move.then_some(delta.min(ns_kcc::MAX_MOVE_TIME))
    }

    fn step_as_authority(&self, input: Option<RemoteInput>, delta: f32) -> bool {
        if let Some(input) = input
            && self.read_node()
        {
            self.impose_loaded_look();
            self.character.core_mut().apply_input(&input.frame, input.is_repeat);
        } else if self.entity.controller().is_player() && !self.is_controlled_here() {
            // The connection has ended, and with it the input of that peer.
            self.character.core_mut().state.input = CharacterInput::default();
        }
        self.settle_seat();
        self.simulate(delta)
    }

    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool {
        let held = self.character.core().state.input.clone();
        self.character.core_mut().apply_input(input, false);
        let applied = CharacterInput { jump: false, ..self.character.core().state.input.clone() };
        let has_moved = self.simulate(delta);
        // What a processor has asked for in the move goes to the server with the next input.
        let state = &mut self.character.core_mut().state;
        if state.input == applied {
            state.input = CharacterInput { jump: false, ..held };
        }
        has_moved
    }

    fn step_as_observer(&self, delta: f32) -> bool {
        self.follow(delta)
    }

    fn end_step(&self, role: Role, delta: f32) {
        if role != Role::Authority {
            self.announce(delta);
        }
        self.publish_move();
    }

    fn decode_state(&self, tick: Tick, frame: &Frame) -> Option<CharacterState> {
        self.check(self.character.unpack_for_owner(frame, tick.into(), &self.wire_host()))
    }

    fn predicted_state(&self, _: Tick) -> CharacterState {
        self.character.core().state.clone()
    }

    fn difference(predicted: &CharacterState, actual: &CharacterState) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn restore(&self, tick: Tick, state: &CharacterState, _: f32) -> Self::Rollback {
        let present = self.character.core().before_rewind();
        self.character.core_mut().rewind_to(state, tick.into(), &self.host());
        self.write_node();
        present
    }

    fn replay(
        &self,
        _: &mut Self::Rollback,
        tick: Tick,
        input: &Frame,
        delta: f32,
    ) -> CharacterState {
        self.character.core_mut().apply_input(input, false);
        self.simulate(delta);
        self.predicted_state(tick)
    }

    fn end_rollback(&self, present: Self::Rollback, _is_hand_over: bool, _: f32) -> f32 {
        let ease_time = self.entity.network.settings().correction_time;
        let distance = self.character.core_mut().after_rewind(present, ease_time);
        self.write_node();
        self.stop_racing_if_far(distance);
        distance
    }

    fn dependencies(&self) -> Vec<ObjectId> {
        let state = &self.character.core().state;
        let zones = state.sources.iter().map(|it| it.subject);
        zones.chain(state.modifiers.iter().copied()).chain(state.seat).collect()
    }

    /// The new controller's inputs start out neutral.
    fn controller_changed(&self) {
        self.character.core_mut().state.input = CharacterInput::default();
        if let Some(mut node) = self.body.node() {
            node.emit_signal("controller_changed", &[]);
        }
    }

    fn waits_for_tweens(&self) -> bool {
        self.rides_unsynchronised_platform()
    }

    fn is_drawn(&self) -> bool {
        self.has_anything_to_draw()
    }

    fn draw(&self, _: f32) {
        self.draw_frame();
    }

    fn role_changed(&self, before: Role) {
        let (network, role) = (&self.network, self.entity.network.role());
        network.adopted.take();
        network.is_falling_back.set(before == Role::Owner);
        if !matches!(before, Role::Owner | Role::Observer) {
            network.announcers.take();
            network.hit_announcer.take();
        }
        if role == Role::Authority {
            let core = &mut *self.character.core_mut();
            core.place(core.state.data.target_position).ok();
        } else if before == Role::Authority {
            let started = self.character.core().state.sources.iter().map(|it| it.subject).collect();
            network.announced_interactions.replace(started);
        }
        self.write_shape();
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        self.read_node();
        if audience == Audience::Owner {
            self.impose_loaded_look();
        }
        let host = self.wire_host();
        self.check(match audience {
            Audience::Owner => self.character.pack_for_owner(&host),
            Audience::Public => self.character.pack_public(&host),
        })
    }

    fn encode_input(&self) -> Frame {
        self.read_node();
        self.character.core().pack_input()
    }
}
