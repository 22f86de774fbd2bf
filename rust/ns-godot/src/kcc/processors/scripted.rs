//! `KCCProcessor`.
#![allow(dead_code, unused_variables, reason = "the virtual methods are declared for scripts")]

use crate::kcc::KCC;
use crate::kcc::data::KCCData;

super::stock_class! {
    ns_kcc::scripted_table => Scripted;
    /// One rule of a [KCC]'s movement, written as a script.
    ///
    /// Define a method for each stage to take part in: the stage [code]x[/code] calls [code]_x(kcc, data)[/code], with the stage object as a third argument where there is one. A processor reaches a character through [member KCC.processors], [method KCC.add_modifier] or a [KCCProcessorProvider].
    ///
    /// One resource may act on many characters, and a move may be replayed. So keep nothing in the script's own variables but settings: declare state in [method _get_state_defaults].
    /// ```gdscript
    /// extends KCCProcessor  # Makes a character slower while it walks uphill.
    ///
    /// @export var uphill_multiplier := 0.6
    ///
    /// func _set_kinematic_speed(_kcc: KCC, data: KCCData) -> void:
    ///     if data.is_grounded and data.input_direction.dot(data.ground_normal) < -0.1:
    ///         data.kinematic_speed *= uphill_multiplier
    /// ```
    KCCProcessor {
        /// Return the priority for this character, in place of [member priority]. It is asked for at the start of each stage.
        #[func(virtual, gd_self, rename = _get_priority)]
        fn priority_for(_this: Gd<Self>, kcc: Gd<KCC>) -> f32 {
            0.0
        }

        /// Return the names and first values of the variables that [method KCCData.get_state] and [method KCCData.set_state] keep for each character. They are saved and restored with it. Each is a bool, int, float, Vector2, Vector3, Quaternion or String.
        #[func(virtual, gd_self)]
        fn get_state_defaults(_this: Gd<Self>) -> VarDictionary {
            VarDictionary::new()
        }

        /// Return the names of the variables that reach the other players too, for their animation and sound. The rest reach only the player who controls the character.
        #[func(virtual, gd_self)]
        fn get_public_state_names(_this: Gd<Self>) -> PackedStringArray {
            PackedStringArray::new()
        }

        /// Return the names and neutral values of the inputs that [method KCC.set_input] writes and [method KCCData.get_input] reads.
        #[func(virtual, gd_self)]
        fn get_input_defaults(_this: Gd<Self>) -> VarDictionary {
            VarDictionary::new()
        }

        /// Return the limits of inputs that [method _get_input_defaults] declares: [code][least, greatest][/code] for an int or a float, and the greatest length for a vector. [method KCCData.get_input] never returns a value outside them, whatever a client sends.
        /// ```gdscript
        /// func _get_input_ranges() -> Dictionary:
        ///     return {boost = [0.0, 2.0], aim = 1.0}
        /// ```
        #[func(virtual, gd_self)]
        fn get_input_ranges(_this: Gd<Self>) -> VarDictionary {
            VarDictionary::new()
        }

        /// Runs once, when the processor begins to act on a character.
        #[func(virtual, gd_self)]
        fn on_enter(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// Runs once, when it ceases to. Its state is dropped afterwards. A character that leaves the tree leaves its zones, but keeps its own processors and its modifiers.
        #[func(virtual, gd_self)]
        fn on_exit(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// Runs at the end of each move. It cannot be suppressed.
        #[func(virtual, gd_self)]
        fn on_stay(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// Runs on each drawn frame, for visual effects. It cannot be suppressed, and must not change the character's state.
        #[func(virtual, gd_self)]
        fn on_interpolate(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The first stage of a move.
        #[func(virtual, gd_self)]
        fn begin_move(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage in which the velocities are worked out. The environment nests the six [code]set_[/code] stages in it.
        #[func(virtual, gd_self)]
        fn prepare_data(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage after each sweep of the capsule, for small corrections of [member KCCData.target_position]. A fast move has several.
        #[func(virtual, gd_self)]
        fn after_move_step(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The last stage of a move. The hits and the interactions are those of this move.
        #[func(virtual, gd_self)]
        fn end_move(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.gravity] and [member KCCData.up_direction].
        #[func(virtual, gd_self)]
        fn set_gravity(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.dynamic_velocity]. The environment adds gravity and jumps in it.
        #[func(virtual, gd_self)]
        fn set_dynamic_velocity(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.kinematic_direction].
        #[func(virtual, gd_self)]
        fn set_kinematic_direction(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.kinematic_tangent].
        #[func(virtual, gd_self)]
        fn set_kinematic_tangent(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.kinematic_speed].
        #[func(virtual, gd_self)]
        fn set_kinematic_speed(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}

        /// The stage for [member KCCData.kinematic_velocity].
        #[func(virtual, gd_self)]
        fn set_kinematic_velocity(_this: Gd<Self>, kcc: Gd<KCC>, data: Gd<KCCData>) {}
    }
}
