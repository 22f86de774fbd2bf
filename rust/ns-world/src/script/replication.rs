//! How each peer steps a predicted script.
//!
//! - The *authority* runs the tick with the controller's input.
//! - An *owner* runs the same tick ahead of the server, and is rolled back when the server disagrees.
//!   If nobody controls the script, every client is an owner.
//! - An *observer* runs nothing. It [shows](super::observer) the public properties, a little in the past.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::Motion;
use ns_core::{Ease, SERVER, Tick, Variable};
use ns_net::level::Saveable;
use ns_net::{Audience, Difference, Frame, RemoteInput, Role};
use serde::de::DeserializeOwned;

use super::state::{PublicScriptState, encode};
use super::{PredictedScript, ScriptNode, ScriptProblem, ScriptState, input};
use crate::{Entity, Integration, Phase, Simulated};

/// A correction that moves the node farther than this is a teleport, and is not eased, in metres.
const MAX_EASED_DISTANCE: f32 = 10.0;
/// An eased gap closes no more slowly than this, in m/s.
const MIN_EASE_SPEED: f32 = 0.05;

/// A script as it was before a rollback.
pub struct BeforeRollback {
    inputs: Vec<Variable>,
    pose: Option<Affine3A>,
}

impl<N: ScriptNode> PredictedScript<N> {
    /// Decodes a state from the server. If that has other declarations, this is reported.
    pub(super) fn decode<T: DeserializeOwned>(&self, frame: &Frame) -> Option<T> {
        let (checksum, state): (u16, T) = postcard::from_bytes(&frame.bytes).ok()?;
        if checksum != self.declarations().checksum() {
            self.node.report(ScriptProblem::OtherDeclarations);
            return None;
        }
        Some(state)
    }

    /// Goes on drawing the node at `old_pose`, from where it has just been moved, and then closes that
    /// gap. Returns how far it has been moved.
    pub(super) fn ease_from(&self, old_pose: Option<Affine3A>) -> f32 {
        let (Some(old_pose), Some(new_pose)) = (old_pose, self.node.pose()) else { return 0.0 };
        if old_pose == new_pose {
            return 0.0;
        }
        let jump = Vec3::from(old_pose.translation - new_pose.translation);
        let turn = Motion::at(old_pose).rotation() * Motion::at(new_pose).rotation().inverse();
        let earlier = self.ease.get().unwrap_or_default();
        let ease = Ease {
            position: earlier.position + jump,
            rotation: (earlier.rotation * turn).normalize(),
            time: self.entity.network.settings().correction_time,
        };
        self.ease.set((jump.length() <= MAX_EASED_DISTANCE).then_some(ease));
        self.node.draw_with_gap(self.ease.get());
        jump.length()
    }

    fn fade_ease(&self, delta: f32) {
        if let Some(ease) = self.ease.get() {
            self.ease.set(ease.faded(delta, MIN_EASE_SPEED));
            self.node.draw_with_gap(self.ease.get());
        }
    }
}

impl<N: ScriptNode> Simulated for PredictedScript<N> {
    type State = ScriptState;
    type Rollback = BeforeRollback;

    const PHASE: Phase = Phase::Scripts;
    const INTEGRATION: Integration = Integration::InTick;

    fn entity(&self) -> &Entity<Self> {
        &self.entity
    }

    fn begin_step(&self, delta: f32) -> Option<f32> {
        self.refresh();
        // While the engine's time scale is zero, ticks come with no time in them.
        (delta > 0.0).then_some(delta)
    }

    fn step_as_authority(&self, input: Option<RemoteInput>, delta: f32) -> bool {
        let network = &self.entity.network;
        match input {
            Some(input) => drop(self.run_tick(&input.frame, delta)),
            None if network.controlling_peer() == Some(network.local_peer(|| Some(SERVER))) => {
                self.run_tick_with_own_input(&self.encode_input(), delta);
            }
            None => drop(self.run_tick(&Frame::default(), delta)),
        }
        true
    }

    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool {
        if self.entity.controller().is_nobody() {
            self.run_tick(input, delta);
        } else {
            self.run_tick_with_own_input(input, delta);
        }
        true
    }

    fn step_as_observer(&self, _delta: f32) -> bool {
        self.show_public_state().is_some()
    }

    fn hold_still(&self, _role: Role) {
        if self.waits_to_appear() {
            self.set_active(false);
        }
    }

    fn end_step(&self, _role: Role, delta: f32) {
        self.fade_ease(delta);
        self.emit_events(delta);
        self.update_lifetime(delta);
    }

    fn encode_input(&self) -> Frame {
        input::pack(&self.read_inputs())
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        self.refresh();
        let state = self.state();
        let checksum = state.declarations.checksum();
        let bytes = match audience {
            Audience::Owner => encode(&(checksum, state)),
            Audience::Public | Audience::Recording => {
                let public = state.declarations.public_state();
                let values = public.filter_map(|(index, _)| state.values.get(index).cloned());
                let public_state = PublicScriptState {
                    values: values.collect(),
                    is_despawned: state.built_in.is_despawned,
                    events: state.built_in.events,
                };
                encode(&(checksum, public_state))
            }
        };
        Some(Frame { bytes, ..Frame::default() })
    }

    fn decode_state(&self, _tick: Tick, frame: &Frame) -> Option<ScriptState> {
        let state: ScriptState = self.decode(frame)?;
        Some(ScriptState { declarations: self.declarations(), ..state })
    }

    fn predicted_state(&self, _tick: Tick) -> ScriptState {
        self.state()
    }

    fn difference(predicted: &ScriptState, actual: &ScriptState) -> Option<Difference> {
        predicted.difference(actual)
    }

    fn restore(&self, tick: Tick, state: &ScriptState, _delta: f32) -> BeforeRollback {
        let is_controlled = !self.entity.controller().is_nobody();
        let inputs = if is_controlled { self.read_inputs() } else { Vec::new() };
        // A node that was not shown appears in its place.
        let pose = self.node.pose().filter(|_| self.is_active());
        self.replayed_tick.set(Some(tick));
        self.note_restored();
        self.set_state(state);
        self.node.publish_bodies(Some(tick));
        BeforeRollback { inputs, pose }
    }

    fn replay(&self, _: &mut BeforeRollback, tick: Tick, input: &Frame, delta: f32) {
        self.replayed_tick.set(Some(tick));
        if self.is_due_in_replay(tick) {
            self.run_tick(input, delta);
        }
    }

    fn end_rollback(&self, before: BeforeRollback, delta: f32) -> f32 {
        self.replayed_tick.set(None);
        self.write_inputs(&before.inputs);
        self.settle_spawns(delta);
        self.ease_from(before.pose)
    }

    fn role_changed(&self, before: Role) {
        self.was_owner.set(before == Role::Owner);
        // A spawned node's first events are news. Those of any other happened before this copy was there.
        let was_watching = matches!(before, Role::Owner | Role::Observer);
        if self.role().is_following() && !was_watching && !self.entity.network.is_spawned() {
            self.emitted_events.borrow_mut().skip_next_log();
        }
        // A copy that carries on offline keeps the controller that the server last gave it.
        if self.role() == Role::Authority && was_watching && self.inherited_controller().is_none() {
            self.chosen_controller.set(self.entity.controller());
        }
        if self.waits_to_appear() {
            self.set_active(false);
        }
        self.free_if_no_longer_sent();
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn controller_changed(&self) {
        self.node.controller_changed();
    }

    fn removed(&self) {
        self.free();
    }

    /// Processors and `_vehicle_step` run after this script's step. Their events come in the same frame.
    fn draw(&self, _delta: f32) {
        if matches!(self.role(), Role::Authority | Role::Owner) {
            self.emit_events(0.0);
        }
    }
}
