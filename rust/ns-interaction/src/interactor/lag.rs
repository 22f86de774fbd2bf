//! Lag compensation: the server judges reach and sight as the client saw them.
//!
//! A client shows other moving things in the past, and its request can arrive after its pawn has
//! walked on. The server's present is therefore not what an honest player saw. So:
//!
//! 1. With each start, and while a run lasts, the client sends an [`Aim`]: the point of the actor
//!    that it sees, and the tick that it shows.
//! 2. The server keeps the viewpoints that the pawn has had in the last moments.
//! 3. If the present refuses, the server tests that one point again, with the moving things where
//!    they were on that tick. For a start it also tries each of the pawn's recent viewpoints.
//!
//! Nothing is taken on trust. The point is moved on to the real shapes, the viewpoints are the
//! server's own, and the tick can be no older than the client's connection explains.

use std::collections::VecDeque;

use glam::Vec3;
use ns_collision::PlacedShape;

use super::Interactor;
use super::reach::{Demands, Measurement, Subject, cube_around};
use crate::{ActorId, Aim, Host, List, Request, Target, Viewpoint, nearest_shape};

/// A request that is lost and sent again comes this many round trips late, at most.
const LATE_ROUND_TRIPS: f64 = 2.0;
/// What jitter and the timer for sending again add to that, in seconds.
const LATE_MARGIN: f64 = 0.1;
/// How far behind its newest snapshot a client may show the world, in seconds.
const MAX_INTERPOLATION_DELAY: f64 = 0.25;
/// A longer round trip than this earns no more allowance, in seconds.
const MAX_ROUND_TRIP: f64 = 0.5;

/// A machine's place in the game's time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    /// On the server, the present tick. On a client, the server's tick at which it shows what
    /// others control.
    pub tick: f64,
    /// The length of a tick, in seconds.
    pub delta: f64,
    /// The time from the server to the user's client and back, in seconds.
    pub round_trip: f64,
}

impl Clock {
    /// How many ticks after its pawn's moves a request may arrive.
    fn max_request_delay(&self) -> f64 {
        (LATE_ROUND_TRIPS * self.round_trip.min(MAX_ROUND_TRIP) + LATE_MARGIN) / self.delta
    }

    /// How many ticks old a client's view may be when its request arrives.
    fn max_view_age(&self) -> f64 {
        let in_flight = self.round_trip.min(MAX_ROUND_TRIP) + MAX_INTERPOLATION_DELAY;
        self.max_request_delay() + in_flight / self.delta
    }
}

/// What a client has said that it sees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    actor: ActorId,
    aim: Aim,
    /// The server's tick when it was heard.
    heard_on: f64,
}

/// What the server keeps in order to judge one client's requests.
#[derive(Debug, Default)]
pub(crate) struct Lag {
    claim: Option<Claim>,
    /// The pawn's viewpoints with their ticks, newest first.
    viewpoints: VecDeque<(f64, Viewpoint)>,
    /// Whether a start is being judged, which may have been asked for from any of those.
    is_judging_start: bool,
}

impl Lag {
    pub fn claim_on(&self, actor: ActorId) -> Option<Claim> {
        self.claim.filter(|claim| claim.actor == actor)
    }
}

impl<H: Host> Interactor<'_, H> {
    /// On a client: the request that tells the server what the user sees of a target.
    pub(super) fn aim_request(&self, target: Target) -> Option<Request> {
        let point = self.user.borrow().seen_points.of(target.actor)?;
        let view_tick = self.host.clock(self.id)?.tick;
        Some(Request::Aim { target: target.actor.into(), aim: Aim { point, view_tick } })
    }

    /// On the server: takes note of a client's aim.
    pub(super) fn hear_aim(&self, actor: ActorId, aim: Aim) {
        if !aim.is_finite() {
            return;
        }
        let claim = self.host.clock(self.id).map(|clock| {
            let view_tick = aim.view_tick.max(clock.tick - clock.max_view_age()).min(clock.tick);
            Claim { actor, aim: Aim { view_tick, ..aim }, heard_on: clock.tick }
        });
        let mut user = self.user.borrow_mut();
        user.seen_points.insert(actor, aim.point);
        user.serving.lag.claim = claim;
    }

    /// On the server, once a tick: notes where the pawn is, and forgets what is too old to count.
    pub(super) fn record_viewpoint(&self) {
        let role = self.host.role(self.id);
        let clock = (role.is_server && !role.is_controller).then(|| self.host.clock(self.id));
        let Some(clock) = clock.flatten() else { return };
        let viewpoint = self.host.viewpoint(self.id);
        let oldest = clock.tick - clock.max_request_delay();
        let lag = &mut self.user.borrow_mut().serving.lag;
        lag.claim.take_if(|claim| claim.heard_on < clock.tick - clock.max_view_age());
        while lag.viewpoints.back().is_some_and(|(tick, _)| *tick < oldest) {
            lag.viewpoints.pop_back();
        }
        lag.viewpoints.push_front((clock.tick, viewpoint));
    }

    /// Runs `judge` with the pawn's recent viewpoints counting as well as its present one.
    pub(super) fn judging_start<T>(&self, judge: impl FnOnce() -> T) -> T {
        let before =
            std::mem::replace(&mut self.user.borrow_mut().serving.lag.is_judging_start, true);
        let verdict = judge();
        self.user.borrow_mut().serving.lag.is_judging_start = before;
        verdict
    }

    /// The ticks on which the user's client may be showing this actor: the one that it last named,
    /// and that one moved on by the time since.
    pub(super) fn claimed_ticks(&self, actor: ActorId) -> List<f64> {
        let claim = self.user.borrow().serving.lag.claim_on(actor);
        let Some((claim, clock)) = claim.zip(self.host.clock(self.id)) else { return List::new() };
        let moved_on = claim.aim.view_tick + (clock.tick - claim.heard_on);
        let mut ticks = List::from_slice(&[claim.aim.view_tick, moved_on]);
        ticks.dedup();
        ticks
    }

    /// Measures a part as the user's client says that it saw it. `None` if that refuses too.
    pub(super) fn measure_as_claimed(
        &self,
        subject: Subject,
        limit: f32,
        demands: Demands,
    ) -> Option<Measurement> {
        let Target { actor, part } = subject.target;
        let claim = self.user.borrow().serving.lag.claim_on(actor)?;
        let claimed = self.host.pose(actor).transform_point3(claim.aim.point);
        let shapes = self.host.shapes(self.id, actor.into(), part, &cube_around(claimed, limit));
        let (shape, on_shape) = nearest_shape(&shapes, claimed)?;
        let attempt = Attempt { subject, limit, demands, shape, point: on_shape.point };

        let ticks = self.claimed_ticks(actor);
        let present = self.host.viewpoint(self.id);
        let from_present = ticks.iter().find_map(|tick| self.replay(&attempt, &present, *tick));
        from_present.or_else(|| self.replay_from_recent_viewpoints(&attempt, claim.aim.view_tick))
    }

    fn replay_from_recent_viewpoints(
        &self,
        attempt: &Attempt,
        view_tick: f64,
    ) -> Option<Measurement> {
        let recent: Vec<_> = {
            let lag = &self.user.borrow().serving.lag;
            lag.is_judging_start.then(|| lag.viewpoints.iter().copied().collect())?
        };
        recent.iter().find_map(|(tick, viewpoint)| {
            // A pawn that rides on the target sees it as it was on the pawn's own tick.
            let as_passenger = || self.replay(attempt, viewpoint, *tick);
            self.replay(attempt, viewpoint, view_tick).or_else(as_passenger)
        })
    }

    /// Tests the claimed point from one viewpoint, with all that moves where it was on `tick`.
    fn replay(&self, attempt: &Attempt, viewpoint: &Viewpoint, tick: f64) -> Option<Measurement> {
        let Attempt { subject, limit, demands, shape, point } = *attempt;
        let shift = self.host.rewind(self.id, subject.target, tick);
        let point = shift.transform_point3(point);
        if demands.reach && point.distance(viewpoint.hand) > limit {
            return None;
        }
        if demands.sight && !self.sees_point(subject, viewpoint, point, Some(tick)) {
            return None;
        }
        let past = PlacedShape { shape: shape.shape.clone(), pose: shift * shape.pose };
        Some(Measurement::of(&past, past.nearest_to_point(viewpoint.hand)?))
    }
}

/// A claimed point, and what it must meet.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    subject: Subject,
    limit: f32,
    demands: Demands,
    /// The shape that the point is on, where it is now.
    shape: &'a PlacedShape,
    point: Vec3,
}
