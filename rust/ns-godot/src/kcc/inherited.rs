//! The settings that a `KCC` inherits from the engine's body classes.
//!
//! An extension is not told when one of them is set, and cannot take one away. So they are read
//! before each move. Those that mean nothing for a character are put back, with a message.

use glam::BVec3;
use godot::classes::StaticBody3D;
use godot::prelude::*;

use super::node::KccNode;
use crate::support::convert::{ANGULAR_AXES, LINEAR_AXES};

/// The starts of the names of the inherited properties that mean nothing for a character.
const UNSUPPORTED: [&str; 4] = [
    "axis_lock_angular_",
    "constant_linear_velocity",
    "constant_angular_velocity",
    "physics_material_override",
];

/// Whether an inherited property means nothing for a character. The inspector hides those.
pub fn is_unsupported(property: &str) -> bool {
    UNSUPPORTED.iter().any(|start| property.starts_with(start))
}

/// The world axes along which the node is locked.
pub fn locked_axes(node: &Gd<StaticBody3D>) -> BVec3 {
    BVec3::from(LINEAR_AXES.map(|axis| node.get_axis_lock(axis)))
}

/// Resets each unsupported property that a script has changed, and logs what to use instead.
pub fn reset_unsupported_settings(kcc: &KccNode) {
    let Some(node) = kcc.body.node() else { return };
    // The errors are logged last, because a game's logger may free the node.
    let mut errors = Vec::new();
    for axis in ANGULAR_AXES {
        if node.get_axis_lock(axis) {
            node.clone().set_axis_lock(axis, false);
            let advice = "it stays upright by itself, and facing_mode says what turns it";
            errors.push(("an angular axis lock", advice));
        }
    }
    if node.get_constant_linear_velocity() != Vector3::ZERO {
        node.clone().set_constant_linear_velocity(Vector3::ZERO);
        errors.push(("constant_linear_velocity", "use set_input_velocity() or velocity"));
    }
    if node.get_constant_angular_velocity() != Vector3::ZERO {
        node.clone().set_constant_angular_velocity(Vector3::ZERO);
        errors.push(("constant_angular_velocity", "use add_look_rotation()"));
    }
    if node.get_physics_material_override().is_some() {
        node.clone().set_physics_material_override(Gd::null_arg());
        let advice = "a body bounces off it by the body's own material";
        errors.push(("physics_material_override", advice));
    }
    for (setting, advice) in errors {
        kcc.report_error(setting, format_args!("{setting} does not work on a KCC: {advice}"));
    }
}
