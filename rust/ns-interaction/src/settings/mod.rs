//! What a designer sets. The comments on the rows are the editor's help.

mod action;
mod actor;
mod condition;
mod user;
mod view;

pub use action::{ActionSettings, Authority, CancelOn, Trigger, Visibility};
pub use actor::ActorSettings;
pub use condition::{ConditionKind, ConditionSettings};
pub use user::{Mode, UserSettings};
pub use view::{TraceShape, ViewMode, ViewSettings};
