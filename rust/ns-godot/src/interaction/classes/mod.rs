//! One file for each class. Their doc comments are the editor's help.

mod action;
mod actor;
mod area_sensor;
mod arguments;
mod component;
mod component_runs;
mod component_targets;
mod condition;
mod config;
mod option;
mod run;
mod view_sensor;

pub use action::NsInteractionAction;
pub use actor::NsInteractableActor;
pub use area_sensor::NsInteractionAreaSensor;
pub use component::NsInteractionComponent;
pub use condition::NsInteractionCondition;
pub use config::NsInteractionConfig;
pub use option::NsInteractionOption;
pub use run::NsInteractionRun;
