//! What a predicted script needs from the engine.

use std::rc::Rc;

use glam::Affine3A;
use ns_core::{Ease, ObjectId, Tick, Variable};

use super::events::{MAX_EVENT_NAMES, MAX_EVENTS_PER_TICK};
use super::{PredictedScript, PropertyValue, ScriptDeclarations};

/// A mistake of the game's, which the node reports to its author.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ScriptProblem<'a> {
    #[error(
        "the state property \"{0}\" is NaN or infinite after _predicted_tick, and has been set back"
    )]
    StateNotFinite(&'a str),
    #[error(
        "the input \"{0}\" has a value that it cannot carry, and has been cut. An input keeps the \
         type that it had at first, a text has at most 256 bytes, a number goes from -1 to 1, and a \
         vector has a length of at most 1. For other limits, give it an entry in input_ranges"
    )]
    InputCut(&'a str),
    #[error(
        "the server's copy has other state_properties, public_properties or input_properties, so its \
         state is ignored. Every peer must have the same lists"
    )]
    OtherDeclarations,
    #[error(
        "emit_once() has dropped an event. A script can emit {MAX_EVENTS_PER_TICK} in a tick, under \
         {MAX_EVENT_NAMES} names in all: put what varies into the arguments"
    )]
    TooManyEvents,
    /// A call on a client that is not part of a prediction.
    #[error("{0} has no effect on a client")]
    NotPredicted(&'a str),
}

/// The node whose script is predicted. Any method may run scripts, which may free the node.
pub trait ScriptNode: Sized + 'static {
    /// A scene that can be spawned.
    type Scene;

    /// Reads the script's lists of properties, if they are new or have been edited. Properties are then
    /// named by their indices in the result.
    fn take_new_declarations(&self) -> Option<ScriptDeclarations>;
    /// The value of a state property. It is `None` after an error, which has been reported.
    fn read_state(&self, index: usize) -> Option<PropertyValue>;
    /// Sets a state property.
    fn write_state(&self, index: usize, value: &PropertyValue);
    /// The value of an input property. It is `None` after an error, which has been reported.
    fn read_input(&self, index: usize) -> Option<Variable>;
    /// Sets an input property.
    fn write_input(&self, index: usize, value: &Variable);

    /// Calls `_predicted_tick`. If `checks_variables`, it warns of undeclared ones that the call changes.
    fn run_tick(&self, delta: f32, checks_variables: bool);
    /// Tells the game of an event.
    fn emit_event(&self, name: &str, arguments: &[PropertyValue]);
    /// Tells the game that the controller has changed.
    fn controller_changed(&self);
    /// Tells the game's author of a mistake.
    fn report(&self, problem: ScriptProblem);
    /// A number that no client can guess.
    fn new_seed(&self) -> u64;

    /// The node's global transform, if it has one.
    fn pose(&self) -> Option<Affine3A>;
    /// Gives the node a global transform.
    fn set_pose(&self, pose: Affine3A);
    /// Draws the node apart from where it is by `gap`, or else in its place.
    fn draw_with_gap(&self, gap: Option<Ease>);
    /// Tells the collision scene where the node's bodies are at the end of a replayed tick, or else of
    /// the present one.
    fn publish_bodies(&self, replayed_tick: Option<Tick>);
    /// An inactive node is invisible, touches nothing and is not processed.
    fn set_active(&self, is_active: bool);
    /// The node's parent.
    fn holder(&self) -> Option<ObjectId>;
    /// Frees the node at the end of the frame.
    fn free(&self);

    /// The scene file that the node is an instance of.
    fn own_file(&self) -> Option<String> {
        None
    }
    /// The file of a scene. It is `None` if the scene has none, which has been reported.
    fn file_of(&self, scene: &Self::Scene) -> Option<String>;
    /// Adds an instance of `scene` to the tree, and returns its script. The instance's name must end in
    /// `suffix`. It is `None` after an error, which has been reported.
    fn instantiate(
        &self,
        scene: &Self::Scene,
        suffix: &str,
        pose: Affine3A,
    ) -> Option<Rc<PredictedScript<Self>>>;
}
