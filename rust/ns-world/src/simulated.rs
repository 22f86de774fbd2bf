//! The one trait that a kind of simulated thing implements.

use std::rc::Rc;

use glam::Affine3A;
use ns_core::{ObjectId, Tick};
use ns_net::level::Saveable;
use ns_net::{Audience, Difference, Frame, RemoteInput, Role};

use crate::{Entity, GroupBody, ParallelStep, Phase};

/// Says when a step's result is known, and so when a client records it as its prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integration {
    /// The step itself moves the thing, as it does a character. The result is recorded at once.
    InStep,
    /// As `InStep`, but later steps of the tick may change the thing too, as they may a predicted script.
    /// The result is recorded once more at the start of the next tick.
    InTick,
    /// The step only pushes a rigid body, as it does a vehicle, and the engine moves that afterwards.
    /// The result is recorded at the start of the next tick, before any script.
    ByEngine,
}

/// A thing with a state and an input, which is stepped on each tick and predicted by its controller.
///
/// The thing holds an [`Entity`], which calls these methods according to the role of this machine's
/// copy. All of them may run scripts, so they take `&self`, and the state is in cells.
pub trait Simulated: Sized + 'static {
    /// All that changes from tick to tick, and so must be restored in a rollback.
    type State;
    /// What a rollback keeps from its start to its end, such as the player's present input.
    type Rollback;

    /// The part of the step in which it moves.
    const PHASE: Phase;
    /// When a step's result is known.
    const INTEGRATION: Integration = Integration::InStep;

    /// The entity that the thing holds.
    fn entity(&self) -> &Entity<Self>;

    // The step. Each of the three methods that simulate returns whether it has.

    /// Prepares a step. Returns the seconds to simulate, or `None` to leave this tick out.
    fn begin_step(&self, delta: f32) -> Option<f32> {
        Some(delta)
    }

    /// Steps the authority. `input` is a client's, if one controls the thing. Otherwise the thing
    /// uses the input that scripts on this machine have given it.
    fn step_as_authority(&self, input: Option<RemoteInput>, delta: f32) -> bool;

    /// Steps the copy that predicts, with the input that has just been sent to the server.
    fn step_as_owner(&self, input: &Frame, delta: f32) -> bool;

    /// Moves a copy that follows the server to the time of [`ns_net::NetworkHandle::sample`].
    fn step_as_observer(&self, delta: f32) -> bool;

    /// Keeps a copy still that has no state from the server.
    fn hold_still(&self, _role: Role) {}

    /// Emits the signals of a step that has simulated. It is never called in a replay.
    fn end_step(&self, _role: Role, _delta: f32) {}

    // What travels.

    /// On the controlling client: packs the input that scripts have given for this tick.
    fn encode_input(&self) -> Frame;

    /// On the server: packs the whole state for the owner, or what observers see of it.
    fn encode_state(&self, audience: Audience) -> Option<Frame>;

    /// On the owner: unpacks the server's whole state, which holds at the end of `tick` here.
    fn decode_state(&self, tick: Tick, frame: &Frame) -> Option<Self::State>;

    /// The thing's pose in a state from [`Self::decode_state`], if it has one.
    fn pose_in(_state: &Self::State) -> Option<Affine3A> {
        None
    }

    /// On an observer: the thing's pose in a public state, if it has one.
    fn pose_in_public_state(&self, _frame: Rc<Frame>) -> Option<Affine3A> {
        None
    }

    // Rollback, on the owner.

    /// The present state, which is recorded as the prediction for the end of `tick`.
    fn predicted_state(&self, tick: Tick) -> Self::State;

    /// The first field in which two states differ by enough to need a replay.
    fn difference(predicted: &Self::State, actual: &Self::State) -> Option<Difference>;

    /// Goes back to `state`, as that of the end of `tick`.
    fn restore(&self, tick: Tick, state: &Self::State, delta: f32) -> Self::Rollback;

    /// Runs `tick` again, with no signals. The others in the predicted group run it too, in the order
    /// of the phases.
    fn replay(&self, rollback: &mut Self::Rollback, tick: Tick, input: &Frame, delta: f32);

    /// Ends a rollback, and starts to ease over the jump. Returns how far the thing has moved.
    fn end_rollback(&self, rollback: Self::Rollback, delta: f32) -> f32;

    /// Runs before the server's state is compared or restored. Returns false if the thing cannot be
    /// rolled back now.
    fn prepare_rollback(&self) -> bool {
        true
    }

    // The rest is optional.

    /// Whether clients follow the server. If not, every copy is an authority.
    fn is_replicated(&self) -> bool {
        true
    }

    /// The thing's body, if it takes up room. The predicted group then holds what it may touch, and
    /// other clients predict it when they may touch it.
    fn as_group_body(self: Rc<Self>) -> Option<Rc<dyn GroupBody>> {
        None
    }

    /// The parts of the thing's step, if one of those can run on another thread.
    fn as_parallel_step(self: Rc<Self>) -> Option<Rc<dyn ParallelStep>> {
        None
    }

    /// The thing's part in checkpoints. A thing that has none is not recorded either.
    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        None
    }

    /// The copy's role has changed, and was `before`.
    fn role_changed(&self, _before: Role) {}

    /// The entity's controller has changed.
    fn controller_changed(&self) {}

    /// As [`ns_net::Replicated::removed`].
    fn removed(&self) {}

    /// As [`ns_net::Replicated::dependencies`].
    fn dependencies(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// As [`ns_net::Replicated::carriers`].
    fn carriers(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// As [`ns_net::Replicated::towed_bodies`].
    fn towed_bodies(&self) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Whether it rides on a node that a physics tween may be about to move.
    fn waits_for_tweens(&self) -> bool {
        false
    }

    /// Whether [`Self::draw`] has anything to do.
    fn is_drawn(&self) -> bool {
        true
    }

    /// Updates what is drawn, once a frame.
    fn draw(&self, _delta: f32) {}
}
