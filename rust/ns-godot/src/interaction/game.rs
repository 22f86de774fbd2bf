//! Answers the questions that the interaction rules ask about users, actors, shapes and scripts.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::{Affine3A, Vec3};
use godot::prelude::*;
use ns_collision::{Aabb, PlacedShape};
use ns_core::ObjectId;
use ns_interaction::{
    Action, ActionKey, Actor, ActorId, ConditionKind, ConditionSettings, InteractionGame,
    InteractionScene, LeaveSeatResult, NetworkTime, Obstacle, Offer, PartId, RcCell, Run,
    RunOrigin, SightLine, SmallList, Target, User, UserEvent, UserId, UserRole, Viewpoint,
    dispatch_event, find_obstacle,
};

use super::classes::{NsInteractionCondition, NsInteractionOption};
use super::nodes::{GodotUser, RunHandle};
use super::scene::memo::{remembered, running_scripts};
use super::scene::trace::GodotTracer;
use super::scene::{is_being_deleted, parts};
use super::scripts::{self, ConditionScript, Requirement, ScriptCaller};
use super::{registry, signals};
use crate::support::ids::find_object;
use crate::support::report;

/// The name of the obstacle that blocks a line which cannot be traced now.
const UNTRACEABLE: &str = "the physics thread: call this from _physics_process";

/// The running game. It has no state of its own: that is in the [`registry`].
#[derive(Default)]
pub struct GodotGame;

impl InteractionGame for GodotGame {
    type Run = RunHandle;
    type Script = ConditionScript;

    fn user(&self, user: UserId) -> Option<RcCell<User<RunHandle>>> {
        Some(registry::user(user)?.state.clone())
    }

    fn actor(&self, id: ActorId) -> Option<RcCell<Actor>> {
        let actor = registry::actor(id)?;
        self.is_in_play(id.0).then(|| actor.state.clone())
    }

    fn actions(&self, actor: ActorId) -> SmallList<ActionKey> {
        let Some(actor) = registry::actor(actor) else { return SmallList::new() };
        let stays = |key: &ActionKey| {
            let node = if key.0 == actor.id().0 { actor.node() } else { find_object(key.0) };
            node.is_some_and(|node| !node.is_queued_for_deletion())
        };
        actor.actions().iter().map(|action| action.key()).filter(stays).collect()
    }

    fn action(&self, action: ActionKey) -> Option<RcCell<Action>> {
        Some(registry::action(action)?.state.clone())
    }

    fn exists(&self, object: ObjectId) -> bool {
        match find_object::<Object>(object).map(Gd::try_cast::<Node>) {
            Some(Ok(node)) => !is_being_deleted(&node),
            Some(Err(_)) => true,
            None => false,
        }
    }

    fn new_run(&self, run: Run) -> RunHandle {
        let handle = RunHandle::default();
        handle.inner.pawn.set(registry::user(run.user).map(|user| user.pawn()).unwrap_or_default());
        handle.replace(run);
        handle
    }

    fn can_reuse(&self, run: &RunHandle) -> bool {
        let object = &run.object;
        object.get_reference_count() == 1
            && object.get_meta_list().is_empty()
            && !object.has_connections("finished")
    }

    fn role(&self, user: UserId) -> UserRole {
        let outside_tree =
            UserRole { is_server: true, is_controller: false, has_server_copy: false };
        let ask = || registry::user(user).map_or(outside_tree, |user| user.role());
        remembered(|memo| &memo.role, user, ask)
    }

    fn ignores(&self, user: UserId, actor: ActorId) -> bool {
        registry::user(user).is_some_and(|user| user.ignores(actor))
    }

    fn parts_overlap(&self, part: PartId, other: PartId) -> bool {
        self.is_within(part.0, other.0) || self.is_within(other.0, part.0)
    }

    fn hand(&self, user: UserId) -> Vec3 {
        registry::user(user).map_or(Vec3::NAN, |user| user.hand())
    }

    fn viewpoint(&self, user: UserId) -> Viewpoint {
        registry::user(user).map_or(Viewpoint::at(Vec3::NAN), |user| user.viewpoint())
    }

    fn pose(&self, actor: ActorId) -> Affine3A {
        remembered(|memo| &memo.pose, actor, || self.tree().pose(actor.0).unwrap_or_default())
    }

    fn shapes(&self, user: UserId, target: Target, region: &Aabb) -> SmallList<PlacedShape> {
        let reader = registry::user(user).and_then(|user| user.shape_reader(*region));
        let node = find_object::<Node>(target.node());
        let Some((reader, node)) = reader.zip(node) else { return SmallList::new() };
        let Some(actor) = registry::actor(target.actor) else {
            // This is the target of a free verb, which may be any node.
            return reader.shapes_of_branch(&node);
        };
        let Some(host) = actor.host() else { return SmallList::new() };
        let root = match target.part {
            None => &host,
            Some(_) if actor.has_part(&node) => &node,
            Some(_) => return SmallList::new(),
        };
        reader.shapes_of_actor(root, actor.id(), &node)
    }

    fn obstacle(&self, user: UserId, target: Target, line: SightLine) -> Option<Obstacle> {
        let user = registry::user(user)?;
        let mask = user.state.borrow().settings.sight_mask;
        if mask == 0 {
            return None;
        }
        match GodotTracer::new(&user, &user.node()?, mask, line.tick) {
            Some(tracer) => find_obstacle(&tracer, target, line.from, line.to),
            None if has_focus_on(&user, target.actor) => None,
            None => Some(Obstacle { name: UNTRACEABLE.into(), pieces: SmallList::new() }),
        }
    }

    fn network_time(&self, user: UserId) -> Option<NetworkTime> {
        registry::user(user)?.network_time()
    }

    fn rewind(&self, user: UserId, target: Target, tick: f64) -> Affine3A {
        let past = registry::user(user).and_then(|user| user.network.past(tick));
        past.and_then(|past| past.shift_of(target.node())).unwrap_or_default()
    }

    fn is_aimed_at(&self, user: UserId, target: Target, tolerance: f32, tick: Option<f64>) -> bool {
        let Some(user) = registry::user(user) else { return false };
        user.sensors().iter().filter(|sensor| sensor.is_view).any(|sensor| {
            let sees = sensor.sees(target, tolerance, tick);
            sees.unwrap_or_else(|| has_focus_on(&user, target.actor))
        })
    }

    fn conditions(&self, run: &RunHandle) -> SmallList<Requirement> {
        let state = run.borrow();
        let mut all = SmallList::new();
        if let Some(user) = registry::user(state.user) {
            all.extend(user.requirements.all());
        }
        if let Some(action) = state.offer.as_ref().and_then(|offer| registry::action(offer.action))
        {
            let resources = action.conditions.borrow();
            all.extend(resources.iter_shared().flatten().map(NsInteractionCondition::requirement));
            all.extend(action.requirements.all());
        }
        all.extend(run.inner.conditions.borrow().iter().cloned());
        all
    }

    fn has_conditions(&self, user: UserId, action: ActionKey) -> bool {
        registry::user(user).is_some_and(|user| !user.requirements.is_empty())
            || registry::action(action).is_some_and(|action| {
                !action.requirements.is_empty() || !action.conditions.borrow().is_empty()
            })
    }

    fn edit_offer(&self, user: UserId, offer: &mut Offer) -> bool {
        const HOOK: &str = "_get_interaction_option";
        let Some(actor) = registry::actor(offer.target.actor) else { return false };
        let Some(script) = actor.script_with(HOOK) else { return true };
        let option = NsInteractionOption::of(offer);
        let is_offered = script.ask(HOOK, &[signals::pawn_of(user), option.to_variant()]);
        if let Err(error) = option.bind().apply_to(offer) {
            script.report(error.name, format!("in {HOOK}(), the option's {error}"));
        }
        is_offered
    }

    fn score(&self, user: UserId, offer: &Offer) -> Option<f64> {
        const HOOK: &str = "_score_option";
        let user = registry::user(user)?;
        let object = user.node().filter(|node| node.has_method(HOOK))?.upcast();
        let script = ScriptCaller { object, once: &user.once };
        let answer = script.call(HOOK, &[NsInteractionOption::of(offer).to_variant()])?;
        let number =
            answer.try_to::<f64>().or_else(|_| answer.try_to::<i64>().map(|int| int as f64));
        let score = number.ok().filter(|score| score.is_finite());
        if score.is_none() {
            let message = format!("{HOOK}() cannot return {answer}: it must be a finite number");
            script.report(HOOK, message);
        }
        score
    }

    fn state_hash(&self, object: ObjectId) -> u64 {
        let target = find_object(object).and_then(|node| parts::target_of(&node));
        let actor = target.and_then(|target| registry::actor(target.actor));
        let read = || actor.map(|actor| actor.read_synced_properties()).unwrap_or_default();
        let properties = running_scripts(read);
        let mut hasher = DefaultHasher::new();
        properties.hash(&mut hasher);
        hasher.finish()
    }

    fn ask(
        &self,
        condition: &ConditionSettings,
        script: &ConditionScript,
        run: &RunHandle,
    ) -> bool {
        let Some(user) = registry::user(run.borrow().user) else { return false };
        let Some(object) = find_object(run.inner.pawn.get()) else { return false };
        let pawn = ScriptCaller { object, once: &user.once };
        match (condition.kind, script) {
            (ConditionKind::Alive, _) => pawn.ask("is_alive", &[]),
            (ConditionKind::HasItem, _) => pawn.ask("has_item", vslice![condition.item.as_str()]),
            (_, ConditionScript::Callable(callable)) => pawn.ask_callable(callable, &run.object),
            (_, ConditionScript::Resource(resource)) => {
                let resource = ScriptCaller { object: resource.clone().upcast(), ..pawn };
                resource.ask("_holds", &[run.object.to_variant()])
            }
        }
    }

    fn execute(&self, run: &RunHandle) -> bool {
        const HOOK: &str = "_execute_interaction";
        let user = run.borrow().user;
        let Some(offer) = run.borrow().offer.clone() else { return complete_verb(user, run) };
        let Some(actor) = registry::actor(offer.target.actor) else { return false };
        let Some(script) = actor.script_with(HOOK) else { return true };
        script.ask(HOOK, &[signals::pawn_of(user), NsInteractionOption::of(&offer).to_variant()])
    }

    fn try_leave_seat(&self, user: UserId, key: ActionKey, origin: RunOrigin) -> LeaveSeatResult {
        let Some(user) = registry::user(user) else { return LeaveSeatResult::Left };
        running_scripts(|| user.try_leave_seat(key, origin))
    }

    fn request_exit(&self, user: UserId, key: ActionKey) -> bool {
        registry::user(user).is_some_and(|user| user.request_exit(key))
    }

    fn emit(&self, user: UserId, event: UserEvent<RunHandle>) {
        running_scripts(|| dispatch_event(self, user, event));
    }
}

/// Calls a free verb's `on_complete`. Returns false if it has one that cannot be called.
fn complete_verb(user: UserId, run: &RunHandle) -> bool {
    let Some(effect) = run.inner.on_complete.take() else { return true };
    let was_called = scripts::call_with_run(&effect, &run.object).is_some();
    if !was_called && let Some(component) = find_object::<Node>(user.0) {
        report::error(&component, scripts::why_not_callable("on_complete", &effect));
    }
    was_called
}

/// Nothing can be traced while the physics thread has the space. The focused actor then counts as
/// seen.
fn has_focus_on(user: &GodotUser, actor: ActorId) -> bool {
    user.state.borrow().focus.actor() == Some(actor)
}
