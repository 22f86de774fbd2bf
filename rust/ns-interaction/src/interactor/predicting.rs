//! A client's side: it shows a run at once, and leaves its ending to the server.
//!
//! A predicted run claims no slot and has no effect. It stays *awaited* until the server reports
//! its end, even after the player has given it up, because the server may have finished it first.

use super::Interactor;
use crate::action::TIME_TOLERANCE;
use crate::{
    Authority, Decree, Event, Glimpse, Host, List, Offer, Origin, Pace, Reason, Refusal, Report,
    Request, Run, RunReport, Status, Target, Text, Ticket, Trigger, Verdict,
};

/// A request that has had no answer for this many seconds is given up.
const ANSWER_LIMIT: f64 = 5.0;
/// The server hears of the selection, and of the aim during a run, at most once in this many seconds.
const SELECT_INTERVAL: f64 = 0.1;

/// What the server was last told.
#[derive(Debug, Default)]
struct Confided {
    selection: Option<(Target, Text)>,
    near: Vec<Target>,
    rest: Option<(u32, bool)>,
}

/// What a client keeps for one user.
#[derive(Debug)]
pub(crate) struct Following<R> {
    pub awaited: Vec<R>,
    /// The targets with an automatic action that has conditions.
    pub near: Vec<Target>,
    /// Another player's run.
    pub glimpse: Glimpse,
    /// The time on that run's clock, in seconds.
    pub glimpse_time: f64,
    verdicts: Vec<(Target, Text, Verdict)>,
    told: Confided,
    select_in: f64,
}

impl<R> Default for Following<R> {
    fn default() -> Self {
        Self {
            awaited: Vec::new(),
            near: Vec::new(),
            glimpse: Glimpse::Idle,
            glimpse_time: 0.0,
            verdicts: Vec::new(),
            told: Default::default(),
            select_in: 0.0,
        }
    }
}

impl<H: Host> Interactor<'_, H> {
    /// Takes in what the server says.
    pub fn hear(&self, report: Report) {
        match report {
            Report::Run(report) => self.hear_of_run(report),
            Report::Dismissed => self.stop_awaiting(&Refusal::NotAllowed),
            Report::Verdicts(verdicts) => {
                let mut user = self.user.borrow_mut();
                (user.following.verdicts, user.refresh_in) = (verdicts, 0.0);
            }
            Report::Glimpse(glimpse) => {
                let time = if let Glimpse::Shown(_, pace) = &glimpse { pace.elapsed } else { 0.0 };
                let mut user = self.user.borrow_mut();
                (user.following.glimpse, user.following.glimpse_time) = (glimpse, time.into());
                drop(user);
                self.announce();
            }
        }
    }

    /// Takes on the server's word. A state that it has set anew overrides the client's own rest.
    pub fn adopt_decree(&self, Decree { mode, serial, is_resting }: Decree) {
        let is_controller = self.host.role(self.id).is_controller;
        self.change_mode(|user| {
            let is_new = std::mem::replace(&mut user.mode_serial, serial) != serial;
            user.mode = Some(mode);
            user.is_said_to_rest = is_resting && !is_controller;
            if is_new {
                user.rest = None;
            }
        });
    }

    /// No more will be heard from the server: each awaited run ends, and all hearsay is forgotten.
    pub fn lose_server(&self, refusal: &Refusal) {
        {
            let mut user = self.user.borrow_mut();
            (user.following.glimpse, user.is_said_to_rest) = (Glimpse::Idle, false);
        }
        self.stop_awaiting(refusal);
    }

    pub(super) fn stop_awaiting(&self, refusal: &Refusal) {
        let awaited = {
            let following = &mut self.user.borrow_mut().following;
            let glimpse = std::mem::take(&mut following.glimpse);
            let kept =
                Following { glimpse, glimpse_time: following.glimpse_time, ..Following::default() };
            std::mem::replace(following, kept).awaited
        };
        awaited.iter().for_each(|run| self.free_user(run));
        awaited.iter().for_each(|run| self.finish(run, Status::Cancelled, Some(refusal.clone())));
    }

    /// Starts a run that has passed the checks which a client can make.
    pub(super) fn begin_prediction(&self, handle: &H::Run) {
        let (min_users, kept) = self.own_action(handle).map_or((1, 0.0), |action| {
            (action.borrow().settings.min_users, action.borrow().state.progress)
        });
        let ticket = self.user.borrow_mut().next_ticket();
        let run = {
            let mut run = handle.borrow_mut();
            let moves = run.is_timed() && run.duration > 0.0 && min_users == 1;
            let rate = if moves { run.duration.recip() } else { 0.0 };
            run.pace = Pace { progress: kept as f32, rate, ..Pace::default() };
            run.presses = u32::from(run.trigger == Trigger::Mash);
            (run.status, run.ticket) = (Status::Running, Some(Ticket::Asked(ticket)));
            run.clone()
        };
        self.show_progress(handle);
        self.user.borrow_mut().following.awaited.push(handle.clone());
        if !run.is_timed() || run.duration > 0.0 || min_users > 1 {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        if let Some(offer) = run.offer {
            if let Some(aim) = self.aim_request(offer.target) {
                self.forward(aim);
            }
            self.forward(Request::Start {
                target: offer.target,
                action_id: run.verb,
                mash_as_hold: run.trigger == Trigger::Hold,
                is_tap: run.is_tap,
                ticket: Some(ticket),
            });
        }
        self.emit(Event::Started(handle.clone()));
        self.refresh();
    }

    /// Asks the server to stop a run, and frees the user meanwhile.
    pub(super) fn withdraw(&self, handle: &H::Run, refusal: Refusal) {
        if handle.borrow().origin != Origin::Input {
            return;
        }
        let request = if refusal == Refusal::Released { Request::Release } else { Request::Cancel };
        let mut run = handle.borrow_mut();
        (run.is_concluding, run.needs_key, run.refusal) = (true, false, Some(refusal));
        drop(run);
        self.free_user(handle);
        self.forward(request);
        self.refresh();
    }

    /// One tick of all that the server has the last word on.
    pub(super) fn follow(&self, delta: f64) {
        self.user.borrow_mut().following.glimpse_time += delta;
        let awaited: List<_> = self.user.borrow().awaited().iter().cloned().collect();
        for handle in &awaited {
            handle.borrow_mut().elapsed += delta;
            let run = handle.borrow().clone();
            if !run.is_answered && run.elapsed > ANSWER_LIMIT {
                if self.is_busy_with(handle) {
                    self.forward(Request::Cancel);
                }
                self.conclude(handle, Status::Cancelled, Some(Refusal::NoAnswer));
            } else if self.is_busy_with(handle) {
                // Once the bar is full, the player has done all that it takes.
                let is_done =
                    run.trigger != Trigger::Manual && run.progress >= 1.0 - TIME_TOLERANCE;
                if run.origin == Origin::Input
                    && !is_done
                    && let Err(refusal) = self.check_tick(handle)
                {
                    self.stop(handle, refusal);
                }
                self.show_progress(handle);
            }
        }
    }

    /// Works out the bar from the server's last word, on this machine's clock of the run. That
    /// started earlier by the time that the request took, so a true prediction never jumps.
    pub(super) fn show_progress(&self, handle: &H::Run) {
        let count = self.own_action(handle).map_or(1, |action| action.borrow().settings.mash_count);
        let mut run = handle.borrow_mut();
        if run.is_open() {
            let unheard = f64::from(run.presses.saturating_sub(run.pace.presses));
            run.progress = (run.pace.at(run.elapsed) + unheard / f64::from(count)).min(1.0);
        }
    }

    /// Tells the server of the selection and of a rest, if they are not as it last heard, and of the
    /// aim while a run lasts.
    pub(super) fn confide(&self, delta: f64) {
        let role = self.host.role(self.id);
        if role.is_server || !role.is_controller || !role.has_transport {
            return;
        }
        let own_run = self.run().filter(|run| run.borrow().is_predicted);
        let used = own_run.and_then(|run| Some(run.borrow().offer.as_ref()?.target));
        let selected = self.user.borrow().focus.selected().map(|offer| offer.target);
        let aim = used.or(selected).and_then(|target| self.aim_request(target));
        let mut requests = Vec::new();
        {
            let user = &mut *self.user.borrow_mut();
            let Following { told, near, select_in, .. } = &mut user.following;
            let (serial, is_resting) = (user.mode_serial, user.rest.is_some());
            if told.rest.replace((serial, is_resting)) != Some((serial, is_resting)) {
                requests.push(Request::Rest { serial, is_resting });
            }
            *select_in -= delta;
            if *select_in <= TIME_TOLERANCE {
                let selection = user.focus.selected().map(|it| (it.target, it.action_id.clone()));
                if used.is_some() || told.selection != selection {
                    requests.extend(aim);
                }
                if told.selection != selection {
                    told.selection.clone_from(&selection);
                    requests.push(Request::Select(selection));
                }
                if told.near != *near {
                    told.near.clone_from(near);
                    requests.push(Request::Near(near.clone()));
                }
            }
            if !requests.is_empty() {
                *select_in = SELECT_INTERVAL;
            }
        }
        requests.into_iter().for_each(|request| self.forward(request));
    }

    /// What the server has said of an offer that it decides.
    pub(super) fn verdict(&self, offer: &Offer) -> Option<Verdict> {
        let user = self.user.borrow();
        let mut all = user.following.verdicts.iter().filter(|it| it.0.actor == offer.target.actor);
        let (.., verdict) = all.find(|(_, id, _)| self.has_id(offer.action, id))?;
        (offer.authority == Authority::Server).then(|| verdict.clone())
    }

    fn hear_of_run(&self, report: RunReport) {
        let is_it = |run: &&H::Run| run.borrow().ticket == Some(report.ticket);
        let known = self.user.borrow().following.awaited.iter().find(is_it).cloned();
        let (handle, is_new) = match (known, report.ticket) {
            (Some(handle), _) => (handle, false),
            (None, Ticket::Given(_)) => (self.mirror(&report), true),
            (None, Ticket::Asked(_)) => return,
        };
        let mut refusal = report.excuse.map(Refusal::from);
        let mut run = handle.borrow_mut();
        run.is_answered = true;
        if run.is_open() {
            (run.pace, run.duration, run.trigger) = (report.pace, report.duration, report.trigger);
            run.refusal.clone_from(&refusal);
            if run.origin == Origin::Code {
                run.elapsed = report.pace.elapsed.into();
            }
        } else if refusal.as_ref().is_some_and(|told| told.reason() == Reason::Cancelled) {
            // The server only knows that the client gave up, not why.
            refusal = run.refusal.clone();
        }
        let is_current = run.is_open() && report.status == Status::Running;
        drop(run);
        self.show_progress(&handle);
        if is_current {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        if is_new {
            self.emit(Event::Started(handle.clone()));
        }
        if report.status == Status::Running {
            self.refresh();
        } else {
            self.conclude(&handle, report.status, refusal);
        }
    }

    /// A copy of a run that a script on the server has started.
    fn mirror(&self, report: &RunReport) -> H::Run {
        let acted_on = report.target.filter(|_| report.is_action);
        let object = report.target.map(|target| target.actor.into());
        let run = Run {
            offer: acted_on.and_then(|target| self.offer_named(target, &report.verb)),
            status: Status::Running,
            ticket: Some(report.ticket),
            is_predicted: true,
            ..Run::of_verb(self.id, report.verb.clone(), object, 0.0)
        };
        let handle = self.host.new_run(run);
        self.user.borrow_mut().following.awaited.push(handle.clone());
        handle
    }

    fn conclude(&self, handle: &H::Run, status: Status, refusal: Option<Refusal>) {
        if handle.borrow().is_over() {
            return;
        }
        self.user.borrow_mut().following.awaited.retain(|run| !super::is_same(run, handle));
        self.free_user(handle);
        if status == Status::Succeeded {
            handle.borrow_mut().progress = 1.0;
            self.rearm(handle);
        }
        self.finish(handle, status, refusal);
    }
}
