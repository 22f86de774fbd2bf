//! Starts runs and fills their bars.
//!
//! 1. A request is resolved to an offer, and its run is fitted to the action and to this machine.
//! 2. The run is admitted: the checks that need no script, then the conditions, then those checks again.
//! 3. It claims a slot. An instant run completes there and then; a client only predicts.
//! 4. Each tick checks it again and adds to its bar, which helpers share. A full bar completes it.

use super::{Interactor, is_same};
use crate::action::TIME_TOLERANCE;
use crate::{
    Action, Authority, Event, Host, List, Origin, Refusal, Run, Shared, Status, Target, Ticket,
    Trigger,
};

/// How deep handlers may start runs from inside the signals of other runs.
const MAX_NESTED_STARTS: u32 = 16;

/// A client cancels a slow mash by itself. The server allows this many seconds more, for presses
/// that are held up on their way.
const MASH_LAG: f32 = 0.5;

/// How an action is asked for.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub origin: Origin,
    pub mash_as_hold: bool,
    pub is_tap: bool,
    pub ticket: Option<Ticket>,
}

impl Start {
    pub fn by(origin: Origin) -> Self {
        Self { origin, mash_as_hold: origin == Origin::Code, is_tap: false, ticket: None }
    }
}

impl<H: Host> Interactor<'_, H> {
    /// Starts an action for a script; an empty id means the best one. No key is needed, so a hold
    /// or a mash runs on by itself.
    pub fn interact(&self, target: Target, action_id: &str) -> H::Run {
        self.start_action(target, action_id, Start::by(Origin::Code))
    }

    /// Starts a free verb, made with [`Run::of_verb`].
    pub fn start_verb(&self, run: &H::Run) {
        let may_decide = self.host.role(self.id).is_server;
        self.start(run, if may_decide { Ok(()) } else { Err(Refusal::NotAllowed) });
    }

    /// Ends a new run that the host has found fault with.
    pub fn refuse(&self, run: &H::Run, refusal: Refusal) {
        self.start(run, Err(refusal));
    }

    /// Tells the run that the user was disturbed. It ends at once if it minds.
    pub fn interrupt(&self) {
        let Some(run) = self.run() else { return };
        run.borrow_mut().is_interrupted = true;
        if let Err(refusal) = self.check_running(&run) {
            self.stop(&run, refusal);
        }
    }

    pub(super) fn start_action(&self, target: Target, action_id: &str, how: Start) -> H::Run {
        let Start { origin, mash_as_hold, is_tap, ticket } = how;
        // The release that the tap follows may have come too late to stop its hold.
        let is_late =
            is_tap && origin == Origin::Remote && self.user.borrow().serving.has_succeeded;
        let checked = if is_late { Err(Refusal::Released) } else { self.check_state(origin) };
        let checked = checked.and_then(|()| self.check_idle());
        let (run, verdict) = match checked.and_then(|()| self.resolve(target, action_id)) {
            Ok((offer, is_bare_tap)) => {
                let mut run = Run { is_bare_tap, ..Run::of_offer(self.id, offer, origin) };
                let verdict = self.prepare(&mut run, mash_as_hold);
                (run, verdict)
            }
            Err(refusal) => {
                let run = Run::of_verb(self.id, action_id.into(), Some(target.actor.into()), 0.0);
                (Run { origin, ..run }, Err(refusal))
            }
        };
        let run = self.host.new_run(Run { is_tap, ticket, ..run });
        self.start(&run, verdict);
        run
    }

    /// Fits a new run to its action, its user and this machine.
    fn prepare(&self, run: &mut Run, mash_as_hold: bool) -> Result<(), Refusal> {
        let mut offer = run.offer.clone().ok_or(Refusal::TargetGone)?;
        let action = self.host.action(offer.action).ok_or(Refusal::TargetGone)?;
        let settings = action.borrow().settings.clone();
        if mash_as_hold {
            offer.hold_instead_of_mashing(settings.mash_count);
            (run.trigger, run.duration) = (offer.trigger, offer.duration);
        }
        run.needs_key = run.trigger == Trigger::Hold && run.origin != Origin::Code;
        run.visibility = settings.visibility;

        let role = self.host.role(self.id);
        match (offer.authority, run.origin) {
            (Authority::Server, _) if role.is_server => {}
            (Authority::Server, Origin::Input) if role.has_transport => run.is_predicted = true,
            (Authority::Server, Origin::Input) => return Err(Refusal::NoTransport),
            (Authority::Local, Origin::Input | Origin::Code) => {}
            _ => return Err(Refusal::NotAllowed),
        }
        let refusal =
            if run.is_predicted { self.known_refusal(&offer) } else { offer.refusal.clone() };
        refusal.map_or(Ok(()), Err)?;
        if run.origin == Origin::Code { Ok(()) } else { self.check_aim(&offer) }
    }

    fn start(&self, run: &H::Run, verdict: Result<(), Refusal>) {
        if self.user.borrow().nesting.starts >= MAX_NESTED_STARTS {
            // Its `Finished` would only bring the handler round again.
            let mut state = run.borrow_mut();
            (state.status, state.refusal) = (Status::Refused, Some(Refusal::TooDeep));
            drop(state);
            return self.emit(Event::TooDeep);
        }
        self.user.borrow_mut().nesting.starts += 1;
        match verdict.and_then(|()| self.admit(run)) {
            Ok(()) if run.borrow().is_predicted => self.begin_prediction(run),
            Ok(()) => self.begin(run),
            Err(refusal) => self.finish(run, Status::Refused, Some(refusal)),
        }
        self.user.borrow_mut().nesting.starts -= 1;
    }

    fn admit(&self, handle: &H::Run) -> Result<(), Refusal> {
        let run = handle.borrow().clone();
        let check_standing = || {
            self.check_idle()?;
            self.check_standing(&run)?;
            let is_using = |action: Shared<Action>| action.borrow().slot_of(self.id).is_some();
            if self.claimed_action(handle).is_some_and(is_using) {
                return Err(Refusal::AlreadyUsing);
            }
            Ok(())
        };
        check_standing()?;
        self.check_conditions(handle)?;
        let fingerprint = run.target.map(|target| self.host.fingerprint(target));
        handle.borrow_mut().fingerprint = fingerprint.unwrap_or_default();
        check_standing()
    }

    fn begin(&self, handle: &H::Run) {
        handle.borrow_mut().status = Status::Running;
        self.user.borrow_mut().serving.misplaced_for = 0.0;
        let given = || Ticket::Given(self.user.borrow_mut().next_ticket());
        handle.borrow_mut().ticket.get_or_insert_with(given);
        let action = self.claimed_action(handle);
        if let Some(action) = &action {
            action.borrow_mut().claim(self.id);
        }
        self.fill(handle, 0.0);
        let run = handle.borrow().clone();
        let is_instant = run.is_timed() && run.duration <= 0.0 && run.refusal.is_none();
        if !is_instant {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        self.emit(Event::Started(handle.clone()));
        if is_instant {
            return self.complete(handle);
        }
        self.refresh();
        if run.trigger == Trigger::Mash {
            self.mash(handle);
        }
    }

    /// One tick of a run.
    pub(super) fn advance(&self, handle: &H::Run, delta: f32) {
        let delta = f64::from(delta);
        handle.borrow_mut().elapsed += delta;
        if let Err(refusal) = self.check_tick(handle) {
            if !self.may_wait(handle, &refusal, delta) {
                self.stop(handle, refusal);
            }
            return;
        }
        self.user.borrow_mut().serving.misplaced_for = 0.0;
        let (is_timed, duration) = (handle.borrow().is_timed(), handle.borrow().duration);
        let share = match duration {
            _ if !is_timed => 0.0,
            0.0 => 1.0,
            _ => delta / f64::from(duration),
        };
        self.work(handle, share);
    }

    pub(super) fn check_tick(&self, handle: &H::Run) -> Result<(), Refusal> {
        if handle.borrow().origin == Origin::Input && !self.host.role(self.id).is_controller {
            return Err(Refusal::NotAllowed);
        }
        self.check_running(handle)?;
        self.check_pace(handle)
    }

    pub(super) fn mash(&self, handle: &H::Run) {
        let Some(action) = self.own_action(handle) else { return };
        let count = action.borrow().settings.mash_count;
        let mut run = handle.borrow_mut();
        (run.last_press, run.presses) = (run.elapsed, run.presses.saturating_add(1));
        drop(run);
        if handle.borrow().is_predicted {
            return self.show_progress(handle);
        }
        self.work(handle, 1.0 / f64::from(count));
    }

    /// Seconds until a timed bar is full, at the present rate.
    pub(super) fn time_left(&self, handle: &H::Run) -> f64 {
        let run = handle.borrow();
        match self.rate(handle) {
            0.0 if run.refusal.is_none() && run.duration <= 0.0 => 0.0,
            0.0 => f64::INFINITY,
            rate => (1.0 - run.progress) / rate - TIME_TOLERANCE,
        }
    }

    /// How much of the bar time alone fills in a second.
    pub(super) fn rate(&self, handle: &H::Run) -> f64 {
        let run = handle.borrow();
        if run.is_predicted {
            return run.pace.rate.into();
        }
        if run.refusal.is_some() || !run.is_timed() || run.duration <= 0.0 {
            return 0.0;
        }
        let speed = self.shared_bar(handle).map_or(1.0, |action| {
            let action = action.borrow();
            let helpers = action.workers().count().saturating_sub(1);
            1.0 + helpers as f64 * f64::from(action.settings.helper_speed)
        });
        speed / f64::from(run.duration)
    }

    fn check_pace(&self, handle: &H::Run) -> Result<(), Refusal> {
        let run = handle.borrow();
        let (waited, limit) = match (run.trigger, self.own_action(handle)) {
            (Trigger::Mash, Some(action)) => {
                let lag = if run.origin == Origin::Remote { MASH_LAG } else { 0.0 };
                (run.elapsed - run.last_press, action.borrow().settings.mash_gap + lag)
            }
            (Trigger::Manual, _) if run.duration > 0.0 && !run.is_predicted => {
                (run.elapsed, run.duration)
            }
            _ => return Ok(()),
        };
        if waited > f64::from(limit) + TIME_TOLERANCE { Err(Refusal::TooSlow) } else { Ok(()) }
    }

    /// Adds one user's work to the bar, and ends the run if that fills it.
    fn work(&self, handle: &H::Run, share: f64) {
        if !handle.borrow().is_open() {
            return;
        }
        self.fill(handle, share);
        let run = handle.borrow();
        let tolerance = TIME_TOLERANCE / f64::from(run.duration.max(1.0));
        let is_full = run.trigger != Trigger::Manual && run.progress >= 1.0 - tolerance;
        let may_end = is_full && run.refusal.is_none();
        drop(run);
        if may_end {
            self.complete(handle);
        }
    }

    fn fill(&self, handle: &H::Run, share: f64) {
        let waiting = self.claimed_action(handle).and_then(|a| a.borrow().check_crewed().err());
        let share = if waiting.is_some() { 0.0 } else { share };
        handle.borrow_mut().refusal = waiting;
        let Some(action) = self.shared_bar(handle) else {
            let mut run = handle.borrow_mut();
            run.progress = (run.progress + share).min(1.0);
            return;
        };
        let progress = {
            let mut action = action.borrow_mut();
            let is_first = action.workers().next() == Some(self.id);
            let speed = if is_first { 1.0 } else { f64::from(action.settings.helper_speed) };
            action.state.progress = (action.state.progress + share * speed).min(1.0);
            action.state.progress
        };
        for (_, run) in self.crew(handle) {
            run.borrow_mut().progress = progress;
        }
    }

    /// This run and all that share its bar, each with its user, in the order of arrival.
    pub(super) fn crew(&self, handle: &H::Run) -> List<(Self, H::Run)> {
        let own = || (Self::new(self.host, self.id, self.user.clone()), handle.clone());
        let Some(action) = self.shared_bar(handle) else { return List::from_iter([own()]) };
        let key = handle.borrow().claimed_action();
        let member = |id| {
            if id == self.id {
                return Some(own());
            }
            let helper = Self::find(self.host, id)?;
            let run = helper.run().filter(|run| run.borrow().claimed_action() == key)?;
            Some((helper, run))
        };
        action.borrow().workers().filter_map(member).collect()
    }

    pub(super) fn is_busy_with(&self, handle: &H::Run) -> bool {
        self.run().is_some_and(|run| is_same(&run, handle))
    }

    pub(super) fn own_action(&self, handle: &H::Run) -> Option<Shared<Action>> {
        self.host.action(handle.borrow().action()?)
    }

    pub(super) fn claimed_action(&self, handle: &H::Run) -> Option<Shared<Action>> {
        self.host.action(handle.borrow().claimed_action()?)
    }

    fn shared_bar(&self, handle: &H::Run) -> Option<Shared<Action>> {
        let action = self.claimed_action(handle)?;
        let shares = action.borrow().settings.shares_bar();
        (shares && handle.borrow().trigger != Trigger::Manual).then_some(action)
    }
}
