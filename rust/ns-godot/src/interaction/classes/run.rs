//! The class `NsInteractionRun`.

use std::cell::Ref;
use std::rc::Rc;

use godot::prelude::*;
use ns_core::{Row, key};
use ns_interaction::{
    ActionSettings, ActorId, Interactor, Refusal, RefusalReason, Run, RunStatus, Trigger,
};

use super::NsInteractionOption;
use crate::interaction::game::GodotGame;
use crate::interaction::nodes::{GodotRun, RunHandle};
use crate::interaction::registry;
use crate::support::ids::find_object;
use crate::support::report;

/// One attempt at an action or a free verb. It ends exactly once.
///
/// To wait for that, write `await run.wait()`.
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

#[ns_macros::thread_guard]
#[godot_api]
impl NsInteractionRun {
    /// It is being checked, or only fills a prompt.
    #[constant]
    const STATUS_PENDING: i32 = RunStatus::Pending as i32;
    /// It is under way.
    #[constant]
    const STATUS_RUNNING: i32 = RunStatus::Running as i32;
    /// It has had its effect.
    #[constant]
    const STATUS_SUCCEEDED: i32 = RunStatus::Succeeded as i32;
    /// It never started.
    #[constant]
    const STATUS_REFUSED: i32 = RunStatus::Refused as i32;
    /// It stopped before its end.
    #[constant]
    const STATUS_CANCELLED: i32 = RunStatus::Cancelled as i32;
    /// A script ended it with `fail()`, or `_execute_interaction()` did not return `true`.
    #[constant]
    const STATUS_FAILED: i32 = RunStatus::Failed as i32;
    /// Nothing is wrong.
    #[constant]
    const REASON_NONE: i32 = RefusalReason::None as i32;
    /// The user is in another run.
    #[constant]
    const REASON_BUSY: i32 = RefusalReason::Busy as i32;
    /// The component is asleep, suppressed, disabled or out of the tree.
    #[constant]
    const REASON_INACTIVE: i32 = RefusalReason::Inactive as i32;
    /// The action is disabled, unknown, ignored, withheld by a script, or not for the user's tags.
    #[constant]
    const REASON_UNAVAILABLE: i32 = RefusalReason::Unavailable as i32;
    /// The target is too far away.
    #[constant]
    const REASON_OUT_OF_RANGE: i32 = RefusalReason::OutOfRange as i32;
    /// Something hides the target.
    #[constant]
    const REASON_BLOCKED: i32 = RefusalReason::Blocked as i32;
    /// The user is not looking at the target.
    #[constant]
    const REASON_LOOKED_AWAY: i32 = RefusalReason::LookedAway as i32;
    /// The action is cooling down.
    #[constant]
    const REASON_COOLDOWN: i32 = RefusalReason::Cooldown as i32;
    /// The action has no use left.
    #[constant]
    const REASON_SPENT: i32 = RefusalReason::Spent as i32;
    /// There is no free slot.
    #[constant]
    const REASON_IN_USE: i32 = RefusalReason::InUse as i32;
    /// The run waits for `min_users`.
    #[constant]
    const REASON_TOO_FEW_USERS: i32 = RefusalReason::TooFewUsers as i32;
    /// A condition does not hold.
    #[constant]
    const REASON_CONDITION: i32 = RefusalReason::Condition as i32;
    /// The target was freed or has left the tree.
    #[constant]
    const REASON_TARGET_GONE: i32 = RefusalReason::TargetGone as i32;
    /// One of the target's `synced_properties` changed.
    #[constant]
    const REASON_TARGET_CHANGED: i32 = RefusalReason::TargetChanged as i32;
    /// The component's `interrupt()` was called.
    #[constant]
    const REASON_INTERRUPTED: i32 = RefusalReason::Interrupted as i32;
    /// The key of a hold came up early, or the game was paused.
    #[constant]
    const REASON_RELEASED: i32 = RefusalReason::Released as i32;
    /// A mash waited too long for a press, or a manual run passed its time limit.
    #[constant]
    const REASON_TOO_SLOW: i32 = RefusalReason::TooSlow as i32;
    /// The component's `cancel()` was called.
    #[constant]
    const REASON_CANCELLED: i32 = RefusalReason::Cancelled as i32;
    /// A script made the run fail.
    #[constant]
    const REASON_FAILED: i32 = RefusalReason::Failed as i32;
    /// This machine or sender may not ask for that.
    #[constant]
    const REASON_NOT_ALLOWED: i32 = RefusalReason::NotAllowed as i32;
    /// On a client: the server is gone, has no copy of the component, or was silent for 5 s.
    #[constant]
    const REASON_NO_ANSWER: i32 = RefusalReason::NoAnswer as i32;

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
    fn get_status(&self) -> i64 {
        self.run().status as i64
    }

    #[func]
    fn get_reason(&self) -> i64 {
        self.run().refusal.as_ref().map_or(RefusalReason::None, Refusal::reason) as i64
    }

    #[func]
    fn get_message(&self) -> GString {
        self.run().refusal.as_ref().map_or("", Refusal::message).into()
    }

    #[func]
    fn get_succeeded(&self) -> bool {
        self.run().status == RunStatus::Succeeded
    }

    #[func]
    fn get_progress(&self) -> f64 {
        self.run().progress
    }

    #[func]
    fn get_elapsed(&self) -> f64 {
        self.run().elapsed
    }

    #[func]
    fn get_user(&self) -> Option<Gd<Node>> {
        self.inner.pawn()
    }

    #[func]
    fn get_action_id(&self) -> StringName {
        self.run().verb.as_str().into()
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
    fn get_option(&self) -> Option<Gd<NsInteractionOption>> {
        self.run().offer.as_ref().map(NsInteractionOption::of)
    }

    #[func]
    fn get_visibility(&self) -> i64 {
        self.run().visibility as i64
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
