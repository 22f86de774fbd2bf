//! The settings that a designer sets. Each row of a `table!` becomes a property, and its comment is that
//! property's help in the editor.

mod action;
mod actor;
mod condition;
mod user;
mod view;

pub use action::{ActionSettings, Authority, CancelOn, Trigger, Visibility};
pub use actor::ActorSettings;
pub use condition::{ConditionKind, ConditionSettings};
pub use user::{UserMode, UserSettings};
pub use view::{TraceShape, ViewMode, ViewSettings};
