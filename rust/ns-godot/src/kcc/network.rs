//! A character's part in multiplayer: predicting it, following it, and telling of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::obj::InstanceId;
use ns_core::ObjectId;
use ns_kcc::{CharacterEvent, CharacterInput, CharacterState, EventCounts};
use ns_net::{Announcer, Difference, Frame, Model, Outcome, Prediction, Tick};

use super::simulation::CharacterSimulation;
use crate::network::{self, Audience, Link, Replica, Role};
use crate::support::controller::Controller;

/// A remote copy looks its seat and its providers up again this often, in ticks: one may have come late.
const LOOK_UP_PERIOD: u32 = 30;

#[derive(Default)]
pub struct CharacterNetwork {
    pub link: Link,
    prediction: RefCell<Prediction<CharacterState>>,
    /// This tick's input, as it was sent.
    sent: RefCell<Frame>,
    /// The frame whose seat, interactions and variables a remote copy has.
    adopted: RefCell<Option<Rc<Frame>>>,
    /// The copy has gone from predicting to following, which puts it back in time.
    is_falling_back: Cell<bool>,
    /// On the server: the count of turns from before a load that no client has been told of yet.
    turns_before_load: Cell<Option<u8>>,
    announcers: RefCell<[Announcer; ns_kcc::EventCounts::KINDS]>,
    hit_announcer: RefCell<Announcer>,
    announced_interactions: RefCell<Vec<ObjectId>>,
}

impl CharacterSimulation {
    /// Whether the network makes this character's moves, whatever `manual_update` says.
    pub fn is_moved_by_network(&self) -> bool {
        self.network.link.role() != Role::Authority || self.network.link.remote_input().is_some()
    }

    /// Whether what a script does to the character counts: on a client, only a processor's doing does.
    pub fn decides(&self) -> bool {
        self.is_moving.get() || !self.network.link.role().is_following()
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
        if !self.network.link.subscribers().is_empty() {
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

    pub fn step_on_network(&self, delta: f32) {
        match self.network.link.role() {
            Role::Authority => {
                if let Some(input) = self.network.link.remote_input().filter(|_| self.read_node()) {
                    self.impose_loaded_look();
                    self.character.core_mut().apply_input(&input.frame, input.is_repeat);
                } else if self.controller.get().is_player() && !self.is_controlled_here() {
                    // The connection has ended, and with it the input of that peer.
                    self.character.core_mut().state.input = CharacterInput::default();
                }
                self.make_move(delta);
            }
            Role::Owner => self.predict(delta),
            Role::Observer => self.follow(delta),
            Role::Waiting | Role::Hidden => {}
        }
    }

    fn predict(&self, delta: f32) {
        if !self.read_node() {
            return;
        }
        if let Some((tick, frame)) = self.network.link.take_server_state() {
            self.reconcile(tick, &frame, delta);
        }
        let (input, held) = (self.network.sent.take(), self.character.core().state.input.clone());
        self.character.core_mut().apply_input(&input, false);
        let applied = CharacterInput { jump: false, ..self.character.core().state.input.clone() };
        let has_moved = self.simulate(delta);
        {
            let state = &mut self.character.core_mut().state;
            // What a processor has asked for in the move goes to the server with the next input.
            if state.input == applied {
                state.input = CharacterInput { jump: false, ..held };
            }
            self.network.prediction.borrow_mut().record(network::now(), input, state.clone());
        }
        if has_moved {
            self.announce(delta);
            self.publish_move();
        }
    }

    fn reconcile(&self, tick: Tick, frame: &Frame, delta: f32) {
        let state = self.character.unpack_for_owner(frame, tick.into(), &self.wire_host());
        let Some(state) = self.check(state) else { return };
        let (link, before) = (&self.network.link, self.character.core().before_rewind());
        let (settings, mut prediction) = (link.settings(), self.network.prediction.take());
        let (model, last) = (&mut CharacterReplay { simulation: self, delta }, network::now() - 1);
        let outcome = prediction.reconcile(model, (tick, state), last, settings.always_replay);
        self.network.prediction.replace(prediction);
        if outcome != Outcome::Confirmed {
            let distance = self.character.core_mut().after_rewind(before, settings.correction_time);
            self.write_node();
            self.stop_racing_if_far(distance);
            link.note_outcome(&outcome, distance);
        }
    }

    fn follow(&self, delta: f32) {
        let Some(sample) = self.network.link.sample().filter(|_| self.read_node()) else { return };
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
            .then(|| self.network.link.settings().correction_time);
        self.character.core_mut().show(&sample, delta, ease_time, &host);
        self.character.core_mut().let_heavy_bodies_pass(&host);
        self.write_node();
        let distance = {
            let data = &self.character.core().state.data;
            data.base_position.distance(data.target_position)
        };
        self.stop_racing_if_far(distance);
        self.announce(delta);
        self.publish_move();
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

struct CharacterReplay<'a> {
    simulation: &'a CharacterSimulation,
    delta: f32,
}

impl Model for CharacterReplay<'_> {
    type State = CharacterState;

    fn difference(
        &self,
        predicted: &CharacterState,
        actual: &CharacterState,
    ) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn restore(&mut self, tick: Tick, state: &CharacterState) {
        self.simulation.character.core_mut().rewind_to(state, tick.into(), &self.simulation.host());
        self.simulation.write_node();
    }

    fn replay(&mut self, _: Tick, input: &Frame) -> CharacterState {
        self.simulation.character.core_mut().apply_input(input, false);
        self.simulation.simulate(self.delta);
        self.simulation.character.core().state.clone()
    }
}

impl Replica for CharacterSimulation {
    fn controller(&self) -> Option<Controller> {
        Some(self.controller.get())
    }

    fn dependencies(&self) -> Vec<InstanceId> {
        let state = &self.character.core().state;
        let zones = state.sources.iter().map(|it| it.subject);
        let ids = zones.chain(state.modifiers.iter().copied()).chain(state.seat);
        ids.filter_map(|id| InstanceId::try_from_i64(id.0.cast_signed())).collect()
    }

    fn adopt_controller(&self, controller: Controller) {
        self.set_controller(controller);
    }

    fn role_changed(&self, before: Role) {
        let (network, role) = (&self.network, self.network.link.role());
        network.prediction.borrow_mut().clear();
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

    fn capture(&self, audience: Audience) -> Option<Frame> {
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

    fn input(&self) -> Frame {
        self.read_node();
        let frame = self.character.core().pack_input();
        self.network.sent.replace(frame.clone());
        frame
    }
}
