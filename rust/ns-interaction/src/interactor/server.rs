//! The server's side of a client's user.
//!
//! 1. The client's requests wait in a queue, and the user's tick handles them in order.
//! 2. After all users have had their tick, [`Interactor::new_reports`] lists what the client has
//!    yet to be told: the progress of its run, and the verdicts on the offers that its prompt
//!    shows.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::Interactor;
use super::lag::LagCompensation;
use crate::action::TIME_TOLERANCE;
use crate::request::MAX_AUTOMATIC_TARGETS;
use crate::{
    ActorId, InteractionGame, Offer, ProgressSample, PublicRun, Refusal, Request, RunId, RunOrigin,
    RunReport, RunStatus, SensorId, Target, TargetVerdict, UserReport, Visibility,
};

/// On the server, the target that a client has selected counts as the finding of this sensor.
pub(super) const CLIENT_SELECTION: SensorId = SensorId(ns_core::ObjectId(u64::MAX));
/// How many requests of one user can wait.
const MAX_QUEUED_REQUESTS: usize = 64;
/// How long a start or a run that fails only on reach, sight or aim may wait, in seconds. A request
/// can overtake the moves that bring its pawn into reach, and lost inputs can misplace a pawn for a
/// moment.
const PLACEMENT_GRACE: f64 = 0.25;
/// The shortest time between two presses of a mash, in seconds. Faster ones wait in the queue.
const MASH_INTERVAL: f64 = 0.05;
/// The time between two judgements of the offers that a client sees, in seconds.
const VERDICT_INTERVAL: f64 = 0.1;

/// What the server keeps for a user that a client controls.
#[derive(Debug, Default)]
pub(crate) struct UserOnServer {
    /// The targets whose automatic actions the client wants verdicts on.
    pub automatic_targets: Vec<Target>,
    pub has_last_run_succeeded: bool,
    /// Seconds until the next verdicts are due.
    pub verdict_timer: f64,
    pub lag: LagCompensation,
    /// How long the client's run has been out of reach, sight or aim, in seconds.
    pub time_out_of_place: f64,
    queue: VecDeque<Request>,
    /// How long the first request in the queue has waited, in seconds.
    time_waited: f64,
    /// Seconds until the next press of a mash may count.
    mash_timer: f64,
    sent_run: Option<RunReport>,
    sent_verdicts: Vec<TargetVerdict>,
    /// The list that new verdicts are gathered in. It is kept so that this allocates nothing.
    verdict_buffer: Vec<TargetVerdict>,
}

impl UserOnServer {
    pub(super) fn has_queued_requests(&self) -> bool {
        !self.queue.is_empty()
    }
}

impl<G: InteractionGame> Interactor<'_, G> {
    /// Keeps a client's request for the next tick. Returns false if too many are waiting.
    pub fn enqueue(&self, request: Request) -> bool {
        let queue = &mut self.user.borrow_mut().server.queue;
        let has_room = queue.len() < MAX_QUEUED_REQUESTS;
        if has_room {
            queue.push_back(request);
        }
        has_room
    }

    /// Whether a request must be queued, and cannot be handled at once: earlier requests are
    /// waiting, or it is a press of a mash that comes too soon.
    pub fn must_enqueue(&self, request: &Request) -> bool {
        !self.user.borrow().server.queue.is_empty() || self.is_early_mash_press(request)
    }

    /// Carries out a client's request now. Returns the run that it started, if it is a start.
    pub fn handle_client_request(&self, request: Request) -> Option<G::Run> {
        // The start of a mash is its first press.
        if matches!(request, Request::Mash | Request::Start { .. }) {
            self.user.borrow_mut().server.mash_timer = MASH_INTERVAL;
        }
        self.handle_request(request, RunOrigin::Client)
    }

    /// Handles the queued requests in order, up to the first that must wait.
    pub(super) fn handle_queued_requests(&self, delta: f64) {
        self.user.borrow_mut().server.mash_timer -= delta;
        self.user.borrow_mut().server.verdict_timer -= delta;
        loop {
            let Some(first) = self.user.borrow().server.queue.front().cloned() else { return };
            if self.is_early_mash_press(&first) || self.is_start_awaiting_pawn(&first) {
                self.user.borrow_mut().server.time_waited += delta;
                return;
            }
            self.user.borrow_mut().server.time_waited = 0.0;
            // A script that ran in the check may have changed the controller, which empties the
            // queue.
            let Some(request) = self.user.borrow_mut().server.queue.pop_front() else { return };
            self.handle_client_request(request);
        }
    }

    fn is_early_mash_press(&self, request: &Request) -> bool {
        matches!(request, Request::Mash) && self.user.borrow().server.mash_timer > TIME_TOLERANCE
    }

    /// Whether a request is a start that fails only on reach, sight or aim, and may wait longer.
    fn is_start_awaiting_pawn(&self, request: &Request) -> bool {
        let Request::Start { target, action_id, .. } = request else { return false };
        let time_waited = self.user.borrow().server.time_waited;
        if time_waited >= PLACEMENT_GRACE {
            return false;
        }
        let check = || self.check_aim(&self.resolve(*target, action_id)?);
        // The pawn's past does not change, so it is searched only on the first try.
        let result = if time_waited == 0.0 { self.with_recent_viewpoints(check) } else { check() };
        result.is_err_and(|refusal| refusal.is_about_placement())
    }

    /// Counts a tick on which a run has failed a check, and returns whether the run may wait for
    /// the next. Its progress stands still meanwhile.
    pub(super) fn may_wait_for_placement(
        &self,
        run: &G::Run,
        refusal: &Refusal,
        delta: f64,
    ) -> bool {
        let is_from_client =
            run.borrow().origin == RunOrigin::Client && self.game.network_time(self.id).is_some();
        let server = &mut self.user.borrow_mut().server;
        server.time_out_of_place += delta;
        is_from_client
            && refusal.is_about_placement()
            && server.time_out_of_place <= PLACEMENT_GRACE
    }

    /// The reports that the user's client has yet to be sent. They then count as sent. Call this
    /// when all users have had their tick.
    pub fn new_reports(&self) -> Vec<UserReport> {
        let run = self.new_run_report();
        let verdicts = self.new_verdicts().map(UserReport::Verdicts);
        run.into_iter().chain(verdicts).collect()
    }

    /// Forgets what has been sent, because the user has another client or its client a new copy.
    pub(crate) fn forget_sent_reports(&self) {
        let server = &mut self.user.borrow_mut().server;
        server.sent_run = None;
        server.sent_verdicts.clear();
    }

    /// A report on the user's run, unless the client can work it out from the last one.
    fn new_run_report(&self) -> Option<UserReport> {
        let UserReport::Run(report, target) = self.report_on(&self.run()?)? else { return None };
        let sent = &mut self.user.borrow_mut().server.sent_run;
        if sent.as_ref().is_some_and(|sent| sent.extrapolates_to(&report)) {
            return None;
        }
        *sent = Some(report.clone());
        Some(UserReport::Run(report, target))
    }

    /// The verdicts on the client's offers, if they are due and have changed.
    fn new_verdicts(&self) -> Option<Vec<TargetVerdict>> {
        if self.user.borrow().server.verdict_timer > TIME_TOLERANCE || self.run().is_some() {
            return None;
        }
        let mut verdicts = std::mem::take(&mut self.user.borrow_mut().server.verdict_buffer);
        self.judge_client_targets(&mut verdicts);
        let server = &mut self.user.borrow_mut().server;
        server.verdict_timer = VERDICT_INTERVAL;
        server.verdict_buffer = verdicts;
        if server.verdict_buffer == server.sent_verdicts {
            return None;
        }
        server.sent_verdicts.clone_from(&server.verdict_buffer);
        Some(server.sent_verdicts.clone())
    }

    /// Fills `verdicts` with one for each action of the client's selection and automatic targets.
    fn judge_client_targets(&self, verdicts: &mut Vec<TargetVerdict>) {
        let mut targets = SmallVec::<[_; MAX_AUTOMATIC_TARGETS + 1]>::new();
        targets.extend_from_slice(self.user.borrow().targets.of(CLIENT_SELECTION));
        targets.extend_from_slice(&self.user.borrow().server.automatic_targets);
        verdicts.clear();
        for target in targets {
            for (key, offer) in self.build_offers(target).unwrap_or_default() {
                let refusal = match offer {
                    Ok(offer) => self.judge(offer),
                    Err(Refusal::Withheld) => Some(Refusal::Withheld),
                    Err(_) => continue,
                };
                if let Some(action) = self.game.action(key) {
                    let action_id = action.borrow().id.clone();
                    verdicts.push(TargetVerdict { target, action_id, refusal });
                }
            }
        }
    }

    /// What the server's scripts make of an offer. Whether others use the action is left out, since
    /// the `visibility` of their runs decides who may know that.
    fn judge(&self, mut offer: Offer) -> Option<Refusal> {
        offer.refusal.take_if(|refusal| refusal.is_known_to_clients());
        self.apply_conditions(offer).refusal.as_ref().map(Refusal::for_client)
    }

    /// A report on a run for the user's client. There is none for a run that the client did not ask
    /// for, if that is local or was refused.
    pub fn report_on(&self, handle: &G::Run) -> Option<UserReport> {
        let run = handle.borrow();
        let id = run.id?;
        let is_from_server = matches!(id, RunId::FromServer(_));
        let is_private = run.is_local() || run.status == RunStatus::Refused;
        if run.is_predicted || (is_from_server && is_private) {
            return None;
        }
        let target = match &run.offer {
            // The client knows the target of a run that it asked for.
            _ if !is_from_server => None,
            Some(offer) => Some(offer.target),
            None => run.target.map(|object| ActorId(object).into()),
        };
        let report = RunReport {
            id,
            status: run.status,
            refusal: run.refusal.as_ref().map(Refusal::for_client),
            sample: self.sample_progress(handle),
            verb: run.verb.clone(),
            trigger: run.trigger,
            duration: run.duration,
            is_action: run.offer.is_some(),
        };
        Some(UserReport::Run(report, target))
    }

    /// What other players may know of the user's run. On their machines, this is what they were
    /// told.
    pub fn public_run(&self) -> PublicRun {
        let Some(handle) = self.run() else {
            let user = self.user.borrow();
            return user.public_run.advanced_to(user.public_run_elapsed);
        };
        let run = handle.borrow();
        match run.visibility {
            _ if run.is_local() => PublicRun::Idle,
            Visibility::Owner => PublicRun::Idle,
            Visibility::BusyFlag => PublicRun::Busy,
            Visibility::Everyone => {
                PublicRun::Visible(run.verb.clone(), self.sample_progress(&handle))
            }
        }
    }

    /// The progress of the user's run from 0 to 1, as far as this machine may know it.
    pub fn progress(&self) -> f64 {
        let user = self.user.borrow();
        match (&user.run, &user.public_run) {
            (Some(run), _) => run.borrow().progress,
            (None, PublicRun::Visible(_, sample)) => sample.progress_at(user.public_run_elapsed),
            (None, _) => 0.0,
        }
    }

    fn sample_progress(&self, handle: &G::Run) -> ProgressSample {
        let run = handle.borrow();
        ProgressSample {
            elapsed: run.elapsed as f32,
            progress: run.progress as f32,
            rate: self.progress_rate(handle) as f32,
            presses: run.presses,
        }
    }
}
