//! The state behind each node, and what it does in a tick.

mod action;
mod actor;
mod run;
mod sensor;
mod sight;
mod user;
mod view;

pub use action::ActionLink;
pub use actor::ActorLink;
pub use run::{RunHandle, RunLink};
pub use sensor::SensorLink;
pub use user::UserLink;
pub use view::View;
