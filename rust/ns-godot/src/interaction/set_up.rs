//! Mistakes in a scene. The editor shows them on the node, and a game logs them.

use godot::prelude::*;

use super::classes::{NsInteractableActor, NsInteractionComponent};
use super::links::SensorLink;
use super::scene::lineage;
use crate::editor;
use crate::support::report;

pub const NO_COMPONENT: &str = "no NsInteractionComponent was found: make one a child of the pawn, \
                                or set the sensor's component";

pub fn fault_of_action(action: &Gd<Node>) -> Option<&'static str> {
    let actor = action.get_parent().and_then(|node| node.try_cast::<NsInteractableActor>().ok());
    actor.is_none().then_some("its parent must be an NsInteractableActor")
}

/// For the editor, in which components do not register.
pub fn fault_of_sensor(sensor: &SensorLink) -> Option<&'static str> {
    let is_component = |node: Gd<Node>| node.try_cast::<NsInteractionComponent>().is_ok();
    let has_one =
        |node: Gd<Node>| node.get_children().iter_shared().any(is_component) || is_component(node);
    let is_served = sensor.component.get::<Node>().is_some()
        || lineage(&sensor.node.get::<Node>()?).any(has_one);
    (!is_served).then_some(NO_COMPONENT)
}

/// Logs a fault in a running game.
pub fn warn(node: &Gd<Node>, fault: Option<&str>) {
    if let Some(fault) = fault.filter(|_| !editor::is_open()) {
        report::warning(node, fault);
    }
}

/// A node's configuration warnings, with this fault as the first.
pub fn show<T: Inherits<Node>>(node: Gd<T>, fault: Option<&str>) -> PackedStringArray {
    editor::warnings(node, fault.into_iter().map(GString::from).collect())
}
