use std::rc::Rc;

use godot::classes::Material;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use ns_interaction::{ActorSettings, SavedActor, SavedLevel};

use super::arguments;
use super::{NsInteractionAction, NsInteractionOption};
use crate::interaction::links::ActorLink;
use crate::interaction::{levels, saving};
use crate::support::report;
use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_interaction::actor_table => ActorSettings;
    /// Makes an object usable. Add it as a child of any body and connect `interacted`.
    ///
    /// The object is the *host*: the actor's parent, or the actor itself if the colliders are below
    /// it. A collider belongs to the nearest actor. With no `NsInteractionAction` children, the
    /// actor offers one press action with the id `use`. An idle actor costs nothing per frame.
    #[class(init, tool, base = Node3D)]
    pub struct NsInteractableActor {
        /// A disabled actor offers nothing, and runs on it are cancelled.
        #[export]
        #[var(get, set)]
        enabled: PhantomVar<bool>,
        /// Laid over the host's meshes while a player on this machine has the actor in focus.
        #[export]
        #[var(get, set)]
        highlight_material: PhantomVar<Option<Gd<Material>>>,
        link: Rc<ActorLink>,
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractableActor {
    /// An action succeeded: change the game here. It comes once, on the machine that decides.
    /// `user` is the parent of the component.
    #[signal]
    fn interacted(user: Gd<Node>, action_id: StringName);
    /// The actor became one of a user's targets.
    #[signal]
    fn interactor_entered(user: Gd<Node>);
    /// The actor is no longer among a user's targets.
    #[signal]
    fn interactor_exited(user: Gd<Node>);
    /// The actor gained a user's focus.
    #[signal]
    fn focused(user: Gd<Node>);
    /// The actor lost a user's focus.
    #[signal]
    fn unfocused(user: Gd<Node>);

    /// Override it, here or in the host's script, to edit an option before it is shown or checked.
    /// Return `true` to offer it. It is called often, and must change nothing else.
    #[func(virtual, gd_self)]
    fn get_interaction_option(
        _this: Gd<Self>,
        user: Gd<Node>,
        option: Gd<NsInteractionOption>,
    ) -> bool {
        let _ = (user, option);
        true
    }

    /// Override it, here or in the host's script, to apply an effect that can fail. Unless it
    /// returns `true`, the run fails, nothing is spent and `interacted` is not emitted.
    #[func(virtual, gd_self)]
    fn execute_interaction(
        _this: Gd<Self>,
        user: Gd<Node>,
        option: Gd<NsInteractionOption>,
    ) -> bool {
        let _ = (user, option);
        true
    }

    /// The object that the actor stands for.
    #[func]
    fn get_host(&self) -> Option<Gd<Node>> {
        self.link().host()
    }

    /// The action node with this id, or null.
    #[func]
    fn get_action(&self, action_id: StringName) -> Option<Gd<NsInteractionAction>> {
        self.link().action(&action_id.to_string())?.node.get()
    }

    /// On the server: sends changed `synced_properties` at the end of this tick. Without it, a
    /// change that no interaction made waits for the actor's turn: 16 actors have theirs on each
    /// tick.
    #[func]
    fn queue_sync(&self) {
        self.link.touch();
    }

    /// True while a saved state, or the first from the server, is being put into the
    /// `synced_properties`, so that a setter can skip its animation.
    #[func]
    fn is_restoring(&self) -> bool {
        self.link.is_restoring.get()
    }

    /// The `synced_properties`, `enabled`, and each action's `enabled`, uses, cooldown and
    /// progress. Users are not saved.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let link = this.bind().link();
        saving::save_actor(&link).to_bytes().into()
    }

    /// Takes on what `save_state()` gave. A damaged state is reported, changes nothing and gives
    /// `false`. So does a call on a client, if the actor follows the server.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let link = this.bind().link();
        if link.follows_server() {
            link.warn_of_refused_load("load_state()");
            return false;
        }
        let saved = SavedActor::from_bytes(state.as_slice());
        let saved = saved.inspect_err(|error| report::error(&this, error));
        let Ok(saved) = saved else { return false };
        let unmatched = saving::load_actor(&link, &saved);
        if let Some(node) = link.node.get() {
            levels::warn_of_unmatched_parts(&node, &unmatched);
        }
        true
    }

    /// The state of every actor below `root`, and which nodes with actors have been removed.
    #[func]
    fn save_level(root: Variant) -> PackedByteArray {
        let Some(root) = level_root(&root, "save_level") else {
            return PackedByteArray::new();
        };
        levels::save_level(&root).to_bytes().into()
    }

    /// Takes on what `save_level()` gave. Call it on a fresh copy of the level, since it frees
    /// what had been removed but cannot bring anything back. It warns of whatever it cannot match.
    /// A damaged state is reported, changes nothing and gives `false`. On a client, the actors that
    /// follow the server are left as they are, with a warning, and the result is `false` too.
    #[func]
    fn load_level(root: Variant, state: PackedByteArray) -> bool {
        let Some(root) = level_root(&root, "load_level") else {
            return false;
        };
        let saved = SavedLevel::from_bytes(state.as_slice());
        let saved = saved.inspect_err(|error| report::error(&root, error));
        saved.is_ok_and(|saved| levels::load_level(&root, &saved))
    }

    #[func]
    fn get_enabled(&self) -> bool {
        self.link.state.borrow().is_enabled
    }

    #[func]
    fn set_enabled(&mut self, enabled: bool) {
        self.link.state.borrow_mut().is_enabled = enabled;
        self.link.touch();
    }

    #[func]
    fn get_highlight_material(&self) -> Option<Gd<Material>> {
        self.link.highlight.borrow().material.clone()
    }

    #[func]
    fn set_highlight_material(&mut self, material: Option<Gd<Material>>) {
        self.link.highlight.borrow_mut().material = material;
        self.link.update_highlight();
    }
}

impl NsInteractableActor {
    pub fn link(&self) -> Rc<ActorLink> {
        self.link.node.set(Some(&self.to_gd()));
        self.link.clone()
    }
}

/// A static method has no node of its own to report on.
fn level_root(root: &Variant, method: &str) -> Option<Gd<Node>> {
    let report = |message: &String| {
        godot::global::push_error(&[format!("NsInteractableActor: {message}.").to_variant()]);
    };
    arguments::node(root, method).inspect_err(report).ok()
}

impl Configured for NsInteractableActor {
    fn settings_changed(this: Gd<Self>) {
        let this = this.bind();
        this.link.configure(this.settings.get());
    }
}

#[godot_api]
impl INode3D for NsInteractableActor {
    fn on_notification(&mut self, what: Node3DNotification) {
        let react: fn(&Rc<ActorLink>) = match what {
            _ if crate::editor::is_open() => return,
            Node3DNotification::ENTER_TREE => ActorLink::enter_tree,
            Node3DNotification::CHILD_ORDER_CHANGED => ActorLink::reread_children,
            Node3DNotification::EXIT_TREE => |link| link.exit_tree(),
            Node3DNotification::PREDELETE => |link| link.unregister(),
            _ => return,
        };
        let link = self.link();
        let _scripts_may_call_back = self.base_mut();
        react(&link);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(self.to_gd(), PackedStringArray::new())
    }
}
