//! Starts runs and advances them.
//!
//! 1. A request is resolved to an offer, and a run is prepared for that offer and this machine.
//! 2. The run is checked: without scripts, then against its conditions, then without scripts again.
//! 3. The run claims a slot, and an instant one completes at once. A client only predicts the run.
//! 4. Each tick checks the run again and adds to its progress, which helpers share. At full
//!    progress it [completes](super::ending).

use super::Interactor;
use crate::action::TIME_TOLERANCE;
use crate::saved::SavedRun;
use crate::{
    Action, Authority, InteractionGame, RcCell, Refusal, Run, RunId, RunOrigin, RunStatus,
    SmallList, StartOptions, Target, Trigger, UserEvent,
};

/// How deep handlers may start runs from inside the signals of other runs.
const MAX_NESTED_STARTS: u32 = 16;

/// A client cancels a slow mash by itself. The server allows this many seconds more, for presses
/// that are held up on their way.
const MASH_LAG_ALLOWANCE: f32 = 0.5;

impl<G: InteractionGame> Interactor<'_, G> {
    /// Starts an action for a script. An empty id means the best action. No key is needed, so a
    /// hold or a mash runs on by itself.
    pub fn interact(&self, target: Target, action_id: &str) -> G::Run {
        let options = StartOptions { mash_as_hold: true, ..Default::default() };
        self.start_action(target, action_id, RunOrigin::Script, options)
    }

    /// Starts a free verb, made with [`Run::of_verb`]. Only the server may do so.
    pub fn start_verb(&self, run: &G::Run) {
        let is_server = self.game.role(self.id).is_server;
        self.start_or_refuse(run, if is_server { Ok(()) } else { Err(Refusal::NotAllowed) });
    }

    /// Starts a saved run anew, with the progress that it had.
    ///
    /// Nobody holds its key now, so it goes on as a script's run does. Only a mash still needs its player.
    pub(crate) fn resume_run(&self, target: Target, saved: &SavedRun) -> Result<(), Refusal> {
        self.check_may_start(RunOrigin::Script, false)?;
        let mut run = Run::of_offer(self.id, self.resolve(target, &saved.verb)?, RunOrigin::Script);
        self.prepare_run(&mut run, saved.trigger != Trigger::Mash)?;
        if run.takes_no_time() {
            // The action has been edited, and would now have its effect at once.
            return Err(Refusal::TargetChanged);
        }
        if run.trigger == Trigger::Mash {
            let is_here = self.game.role(self.id).is_controller;
            run.origin = if is_here { RunOrigin::Input } else { RunOrigin::Client };
        }
        run.progress = saved.progress;
        run.elapsed = saved.elapsed;
        run.last_press_time = saved.elapsed;
        run.presses = saved.presses;

        let run = self.game.new_run(run);
        self.check_start(&run)?;
        if let Some(action) = self.action_with_shared_progress(&run) {
            action.borrow_mut().state.progress = saved.progress;
        }
        self.begin_run(&run);
        Ok(())
    }

    /// Marks the user's run as interrupted. It ends at once if its action or a condition forbids
    /// that.
    pub fn interrupt(&self) {
        let Some(run) = self.run() else { return };
        run.borrow_mut().is_interrupted = true;
        if let Err(refusal) = self.check_running(&run) {
            self.stop(&run, refusal);
        }
    }

    /// Starts an action. There is always a run to return, though it may have been refused.
    pub(super) fn start_action(
        &self,
        target: Target,
        action_id: &str,
        origin: RunOrigin,
        options: StartOptions,
    ) -> G::Run {
        let StartOptions { mash_as_hold, is_tap, run_number } = options;
        // If no offer is found, this run is the one that is refused.
        let mut run = Run::of_verb(self.id, action_id.into(), Some(target.actor.0), 0.0);
        let checked = self.check_may_start(origin, is_tap).and_then(|()| {
            run = Run::of_offer(self.id, self.resolve(target, action_id)?, origin);
            self.prepare_run(&mut run, mash_as_hold)
        });
        let id = run_number.map(RunId::FromClient);
        let run = self.game.new_run(Run { origin, is_tap, id, ..run });
        self.start_or_refuse(&run, checked);
        run
    }

    /// Checks that the user may start any action at all.
    fn check_may_start(&self, origin: RunOrigin, is_tap: bool) -> Result<(), Refusal> {
        // A client's release may have come too late to stop its hold. It must not get the tap too.
        let is_clients_tap = is_tap && origin == RunOrigin::Client;
        if is_clients_tap && self.user.borrow().server.has_last_run_succeeded {
            return Err(Refusal::Released);
        }
        self.check_user_state(origin)?;
        self.check_idle()
    }

    /// Sets a new run up for its action and this machine, and checks its offer and the aim.
    fn prepare_run(&self, run: &mut Run, mash_as_hold: bool) -> Result<(), Refusal> {
        let mut offer = run.offer.clone().ok_or(Refusal::TargetGone)?;
        let action = self.game.action(offer.action).ok_or(Refusal::TargetGone)?;
        let settings = action.borrow().settings.clone();
        if mash_as_hold {
            offer.turn_mash_into_hold(settings.mash_count);
            run.trigger = offer.trigger;
            run.duration = offer.duration;
        }
        run.needs_key_held = run.trigger == Trigger::Hold && run.origin != RunOrigin::Script;
        run.visibility = settings.visibility;
        run.is_predicted = self.must_predict(offer.authority, run.origin)?;

        if run.is_predicted {
            offer.refusal = self.refusal_on_client(&offer);
        }
        offer.check_enabled()?;
        if run.origin == RunOrigin::Script { Ok(()) } else { self.check_aim(&offer) }
    }

    /// Whether this machine only predicts a run. It is an error if it may neither decide nor
    /// predict it.
    fn must_predict(&self, authority: Authority, origin: RunOrigin) -> Result<bool, Refusal> {
        let role = self.game.role(self.id);
        match (authority, origin) {
            (Authority::Server, _) if role.is_server => Ok(false),
            (Authority::Server, RunOrigin::Input) if role.has_server_copy => Ok(true),
            (Authority::Server, RunOrigin::Input) => Err(Refusal::NoServerCopy),
            (Authority::Local, RunOrigin::Input | RunOrigin::Script) => Ok(false),
            _ => Err(Refusal::NotAllowed),
        }
    }

    /// Starts a new run if the caller's own checks and the remaining ones pass, and refuses it otherwise.
    pub fn start_or_refuse(&self, run: &G::Run, checked: Result<(), Refusal>) {
        if self.user.borrow().reentry.start_depth >= MAX_NESTED_STARTS {
            // This run gets no `Finished` event, which would only call the same handler again.
            run.borrow_mut().status = RunStatus::Refused;
            run.borrow_mut().refusal = Some(Refusal::TooDeep);
            return self.emit(UserEvent::TooDeep);
        }
        self.user.borrow_mut().reentry.start_depth += 1;
        match checked.and_then(|()| self.check_start(run)) {
            Ok(()) if run.borrow().is_predicted => self.begin_predicted_run(run),
            Ok(()) => {
                self.begin_run(run);
                // The press that starts a mash is its first.
                self.count_mash_press(run);
            }
            Err(refusal) => self.finish(run, RunStatus::Refused, Some(refusal)),
        }
        self.user.borrow_mut().reentry.start_depth -= 1;
    }

    /// Checks a run that is about to start, and notes the state of its target.
    fn check_start(&self, handle: &G::Run) -> Result<(), Refusal> {
        let run = handle.borrow().clone();
        let check_without_scripts = || {
            self.check_idle()?;
            self.check_without_scripts(&run)?;
            if self.claimed_action(handle).is_some_and(|action| action.borrow().has_user(self.id)) {
                return Err(Refusal::AlreadyUsing);
            }
            Ok(())
        };
        check_without_scripts()?;
        self.check_conditions(handle)?;
        let target_hash = run.target.map(|target| self.game.state_hash(target));
        handle.borrow_mut().target_hash = target_hash.unwrap_or_default();
        check_without_scripts()
    }

    /// Starts a run that this machine decides.
    fn begin_run(&self, handle: &G::Run) {
        handle.borrow_mut().status = RunStatus::Running;
        self.user.borrow_mut().server.time_out_of_place = 0.0;
        if handle.borrow().id.is_none() {
            let number = self.user.borrow_mut().next_run_number();
            handle.borrow_mut().id = Some(RunId::FromServer(number));
        }
        if let Some(action) = self.claimed_action(handle) {
            action.borrow_mut().claim_slot(self.id);
        }
        // Adding nothing gives the run any progress that was kept, and notes a lack of helpers.
        self.add_progress(handle, 0.0);

        let is_instant = handle.borrow().takes_no_time() && handle.borrow().refusal.is_none();
        if !is_instant {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        self.emit(UserEvent::Started(handle.clone()));
        if is_instant {
            return self.complete(handle);
        }
        self.refresh();
    }

    /// Advances a run that this machine decides by one tick.
    pub(super) fn advance_run(&self, handle: &G::Run, delta: f64) {
        handle.borrow_mut().elapsed += delta;
        if let Err(refusal) = self.check_on_tick(handle) {
            if !self.may_wait_for_placement(handle, &refusal, delta) {
                self.stop(handle, refusal);
            }
            return;
        }
        self.user.borrow_mut().server.time_out_of_place = 0.0;
        let duration = f64::from(handle.borrow().duration);
        let amount = if !handle.borrow().is_timed() {
            0.0
        } else if duration == 0.0 {
            1.0
        } else {
            delta / duration
        };
        self.add_progress_and_complete(handle, amount);
    }

    /// The checks that a run must pass on each tick.
    pub(super) fn check_on_tick(&self, handle: &G::Run) -> Result<(), Refusal> {
        if handle.borrow().origin == RunOrigin::Input && !self.game.role(self.id).is_controller {
            return Err(Refusal::NotAllowed);
        }
        self.check_running(handle)?;
        self.check_time_limit(handle)
    }

    /// Checks the gap since the last press of a mash, or the time limit of a manual run.
    fn check_time_limit(&self, handle: &G::Run) -> Result<(), Refusal> {
        let run = handle.borrow();
        let (waited, limit) = match (run.trigger, self.action_of(handle)) {
            (Trigger::Mash, Some(action)) => {
                let lag = if run.origin == RunOrigin::Client { MASH_LAG_ALLOWANCE } else { 0.0 };
                (run.elapsed - run.last_press_time, action.borrow().settings.mash_gap + lag)
            }
            (Trigger::Manual, _) if run.duration > 0.0 && !run.is_predicted => {
                (run.elapsed, run.duration)
            }
            _ => return Ok(()),
        };
        if waited > f64::from(limit) + TIME_TOLERANCE { Err(Refusal::TooSlow) } else { Ok(()) }
    }

    /// Counts one press, if the run is a mash.
    pub(super) fn count_mash_press(&self, handle: &G::Run) {
        let is_mash = handle.borrow().trigger == Trigger::Mash;
        let Some(action) = self.action_of(handle).filter(|_| is_mash) else { return };
        let mash_count = action.borrow().settings.mash_count;
        let mut run = handle.borrow_mut();
        run.last_press_time = run.elapsed;
        run.presses = run.presses.saturating_add(1);
        drop(run);

        if handle.borrow().is_predicted {
            self.predict_progress(handle);
        } else {
            self.add_progress_and_complete(handle, 1.0 / f64::from(mash_count));
        }
    }

    /// The seconds until a timed run completes, at its present rate.
    pub(super) fn time_left(&self, handle: &G::Run) -> f64 {
        let run = handle.borrow();
        let rate = self.progress_rate(handle);
        if rate != 0.0 {
            (1.0 - run.progress) / rate - TIME_TOLERANCE
        } else if run.refusal.is_none() && run.duration <= 0.0 {
            0.0
        } else {
            f64::INFINITY
        }
    }

    /// The progress that a run gains in a second from time alone, with its helpers.
    pub(super) fn progress_rate(&self, handle: &G::Run) -> f64 {
        let run = handle.borrow();
        if run.is_predicted {
            return run.sample.rate.into();
        }
        if run.refusal.is_some() || !run.is_timed() || run.duration <= 0.0 {
            return 0.0;
        }
        let mut speed = 1.0;
        if let Some(action) = self.action_with_shared_progress(handle) {
            let helper_count = action.borrow().running_users().count().saturating_sub(1);
            speed += helper_count as f64 * f64::from(action.borrow().settings.helper_speed);
        }
        speed / f64::from(run.duration)
    }

    /// Adds one user's work to the progress, and completes the run if that fills it.
    fn add_progress_and_complete(&self, handle: &G::Run, amount: f64) {
        if !handle.borrow().can_be_stopped() {
            return;
        }
        self.add_progress(handle, amount);
        let run = handle.borrow();
        let tolerance = TIME_TOLERANCE / f64::from(run.duration.max(1.0));
        let is_full = run.trigger != Trigger::Manual && run.progress >= 1.0 - tolerance;
        let is_waiting = run.refusal.is_some();
        drop(run);

        if is_full && !is_waiting {
            self.complete(handle);
        }
    }

    /// Adds one user's work to the progress. Nothing is added while the action lacks its
    /// `min_users`.
    fn add_progress(&self, handle: &G::Run, amount: f64) {
        let lack_of_users = self.lack_of_users(handle);
        let amount = if lack_of_users.is_some() { 0.0 } else { amount };
        handle.borrow_mut().refusal = lack_of_users;
        let Some(shared) = self.action_with_shared_progress(handle) else {
            let mut run = handle.borrow_mut();
            run.progress = (run.progress + amount).min(1.0);
            return;
        };
        let mut action = shared.borrow_mut();
        let is_helper = action.running_users().next() != Some(self.id);
        let speed = if is_helper { f64::from(action.settings.helper_speed) } else { 1.0 };
        let progress = (action.state.progress + amount * speed).min(1.0);
        action.state.progress = progress;
        drop(action);

        for (_, run) in self.participants(handle) {
            run.borrow_mut().progress = progress;
        }
    }

    /// The refusal that applies while a run's action has fewer than its `min_users`.
    pub(super) fn lack_of_users(&self, handle: &G::Run) -> Option<Refusal> {
        self.claimed_action(handle)?.borrow().check_enough_users(0).err()
    }

    /// This run and all that share its progress, each with its user, in the order of arrival.
    pub(super) fn participants(&self, handle: &G::Run) -> SmallList<(Self, G::Run)> {
        let own = || (Self { user: self.user.clone(), ..*self }, handle.clone());
        let Some(action) = self.action_with_shared_progress(handle) else {
            return SmallList::from_iter([own()]);
        };
        let key = handle.borrow().claimed_action();
        let participant = |id| {
            if id == self.id {
                return Some(own());
            }
            let helper = Self::find(self.game, id)?;
            let run = helper.run().filter(|run| run.borrow().claimed_action() == key)?;
            Some((helper, run))
        };
        action.borrow().running_users().filter_map(participant).collect()
    }

    pub(super) fn is_busy_with(&self, handle: &G::Run) -> bool {
        self.run().is_some_and(|run| run.as_ptr() == handle.as_ptr())
    }

    /// The state of [`Run::action`].
    pub(super) fn action_of(&self, handle: &G::Run) -> Option<RcCell<Action>> {
        self.game.action(handle.borrow().action()?)
    }

    /// The state of [`Run::claimed_action`].
    pub(super) fn claimed_action(&self, handle: &G::Run) -> Option<RcCell<Action>> {
        self.game.action(handle.borrow().claimed_action()?)
    }

    /// The run's action, if all its users share one progress.
    fn action_with_shared_progress(&self, handle: &G::Run) -> Option<RcCell<Action>> {
        let action = self.claimed_action(handle)?;
        let is_shared = action.borrow().settings.shares_progress();
        (is_shared && handle.borrow().trigger != Trigger::Manual).then_some(action)
    }
}
