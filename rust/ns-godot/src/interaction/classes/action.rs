//! The class `NsInteractionAction`.

use std::cell::RefCell;
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use ns_interaction::{
    ActionSettings, ActionState, ActorId, Authority, CancelOn, PartId, Trigger, UserId, Visibility,
    action_progress,
};

use super::arguments::{node_unless_gone, typed_list};
use super::{NsInteractableActor, NsInteractionCondition, NsInteractionRun};
use crate::interaction::game::GodotGame;
use crate::interaction::nodes::GodotAction;
use crate::interaction::registry;
use crate::interaction::scene::is_a;
use crate::support::ids::{find_object, object_id};
use crate::support::report;
use crate::support::setters::{node_or_null, stand_in_setters};
use crate::support::settings::{Configured, settings_class};
use crate::support::tables::{constants, getters};

settings_class! {
    ns_interaction::action_table => ActionSettings;
    /// One thing that can be done with its parent, an `NsInteractableActor`.
    ///
    /// Add one for a hold, a cooldown, a seat or a condition, and several for a list of actions.
    /// ```gdscript
    /// extends NsInteractionAction  # The player holds the key for three seconds.
    ///
    /// func _ready() -> void:
    ///     prompt_text = "Pick the lock"
    ///     trigger = TRIGGER_HOLD
    ///     duration = 3.0
    ///     interacted.connect(_on_interacted)
    ///
    /// func _on_interacted(user: Node) -> void:
    ///     print("%s has picked the lock" % user.name)
    /// ```
    #[class(init, tool, base = Node)]
    pub struct NsInteractionAction {
        /// The name by which signals and requests know the action. If left empty, it is the node's
        /// name in snake_case.
        #[export_group(name = "")]
        #[export]
        #[var(get, set)]
        id: PhantomVar<StringName>,
        /// A disabled action is not offered, and its runs are cancelled.
        #[export]
        #[var(get, set)]
        enabled: PhantomVar<bool>,
        /// A body, area or collision shape of the actor. If set, only that part offers the action,
        /// and reach is measured to it.
        #[export]
        #[var(get, set = part_setter)]
        part: PhantomVar<Option<Gd<Node3D>>>,
        /// All must hold for as long as a run lasts. While one fails, the prompt shows its text.
        #[export]
        #[var(get, set = conditions_setter)]
        conditions: PhantomVar<Array<Option<Gd<NsInteractionCondition>>>>,
        /// With `keep_slot`: where the feet of a `KCC` go while it keeps the slot. The action seats
        /// the character, and finds it a place with room when it is released. The slot follows the
        /// character through a teleport or a loaded state. Give each seat an action of its own.
        #[export_group(name = "Seat")]
        #[export]
        #[var(get, set = seat_setter)]
        seat: PhantomVar<Option<Gd<Node3D>>>,
        /// Where a character would best get out of the `seat`, in order. If none of them is safe
        /// and has room and a free path, the nearest such place is used.
        #[export]
        #[var(get, set = exits_setter)]
        exits: PhantomVar<Array<Option<Gd<Node3D>>>>,
        own_id: RefCell<StringName>,
        inner: Rc<GodotAction>,
    }
}

constants!(NsInteractionAction {
    /// One press. With a `duration`, the run goes on by itself.
    TRIGGER_PRESS = Trigger::Press,
    /// The key must stay down for the `duration`.
    TRIGGER_HOLD = Trigger::Hold,
    /// It takes `mash_count` presses, at most `mash_gap` apart.
    TRIGGER_MASH = Trigger::Mash,
    /// It starts when a sensor finds it within reach: once a visit, or once each `cooldown`.
    TRIGGER_AUTO = Trigger::Auto,
    /// One press starts it, and a script ends it with the run's `complete()` or `fail()`.
    TRIGGER_MANUAL = Trigger::Manual,
    /// The server decides.
    AUTHORITY_SERVER = Authority::Server,
    /// The user's own machine decides, and tells no other.
    AUTHORITY_LOCAL = Authority::Local,
    /// Other players learn nothing of a run.
    VISIBILITY_OWNER = Visibility::Owner,
    /// Other players learn that the user is busy.
    VISIBILITY_BUSY_FLAG = Visibility::BusyFlag,
    /// Other players learn the action and its progress.
    VISIBILITY_EVERYONE = Visibility::Everyone,
    /// In `cancel_on`: the user leaves reach.
    CANCEL_OUT_OF_RANGE = CancelOn::OutOfRange,
    /// In `cancel_on`: something comes between the user and the part.
    CANCEL_SIGHT_LOST = CancelOn::SightLost,
    /// In `cancel_on`: no sensor has the actor any more. Runs started from code do not mind.
    CANCEL_LOOK_AWAY = CancelOn::LookAway,
    /// In `cancel_on`: one of the actor's `synced_properties` changes.
    CANCEL_TARGET_CHANGED = CancelOn::TargetChanged,
    /// In `cancel_on`: the component's `interrupt()` is called.
    CANCEL_INTERRUPT = CancelOn::Interrupt,
});

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionAction {
    /// The action succeeded: change the game here. It comes once, on the machine that decides,
    /// with the first user if several worked on it.
    #[signal]
    fn interacted(user: Gd<Node>);
    /// The action succeeded: play sounds and effects here. It follows `interacted`, on every peer.
    /// `user` is null on a client that does not have that pawn.
    #[signal]
    fn performed(user: Gd<Node>);
    /// With `keep_slot`: the user succeeded, and now keeps a slot. It comes on every peer, also on
    /// one that joins later.
    #[signal]
    fn occupied(user: Gd<Node>);
    /// A kept slot is free again, through `release()`, because the user or the action is going, or
    /// because the character has left the seat in another way, such as a teleport.
    #[signal]
    fn vacated(user: Gd<Node>);
    /// The last of the `uses` is gone.
    #[signal]
    fn spent();
    /// A run of this action passed its checks.
    #[signal]
    fn started(run: Gd<NsInteractionRun>);
    /// A run that had started has ended, well or not.
    #[signal]
    fn finished(run: Gd<NsInteractionRun>);
    /// The user of a manual run called the component's `send_data()`.
    #[signal]
    fn data_received(run: Gd<NsInteractionRun>, data: Variant);

    /// Adds a condition: a function that takes the `NsInteractionRun`, or nothing, and must return
    /// `true`. `text` is what the player is told otherwise.
    #[func]
    fn require(&self, callable: Callable, #[opt(default = "")] text: GString) {
        self.inner.requirements.add(&self.to_gd().upcast(), callable, &text);
    }

    /// Removes a condition that `require()` added.
    #[func]
    fn remove_requirement(&self, callable: Callable) {
        self.inner.requirements.remove(&callable);
    }

    /// Everyone who holds a slot, in a run or in a seat, in the order of arrival. A client knows of
    /// those in a run only with `VISIBILITY_EVERYONE`.
    #[func]
    fn get_users(&self) -> Array<Gd<Node>> {
        let action = self.inner.state.borrow();
        action.slots.iter().filter_map(|slot| registry::user(slot.user)?.pawn_node()).collect()
    }

    /// Frees the slot that a pawn or a component keeps. Returns false if it kept none, or if it has
    /// no room to get out of the `seat`; the component then emits `release_refused`.
    ///
    /// On the user's client it makes a request of the server. With physics on its own thread, a
    /// seat is left in the next physics tick.
    #[func(gd_self)]
    fn release(this: Gd<Self>, user: Variant) -> bool {
        let Some(user) = node_unless_gone(&this, &user, "release") else { return false };
        let action = this.bind().inner.clone();
        let actor = ActorId(this.get_parent().as_ref().map(object_id).unwrap_or_default());
        let is_decided_by_server = action.state.borrow().is_decided_by_server();
        // The node is either a pawn or a component.
        let mut users = registry::users_of_pawn(object_id(&user));
        users.extend(registry::user(UserId(object_id(&user))));
        for user in users {
            let role = user.role();
            if is_decided_by_server && !role.is_server && !role.is_controller {
                let advice = "call it on the server, or on the client of that user";
                crate::network::warn_of_server_call(&user.once, &this, "release()", advice);
            }
            if user.rules().leave(actor, action.key()) {
                return true;
            }
        }
        false
    }

    /// How many more times the action can succeed, or -1 if there is no limit.
    #[func]
    fn get_uses_left(&self) -> i64 {
        self.inner.state.borrow().uses_left().map_or(-1, i64::from)
    }

    /// Seconds until the cooldown is over.
    #[func]
    fn get_cooldown_left(&self) -> f64 {
        self.inner.state.borrow().state.cooldown_left
    }

    /// The bar that the users share, from 0 to 1, also while it is only being kept.
    #[func]
    fn get_progress(&self) -> f64 {
        action_progress(&GodotGame, &self.inner.state.borrow())
    }

    /// Gives back every use, ends the cooldown and empties the bar.
    #[func]
    fn reset(&self) {
        self.inner.mark_changed();
        let state = &mut self.inner.state.borrow_mut().state;
        *state = ActionState { is_enabled: state.is_enabled, ..Default::default() };
    }

    #[func]
    fn get_id(&self) -> StringName {
        if self.own_id.borrow().is_empty() {
            (&self.base().get_name().to_snake_case()).into()
        } else {
            self.own_id.borrow().clone()
        }
    }

    #[func]
    fn set_id(&self, id: StringName) {
        self.own_id.replace(id);
        self.inner().mark_changed();
    }

    #[func]
    fn set_enabled(&self, enabled: bool) {
        self.inner.state.borrow_mut().state.is_enabled = enabled;
        self.inner.mark_changed();
    }

    #[func]
    fn set_part(&self, part: Variant) {
        let Some(part) = node_or_null::<Node3D>(&self.to_gd(), "part", &part) else { return };
        self.inner.state.borrow_mut().part = part.map(|part| PartId(object_id(&part)));
    }

    #[func]
    fn set_seat(&self, seat: Variant) {
        let Some(seat) = node_or_null::<Node3D>(&self.to_gd(), "seat", &seat) else { return };
        self.inner.state.borrow_mut().seat = seat.as_ref().map(object_id);
    }

    #[func]
    fn set_exits(&self, exits: AnyArray) {
        if let Some(exits) = typed_list(&self.to_gd().upcast(), "exits", &exits) {
            self.inner.exits.replace(exits);
        }
    }

    #[func]
    fn set_conditions(&self, conditions: AnyArray) {
        if let Some(conditions) = typed_list(&self.to_gd().upcast(), "conditions", &conditions) {
            self.inner.conditions.replace(conditions);
        }
    }
}

getters!(NsInteractionAction, |this| {
    enabled: bool = this.inner.state.borrow().state.is_enabled;
    part: Option<Gd<Node3D>> = find_object(this.inner.state.borrow().part?.0);
    seat: Option<Gd<Node3D>> = find_object(this.inner.state.borrow().seat?);
    exits: Array<Option<Gd<Node3D>>> = this.inner.exits.borrow().clone();
    conditions: Array<Option<Gd<NsInteractionCondition>>> = this.inner.conditions.borrow().clone();
});

stand_in_setters!(NsInteractionAction {
    part_setter(Option<Gd<Node3D>>) => set_part,
    seat_setter(Option<Gd<Node3D>>) => set_seat,
    conditions_setter(Array<Option<Gd<NsInteractionCondition>>>) => set_conditions,
    exits_setter(Array<Option<Gd<Node3D>>>) => set_exits,
});

impl NsInteractionAction {
    /// The state behind the node, with the action's `id` brought up to date.
    pub fn inner(&self) -> Rc<GodotAction> {
        self.inner.node.set(Some(&self.to_gd()));
        self.inner.state.borrow_mut().set_id(&self.get_id().to_string());
        self.inner.clone()
    }

    /// What is wrong with the node's place in the scene. The editor shows it, and a game logs it.
    fn fault(&self) -> Option<&'static str> {
        let has_actor = self.base().get_parent().is_some_and(|it| is_a::<NsInteractableActor>(&it));
        (!has_actor).then_some("its parent must be an NsInteractableActor")
    }
}

impl Configured for NsInteractionAction {
    fn settings_changed(this: Gd<Self>) {
        let this = this.bind();
        this.inner.state.borrow_mut().settings = Rc::new(this.settings.get());
        this.inner.mark_changed();
    }
}

#[godot_api]
impl INode for NsInteractionAction {
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE => {
                self.inner().register();
                if let Some(fault) = self.fault()
                    && !crate::editor::is_open()
                {
                    report::warning(&self.to_gd(), fault);
                }
            }
            NodeNotification::PATH_RENAMED => drop(self.inner()),
            NodeNotification::PREDELETE => {
                let action = self.inner.clone();
                let _scripts_may_call_back = self.base_mut();
                action.before_free();
            }
            _ => {}
        }
    }

    /// An id that follows the name is not stored, so that it still does in a copy.
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        if property.property_name == "id" && self.own_id.borrow().is_empty() {
            property.usage = PropertyUsageFlags::EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(self.to_gd(), self.fault().into_iter().map(GString::from).collect())
    }
}
