//! The class `NsInteractionComponent`: its properties, signals and life in the tree.
//!
//! Its other methods are in `component_runs` and `component_targets`.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use ns_interaction::{UserId, UserMode, UserSettings, UserState};
use ns_net::Controller;

use super::arguments::{node_unless_gone, required_node, typed_list};
use super::{NsInteractableActor, NsInteractionConfig, NsInteractionOption, NsInteractionRun};
use crate::interaction::nodes::GodotUser;
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};
use crate::support::tables::{constants, getters};

settings_class! {
    ns_interaction::user_table => UserSettings;
    /// Lets its parent, the *pawn*, use things. Reach starts here, so place it at the chest. Sight
    /// starts at the pawn's first-person camera, or else at a `KCC`'s head, or else here too.
    ///
    /// Sensors give it targets. It focuses one actor, lists that actor's options, and runs one at a
    /// time. It reads no input: call `begin_interact()` and `end_interact()` from the game's own.
    /// ```gdscript
    /// extends NsInteractionComponent
    ///
    /// func _unhandled_input(event: InputEvent) -> void:
    ///     if event.is_action_pressed(&"interact"):
    ///         begin_interact()
    ///     elif event.is_action_released(&"interact"):
    ///         end_interact()
    /// ```
    #[class(init, tool, base = Node3D)]
    pub struct NsInteractionComponent {
        /// What it is doing: a `STATE_` constant. A script may set any but `STATE_ACTIVE`. Presses
        /// are ignored for one tick and frame after it wakes, so that the one which closed a
        /// dialogue starts nothing. A client can rest and wake its own, but not wake what the server
        /// has put to rest.
        #[var(get, set = state_setter)]
        state: PhantomVar<i64>,
        /// While this other component is busy, this one is suppressed.
        #[export_group(name = "")]
        #[export]
        #[var(get, set = master_setter)]
        master: PhantomVar<Option<Gd<NsInteractionComponent>>>,
        /// Actors at or below these nodes are never targets, and traces pass through their colliders.
        #[export]
        #[var(get, set = ignored_actors_setter)]
        ignored_actors: PhantomVar<Array<Option<Gd<Node>>>>,
        /// Whether settings that are left at their defaults come from the project's
        /// `NsInteractionConfig`.
        #[export]
        #[var(get, set)]
        use_project_config: PhantomVar<bool>,
        /// Whose input counts: a peer's id or a `CONTROLLER_` constant. The server's value reaches
        /// every client.
        #[export_group(name = "Multiplayer")]
        #[export]
        #[var(get, set = controller_peer_setter)]
        controller_peer: PhantomVar<i64>,
        /// Turn it off if the game carries each `server_request` to `execute_on_server()` by itself.
        /// The answers still come through the addon.
        #[export]
        #[var(get, set)]
        send_server_requests: PhantomVar<bool>,
        ignores_project_config: Cell<bool>,
        has_entered_tree: bool,
        inner: Rc<GodotUser>,
    }
}

constants!(NsInteractionComponent {
    /// It senses, focuses and takes input.
    STATE_SCANNING = UserState::Scanning,
    /// It is in a run, and its selection is locked.
    STATE_ACTIVE = UserState::Active,
    /// It senses nothing and takes no input, but runs what code starts. For cutscenes and menus.
    STATE_ASLEEP = UserState::Asleep,
    /// It senses, but focuses and runs nothing.
    STATE_SUPPRESSED = UserState::Suppressed,
    /// It does nothing.
    STATE_DISABLED = UserState::Disabled,
    /// The pawn's `controller_peer` if it has one, else the pawn's multiplayer authority.
    CONTROLLER_AUTHORITY = Controller::AUTHORITY.peer(),
    /// Nobody: it senses nothing and takes no input.
    CONTROLLER_NONE = Controller::NOBODY.peer(),
    /// Scripts on the server. It shows no prompt and no highlight.
    CONTROLLER_AI = Controller::AI.peer(),
});

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionComponent {
    /// Another actor has the focus, or none has and `actor` is null.
    #[signal]
    fn focus_changed(actor: Option<Gd<NsInteractableActor>>);
    /// The list of options reads differently.
    #[signal]
    fn options_changed(options: Array<Gd<NsInteractionOption>>);
    /// The selected option reads differently, or there is none and `option` is null. A change of
    /// its position or distance does not count.
    #[signal]
    fn option_changed(option: Option<Gd<NsInteractionOption>>);
    /// `state` has changed.
    #[signal]
    fn state_changed(state: i64);
    /// `begin_interact()` was called and counted, whether or not anything is in focus.
    #[signal]
    fn pressed();
    /// `end_interact()` was called and counted.
    #[signal]
    fn released();
    /// A run passed its checks.
    #[signal]
    fn started(run: Gd<NsInteractionRun>);
    /// A run has ended. Every run has this once, also one that was refused.
    #[signal]
    fn finished(run: Gd<NsInteractionRun>);
    /// The `release()` of an action was refused, because the pawn has no room to get out of its
    /// `seat`. `message` is for the player. It comes on the server and on the user's client.
    #[signal]
    fn release_refused(action: Gd<super::NsInteractionAction>, message: GString);
    /// On a client: a request for the server. With `send_server_requests` off, pass it to
    /// `execute_on_server()` there, reliably and in order.
    #[signal]
    fn server_request(request: VarDictionary);
    /// A setting or the ignore list was set.
    #[signal]
    fn config_changed();
    /// The component's controller, or the pawn's that it follows, has changed. It also comes when
    /// the start or the end of a connection changes `is_controlled_here()`.
    #[signal]
    fn controller_changed();

    /// Override it to rank options: the highest wins. The stock score is
    /// `option.priority * 1000 - option.distance`.
    #[func(virtual, gd_self)]
    fn score_option(_this: Gd<Self>, option: Gd<NsInteractionOption>) -> f64 {
        let _ = option;
        0.0
    }

    /// Whether input given on this machine counts.
    #[func(gd_self)]
    fn is_controlled_here(this: Gd<Self>) -> bool {
        Self::inner(&this).role().is_controller
    }

    /// Whether it is controlled here, and not by `CONTROLLER_AI`: whether to show it a prompt.
    #[func(gd_self)]
    fn is_local_player(this: Gd<Self>) -> bool {
        Self::inner(&this).is_local_player()
    }

    /// Adds a node to `ignored_actors`.
    #[func(gd_self)]
    fn add_ignored_actor(this: Gd<Self>, actor: Variant) {
        let Some(actor) = required_node(&this, &actor, "add_ignored_actor") else {
            return;
        };
        let mut ignored = Self::inner(&this).ignored.borrow().clone();
        if !ignored.contains(Some(&actor)) {
            ignored.push(Some(&actor));
            Self::settings_changed(this);
        }
    }

    /// Removes a node from `ignored_actors`.
    #[func(gd_self)]
    fn remove_ignored_actor(this: Gd<Self>, actor: Variant) {
        let Some(actor) = node_unless_gone(&this, &actor, "remove_ignored_actor") else {
            return;
        };
        let mut ignored = Self::inner(&this).ignored.borrow().clone();
        if ignored.contains(Some(&actor)) {
            ignored.erase(Some(&actor));
            Self::settings_changed(this);
        }
    }

    #[func(gd_self)]
    fn set_state(this: Gd<Self>, state: i64) {
        let mode = match i32::try_from(state) {
            Ok(Self::STATE_SCANNING) => UserMode::Scanning,
            Ok(Self::STATE_ASLEEP) => UserMode::Asleep,
            Ok(Self::STATE_SUPPRESSED) => UserMode::Suppressed,
            Ok(Self::STATE_DISABLED) => UserMode::Disabled,
            _ => {
                let allowed = "STATE_SCANNING, STATE_ASLEEP, STATE_SUPPRESSED or STATE_DISABLED";
                let message = format!("state cannot be {state}: it must be {allowed}");
                return report::error(&this, message);
            }
        };
        Self::inner(&this).rules().set_mode(mode);
    }

    #[func]
    fn set_master(&self, master: Variant) {
        let Some(master) = node_or_null::<Self>(&self.to_gd(), "master", &master) else { return };
        self.inner.state.borrow_mut().master = master.map(|master| UserId(object_id(&master)));
    }

    #[func(gd_self)]
    fn set_ignored_actors(this: Gd<Self>, actors: AnyArray) {
        if let Some(actors) = typed_list(&this.clone().upcast(), "ignored_actors", &actors) {
            Self::inner(&this).ignored.replace(actors);
            Self::settings_changed(this);
        }
    }

    #[func(gd_self)]
    fn set_controller_peer(this: Gd<Self>, peer: i64) {
        let user = Self::inner(&this);
        match Controller::new(peer) {
            Ok(controller) => user.controller.set(controller),
            Err(error) => return report::error(&this, error),
        }
        user.update_controller();
    }

    #[func]
    fn set_use_project_config(&self, use_project_config: bool) {
        self.ignores_project_config.set(!use_project_config);
    }

    #[func]
    fn set_send_server_requests(&self, enabled: bool) {
        self.inner.has_own_transport.set(!enabled);
    }
}

getters!(NsInteractionComponent, |this| {
    state: i64 = this.inner.rules().state() as i64;
    master: Option<Gd<NsInteractionComponent>> = find_object(this.inner.state.borrow().master?.0);
    ignored_actors: Array<Option<Gd<Node>>> = this.inner.ignored.borrow().clone();
    controller_peer: i64 = this.inner.controller.get().peer().into();
    use_project_config: bool = !this.ignores_project_config.get();
    send_server_requests: bool = !this.inner.has_own_transport.get();
});

stand_in_setters!(NsInteractionComponent {
    master_setter(Option<Gd<NsInteractionComponent>>) => set_master,
    state_setter(i64) => set_state,
    controller_peer_setter(i64) => set_controller_peer,
    ignored_actors_setter(Array<Option<Gd<Node>>>) => set_ignored_actors,
});

impl NsInteractionComponent {
    /// The state behind the node. The node is left unbound, so scripts can call back into it.
    pub fn inner(this: &Gd<Self>) -> Rc<GodotUser> {
        let user = this.bind().inner.clone();
        user.id.set(UserId(object_id(this)));
        user
    }
}

impl Configured for NsInteractionComponent {
    fn settings_changed(mut this: Gd<Self>) {
        Self::inner(&this).state.borrow_mut().configure(this.bind().settings.get());
        this.emit_signal("config_changed", &[]);
    }
}

#[godot_api]
impl INode3D for NsInteractionComponent {
    fn on_notification(&mut self, what: Node3DNotification) {
        let react: fn(&Rc<GodotUser>) = match what {
            _ if crate::editor::is_open() => return,
            Node3DNotification::ENTER_TREE => GodotUser::enter_tree,
            Node3DNotification::EXIT_TREE => |user| user.exit_tree(),
            Node3DNotification::PREDELETE => |user| user.before_free(),
            Node3DNotification::UNPAUSED => |user| user.state.borrow_mut().wake(),
            Node3DNotification::PAUSED | Node3DNotification::APPLICATION_FOCUS_OUT => {
                |user| user.rules().cancel_hold()
            }
            _ => return,
        };
        let is_first_entry = what == Node3DNotification::ENTER_TREE && !self.has_entered_tree;
        self.has_entered_tree |= is_first_entry;
        let reads_config = is_first_entry && self.get_use_project_config();
        let mut node = self.to_gd().upcast::<Node>();
        let user = self.inner.clone();
        user.id.set(UserId(object_id(&node)));
        let _scripts_may_call_back = self.base_mut();
        if reads_config && let Some(config) = NsInteractionConfig::of_project(&node) {
            NsInteractionConfig::fill_in(&config, &mut node);
        }
        react(&user);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(self.to_gd(), PackedStringArray::new())
    }
}
