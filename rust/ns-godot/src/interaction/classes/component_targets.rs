//! The component's methods for targets and options.

use godot::prelude::*;
use ns_interaction::{Host, SourceId, Target};

use super::arguments::{required, unless_gone};
use super::{NsInteractableActor, NsInteractionComponent, NsInteractionOption};
use crate::interaction::game::Game;
use crate::interaction::registry::{ACTOR_VISITS, Counter, QUERIES, object};
use crate::interaction::scene::parts;

#[ns_macros::thread_guard]
#[godot_api(secondary)]
impl NsInteractionComponent {
    /// The actor that has the focus, or null.
    #[func(gd_self)]
    fn get_focus(this: Gd<Self>) -> Option<Gd<NsInteractableActor>> {
        object(Self::link(&this).state.borrow().focus.actor()?.0)
    }

    /// The focused actor's options, best first.
    #[func(gd_self)]
    fn get_options(this: Gd<Self>) -> Array<Gd<NsInteractionOption>> {
        NsInteractionOption::list(Self::link(&this).state.borrow().focus.offers())
    }

    /// The selected option, or null.
    #[func(gd_self)]
    fn get_option(this: Gd<Self>) -> Option<Gd<NsInteractionOption>> {
        Self::link(&this).state.borrow().focus.selected().map(NsInteractionOption::of)
    }

    /// The selected option's place in `get_options()`, or -1.
    #[func(gd_self)]
    fn get_option_index(this: Gd<Self>) -> i64 {
        Self::link(&this).state.borrow().focus.index().map_or(-1, |index| index as i64)
    }

    /// The best option that an actor, a host or one collider offers this user now, or null. It need
    /// not be a target, and nothing changes.
    #[func(gd_self)]
    fn query_option(this: Gd<Self>, target: Variant) -> Option<Gd<NsInteractionOption>> {
        let target = parts::target_of(&unless_gone(&this, &target, "query_option")?)?;
        let offer = Self::link(&this).rules().query(target)?;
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
        let actor = unless_gone(&this, &actor, "explain");
        let Some(target) = actor.as_ref().and_then(parts::target_of) else {
            return "it belongs to no NsInteractableActor in the tree".into();
        };
        let verdict = Self::link(&this).rules().explain(target, &action_id.to_string());
        verdict.err().map(|refusal| GString::from(&refusal.to_string())).unwrap_or_default()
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
        let Some(target) = required(&this, &target, "add_target") else {
            return;
        };
        Self::edit_targets(&this, &sensor, |set| set.extend(parts::target_of(&target)));
    }

    /// Removes from the set that `set_targets()` replaces. An actor or host takes all of its
    /// colliders with it.
    #[func(gd_self)]
    fn remove_target(this: Gd<Self>, target: Variant, #[opt(default = "")] sensor: StringName) {
        let Some(target) = unless_gone(&this, &target, "remove_target") else {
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
        let actors = Self::link(&this).state.borrow().sensed().collect::<Vec<_>>();
        let actors = actors.into_iter().filter(|actor| Game.actor(*actor).is_some());
        actors.filter_map(|actor| object(actor.0)).collect()
    }

    /// Running totals for profiling, over all components: `queries` of the physics space, and
    /// `actor_visits`, which counts each look at an actor and each tick of one.
    #[func]
    fn get_statistics() -> VarDictionary {
        vdict! {
            "queries" => QUERIES.with(Counter::total),
            "actor_visits" => ACTOR_VISITS.with(Counter::total),
        }
    }
}

impl NsInteractionComponent {
    fn edit_targets(this: &Gd<Self>, sensor: &StringName, edit: impl FnOnce(&mut Vec<Target>)) {
        let (link, source) = (Self::link(this), SourceId(ns_core::key(&sensor.to_string())));
        let mut set = link.state.borrow().targets.of(source).to_vec();
        edit(&mut set);
        link.rules().sense(source, &set);
        link.rules().refresh();
    }
}
