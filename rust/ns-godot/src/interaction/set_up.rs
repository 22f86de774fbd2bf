//! Finds mistakes in how a scene is set up. The editor shows them on the node, and a game logs
//! them.

use godot::prelude::*;

use super::classes::{NsInteractableActor, NsInteractionComponent};
use super::nodes::GodotSensor;
use super::scene::{ancestry, children, is_a};
use crate::editor;

pub const NO_COMPONENT: &str = "no NsInteractionComponent was found: make one a child of the pawn, \
                                or set the sensor's component";

pub fn fault_of_action(action: &Gd<Node>) -> Option<&'static str> {
    let has_actor = action.get_parent().is_some_and(|parent| is_a::<NsInteractableActor>(&parent));
    (!has_actor).then_some("its parent must be an NsInteractableActor")
}

/// This searches the tree, because components are not in the registry while in the editor.
pub fn fault_of_sensor(sensor: &GodotSensor) -> Option<&'static str> {
    let is_component = |node: Gd<Node>| is_a::<NsInteractionComponent>(&node);
    let is_or_has_component =
        |node: Gd<Node>| children(&node).any(is_component) || is_component(node);
    let has_component = sensor.component.get::<Node>().is_some()
        || ancestry(&sensor.node.get()?).any(is_or_has_component);
    (!has_component).then_some(NO_COMPONENT)
}

/// A node's configuration warnings for the editor, with this fault as the first.
pub fn warnings<T: Inherits<Node>>(node: Gd<T>, fault: Option<&str>) -> PackedStringArray {
    editor::warnings(node, fault.into_iter().map(GString::from).collect())
}
