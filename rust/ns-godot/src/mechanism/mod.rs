//! The class `NsMechanism`. The rules are in `ns_world::mechanism`.

mod action;
mod class;
mod node;
