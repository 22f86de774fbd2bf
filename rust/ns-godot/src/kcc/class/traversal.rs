//! The methods of `KCC` for scripted motions, mantles and knock-downs.

use godot::prelude::*;
use ns_kcc::CharacterHost;
use ns_kcc::stock::{Mantle, StockProcessor};

use super::KCC;
use crate::kcc::motion_keys;
use crate::support::convert::ToCore;
use crate::support::optional::Optional;
use crate::support::report::describe_value;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl KCC {
    /// Moves the character along a [Curve3D], or along the root track of an [Animation], in place of its own walk. It collides on the way. The motion starts at the feet, and is turned as the body is.
    ///
    /// It takes `duration` seconds, which may be 0 for an animation's own length. With a [Vector3] as `target`, it is bent to end there. A motion that rises or falls by over 0.1 m does so with no gravity; any other follows the ground. Returns false if the character is seated, inactive or knocked down.
    ///
    /// Online, call it from a [KCCProcessor] or an [NsPredicted], so that it is predicted.
    /// ```gdscript
    /// func _prepare_data(kcc: KCC, data: KCCData) -> void:
    ///     if data.get_input(&"roll") and kcc.movement_mode == KCC.MODE_WALKING:
    ///         kcc.follow_motion(roll_animation)
    /// ```
    #[func(gd_self)]
    fn follow_motion(
        this: Gd<Self>,
        motion: Variant,
        #[opt(default = 0.0)] duration: f32,
        #[opt(default = Optional::null())] target: Optional,
    ) -> bool {
        let simulation = Self::simulation_of(&this);
        let target = target.0.try_to::<Vector3>().map(|it| Some(it.to_core())).or_else(|_| {
            let wrong = || {
                format!(
                    "the target cannot be {}: it must be a Vector3 or null",
                    describe_value(&target.0)
                )
            };
            target.0.is_nil().then_some(None).ok_or_else(wrong)
        });
        let keys = motion_keys::read(&simulation.node, &motion, duration);
        match keys.and_then(|keys| Ok((keys, target?))) {
            Ok((keys, target)) => {
                simulation.may_call("follow_motion()")
                    && simulation.edit(|core, _| core.follow_motion(&keys, target)) == Some(true)
            }
            Err(message) => {
                simulation.node.report_error(&message, &message);
                false
            }
        }
    }

    /// Ends a [method follow_motion] or a mantle where the character is.
    #[func]
    fn stop_motion(&self) {
        if self.simulation.may_call("stop_motion()") {
            self.simulation.character.core_mut().stop_motion();
        }
    }

    /// Climbs up, over and down to the ground at `target`, which is at most 5 m away. It goes by the settings of the character's [KCCMantleProcessor], or else by the default ones. Returns false, and does nothing, if there is no room on the way.
    /// ```gdscript
    /// func _on_agent_link_reached(link: Dictionary) -> void:
    ///     mantle_to(link.link_exit_position)
    /// ```
    #[func(gd_self)]
    fn mantle_to(this: Gd<Self>, target: Vector3) -> bool {
        let simulation = Self::simulation_of(&this);
        let host = simulation.host();
        let settings_of = |id| match host.with_native(id, |native| native.to_stock())?? {
            StockProcessor::Mantle(settings) => Some(settings),
            _ => None,
        };
        let Mantle { max_height, speed, .. } =
            host.own_processors().into_iter().find_map(settings_of).unwrap_or_default();
        simulation.may_call("mantle_to()")
            && simulation.node.can_use_space("mantle_to")
            && simulation
                .edit(|core, host| core.mantle_to(target.to_core(), max_height, speed, host))
                == Some(true)
    }

    /// Makes the character fall over. It takes no input, drops what it carries, and shrinks to a ball round its hips, which a [member ragdoll] follows. Push it with [method add_external_velocity]. Returns false if it is seated, inactive or down already.
    #[func(gd_self)]
    fn knock_down(this: Gd<Self>) -> bool {
        let simulation = Self::simulation_of(&this);
        simulation.may_call("knock_down()")
            && simulation.edit(|core, _| Ok(core.knock_down())) == Some(true)
    }

    /// Stands a character that is knocked down up again, at the nearest place within 2.4 m that has room. With none, it crawls until there is room. Returns false if it is not down.
    #[func(gd_self)]
    fn get_up(this: Gd<Self>) -> bool {
        let simulation = Self::simulation_of(&this);
        simulation.may_call("get_up()")
            && simulation.node.can_use_space("get_up")
            && simulation.edit(|core, host| Ok(core.get_up(host))) == Some(true)
    }
}
