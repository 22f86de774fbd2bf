//! The scene tree, as the rules see it.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape};
use ns_interaction::{
    Action, ActionKey, Actor, ActorId, Clock, Event, GettingUp, Host, List, ObjectId, Obstacle,
    Offer, Origin, PartId, Question, Role, Run, Shared, SightLine, Target, User, UserId, Viewpoint,
};

use super::classes::{NsInteractionCondition, NsInteractionOption};
use super::links::{RunHandle, UserLink};
use super::registry::{self, object};
use super::scene::trace::Tracer;
use super::scene::{branch, is_doomed, is_within, parts};
use super::scripts::{self, Requirement, Script};
use super::{events, saving, seats};
use crate::network;
use crate::network::NodeHandle;
use crate::support::convert::ToCore;
use crate::support::report;

/// What blocks a line that cannot be traced now.
const UNTRACEABLE: &str = "the physics thread: call this from _physics_process";

pub struct Game;

impl Host for Game {
    type Run = RunHandle;
    type Script = Script;

    fn user(&self, user: UserId) -> Option<Shared<User<RunHandle>>> {
        Some(registry::user(user.0)?.state.clone())
    }

    fn actor(&self, actor: ActorId) -> Option<Shared<Actor>> {
        Some(registry::actor(actor.0).filter(|actor| actor.is_in_play())?.state.clone())
    }

    fn actions(&self, actor: ActorId) -> List<ActionKey> {
        let actions = registry::actor(actor.0).map(|actor| actor.actions()).unwrap_or_default();
        let stays = |key: &ActionKey| {
            object::<Node>(key.0).is_some_and(|node| !node.is_queued_for_deletion())
        };
        actions.iter().map(|action| action.key()).filter(stays).collect()
    }

    fn action(&self, action: ActionKey) -> Option<Shared<Action>> {
        Some(registry::action(action.0)?.state.clone())
    }

    fn exists(&self, target: ObjectId) -> bool {
        object::<Object>(target.0).is_some_and(|target| match target.try_cast::<Node>() {
            Ok(node) => !is_doomed(&node),
            Err(_) => true,
        })
    }

    fn new_run(&self, run: Run) -> RunHandle {
        RunHandle::new(run)
    }

    fn is_untouched(&self, run: &RunHandle) -> bool {
        let object = &run.object;
        object.get_reference_count() == 1
            && object.get_meta_list().is_empty()
            && !object.has_connections("finished")
    }

    fn role(&self, user: UserId) -> Role {
        let unplaced = Role { is_server: true, is_controller: false, has_transport: false };
        registry::user(user.0).map_or(unplaced, |user| user.role())
    }

    fn master(&self, user: UserId) -> Option<UserId> {
        Some(UserId(registry::user(user.0)?.master.number()))
    }

    fn ignores(&self, user: UserId, actor: ActorId) -> bool {
        registry::user(user.0).is_some_and(|user| user.ignores(actor))
    }

    fn overlaps(&self, part: PartId, other: PartId) -> bool {
        let nodes = object::<Node>(part.0).zip(object::<Node>(other.0));
        nodes.is_some_and(|(part, other)| is_within(&part, &other) || is_within(&other, &part))
    }

    fn hand(&self, user: UserId) -> Vec3 {
        registry::user(user.0).map_or(Vec3::NAN, |user| user.hand())
    }

    fn viewpoint(&self, user: UserId) -> Viewpoint {
        registry::user(user.0).map_or(Viewpoint::at(Vec3::NAN), |user| user.viewpoint())
    }

    fn pose(&self, actor: ActorId) -> Affine3A {
        let node = object::<Node3D>(actor.0).filter(|node| node.is_inside_tree());
        node.map_or(Affine3A::IDENTITY, |node| node.get_global_transform().to_core())
    }

    fn shapes(
        &self,
        user: UserId,
        target: ObjectId,
        part: Option<PartId>,
        region: &Aabb,
    ) -> List<PlacedShape> {
        let reader = registry::user(user.0).and_then(|user| user.shape_reader(*region));
        let node = object::<Node>(part.map_or(target.0, |part| part.0));
        let Some((reader, node)) = reader.zip(node) else { return List::new() };
        let Some(actor) = registry::actor(target.0) else {
            return reader.among(&branch(&node, |_| true), &node);
        };
        let Some(host) = actor.host() else { return List::new() };
        match part {
            None => reader.among(&parts::members(&host, actor.id()), &node),
            Some(_) if actor.has_part(&node) => {
                reader.among(&parts::members(&node, actor.id()), &node)
            }
            Some(_) => List::new(),
        }
    }

    fn obstacle(&self, user: UserId, target: Target, line: SightLine) -> Option<Obstacle> {
        let user = registry::user(user.0)?;
        let mask = Some(user.state.borrow().settings.sight_mask).filter(|mask| *mask != 0)?;
        let Some(tracer) = Tracer::of(&user.node.get()?, mask) else {
            let untraceable = || Obstacle { name: UNTRACEABLE.into(), pieces: List::new() };
            return (!was_seen(&user, target.actor)).then(untraceable);
        };
        let past = line.tick.and_then(|tick| user.network.link.past(tick));
        user.obstacle(&tracer.rewound(past), target, line.from, line.to)
    }

    fn clock(&self, user: UserId) -> Option<Clock> {
        let user = registry::user(user.0)?;
        let link = &user.network.link;
        Some(Clock {
            tick: link.view_tick()?,
            delta: network::delta().into(),
            round_trip: link.round_trip(user.sender()).into(),
        })
    }

    fn rewind(&self, user: UserId, target: Target, tick: f64) -> Affine3A {
        let past = registry::user(user.0).and_then(|user| user.network.link.past(tick));
        let node = object(target.part.map_or(target.actor.0, |part| part.0));
        past.zip(node)
            .and_then(|(past, node)| past.shift_of(crate::support::ids::object_id::<Node>(&node)))
            .unwrap_or_default()
    }

    fn is_aimed_at(&self, user: UserId, target: Target, tolerance: f32, tick: Option<f64>) -> bool {
        let Some(user) = registry::user(user.0) else { return false };
        user.sensors().iter().any(|sensor| {
            sensor.view.as_ref().zip(sensor.node.get()).is_some_and(|(view, node)| {
                let sees = view.sees(&node, &user, target, tolerance, tick);
                sees.unwrap_or_else(|| was_seen(&user, target.actor))
            })
        })
    }

    fn conditions(&self, run: &RunHandle) -> List<Requirement> {
        let state = run.borrow();
        let mut all =
            registry::user(state.user.0).map(|user| user.requirements.all()).unwrap_or_default();
        let action = state.offer.as_ref().and_then(|offer| registry::action(offer.action.0));
        if let Some(action) = action {
            let resources = action.conditions.borrow();
            all.extend(resources.iter_shared().flatten().map(NsInteractionCondition::requirement));
            all.extend(action.requirements.all());
        }
        all.extend(run.link.conditions.borrow().iter().cloned());
        all
    }

    fn has_conditions(&self, user: UserId, action: ActionKey) -> bool {
        registry::user(user.0).is_some_and(|user| !user.requirements.is_empty())
            || registry::action(action.0).is_some_and(|action| {
                !action.requirements.is_empty() || !action.conditions.borrow().is_empty()
            })
    }

    fn edit_offer(&self, user: UserId, offer: &mut Offer) -> bool {
        const HOOK: &str = "_get_interaction_option";
        let Some(actor) = registry::actor(offer.target.actor.0) else { return false };
        let Some(script) = scripts::implementer(&actor, HOOK) else { return true };
        let option = NsInteractionOption::of(offer);
        let arguments = [events::pawn(user), option.to_variant()];
        let is_offered = scripts::ask(&script, HOOK, &arguments, &actor.once);
        if let Err(error) = option.bind().apply_to(offer) {
            actor.once.error(error.name, &script, format!("in {HOOK}(), the option's {error}"));
        }
        is_offered
    }

    fn score(&self, user: UserId, offer: &Offer) -> f64 {
        const HOOK: &str = "_score_option";
        let script = object::<Node>(user.0).filter(|node| node.has_method(HOOK));
        let Some((script, user)) = script.zip(registry::user(user.0)) else { return offer.score() };
        let option = NsInteractionOption::of(offer).to_variant();
        let Some(answer) = scripts::call(&script, HOOK, &[option], &user.once) else {
            return offer.score();
        };
        let score = answer.try_to::<f64>().or_else(|_| answer.try_to::<i64>().map(|n| n as f64));
        score.ok().filter(|score| score.is_finite()).unwrap_or_else(|| {
            let message = format!("{HOOK}() cannot return {answer}: it must be a finite number");
            user.once.error(HOOK, &script, message);
            offer.score()
        })
    }

    fn fingerprint(&self, target: ObjectId) -> u64 {
        let target = object(target.0).and_then(|node| parts::target_of(&node));
        let actor = target.and_then(|target| registry::actor(target.actor.0));
        let values = actor.map(|actor| saving::synced_values(&actor)).unwrap_or_default();
        let mut hasher = DefaultHasher::new();
        values.hash(&mut hasher);
        hasher.finish()
    }

    fn ask(&self, question: Question<'_, Script>, run: &RunHandle) -> bool {
        let user = registry::user(run.borrow().user.0);
        let Some((user, pawn)) = user.zip(run.link.pawn.get::<Node>()) else { return false };
        match question {
            Question::IsAlive => scripts::ask(&pawn, "is_alive", &[], &user.once),
            Question::HasItem(item) => {
                scripts::ask(&pawn, "has_item", &[item.to_variant()], &user.once)
            }
            Question::Holds(Script::Callable(callable)) => {
                scripts::ask_function(callable, run, &pawn, &user.once)
            }
            Question::Holds(Script::Resource(condition)) => {
                scripts::ask(condition, "_holds", &[run.object.to_variant()], &user.once)
            }
        }
    }

    fn execute(&self, run: &RunHandle) -> bool {
        const HOOK: &str = "_execute_interaction";
        let (user, offer) = (run.borrow().user, run.borrow().offer.clone());
        let Some(offer) = offer else { return complete_verb(user, run) };
        let Some(actor) = registry::actor(offer.target.actor.0) else { return false };
        scripts::implementer(&actor, HOOK).is_none_or(|script| {
            let arguments = [events::pawn(user), NsInteractionOption::of(&offer).to_variant()];
            scripts::ask(&script, HOOK, &arguments, &actor.once)
        })
    }

    fn try_get_up(&self, user: UserId, action: ActionKey, origin: Origin) -> GettingUp {
        registry::user(user.0)
            .map_or(GettingUp::Done, |user| seats::try_get_up(&user, action, origin))
    }

    fn emit(&self, user: UserId, event: Event<RunHandle>) {
        events::deliver(user, event);
    }
}

/// Calls a free verb's `on_complete`. False if it has one that cannot be called.
fn complete_verb(user: UserId, run: &RunHandle) -> bool {
    let Some(effect) = run.link.on_complete.take() else { return true };
    let was_called = scripts::call_with_run(&effect, run).is_some();
    if let (false, Some(component)) = (was_called, object::<Node>(user.0)) {
        report::error(&component, scripts::cannot_call("on_complete", &effect));
    }
    was_called
}

/// Between ticks, while the physics thread has the space, the last tick's focus has to do.
fn was_seen(user: &UserLink, actor: ActorId) -> bool {
    user.state.borrow().focus.actor() == Some(actor)
}
