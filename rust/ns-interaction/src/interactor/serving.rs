//! The server's side: it works through a client's requests, and finds what to report.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::Interactor;
use super::lag::Lag;
use super::reach::Demands;
use crate::action::TIME_TOLERANCE;
use crate::request::MAX_NEAR;
use crate::{
    ActorId, Glimpse, Host, Origin, Pace, Refusal, Report, Request, RunReport, SourceId, Status,
    Target, Text, Ticket, Verdict, Visibility,
};

/// The set of targets in which the server mirrors a client's selection.
pub(super) const MIRROR: SourceId = SourceId(u64::MAX);
/// More requests than this cannot wait.
const LONGEST_QUEUE: usize = 64;
/// A request can overtake the moves that bring its user into reach, so one that fails only on
/// reach, sight or aim is tried again for this many seconds. A run waits as long before it ends.
const PATIENCE: f64 = 0.25;
/// The presses of a mash count no faster than one in this many seconds.
const MASH_INTERVAL: f64 = 0.05;
/// The time between two looks at the options that a client sees, in seconds.
const VERDICT_INTERVAL: f64 = 0.1;

/// What the server keeps for a user that a client controls.
#[derive(Debug, Default)]
pub(crate) struct Serving {
    pub near: Vec<Target>,
    /// The client's last run succeeded.
    pub has_succeeded: bool,
    pub verdicts_in: f64,
    pub lag: Lag,
    /// How long the client's run has been out of reach, sight or aim.
    pub misplaced_for: f64,
    queue: VecDeque<Request>,
    /// How long the first in the queue has waited.
    waited: f64,
    mash_in: f64,
    told_run: Option<RunReport>,
    told_verdicts: Vec<(Target, Text, Verdict)>,
    /// The list that the next verdicts go into, kept for its room.
    spare_verdicts: Vec<(Target, Text, Verdict)>,
}

impl<H: Host> Interactor<'_, H> {
    /// Keeps a client's request for the next tick. Returns false if too many are waiting.
    pub fn enqueue(&self, request: Request) -> bool {
        let queue = &mut self.user.borrow_mut().serving.queue;
        let has_room = queue.len() < LONGEST_QUEUE;
        queue.extend(has_room.then_some(request));
        has_room
    }

    /// Whether a request that a game would have carried out at once must wait in the queue: it is a
    /// press of a mash that comes too soon, or earlier ones are waiting.
    pub fn must_queue(&self, request: &Request) -> bool {
        let serving = &self.user.borrow().serving;
        !serving.queue.is_empty()
            || matches!(request, Request::Mash) && serving.mash_in > TIME_TOLERANCE
    }

    /// Carries out a request now, and counts it towards the limit on a mash's presses.
    pub fn serve_now(&self, request: Request) -> Option<H::Run> {
        if matches!(request, Request::Mash | Request::Start { .. }) {
            self.user.borrow_mut().serving.mash_in = MASH_INTERVAL;
        }
        self.receive(request)
    }

    pub(super) fn serve_queue(&self, delta: f64) {
        {
            let serving = &mut self.user.borrow_mut().serving;
            serving.mash_in -= delta;
            serving.verdicts_in -= delta;
        }
        let first = || self.user.borrow().serving.queue.front().cloned();
        while let Some(request) = first() {
            let must_wait = self.must_wait(&request);
            let mut user = self.user.borrow_mut();
            let serving = &mut user.serving;
            if must_wait {
                serving.waited += delta;
                return;
            }
            serving.waited = 0.0;
            // A script that was asked just now may have given the user to another client.
            let request = serving.queue.pop_front();
            drop(user);
            if let Some(request) = request {
                self.serve_now(request);
            }
        }
    }

    fn must_wait(&self, request: &Request) -> bool {
        match request {
            Request::Mash => self.user.borrow().serving.mash_in > TIME_TOLERANCE,
            Request::Start { target, action_id, .. } => {
                let waited = self.user.borrow().serving.waited;
                let check = || self.check_aim(&self.resolve(*target, action_id)?.0);
                // The pawn's past does not change, so it is searched only on the first try.
                let check = || if waited == 0.0 { self.judging_start(check) } else { check() };
                waited < PATIENCE && check().is_err_and(|refusal| refusal.is_about_placement())
            }
            _ => false,
        }
    }

    /// Whether a run that has failed a check may wait for the next tick. The server's view of a
    /// client's pawn can be wrong for a moment, as when inputs were lost. The bar stands still meanwhile.
    pub(super) fn may_wait(&self, run: &H::Run, refusal: &Refusal, delta: f64) -> bool {
        let has_client =
            run.borrow().origin == Origin::Remote && self.host.clock(self.id).is_some();
        let serving = &mut self.user.borrow_mut().serving;
        serving.misplaced_for += delta;
        has_client && refusal.is_about_placement() && serving.misplaced_for <= PATIENCE
    }

    /// What the user's client has not yet heard. Call it when all users have had their tick.
    pub fn news(&self) -> Vec<Report> {
        let run = self.run().and_then(|run| self.report(&run));
        let is_due = self.user.borrow().serving.verdicts_in <= TIME_TOLERANCE;
        let verdicts = (is_due && self.run().is_none()).then(|| self.verdicts());
        let serving = &mut self.user.borrow_mut().serving;
        let mut news = Vec::new();
        let is_known = |run: &RunReport| {
            serving.told_run.as_ref().is_some_and(|told| {
                (told.ticket, &told.excuse) == (run.ticket, &run.excuse)
                    && told.pace.foretells(&run.pace)
            })
        };
        if let Some(run) = run.filter(|run| !is_known(run)) {
            serving.told_run = Some(run.clone());
            news.push(Report::Run(run));
        }
        if let Some(verdicts) = verdicts {
            serving.verdicts_in = VERDICT_INTERVAL;
            if verdicts != serving.told_verdicts {
                serving.told_verdicts.clone_from(&verdicts);
                news.push(Report::Verdicts(verdicts.clone()));
            }
            serving.spare_verdicts = verdicts;
        }
        news
    }

    /// Another client has the user, or a new copy of it, and has heard nothing yet.
    pub fn forget_news(&self) {
        let serving = &mut self.user.borrow_mut().serving;
        (serving.told_run, serving.told_verdicts) = (None, Vec::new());
    }

    /// A run as its user's client may know it, unless it is none of that client's business.
    pub fn report(&self, handle: &H::Run) -> Option<RunReport> {
        let run = handle.borrow();
        let ticket = run.ticket.filter(|_| !run.is_predicted)?;
        if matches!(ticket, Ticket::Given(_)) && (run.is_local() || run.status == Status::Refused) {
            return None;
        }
        let object = run.target.map(|object| ActorId(object.0).into());
        let target = run.offer.as_ref().map(|offer| offer.target).or(object);
        Some(RunReport {
            ticket,
            status: run.status,
            excuse: run.refusal.as_ref().map(Into::into),
            pace: self.pace(handle),
            verb: run.verb.clone(),
            trigger: run.trigger,
            duration: run.duration,
            target: target.filter(|_| matches!(ticket, Ticket::Given(_))),
            is_action: run.offer.is_some(),
        })
    }

    /// What other players may know of the user's run. On their own machines, what they were told.
    pub fn glimpse(&self) -> Glimpse {
        let Some(handle) = self.run() else {
            let following = &self.user.borrow().following;
            return match following.glimpse.clone() {
                Glimpse::Shown(verb, pace) => {
                    let time = following.glimpse_time;
                    let (elapsed, progress) = (time as f32, pace.at(time) as f32);
                    Glimpse::Shown(verb, Pace { elapsed, progress, ..pace })
                }
                glimpse => glimpse,
            };
        };
        let run = handle.borrow();
        match run.visibility {
            _ if run.is_local() => Glimpse::Idle,
            Visibility::Owner => Glimpse::Idle,
            Visibility::BusyFlag => Glimpse::Busy,
            Visibility::Everyone => Glimpse::Shown(run.verb.clone(), self.pace(&handle)),
        }
    }

    /// The bar of the user's run, as far as this machine may know it.
    pub fn progress(&self) -> f64 {
        let following = &self.user.borrow().following;
        match (self.run(), &following.glimpse) {
            (Some(run), _) => run.borrow().progress,
            (None, Glimpse::Shown(_, pace)) => pace.at(following.glimpse_time),
            (None, _) => 0.0,
        }
    }

    fn pace(&self, handle: &H::Run) -> Pace {
        let run = handle.borrow();
        Pace {
            elapsed: run.elapsed as f32,
            progress: run.progress as f32,
            rate: self.rate(handle) as f32,
            presses: run.presses,
        }
    }

    /// Whether others use an action is left out, since a run's visibility decides who may know.
    fn verdicts(&self) -> Vec<(Target, Text, Verdict)> {
        let mut targets = SmallVec::<[_; MAX_NEAR + 1]>::new();
        targets.extend_from_slice(self.user.borrow().targets.of(MIRROR));
        targets.extend_from_slice(&self.user.borrow().serving.near);
        targets.retain(|target| self.check_actor(target.actor).is_ok());
        let mut verdicts = std::mem::take(&mut self.user.borrow_mut().serving.spare_verdicts);
        verdicts.clear();
        for target in targets {
            let mut measured = None;
            for key in self.host.actions(target.actor) {
                let verdict = match self.draft(target, key, Demands::ALL, &mut measured) {
                    Ok(mut offer) => {
                        offer.refusal.take_if(|refusal| refusal.is_plain_to_clients());
                        let refusal = self.previewed(offer).refusal;
                        refusal.map_or(Verdict::Open, |refusal| Verdict::Refused((&refusal).into()))
                    }
                    Err(Refusal::Withheld) => Verdict::Withheld,
                    Err(_) => continue,
                };
                let id = self.host.action(key).map(|action| action.borrow().id.clone());
                verdicts.extend(id.map(|id| (target, id, verdict)));
            }
        }
        verdicts
    }
}
