//! The class `NsInteractionRun`.

use std::cell::Ref;
use std::rc::Rc;

use godot::prelude::*;
use ns_core::{Row, key};
use ns_interaction::{
    ActionSettings, ActorId, Interactor, Refusal, RefusalReason, Run, RunStatus, Trigger,
};

use super::NsInteractionOption;
use super::option::message_of;
use crate::interaction::game::GodotGame;
use crate::interaction::nodes::{GodotRun, RunHandle};
use crate::interaction::registry;
use crate::support::ids::find_object;
use crate::support::report;
use crate::support::tables::{constants, getters};

/// One attempt at an action or a free verb. It ends exactly once.
///
/// To wait for that, write `await run.wait()`.
/// ```gdscript
/// extends Node3D
///
/// @onready var component: NsInteractionComponent = $Player/Interaction
///
/// func use(actor: NsInteractableActor) -> void:
///     var run := component.interact(actor)
///     await run.wait()
///     if not run.succeeded:
///         print(run.message)  # Why it was refused, or why it stopped.
/// ```
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NsInteractionRun {
    /// How far it has come: a `STATUS_` constant.
    #[var(get, no_set)]
    status: PhantomVar<i64>,
    /// Why it ended badly, or is waiting: a `REASON_` constant.
    #[var(get, no_set)]
    reason: PhantomVar<i64>,
    /// The same for the player, not yet translated.
    #[var(get, no_set)]
    message: PhantomVar<GString>,
    /// Whether it has had its effect.
    #[var(get, no_set)]
    succeeded: PhantomVar<bool>,
    /// From 0 to 1. A script may set that of a manual run.
    #[var(get, set)]
    progress: PhantomVar<f64>,
    /// Seconds since the start.
    #[var(get, no_set)]
    elapsed: PhantomVar<f64>,
    /// The pawn.
    #[var(get, no_set)]
    user: PhantomVar<Option<Gd<Node>>>,
    /// The action's id, or the free verb.
    #[var(get, no_set)]
    action_id: PhantomVar<StringName>,
    /// The host of the action's actor, or the free verb's target.
    #[var(get, no_set)]
    target: PhantomVar<Option<Gd<Object>>>,
    /// The option that it took up. Null for a free verb, and if no option was on offer.
    #[var(get, no_set)]
    option: PhantomVar<Option<Gd<NsInteractionOption>>>,
    /// A `VISIBILITY_` constant of `NsInteractionAction`: the action's, or `VISIBILITY_OWNER` for a
    /// free verb until a script sets another.
    #[var(get, set)]
    visibility: PhantomVar<i64>,
    inner: Rc<GodotRun>,
    base: Base<RefCounted>,
}

constants!(NsInteractionRun {
    /// It is being checked, or only fills a prompt.
    STATUS_PENDING = RunStatus::Pending,
    /// It is under way.
    STATUS_RUNNING = RunStatus::Running,
    /// It has had its effect.
    STATUS_SUCCEEDED = RunStatus::Succeeded,
    /// It never started.
    STATUS_REFUSED = RunStatus::Refused,
    /// It stopped before its end.
    STATUS_CANCELLED = RunStatus::Cancelled,
    /// A script ended it with `fail()`, or `_execute_interaction()` did not return `true`.
    STATUS_FAILED = RunStatus::Failed,
    /// Nothing is wrong.
    REASON_NONE = RefusalReason::None,
    /// The user is in another run.
    REASON_BUSY = RefusalReason::Busy,
    /// The component is asleep, suppressed, disabled or out of the tree.
    REASON_INACTIVE = RefusalReason::Inactive,
    /// The action is disabled, unknown, ignored, withheld by a script, or not for the user's tags.
    REASON_UNAVAILABLE = RefusalReason::Unavailable,
    /// The target is too far away.
    REASON_OUT_OF_RANGE = RefusalReason::OutOfRange,
    /// Something hides the target.
    REASON_BLOCKED = RefusalReason::Blocked,
    /// The user is not looking at the target.
    REASON_LOOKED_AWAY = RefusalReason::LookedAway,
    /// The action is cooling down.
    REASON_COOLDOWN = RefusalReason::Cooldown,
    /// The action has no use left.
    REASON_SPENT = RefusalReason::Spent,
    /// There is no free slot.
    REASON_IN_USE = RefusalReason::InUse,
    /// The run waits for `min_users`.
    REASON_TOO_FEW_USERS = RefusalReason::TooFewUsers,
    /// A condition does not hold.
    REASON_CONDITION = RefusalReason::Condition,
    /// The target was freed or has left the tree.
    REASON_TARGET_GONE = RefusalReason::TargetGone,
    /// One of the target's `synced_properties` changed.
    REASON_TARGET_CHANGED = RefusalReason::TargetChanged,
    /// The component's `interrupt()` was called.
    REASON_INTERRUPTED = RefusalReason::Interrupted,
    /// The key of a hold came up early, or the game was paused.
    REASON_RELEASED = RefusalReason::Released,
    /// A mash waited too long for a press, or a manual run passed its time limit.
    REASON_TOO_SLOW = RefusalReason::TooSlow,
    /// The component's `cancel()` was called.
    REASON_CANCELLED = RefusalReason::Cancelled,
    /// A script made the run fail.
    REASON_FAILED = RefusalReason::Failed,
    /// This machine or sender may not ask for that.
    REASON_NOT_ALLOWED = RefusalReason::NotAllowed,
    /// On a client: the server is gone, has no copy of the component, or was silent for 5 s.
    REASON_NO_ANSWER = RefusalReason::NoAnswer,
});

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionRun {
    /// The run has ended. An instant or refused one ends before a script can connect: use `wait()`.
    #[signal]
    fn finished(run: Gd<NsInteractionRun>);

    /// Something to `await`. It gives the run when it has ended, and at once if it already has.
    #[func(gd_self)]
    fn wait(this: Gd<Self>) -> Variant {
        if this.bind().run().is_over() {
            return this.to_variant();
        }
        Signal::from_object_signal(&this, "finished").to_variant()
    }

    /// Ends a manual run well, if its checks still pass. Only the machine that decides may call it.
    #[func(gd_self)]
    fn complete(this: Gd<Self>) {
        let Some((rules, run)) = Self::under_way(&this, "complete") else { return };
        if run.borrow().trigger == Trigger::Manual {
            rules.complete(&run);
        } else {
            report::error(&this, "complete() is only for a run whose trigger is TRIGGER_MANUAL");
        }
    }

    /// Ends the run with no effect, and tells the player `text`. Only the machine that decides may
    /// call it.
    #[func(gd_self)]
    fn fail(this: Gd<Self>, #[opt(default = "")] text: GString) {
        if let Some((rules, run)) = Self::under_way(&this, "fail") {
            rules.stop(&run, Refusal::Failed(text.to_string().into()));
        }
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Object>> {
        if let Ok(verb_target) = self.inner.kept_target.borrow().try_to() {
            return Some(verb_target);
        }
        let target = self.run().target?;
        match registry::actor(ActorId(target)).and_then(|actor| actor.host()) {
            Some(host) => Some(host.upcast()),
            // On a client, this is the target of a free verb that the server has started.
            None => find_object(target),
        }
    }

    #[func]
    fn set_visibility(&self, visibility: i64) {
        match <ActionSettings as Row<{ key("visibility") }>>::accept(&visibility) {
            Ok(visibility) => self.inner.state.borrow_mut().visibility = visibility,
            Err(error) => report::error(&self.to_gd(), error),
        }
    }

    #[func]
    fn set_progress(&self, progress: f64) {
        if self.run().trigger != Trigger::Manual {
            report::error(&self.to_gd(), "progress can only be set on a manual run");
        } else if !(0.0..=1.0).contains(&progress) {
            let message = format!("progress cannot be {progress}: it must be from 0 to 1");
            report::error(&self.to_gd(), message);
        } else if self.run().can_be_stopped() {
            self.inner.state.borrow_mut().progress = progress;
        }
    }
}

getters!(NsInteractionRun, |this| {
    status: i64 = this.run().status as i64;
    reason: i64 = this.run().refusal.as_ref().map_or(RefusalReason::None, Refusal::reason) as i64;
    message: GString = message_of(this.run().refusal.as_ref());
    succeeded: bool = this.run().status == RunStatus::Succeeded;
    progress: f64 = this.run().progress;
    elapsed: f64 = this.run().elapsed;
    user: Option<Gd<Node>> = find_object(this.inner.pawn.get());
    action_id: StringName = this.run().verb.as_str().into();
    option: Option<Gd<NsInteractionOption>> = this.run().offer.as_ref().map(NsInteractionOption::of);
    visibility: i64 = this.run().visibility as i64;
});

impl NsInteractionRun {
    pub fn of(inner: Rc<GodotRun>) -> Gd<Self> {
        Gd::from_init_fn(|base| Self {
            status: PhantomVar::default(),
            reason: PhantomVar::default(),
            message: PhantomVar::default(),
            succeeded: PhantomVar::default(),
            progress: PhantomVar::default(),
            elapsed: PhantomVar::default(),
            user: PhantomVar::default(),
            action_id: PhantomVar::default(),
            target: PhantomVar::default(),
            option: PhantomVar::default(),
            visibility: PhantomVar::default(),
            inner,
            base,
        })
    }

    fn run(&self) -> Ref<'_, Run> {
        self.inner.state.borrow()
    }

    /// The run and its user's rules, if `method` can still end it.
    fn under_way(
        this: &Gd<Self>,
        method: &str,
    ) -> Option<(Interactor<'static, GodotGame>, RunHandle)> {
        let run = RunHandle { inner: this.bind().inner.clone(), object: this.clone() };
        if run.borrow().is_predicted {
            report::error(this, format!("{method}() can only be called on the server"));
            return None;
        }
        if !run.borrow().can_be_stopped() {
            return None;
        }
        let user = run.borrow().user;
        Some((Interactor::find(&GodotGame, user)?, run))
    }
}
