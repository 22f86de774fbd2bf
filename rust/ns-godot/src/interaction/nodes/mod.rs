//! The state behind each interaction node, and what it does as the node enters and leaves the tree.
//!
//! A node holds its state in an `Rc`. The tick and the rules share that, so they never bind the
//! node.

mod action;
mod actor;
mod run;
mod sensor;
mod user;
mod view;

pub use action::GodotAction;
pub use actor::{GodotActor, record_next_exit};
pub use run::{GodotRun, RunHandle};
pub use sensor::GodotSensor;
pub use user::GodotUser;
