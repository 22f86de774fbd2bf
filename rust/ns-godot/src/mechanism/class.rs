//! The class `NsMechanism`.

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use ns_interaction::Trigger;
use ns_world::mechanism::{MechanismControl, MechanismMotion, MechanismSettings, WhenBlocked};

use super::action::{self, position_of};
use super::node::{MechanismSimulation, enter_world, exit_world, fault_of_parent};
use crate::interaction::NsInteractionAction;
use crate::network;
use crate::support::ids::{find_object, id_in_variant, object_id};
use crate::support::optional::Optional;
use crate::support::report;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_world::mechanism_table => MechanismSettings;
    /// Moves its parent along or about one axis, between limits: a door, a drawer, a lever, a valve, a gate or a lift.
    ///
    /// Place the parent as it is when it is closed. For something solid, make it an [AnimatableBody3D]. It never passes through a character or a rigid body. Every client predicts it, so it needs no [NsNetworkBody]. Online, work it on the server.
    /// ```gdscript
    /// extends Node3D  # A level, in which a lever opens a gate.
    ///
    /// @onready var lever: NsMechanism = $Lever/Handle/NsMechanism
    /// @onready var gate: NsMechanism = $Gate/NsMechanism
    ///
    /// func _ready() -> void:
    ///     lever.target_changed.connect(_on_lever_target_changed)
    ///
    /// func _on_lever_target_changed() -> void:
    ///     if multiplayer.is_server():
    ///         gate.target = gate.angle if lever.is_open() else 0.0
    /// ```
    #[class(init, tool, base = Node)]
    pub struct NsMechanism {
        /// The action that works the mechanism, as [member control] says. While the mechanism is [member locked], the action is refused with the text "Locked".
        #[export]
        #[var(get, set = action_setter)]
        action: PhantomVar<Option<Gd<NsInteractionAction>>>,
        /// On, [member action], [method open], [method close], [method toggle] and [method go_to_stop] do nothing.
        #[export]
        #[var(get, set)]
        locked: PhantomVar<bool>,
        /// How far the parent is from being closed, in radians or in metres. It is negative for a door that has swung the other way. Setting it puts the parent there at once.
        #[var(get, set = travel_setter)]
        travel: PhantomVar<f32>,
        /// The [member travel] that the mechanism is going to. Setting it works even while the mechanism is locked.
        #[var(get, set)]
        target: PhantomVar<f32>,
        mechanism: Rc<MechanismSimulation>,
    }
}

impl Configured for NsMechanism {}

#[godot_api]
impl INode for NsMechanism {
    fn on_notification(&mut self, what: NodeNotification) {
        let mechanism = self.mechanism.clone();
        match what {
            NodeNotification::ENTER_TREE if !crate::editor::is_open() => {
                let this = self.to_gd().upcast::<Node>();
                self.simulation();
                let _scripts_may_call_back = self.base_mut();
                match (fault_of_parent(&this), this.get_parent().and_then(|it| it.try_cast().ok()))
                {
                    (None, Some(parent)) => enter_world(&mechanism, &parent),
                    (fault, _) => report::warning(&this, fault.unwrap_or_default()),
                }
                action::connect(&mechanism);
            }
            NodeNotification::READY if !crate::editor::is_open() => {
                if let Some(fault) = self.fault_of_action() {
                    let this = self.to_gd();
                    let _loggers_may_call_back = self.base_mut();
                    report::warning(&this, fault);
                }
            }
            NodeNotification::EXIT_TREE => {
                let _scripts_may_call_back = self.base_mut();
                exit_world(&mechanism);
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let faults = [fault_of_parent(&self.to_gd().upcast()), self.fault_of_action()];
        faults.into_iter().flatten().map(GString::from).collect()
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsMechanism {
    /// For [member motion]: the parent turns about the axis.
    #[constant]
    const MOTION_TURN: i32 = MechanismMotion::Turn as i32;
    /// For [member motion]: the parent slides along the axis.
    #[constant]
    const MOTION_SLIDE: i32 = MechanismMotion::Slide as i32;
    /// For [member control]: each success of the action calls [method toggle].
    #[constant]
    const CONTROL_TOGGLE: i32 = MechanismControl::Toggle as i32;
    /// For [member control]: the mechanism goes to its other end while the action is held, and falls back if the hold does not complete.
    #[constant]
    const CONTROL_HOLD: i32 = MechanismControl::Hold as i32;
    /// For [member control]: the mechanism follows a hand at the action's actor. The action's trigger must be Manual. Pass the hand's motion to [method NsInteractionComponent.send_data], as a [Vector3] in world space, and a zero vector to let go. The ready-made players do.
    #[constant]
    const CONTROL_DRAG: i32 = MechanismControl::Drag as i32;
    /// For [member when_blocked]: it waits until the way is free.
    #[constant]
    const BLOCKED_STOP: i32 = WhenBlocked::Stop as i32;
    /// For [member when_blocked]: it goes back to its last target.
    #[constant]
    const BLOCKED_REVERSE: i32 = WhenBlocked::Reverse as i32;
    /// For [member when_blocked]: it pushes, and waits only for something that has no room.
    #[constant]
    const BLOCKED_PUSH: i32 = WhenBlocked::Push as i32;

    /// [member target] has changed, by a load too. Like the other signals, it comes on every peer. A late joiner gets it if the mechanism is not closed.
    #[signal]
    fn target_changed();

    /// The parent has begun to move.
    #[signal]
    fn started();

    /// The parent has reached [member target].
    #[signal]
    fn arrived();

    /// Something has got in the parent's way.
    #[signal]
    fn blocked();

    /// The mechanism that has `action` as its [member action], or null.
    #[func]
    fn of(action: Variant) -> Option<Gd<Self>> {
        find_object(action::mechanism_of(id_in_variant(&action)?)?.node.id.get())
    }

    /// Opens the mechanism. With [member swings_away], a door opens away from the [Node3D] `user`. Returns false if it is locked.
    #[func]
    fn open(&self, #[opt(default = Optional::null())] user: Optional) -> bool {
        self.go("open()", |mechanism| mechanism.open_target(position_of(&user.0)))
    }

    /// Closes the mechanism. Returns false if it is locked.
    #[func]
    fn close(&self) -> bool {
        self.go("close()", |_| 0.0)
    }

    /// Closes the mechanism if it is open, and otherwise opens it as [method open] does. With [member stops], it goes to the next one, and from the last to the first. Returns false if it is locked.
    #[func]
    fn toggle(&self, #[opt(default = Optional::null())] user: Optional) -> bool {
        self.go("toggle()", |mechanism| mechanism.next_target(position_of(&user.0)))
    }

    /// Goes to one of the [member stops], counted from 0. Returns false if the mechanism is locked.
    #[func]
    fn go_to_stop(&self, index: i64) -> bool {
        let stops = self.settings.with(|settings| settings.stops.clone());
        let Some(stop) = usize::try_from(index).ok().and_then(|index| stops.get(index)) else {
            let message = format_args!(
                "there is no stop {index}: it has {} stop(s), counted from 0",
                stops.len()
            );
            report::error(&self.to_gd(), message);
            return false;
        };
        self.go("go_to_stop()", |_| *stop)
    }

    /// Whether [member target] is other than closed.
    #[func]
    fn is_open(&self) -> bool {
        self.mechanism.state().target != 0.0
    }

    /// Whether the parent is on its way to [member target].
    #[func]
    fn is_moving(&self) -> bool {
        self.mechanism.state().is_moving()
    }

    #[func]
    fn get_action(&self) -> Option<Gd<NsInteractionAction>> {
        find_object(self.mechanism.node.action.id.get())
    }

    #[func(gd_self)]
    fn set_action(this: Gd<Self>, action: Variant) {
        let Some(action) = node_or_null::<NsInteractionAction>(&this, "action", &action) else {
            return;
        };
        let mechanism = this.bind().simulation();
        mechanism.node.action.id.set(action.as_ref().map(object_id).unwrap_or_default());
        if this.is_inside_tree() && !crate::editor::is_open() {
            action::connect(&mechanism);
        }
    }

    #[func]
    fn get_locked(&self) -> bool {
        self.mechanism.state().is_locked
    }

    #[func]
    fn set_locked(&self, locked: bool) {
        if locked != self.get_locked() && self.may_call("setting locked") {
            self.mechanism.set_locked(locked);
        }
    }

    #[func]
    fn get_travel(&self) -> f32 {
        self.mechanism.state().travel
    }

    #[func(gd_self)]
    fn set_travel(this: Gd<Self>, travel: f32) {
        if this.bind().accepts("travel", travel) {
            let mechanism = this.bind().simulation();
            mechanism.set_travel(travel);
        }
    }

    #[func]
    fn get_target(&self) -> f32 {
        self.mechanism.state().target
    }

    #[func]
    fn set_target(&self, target: f32) {
        if target != self.get_target() && self.accepts("target", target) {
            self.simulation().set_target(target);
        }
    }
}

stand_in_setters!(NsMechanism {
    action_setter(Option<Gd<NsInteractionAction>>) => set_action,
    travel_setter(f32) => set_travel,
});

impl NsMechanism {
    /// The mechanism, which is given this node and its settings first.
    fn simulation(&self) -> Rc<MechanismSimulation> {
        self.mechanism.node.id.set(object_id(&self.to_gd()));
        self.mechanism.node.settings.replace(self.settings.clone());
        self.mechanism.clone()
    }

    /// Why the action's trigger does not suit the control, as a sentence for the game's author.
    fn fault_of_action(&self) -> Option<&'static str> {
        let trigger = self.get_action()?.get("trigger").try_to::<i32>().ok()?;
        match self.settings.with(|settings| settings.control) {
            MechanismControl::Hold if trigger != Trigger::Hold as i32 => {
                Some("its control is Hold, so its action's trigger must be Hold too")
            }
            MechanismControl::Drag if trigger != Trigger::Manual as i32 => {
                Some("its control is Drag, so its action's trigger must be Manual")
            }
            _ => None,
        }
    }

    fn go(&self, call: &str, target_of: impl FnOnce(&MechanismSimulation) -> f32) -> bool {
        let mechanism = self.simulation();
        self.may_call(call) && mechanism.go_to(target_of(&mechanism))
    }

    fn accepts(&self, property: &str, value: f32) -> bool {
        if !value.is_finite() {
            report::error(
                &self.to_gd(),
                format_args!("{property} cannot be {value}: it must be finite"),
            );
        }
        value.is_finite() && self.may_call(&format!("setting {property}"))
    }

    fn may_call(&self, call: &str) -> bool {
        let has_authority = self.mechanism.has_authority();
        if !has_authority {
            network::warn_of_server_call(
                &self.mechanism.node.once,
                &self.to_gd(),
                call,
                "do it on the server",
            );
        }
        has_authority
    }
}
