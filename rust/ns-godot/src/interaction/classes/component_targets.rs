//! The component's methods for targets and options.

use godot::prelude::*;
use ns_core::ObjectId;
use ns_interaction::{InteractionGame, SensorId, Target};

use super::arguments::{node_unless_gone, required_node};
use super::{NsInteractableActor, NsInteractionComponent, NsInteractionOption};
use crate::interaction::game::GodotGame;
use crate::interaction::registry;
use crate::interaction::scene::parts;
use crate::support::ids::find_object;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsInteractionComponent {
    /// The actor that has the focus, or null.
    #[func(gd_self)]
    fn get_focus(this: Gd<Self>) -> Option<Gd<NsInteractableActor>> {
        find_object(Self::inner(&this).state.borrow().focus.actor()?.0)
    }

    /// The focused actor's options, best first.
    #[func(gd_self)]
    fn get_options(this: Gd<Self>) -> Array<Gd<NsInteractionOption>> {
        NsInteractionOption::list(&Self::inner(&this).state.borrow().focus.offers)
    }

    /// The selected option, or null.
    #[func(gd_self)]
    fn get_option(this: Gd<Self>) -> Option<Gd<NsInteractionOption>> {
        Self::inner(&this).state.borrow().focus.selected().map(NsInteractionOption::of)
    }

    /// The selected option's place in `get_options()`, or -1.
    #[func(gd_self)]
    fn get_option_index(this: Gd<Self>) -> i64 {
        Self::inner(&this).state.borrow().focus.index().map_or(-1, |index| index as i64)
    }

    /// The best option that an actor, a host or one collider offers this user now, or null. It need
    /// not be a target, and nothing changes.
    #[func(gd_self)]
    fn query_option(this: Gd<Self>, target: Variant) -> Option<Gd<NsInteractionOption>> {
        let target = parts::target_of(&node_unless_gone(&this, &target, "query_option")?)?;
        let offer = Self::inner(&this).rules().query(target)?;
        Some(NsInteractionOption::of(&offer))
    }

    /// The first reason why a player could not use an actor, a host or one collider now, such as
    /// "2.7 m away, reach is 2.5 m". It is empty if they could. With no id, any action will do.
    #[func(gd_self)]
    fn explain(
        this: Gd<Self>,
        actor: Variant,
        #[opt(default = "")] action_id: StringName,
    ) -> GString {
        let actor = node_unless_gone(&this, &actor, "explain");
        let Some(target) = actor.as_ref().and_then(parts::target_of) else {
            return "it belongs to no NsInteractableActor in the tree".into();
        };
        match Self::inner(&this).rules().explain(target, &action_id.to_string()) {
            Ok(()) => GString::new(),
            Err(refusal) => GString::from(&refusal.to_string()),
        }
    }

    /// For a sensor of the game's own: replaces its set of actors, hosts or colliders, and updates
    /// the focus at once. Nodes of no actor are left out. Each `sensor` name has its own set.
    #[func(gd_self)]
    fn set_targets(this: Gd<Self>, targets: AnyArray, #[opt(default = "")] sensor: StringName) {
        let targets =
            targets.iter_shared().filter_map(|node| parts::target_of(&node.try_to().ok()?));
        Self::edit_targets(&this, &sensor, |set| *set = targets.collect());
    }

    /// Adds to the set that `set_targets()` replaces.
    #[func(gd_self)]
    fn add_target(this: Gd<Self>, target: Variant, #[opt(default = "")] sensor: StringName) {
        let Some(target) = required_node(&this, &target, "add_target") else {
            return;
        };
        Self::edit_targets(&this, &sensor, |set| set.extend(parts::target_of(&target)));
    }

    /// Removes from the set that `set_targets()` replaces. An actor or host takes all of its
    /// colliders with it.
    #[func(gd_self)]
    fn remove_target(this: Gd<Self>, target: Variant, #[opt(default = "")] sensor: StringName) {
        let Some(target) = node_unless_gone(&this, &target, "remove_target") else {
            return;
        };
        let Some(gone) = parts::target_of(&target) else { return };
        let is_gone = |target: &Target| *target == gone || Target::from(target.actor) == gone;
        Self::edit_targets(&this, &sensor, |set| set.retain(|target| !is_gone(target)));
    }

    /// Empties the set that `set_targets()` replaces.
    #[func(gd_self)]
    fn clear_targets(this: Gd<Self>, #[opt(default = "")] sensor: StringName) {
        Self::edit_targets(&this, &sensor, Vec::clear);
    }

    /// The actors that all sensors together have found, each once.
    #[func(gd_self)]
    fn get_targets(this: Gd<Self>) -> Array<Gd<NsInteractableActor>> {
        let actors = Self::inner(&this).state.borrow().sensed_actors.clone();
        let actors = actors.into_iter().filter(|actor| GodotGame.actor(*actor).is_some());
        actors.filter_map(|actor| find_object(actor.0)).collect()
    }

    /// Running totals for profiling, over all components: `queries` of the physics space, and
    /// `actor_visits`, which counts each look at an actor and each tick of one.
    #[func]
    fn get_statistics() -> VarDictionary {
        let registry = registry::get();
        vdict! {
            "queries" => registry.query_count.get(),
            "actor_visits" => registry.actor_visit_count.get(),
        }
    }
}

impl NsInteractionComponent {
    /// Lets `edit` change the targets of a script's sensor, and updates the focus at once.
    fn edit_targets(this: &Gd<Self>, sensor: &StringName, edit: impl FnOnce(&mut Vec<Target>)) {
        let user = Self::inner(this);
        // A script's sensor has no node, so the hash of its name serves as its id.
        let sensor = SensorId(ObjectId(ns_core::key(&sensor.to_string())));
        let mut set = user.state.borrow().targets.of(sensor).to_vec();
        edit(&mut set);
        user.rules().sense(sensor, &set);
        user.rules().refresh();
    }
}
