//! `KCC`'s input.

use godot::prelude::*;
use ns_kcc::{Character, CharacterError, LookAngles};

use super::KCC;
use crate::kcc::simulation::CharacterSimulation;
use crate::support::convert::ToCore;
use crate::support::threads;

/// Two names this alike, from 0 to 1, are probably meant to be one.
const MISSPELT: f64 = 0.6;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Walks towards `direction`, in world space, until it is changed. Its length, up to 1, scales the speed.
    #[func(gd_self)]
    fn set_input_direction(this: Gd<Self>, direction: Vector3) {
        Self::simulation_of(&this).give_input(|it| it.set_input_direction(direction.to_core()));
    }

    /// Walks at `velocity`, in world space, or as near to it as the processors allow. It takes the place of [method set_input_direction], for a [NavigationAgent3D].
    #[func(gd_self)]
    fn set_input_velocity(this: Gd<Self>, velocity: Vector3) {
        Self::simulation_of(&this).give_input(|it| it.set_input_velocity(velocity.to_core()));
    }

    /// Asks for one jump in the next move.
    #[func(gd_self)]
    fn jump(this: Gd<Self>) {
        Self::simulation_of(&this).give_input(|character| {
            character.core_mut().state.input.jump = true;
            Ok(())
        });
    }

    /// Holds an input that processors declare, such as [code]sprint[/code], until it is changed. It may be set before the processor that reads it arrives.
    #[func(gd_self)]
    fn set_input(this: Gd<Self>, name: StringName, value: Variant) {
        let (simulation, name) = (Self::simulation_of(&this), name.to_string());
        if let Some(value) = simulation.plain(&name, &value) {
            simulation.give_input(|character| character.set_input(&name, value));
            simulation.warn_if_misspelt(&name);
        }
    }

    /// Points the look. In `rotation`, x is the pitch above the horizon and y is the yaw to the left, in radians. It shows at once, in [member head] and in the body's facing. In a seat it is relative to the seat.
    #[func(gd_self)]
    fn set_look_rotation(this: Gd<Self>, rotation: Vector2) {
        Self::simulation_of(&this).look(|_| LookAngles { pitch: rotation.x, yaw: rotation.y });
    }

    /// Turns the look by a pitch and a yaw. For a mouse, pass [code]-Vector2(relative.y, relative.x) * sensitivity[/code].
    #[func(gd_self)]
    fn add_look_rotation(this: Gd<Self>, rotation: Vector2) {
        Self::simulation_of(&this)
            .look(|old| LookAngles { pitch: old.pitch + rotation.x, yaw: old.yaw + rotation.y });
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

impl CharacterSimulation {
    fn give_input(&self, give: impl FnOnce(&Character) -> Result<(), CharacterError>) {
        if self.is_controlled_here() {
            self.check(give(&self.character));
        }
    }

    fn look(&self, turn: impl FnOnce(LookAngles) -> LookAngles) {
        if self.is_controlled_here() && self.character.core().state.is_input_enabled {
            self.edit(|character, _| {
                let look = character.core().state.orientation.look;
                character.core_mut().set_look(turn(look))
            });
        }
    }

    /// An input that nothing declares may be for a processor yet to come, so only a near miss is reported.
    fn warn_if_misspelt(&self, name: &str) {
        let meant = {
            let core = self.character.core();
            let declared = || {
                core.state
                    .processors
                    .iter()
                    .flat_map(|member| member.inputs.iter())
                    .map(|(name, _)| name)
            };
            let is_alike = |other: &&str| GString::from(name).similarity(*other) >= MISSPELT;
            declared()
                .all(|other| other != name)
                .then(|| declared().find(is_alike).map(str::to_owned))
                .flatten()
        };
        if let (Some(meant), Some(node)) = (meant, self.body.node()) {
            self.once.warning(
                name,
                &node,
                format_args!(
                    "no processor declares the input \"{name}\"; one declares \"{meant}\""
                ),
            );
        }
    }
}
