//! The class `NsInteractableActor`.

use std::rc::Rc;

use godot::classes::Material;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use ns_interaction::{ActorId, ActorSettings, SavedActor, SavedLevel};

use super::arguments;
use super::{NsInteractionAction, NsInteractionOption};
use crate::interaction::game::GodotGame;
use crate::interaction::nodes::GodotActor;
use crate::interaction::registry;
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::settings::{Configured, settings_class};

settings_class! {
    ns_interaction::actor_table => ActorSettings;
    /// Makes an object usable. Add it as a child of any body and connect `interacted`.
    ///
    /// The object is the *host*: the actor's parent, or the actor itself if the colliders are below
    /// it. A collider belongs to the nearest actor. With no `NsInteractionAction` children, the
    /// actor offers one press action with the id `use`. An idle actor costs nothing per frame.
    /// ```gdscript
    /// extends NsInteractableActor  # A child of a coin's body.
    ///
    /// func _ready() -> void:
    ///     prompt_text = "Take the coin"
    ///     interacted.connect(_on_interacted)
    ///
    /// func _on_interacted(user: Node, _action_id: StringName) -> void:
    ///     print("%s takes the coin" % user.name)
    ///     enabled = false
    /// ```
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
        inner: Rc<GodotActor>,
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
        self.inner().host()
    }

    /// The action node with this id, or null.
    #[func]
    fn get_action(&self, action_id: StringName) -> Option<Gd<NsInteractionAction>> {
        let (key, _) = self.inner().action_with_id(&action_id.to_string())?;
        find_object(key.0)
    }

    /// On the server: sends changed `synced_properties` at the end of this tick. Without it, a
    /// change that no interaction made waits for the actor's turn: 16 actors have theirs on each
    /// tick.
    #[func]
    fn queue_sync(&self) {
        self.inner.mark_changed();
    }

    /// True while a saved state, or the first from the server, is being put into the
    /// `synced_properties`, so that a setter can skip its animation.
    #[func]
    fn is_restoring(&self) -> bool {
        self.inner.is_restoring.get()
    }

    /// The `synced_properties`, `enabled`, and each action's `enabled`, uses, cooldown and
    /// progress. Users are not saved.
    #[func(gd_self)]
    fn save_state(this: Gd<Self>) -> PackedByteArray {
        let actor = this.bind().inner();
        actor.save().to_bytes().into()
    }

    /// Takes on what `save_state()` gave. A damaged state is reported, changes nothing and gives
    /// `false`. So does a call on a client, if the actor follows the server.
    #[func(gd_self)]
    fn load_state(this: Gd<Self>, state: PackedByteArray) -> bool {
        let actor = this.bind().inner();
        if actor.follows_server() {
            actor.warn_of_refused_load("load_state()");
            return false;
        }
        let saved = SavedActor::from_bytes(state.as_slice());
        let Ok(saved) = saved.inspect_err(|error| report::error(&this, error)) else {
            return false;
        };
        if let Some(warning) = actor.load(&saved) {
            report::warning(&this, warning);
        }
        true
    }

    /// The state of every actor below `root`, and which nodes with actors have been removed.
    #[func]
    fn save_level(root: Variant) -> PackedByteArray {
        let Some(root) = level_root(&root, "save_level") else {
            return PackedByteArray::new();
        };
        ns_interaction::save_level(&GodotGame, object_id(&root)).to_bytes().into()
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
        let Ok(saved) = saved.inspect_err(|error| report::error(&root, error)) else {
            return false;
        };
        let result = ns_interaction::load_level(&GodotGame, object_id(&root), &saved);
        for warning in result.iter().flatten() {
            report::warning(&root, warning);
        }
        if let Err(follower) = result
            && let Some(follower) = registry::actor(follower)
        {
            follower.warn_of_refused_load("load_level()");
        }
        result.is_ok()
    }

    #[func]
    fn get_enabled(&self) -> bool {
        self.inner.state.borrow().is_enabled
    }

    #[func]
    fn set_enabled(&self, enabled: bool) {
        self.inner.state.borrow_mut().is_enabled = enabled;
        self.inner.mark_changed();
    }

    #[func]
    fn get_highlight_material(&self) -> Option<Gd<Material>> {
        self.inner.highlight.borrow().material.clone()
    }

    #[func]
    fn set_highlight_material(&self, material: Option<Gd<Material>>) {
        self.inner.highlight.borrow_mut().material = material;
        self.inner.update_highlight();
    }
}

impl NsInteractableActor {
    /// The state behind the node.
    pub fn inner(&self) -> Rc<GodotActor> {
        self.inner.id.set(ActorId(object_id(&self.to_gd())));
        self.inner.clone()
    }
}

/// The node that a static method was given. Anything else is reported, under the class's name.
fn level_root(root: &Variant, method: &str) -> Option<Gd<Node>> {
    let node = arguments::node(root, method);
    if let Err(message) = &node {
        godot::global::push_error(&[format!("NsInteractableActor: {message}.").to_variant()]);
    }
    node.ok()
}

impl Configured for NsInteractableActor {
    fn settings_changed(this: Gd<Self>) {
        let this = this.bind();
        this.inner.configure(this.settings.get());
    }
}

#[godot_api]
impl INode3D for NsInteractableActor {
    fn on_notification(&mut self, what: Node3DNotification) {
        let react: fn(&Rc<GodotActor>) = match what {
            _ if crate::editor::is_open() => return,
            Node3DNotification::ENTER_TREE => GodotActor::enter_tree,
            Node3DNotification::CHILD_ORDER_CHANGED => GodotActor::children_changed,
            Node3DNotification::EXIT_TREE => |actor| actor.exit_tree(),
            Node3DNotification::PREDELETE => |actor| actor.before_free(),
            _ => return,
        };
        let actor = self.inner();
        let _scripts_may_call_back = self.base_mut();
        react(&actor);
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(self.to_gd(), PackedStringArray::new())
    }
}
