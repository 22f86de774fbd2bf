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

use ns_collision::PlacedShape;

use super::Interactor;
use super::reach::{MeasuredPart, PartLocation, cube_around};
use crate::{ActorId, Aim, InteractionGame, Request, SmallList, Target, Viewpoint, nearest_shape};

/// A request that is lost and sent again comes this many round trips late, at most.
const LATE_ROUND_TRIPS: f64 = 2.0;
/// What jitter and the resend timer add to the delay of a request, in seconds.
const LATE_MARGIN: f64 = 0.1;
/// How far behind its newest snapshot a client may show the world, in seconds.
const MAX_INTERPOLATION_DELAY: f64 = 0.25;
/// A longer round trip than this earns no more allowance, in seconds.
const MAX_ROUND_TRIP: f64 = 0.5;

/// One machine's time in an online game.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NetworkTime {
    /// On the server, the present tick. On a client, the server's tick at which it shows what
    /// others control.
    pub tick: f64,
    /// The length of a tick, in seconds.
    pub delta: f64,
    /// The time from the server to the user's client and back, in seconds.
    pub round_trip: f64,
}

impl NetworkTime {
    /// How many ticks after its pawn's moves a request may arrive.
    fn max_request_delay(&self) -> f64 {
        (LATE_ROUND_TRIPS * self.round_trip.min(MAX_ROUND_TRIP) + LATE_MARGIN) / self.delta
    }

    /// The oldest tick that a client may have shown when it made a request that arrives now.
    fn oldest_view_tick(&self) -> f64 {
        let view_delay = self.round_trip.min(MAX_ROUND_TRIP) + MAX_INTERPOLATION_DELAY;
        self.tick - (self.max_request_delay() + view_delay / self.delta)
    }
}

/// The aim that a client has sent last.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReceivedAim {
    actor: ActorId,
    aim: Aim,
    /// The server's tick on which the aim arrived.
    arrival_tick: f64,
}

/// What the server keeps in order to judge one client's requests.
#[derive(Debug, Default)]
pub(crate) struct LagCompensation {
    aim: Option<ReceivedAim>,
    /// The pawn's recent viewpoints with their ticks, newest first.
    viewpoints: VecDeque<(f64, Viewpoint)>,
    /// True while a start is judged, which may have been requested from any recent viewpoint.
    uses_recent_viewpoints: bool,
}

impl LagCompensation {
    pub fn aim_at(&self, actor: ActorId) -> Option<ReceivedAim> {
        self.aim.filter(|aim| aim.actor == actor)
    }
}

impl<G: InteractionGame> Interactor<'_, G> {
    /// On a client: the request that tells the server what the user sees of a target.
    pub(super) fn aim_request(&self, target: Target) -> Option<Request> {
        let point = self.user.borrow().seen_points.of(target.actor)?;
        let view_tick = self.game.network_time(self.id)?.tick;
        Some(Request::Aim { target: target.actor.into(), aim: Aim { point, view_tick } })
    }

    /// On the server: stores a client's aim, with its tick limited to what the connection explains.
    pub(super) fn receive_aim(&self, actor: ActorId, aim: Aim) {
        let received = self.game.network_time(self.id).map(|time| {
            let view_tick = aim.view_tick.max(time.oldest_view_tick()).min(time.tick);
            ReceivedAim { actor, aim: Aim { view_tick, ..aim }, arrival_tick: time.tick }
        });
        let mut user = self.user.borrow_mut();
        user.seen_points.insert(actor, aim.point);
        user.server.lag.aim = received;
    }

    /// On the server, once a tick: records the viewpoint of a client's pawn, and forgets what is
    /// too old to count.
    pub(super) fn record_viewpoint(&self) {
        let role = self.game.role(self.id);
        if !role.is_server || role.is_controller {
            return;
        }
        let Some(time) = self.game.network_time(self.id) else { return };
        let viewpoint = self.game.viewpoint(self.id);
        let oldest_tick = time.tick - time.max_request_delay();
        let lag = &mut self.user.borrow_mut().server.lag;
        lag.aim.take_if(|aim| aim.arrival_tick < time.oldest_view_tick());
        while lag.viewpoints.back().is_some_and(|(tick, _)| *tick < oldest_tick) {
            lag.viewpoints.pop_back();
        }
        lag.viewpoints.push_front((time.tick, viewpoint));
    }

    /// Runs `check` with the pawn's recent viewpoints counting as well as its present one.
    pub(super) fn with_recent_viewpoints<T>(&self, check: impl FnOnce() -> T) -> T {
        let before = self.user.borrow().server.lag.uses_recent_viewpoints;
        self.user.borrow_mut().server.lag.uses_recent_viewpoints = true;
        let result = check();
        self.user.borrow_mut().server.lag.uses_recent_viewpoints = before;
        result
    }

    /// The ticks on which the user's client may be showing an actor: the tick of its last aim, and
    /// that tick plus the time since the aim arrived.
    pub(super) fn client_view_ticks(&self, actor: ActorId) -> SmallList<f64> {
        let received = self.user.borrow().server.lag.aim_at(actor);
        let Some((received, time)) = received.zip(self.game.network_time(self.id)) else {
            return SmallList::new();
        };
        let view_tick = received.aim.view_tick;
        let ticks_since = time.tick - received.arrival_tick;
        let mut ticks = SmallList::from_slice(&[view_tick, view_tick + ticks_since]);
        ticks.dedup();
        ticks
    }

    /// Measures a part as the user's client says that it saw it. `None` if that fails too.
    pub(super) fn measure_as_client_saw(&self, part: MeasuredPart) -> Option<PartLocation> {
        // Move the client's point on to the real shapes.
        let actor = part.target.actor;
        let aim = self.user.borrow().server.lag.aim_at(actor)?.aim;
        let claimed_point = self.game.pose(actor).transform_point3(aim.point);
        let limit = self.reach_limit(part);
        let shapes = self.game.shapes(self.id, part.target, &cube_around(claimed_point, limit));
        let (shape, aimed) = nearest_shape(&shapes, claimed_point)?;

        // This tests the point from one viewpoint, with all that moves where it was on `tick`.
        let measure = |viewpoint: &Viewpoint, tick: f64| {
            let to_past = self.game.rewind(self.id, part.target, tick);
            let point = to_past.transform_point3(aimed.point);
            if part.checks.reach && point.distance(viewpoint.hand) > limit {
                return None;
            }
            let past_part = MeasuredPart { tick: Some(tick), ..part };
            if part.checks.sight && !self.sees_point(past_part, viewpoint, point) {
                return None;
            }
            let past_shape = PlacedShape { shape: shape.shape.clone(), pose: to_past * shape.pose };
            Some(PartLocation::of(&past_shape, past_shape.nearest_to_point(viewpoint.hand)?))
        };

        // Try the pawn's present viewpoint, and then for a start each of its recent ones.
        let present = self.game.viewpoint(self.id);
        let found =
            self.client_view_ticks(actor).into_iter().find_map(|tick| measure(&present, tick));
        if found.is_some() || !self.user.borrow().server.lag.uses_recent_viewpoints {
            return found;
        }
        let viewpoints = self.user.borrow().server.lag.viewpoints.clone();
        viewpoints.iter().find_map(|(pawn_tick, viewpoint)| {
            // A pawn that rides on the target sees it as it was on the pawn's own tick.
            measure(viewpoint, aim.view_tick).or_else(|| measure(viewpoint, *pawn_tick))
        })
    }
}
