//! The class `NsCarrier`.

use std::rc::Rc;

use godot::classes::RigidBody3D;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::CharacterRequests;
use ns_net::Role;
use ns_world::Phase;
use ns_world::carrying::{Carrier, CarrierNode, CarrierSettings, PickUpRefusal};

use super::node::{GodotCarrier, existing_grip};
use crate::kcc::{KCC, simulation_of};
use crate::support::ids::{find_object, id_in_variant, object_id};
use crate::support::report::{self, describe_value};
use crate::support::settings::{Configured, settings_class};
use crate::{network, stepper};

const NEEDS_CHARACTER: &str = "its parent must be a KCC";

settings_class! {
    ns_world::carrier_table => CarrierSettings;
    /// Lets its parent [KCC] carry, drag and throw rigid bodies.
    ///
    /// Give a body an [NsCarryable], and a player can pick it up with no script. A carried body stays a rigid body, so it cannot be pushed through a wall. It passes through characters. It is dropped when it has been stuck for half a second, and when its carrier sits down, is teleported, knocked down or freed, or disconnects.
    /// ```gdscript
    /// extends Node3D
    ///
    /// @onready var carrier: NsCarrier = $Player/NsCarrier
    ///
    /// func pick_up_or_throw(body: RigidBody3D) -> void:
    ///     if carrier.carried:
    ///         carrier.throw()
    ///     elif not carrier.pick_up(body):
    ///         print(carrier.explain(body))  # Such as "Too heavy".
    /// ```
    #[class(init, tool, base = Node)]
    pub struct NsCarrier {
        /// The body that the character carries or drags, or null.
        #[var(get, no_set)]
        carried: PhantomVar<Option<Gd<RigidBody3D>>>,
        #[init(val = Rc::new(Carrier::new(GodotCarrier::default())))]
        carrier: Rc<Carrier<GodotCarrier>>,
    }
}

impl Configured for NsCarrier {}

#[godot_api]
impl INode for NsCarrier {
    fn on_notification(&mut self, what: NodeNotification) {
        let carrier = self.carrier.clone();
        match what {
            NodeNotification::ENTER_TREE if !crate::editor::is_open() => {
                let this = self.to_gd();
                let parent = self.character();
                carrier.node.id.set(object_id(&this));
                carrier.node.settings.replace(self.settings.clone());
                let _loggers_may_call_back = self.base_mut();
                let Some(parent) = parent else { return report::warning(&this, NEEDS_CHARACTER) };
                carrier.node.character.replace(Rc::downgrade(&simulation_of(&parent)));
                let member = Rc::downgrade(&carrier);
                carrier.node.schedule_handle.replace(stepper::schedule(
                    &parent.upcast(),
                    Phase::Carrying,
                    member,
                ));
            }
            NodeNotification::EXIT_TREE => {
                let _scripts_may_call_back = self.base_mut();
                carrier.node.schedule_handle.take();
                carrier.exit();
                carrier.node.character.take();
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.character().is_none().then(|| GString::from(NEEDS_CHARACTER)).into_iter().collect()
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsCarrier {
    /// The character has taken hold of `body`. Like the other signals, it comes on every peer.
    #[signal]
    fn picked_up(body: Option<Gd<RigidBody3D>>);

    /// The character has let go of `body`, in any way but a throw. `body` is null if it has been freed.
    #[signal]
    fn dropped(body: Option<Gd<RigidBody3D>>);

    /// The character has thrown `body`.
    #[signal]
    fn thrown(body: Option<Gd<RigidBody3D>>);

    /// The carrier under `character`, or null.
    #[func]
    fn of(character: Variant) -> Option<Gd<Self>> {
        let children = character.try_to::<Gd<Node>>().ok()?.get_children();
        children.iter_shared().find_map(|child| child.try_cast().ok())
    }

    /// The carriers that hold `body`: none, one, or the two that lift it together.
    #[func]
    #[main_thread]
    fn get_carriers_of(body: Variant) -> Array<Gd<Self>> {
        let holders = id_in_variant(&body).and_then(existing_grip).map(|grip| grip.holders());
        holders
            .iter()
            .flatten()
            .filter_map(|holder| find_object::<Self>(holder.node.id.get()))
            .collect()
    }

    /// Takes hold of a [RigidBody3D], and returns true. If that cannot be done, [method explain] says why. Online, call it on the server, and give the body an [NsNetworkBody].
    #[func(gd_self)]
    fn pick_up(this: Gd<Self>, body: Variant) -> bool {
        let carrier = this.bind().carrier.clone();
        let is_on_client =
            carrier.node.character().is_some_and(|it| it.entity.network.role().is_following());
        if is_on_client {
            let advice = "call it on the server, or give the body an NsCarryable";
            network::warn_of_server_call(&carrier.node.once, &this, "pick_up()", advice);
        }
        !is_on_client && body_in(&this, &body).is_some_and(|body| carrier.pick_up(body).is_ok())
    }

    /// Why [method pick_up] would refuse `body`, as a text for the player, such as "Too heavy". It is empty if it would not.
    #[func(gd_self)]
    #[main_thread]
    fn explain(this: Gd<Self>, body: Variant) -> GString {
        let carrier = this.bind().carrier.clone();
        let result = body_in(&this, &body)
            .map_or(Err(PickUpRefusal::Unavailable), |it| carrier.check_pick_up(it));
        result.err().map(|refusal| GString::from(&refusal.to_string())).unwrap_or_default()
    }

    /// Lets go of the carried body. Online, call it on the server or on the client that controls the character.
    #[func(gd_self)]
    fn drop(this: Gd<Self>) {
        let_go(&this, false);
    }

    /// Throws the carried body along the look. One that is dragged or shared is only dropped. Online, call it as [method drop].
    #[func(gd_self)]
    fn throw(this: Gd<Self>) {
        let_go(&this, true);
    }

    #[func]
    fn get_carried(&self) -> Option<Gd<RigidBody3D>> {
        find_object(self.carrier.carried()?)
    }
}

impl NsCarrier {
    fn character(&self) -> Option<Gd<KCC>> {
        self.base().get_parent()?.try_cast().ok()
    }
}

/// The id of the rigid body that a script has passed. For anything else it logs an error.
fn body_in(this: &Gd<NsCarrier>, body: &Variant) -> Option<ObjectId> {
    let node = body.try_to::<Gd<RigidBody3D>>().ok();
    if node.is_none() {
        report::error(
            this,
            format_args!("the body cannot be {}: it must be a RigidBody3D", describe_value(body)),
        );
    }
    node.as_ref().map(object_id)
}

fn let_go(this: &Gd<NsCarrier>, is_throw: bool) {
    let carrier = this.bind().carrier.clone();
    let Some(character) = carrier.node.character() else { return };
    match character.entity.network.role() {
        Role::Authority => {
            carrier.let_go(is_throw);
            carrier.follow_load();
        }
        Role::Owner => {
            let requests = &mut character.character.core_mut().state.input.requests;
            *requests = CharacterRequests { drop: !is_throw, throw: is_throw, ..*requests };
        }
        _ => {
            let advice = "call it on the server, or on the client that controls the character";
            network::warn_of_server_call(&carrier.node.once, this, "letting go", advice);
        }
    }
}
