//! The settings that a `KCC` inherits from the engine's body classes.
//!
//! An extension is not told when one of them is set, and cannot take one away. So they are read
//! before each move. Those that mean nothing for a character are put back, with a message.

use glam::BVec3;
use godot::classes::StaticBody3D;
use godot::prelude::*;

use super::simulation::CharacterSimulation;
use crate::support::convert::{ANGULAR_AXES, LINEAR_AXES};

/// The settings that are refused, by the starts of their names. The inspector hides them.
pub const REFUSED: [&str; 4] = [
    "axis_lock_angular_",
    "constant_linear_velocity",
    "constant_angular_velocity",
    "physics_material_override",
];

/// The world axes along which the node is locked.
pub fn linear_locks(node: &Gd<StaticBody3D>) -> BVec3 {
    BVec3::from(LINEAR_AXES.map(|axis| node.get_axis_lock(axis)))
}

impl CharacterSimulation {
    /// Puts back any of the [`REFUSED`] settings that a script has changed, and says what to use.
    pub fn refuse_inherited_settings(&self) {
        let Some(node) = self.body.seen() else { return };
        let mut refusals = Vec::new();
        for axis in ANGULAR_AXES.into_iter().filter(|axis| node.get_axis_lock(*axis)) {
            node.clone().set_axis_lock(axis, false);
            let advice = "it stays upright by itself, and facing_mode says what turns it";
            refusals.push(("an angular axis lock", advice));
        }
        if node.get_constant_linear_velocity() != Vector3::ZERO {
            node.clone().set_constant_linear_velocity(Vector3::ZERO);
            refusals.push(("constant_linear_velocity", "use set_input_velocity() or velocity"));
        }
        if node.get_constant_angular_velocity() != Vector3::ZERO {
            node.clone().set_constant_angular_velocity(Vector3::ZERO);
            refusals.push(("constant_angular_velocity", "use add_look_rotation()"));
        }
        if node.get_physics_material_override().is_some() {
            node.clone().set_physics_material_override(Gd::null_arg());
            let advice = "a body bounces off it by the body's own material";
            refusals.push(("physics_material_override", advice));
        }
        for (setting, advice) in refusals {
            self.report(setting, format_args!("{setting} does not work on a KCC: {advice}"));
        }
    }
}
