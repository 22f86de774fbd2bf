//! The methods that give a `KCC` its input.

use godot::prelude::*;
use ns_kcc::{Character, CharacterError, LookAngles};

use super::KCC;
use crate::kcc::CharacterSimulation;
use crate::support::convert::ToCore;
use crate::support::threads;

/// An input name is probably misspelt if its similarity to a declared name, from 0 to 1, is at least this.
const MIN_MISSPELLING_SIMILARITY: f64 = 0.6;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Walks towards `direction`, in world space, until it is changed. Its length, up to 1, scales the speed.
    #[func(gd_self)]
    fn set_input_direction(this: Gd<Self>, direction: Vector3) {
        give_input(&this, |character| character.set_input_direction(direction.to_core()));
    }

    /// Walks at `velocity`, in world space, or as near to it as the processors allow. It takes the place of [method set_input_direction], for a [NavigationAgent3D].
    #[func(gd_self)]
    fn set_input_velocity(this: Gd<Self>, velocity: Vector3) {
        give_input(&this, |character| character.set_input_velocity(velocity.to_core()));
    }

    /// Asks for one jump in the next move.
    #[func(gd_self)]
    fn jump(this: Gd<Self>) {
        give_input(&this, |character| {
            character.core_mut().state.input.jump = true;
            Ok(())
        });
    }

    /// Holds an input that processors declare, such as [code]sprint[/code], until it is changed. It may be set before the processor that reads it arrives.
    #[func(gd_self)]
    fn set_input(this: Gd<Self>, name: StringName, value: Variant) {
        let simulation = Self::simulation_of(&this);
        let name = name.to_string();
        if let Some(value) = simulation.node.to_variable(&name, &value) {
            if simulation.is_controlled_here() {
                simulation.check(simulation.character.set_input(&name, value));
            }
            warn_if_misspelt(&simulation, &name);
        }
    }

    /// Points the look. In `rotation`, x is the pitch above the horizon and y is the yaw to the left, in radians. It shows at once, in [member head] and in the body's facing. In a seat it is relative to the seat.
    #[func(gd_self)]
    fn set_look_rotation(this: Gd<Self>, rotation: Vector2) {
        change_look(&this, |_| LookAngles { pitch: rotation.x, yaw: rotation.y });
    }

    /// Turns the look by a pitch and a yaw. For a mouse, pass [code]-Vector2(relative.y, relative.x) * sensitivity[/code].
    #[func(gd_self)]
    fn add_look_rotation(this: Gd<Self>, rotation: Vector2) {
        change_look(&this, |old| LookAngles {
            pitch: old.pitch + rotation.x,
            yaw: old.yaw + rotation.y,
        });
    }

    /// The look's pitch and yaw, in radians.
    #[func(gd_self)]
    fn get_look_rotation(this: Gd<Self>) -> Vector2 {
        let simulation = Self::simulation_of(&this);
        if threads::is_main_thread() {
            simulation.read_node();
        }
        let look = simulation.character.core().state.orientation.look;
        Vector2::new(look.pitch, look.yaw)
    }
}

/// Runs `give`, unless the character is controlled on another machine.
fn give_input(this: &Gd<KCC>, give: impl FnOnce(&Character) -> Result<(), CharacterError>) {
    let simulation = KCC::simulation_of(this);
    if simulation.is_controlled_here() {
        simulation.check(give(&simulation.character));
    }
}

/// Replaces the look with what `change` makes of it. Unlike other input, this shows in the node at once.
fn change_look(this: &Gd<KCC>, change: impl FnOnce(LookAngles) -> LookAngles) {
    let simulation = KCC::simulation_of(this);
    if simulation.is_controlled_here() && simulation.character.core().state.is_input_enabled {
        simulation.edit(|core, _| core.set_look(change(core.state.orientation.look)));
    }
}

/// An input that no processor declares may be for one that is yet to come. So there is a warning only if
/// its name is very like a declared one.
fn warn_if_misspelt(simulation: &CharacterSimulation, name: &str) {
    let core = simulation.character.core();
    if core.declared_input_names().any(|declared| declared == name) {
        return;
    }
    let is_similar =
        |other: &&str| GString::from(name).similarity(*other) >= MIN_MISSPELLING_SIMILARITY;
    let Some(similar) = core.declared_input_names().find(is_similar) else { return };
    let message = format!("no processor declares the input \"{name}\"; one declares \"{similar}\"");
    // A game's logger may call the character.
    drop(core);
    simulation.node.report_warning(name, message);
}
