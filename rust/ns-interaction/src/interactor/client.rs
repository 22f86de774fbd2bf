//! A client's side of a run: it shows the run at once, and leaves the ending to the server.
//!
//! 1. A press starts a *predicted* run, and sends the server a request. A predicted run claims no
//!    slot and has no effect.
//! 2. Each tick moves its progress on, at the rate that the client expects or the server last gave.
//! 3. The server's [`UserReport`] ends it.
//!
//! A run is *awaited* until that report comes, even after the player has given it up, because the
//! server may have completed it first.

use super::Interactor;
use crate::action::TIME_TOLERANCE;
use crate::user::ReplicatedMode;
use crate::{
    Authority, InteractionGame, Offer, ProgressSample, PublicRun, Refusal, RefusalReason, Request,
    Run, RunId, RunOrigin, RunReport, RunStatus, SmallList, StartOptions, Target, TargetVerdict,
    Text, Trigger, UserEvent, UserReport,
};

/// A run that the server has not answered for this long is given up, in seconds.
const ANSWER_TIMEOUT: f64 = 5.0;
/// The shortest time between two updates of the selection or the aim, in seconds.
const UPDATE_INTERVAL: f64 = 0.1;

/// What a client keeps for a user that it controls.
#[derive(Debug, Default)]
pub(crate) struct UserOnClient {
    /// The sensed targets that have an automatic action with conditions, which the server must
    /// judge.
    pub automatic_targets: Vec<Target>,
    verdicts: Vec<TargetVerdict>,
    /// The server is told only of changes, so this and the next two keep what it was last sent.
    sent_selection: Option<(Target, Text)>,
    sent_automatic_targets: Vec<Target>,
    sent_rest: Option<Request>,
    /// Seconds until the next update of the targets may be sent.
    update_timer: f64,
}

impl<G: InteractionGame> Interactor<'_, G> {
    /// Applies a report from the server.
    pub fn receive_report(&self, report: UserReport) {
        match report {
            UserReport::Run(report, target) => self.receive_run_report(&report, target),
            UserReport::ControlLost => self.cancel_awaited_runs(&Refusal::NotAllowed),
            UserReport::Verdicts(verdicts) => {
                let mut user = self.user.borrow_mut();
                user.client.verdicts = verdicts;
                user.refresh_timer = 0.0;
            }
            UserReport::PublicRun(run) => {
                self.user.borrow_mut().public_run_elapsed = match &run {
                    PublicRun::Visible(_, sample) => sample.elapsed.into(),
                    PublicRun::Idle | PublicRun::Busy => 0.0,
                };
                self.user.borrow_mut().public_run = run;
                self.announce_changes();
            }
        }
    }

    /// Applies the server's mode. One that the server has set anew overrides the client's own.
    pub(crate) fn apply_server_mode(&self, replicated: ReplicatedMode) {
        let is_controller = self.game.role(self.id).is_controller;
        self.change_mode(|user| {
            if user.mode_serial != replicated.serial {
                user.client_mode = None;
            }
            user.mode_serial = replicated.serial;
            user.server_mode = Some(replicated.mode);
            user.is_resting_elsewhere = replicated.is_resting && !is_controller;
        });
    }

    /// To be called when no more will come from the server. It cancels the awaited runs, and
    /// forgets what the server has said.
    pub(crate) fn forget_server(&self, refusal: &Refusal) {
        self.user.borrow_mut().public_run = PublicRun::Idle;
        self.user.borrow_mut().is_resting_elsewhere = false;
        self.cancel_awaited_runs(refusal);
    }

    /// Cancels the awaited runs, and forgets all else that only the user's controller keeps.
    pub(super) fn cancel_awaited_runs(&self, refusal: &Refusal) {
        self.user.borrow_mut().client = UserOnClient::default();
        let awaited = std::mem::take(&mut self.user.borrow_mut().awaited_runs);
        for run in &awaited {
            self.free_user(run);
        }
        for run in &awaited {
            self.finish(run, RunStatus::Cancelled, Some(refusal.clone()));
        }
    }

    /// Starts a run that has passed the checks which a client can make, and asks the server for it.
    pub(super) fn begin_predicted_run(&self, handle: &G::Run) {
        let action = self.action_of(handle);
        let needs_helpers = action.as_ref().is_some_and(|it| it.borrow().settings.min_users > 1);
        let kept_progress = action.map_or(0.0, |action| action.borrow().state.progress);
        let number = self.user.borrow_mut().next_run_number();

        let mut run = handle.borrow().clone();
        let fills_with_time = run.is_timed() && run.duration > 0.0 && !needs_helpers;
        let rate = if fills_with_time { run.duration.recip() } else { 0.0 };
        run.sample = ProgressSample { progress: kept_progress as f32, rate, ..Default::default() };
        run.presses = u32::from(run.trigger == Trigger::Mash);
        run.status = RunStatus::Running;
        run.id = Some(RunId::FromClient(number));
        handle.replace(run.clone());
        self.predict_progress(handle);

        self.user.borrow_mut().awaited_runs.push(handle.clone());
        if !run.takes_no_time() || needs_helpers {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        if let Some(Offer { target, .. }) = run.offer {
            if let Some(aim) = self.aim_request(target) {
                self.send_to_server(aim);
            }
            let mash_as_hold = run.trigger == Trigger::Hold;
            let options =
                StartOptions { mash_as_hold, is_tap: run.is_tap, run_number: Some(number) };
            self.send_to_server(Request::Start { target, action_id: run.verb, options });
        }
        self.emit(UserEvent::Started(handle.clone()));
        self.refresh();
    }

    /// Asks the server to stop a predicted run. The user is free at once, and the run stays
    /// awaited.
    pub(super) fn ask_server_to_stop(&self, handle: &G::Run, refusal: Refusal) {
        if handle.borrow().origin != RunOrigin::Input {
            return;
        }
        let request = if refusal == Refusal::Released { Request::Release } else { Request::Cancel };
        let mut run = handle.borrow_mut();
        run.is_ending = true;
        run.needs_key_held = false;
        run.refusal = Some(refusal);
        drop(run);

        self.free_user(handle);
        self.send_to_server(request);
        self.refresh();
    }

    /// Advances the awaited runs, and another player's public run, by one tick.
    pub(super) fn advance_predicted_runs(&self, delta: f64) {
        self.user.borrow_mut().public_run_elapsed += delta;
        let awaited: SmallList<_> = self.user.borrow().awaited_runs.iter().cloned().collect();
        for run in &awaited {
            run.borrow_mut().elapsed += delta;
            if !run.borrow().is_answered && run.borrow().elapsed > ANSWER_TIMEOUT {
                if self.is_busy_with(run) {
                    self.send_to_server(Request::Cancel);
                }
                self.end_awaited_run(run, RunStatus::Cancelled, Some(Refusal::NoAnswer));
            } else if self.is_busy_with(run) {
                self.check_predicted_run(run);
                self.predict_progress(run);
            }
        }
    }

    /// Stops the player's own run if it fails a check. Once its bar is full, the player has done
    /// all that it takes, and may look or walk away.
    fn check_predicted_run(&self, handle: &G::Run) {
        let run = handle.borrow().clone();
        let is_full = run.trigger != Trigger::Manual && run.progress >= 1.0 - TIME_TOLERANCE;
        if run.origin == RunOrigin::Input
            && !is_full
            && let Err(refusal) = self.check_on_tick(handle)
        {
            self.stop(handle, refusal);
        }
    }

    /// Works out a run's progress from the last sample, plus the presses that the server has not
    /// counted yet.
    ///
    /// The run started earlier here than on the server, by the time that the request took. Using
    /// this machine's `elapsed` therefore keeps a correct prediction from ever jumping.
    pub(super) fn predict_progress(&self, handle: &G::Run) {
        let mash_count = self.action_of(handle).map_or(1, |it| it.borrow().settings.mash_count);
        let mut run = handle.borrow_mut();
        if run.can_be_stopped() {
            let uncounted_presses = f64::from(run.presses.saturating_sub(run.sample.presses));
            let sampled = run.sample.progress_at(run.elapsed);
            run.progress = (sampled + uncounted_presses / f64::from(mash_count)).min(1.0);
        }
    }

    /// Once a tick: tells the server what has changed in the user's mode, selection and automatic
    /// targets. While a run lasts, it also keeps sending the aim.
    pub(super) fn send_updates_to_server(&self, delta: f64) {
        let role = self.game.role(self.id);
        if role.is_server || !role.is_controller || !role.has_server_copy {
            return;
        }
        let mut requests = Vec::new();
        let ReplicatedMode { serial, is_resting, .. } = self.user.borrow().replicated_mode();
        let rest = Request::Rest { serial, is_resting };
        if self.user.borrow_mut().client.sent_rest.replace(rest.clone()).as_ref() != Some(&rest) {
            requests.push(rest);
        }
        self.user.borrow_mut().client.update_timer -= delta;
        if self.user.borrow().client.update_timer <= TIME_TOLERANCE {
            self.add_target_updates(&mut requests);
        }
        if !requests.is_empty() {
            self.user.borrow_mut().client.update_timer = UPDATE_INTERVAL;
        }
        for request in requests {
            self.send_to_server(request);
        }
    }

    fn add_target_updates(&self, requests: &mut Vec<Request>) {
        let predicted_run = self.run().filter(|run| run.borrow().is_predicted);
        let run_target = predicted_run.and_then(|run| Some(run.borrow().offer.as_ref()?.target));
        let selection =
            self.user.borrow().focus.selected().map(|it| (it.target, it.action_id.clone()));
        let is_new_selection = self.user.borrow().client.sent_selection != selection;

        if run_target.is_some() || is_new_selection {
            let aimed = run_target.or(selection.as_ref().map(|(target, _)| *target));
            requests.extend(aimed.and_then(|target| self.aim_request(target)));
        }
        let client = &mut self.user.borrow_mut().client;
        if is_new_selection {
            client.sent_selection.clone_from(&selection);
            requests.push(Request::Select(selection));
        }
        if client.sent_automatic_targets != client.automatic_targets {
            client.sent_automatic_targets.clone_from(&client.automatic_targets);
            requests.push(Request::AutomaticTargets(client.automatic_targets.clone()));
        }
    }

    /// The server's verdict on an offer, if it decides that offer and has sent one.
    pub(super) fn verdict_on(&self, offer: &Offer) -> Option<TargetVerdict> {
        if offer.authority != Authority::Server {
            return None;
        }
        let user = self.user.borrow();
        let found = user.client.verdicts.iter().find(|it| {
            it.target.actor == offer.target.actor && self.action_has_id(offer.action, &it.action_id)
        });
        found.cloned()
    }

    /// Why a client may not take up an offer. That goes by the action's replicated state and the
    /// server's verdict, and not by the client's own scripts.
    pub(super) fn refusal_on_client(&self, offer: &Offer) -> Option<Refusal> {
        if offer.refusal.as_ref().is_some_and(Refusal::is_known_to_clients) {
            return offer.refusal.clone();
        }
        self.verdict_on(offer)?.refusal
    }

    fn receive_run_report(&self, report: &RunReport, target: Option<Target>) {
        let has_id = |run: &&G::Run| run.borrow().id == Some(report.id);
        let awaited = self.user.borrow().awaited_runs.iter().find(has_id).cloned();
        let is_new = awaited.is_none();
        let handle = match (awaited, report.id) {
            (Some(handle), _) => handle,
            (None, RunId::FromServer(_)) => self.copy_server_run(report, target),
            // This client has stopped waiting for that run.
            (None, RunId::FromClient(_)) => return,
        };

        let refusal = apply_run_report(&mut handle.borrow_mut(), report);
        self.predict_progress(&handle);
        let is_running = report.status == RunStatus::Running;
        if is_running && handle.borrow().can_be_stopped() {
            self.user.borrow_mut().run = Some(handle.clone());
        }
        if is_new {
            self.emit(UserEvent::Started(handle.clone()));
        }
        if is_running {
            self.refresh();
        } else {
            self.end_awaited_run(&handle, report.status, refusal);
        }
    }

    /// Makes this client's copy of a run that a script on the server has started.
    fn copy_server_run(&self, report: &RunReport, target: Option<Target>) -> G::Run {
        let action_target = target.filter(|_| report.is_action);
        let object = target.map(|target| target.actor.0);
        let handle = self.game.new_run(Run {
            offer: action_target.and_then(|target| self.offer_with_id(target, &report.verb)),
            status: RunStatus::Running,
            id: Some(report.id),
            is_predicted: true,
            ..Run::of_verb(self.id, report.verb.clone(), object, 0.0)
        });
        self.user.borrow_mut().awaited_runs.push(handle.clone());
        handle
    }

    fn end_awaited_run(&self, handle: &G::Run, status: RunStatus, refusal: Option<Refusal>) {
        if handle.borrow().is_over() {
            return;
        }
        self.user.borrow_mut().awaited_runs.retain(|run| run.as_ptr() != handle.as_ptr());
        self.free_user(handle);
        if status == RunStatus::Succeeded {
            handle.borrow_mut().progress = 1.0;
            self.allow_automatic_restart(handle);
        }
        self.finish(handle, status, refusal);
    }
}

/// Updates a predicted run from the server's report. Returns the refusal that the run would end
/// with.
fn apply_run_report(run: &mut Run, report: &RunReport) -> Option<Refusal> {
    run.is_answered = true;
    if run.can_be_stopped() {
        run.sample = report.sample;
        run.duration = report.duration;
        run.trigger = report.trigger;
        run.refusal.clone_from(&report.refusal);
        if run.origin == RunOrigin::Script {
            run.elapsed = report.sample.elapsed.into();
        }
    } else if report.refusal.as_ref().is_some_and(|it| it.reason() == RefusalReason::Cancelled) {
        // The server knows only that this client gave the run up. The client knows why.
        return run.refusal.clone();
    }
    report.refusal.clone()
}
