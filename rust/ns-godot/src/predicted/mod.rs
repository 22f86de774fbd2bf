//! The class `NsPredicted`, and the engine's side of `ns_world::script`.
//!
//! The node's parent is called the *host* here. Its script has `_predicted_tick`, and the listed
//! properties are its own or those of nodes under it.

mod bodies;
mod casts;
mod class;
mod drawing;
mod node;
mod properties;
mod set_up;
mod undeclared;
mod values;

/// The method of the host's script that simulates one tick.
const TICK_METHOD: &str = "_predicted_tick";

/// One `NsPredicted`'s script: its state, its rules and its node.
type ScriptSimulation = ns_world::script::PredictedScript<node::PredictedNode>;

pub use self::bodies::bodies_moved_with;
pub use self::set_up::{is_replicated_otherwise, predicted_child};
