//! Remembers where a server's moving bodies have been, for lag compensation.
//!
//! A client aims at what it sees, which is in the past. To judge its shot or its reach, the server
//! looks up where each body was at the time at which that client showed it:
//!
//! 1. Most bodies were shown at the client's view tick.
//! 2. A body that the client predicts was shown later, and one that a budget holds back earlier. The
//!    client reports these offsets, and the server limits them to what an honest client can have.
//! 3. A predicted body may have been shown at a tick that the server has not reached yet, because a
//!    request does not wait in the input buffer. Its last motion is then carried on to that tick.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::{ObjectId, PeerId, SERVER};

use crate::session::{Replica, Session};

/// How long poses are kept, in seconds.
const HISTORY_SECONDS: f32 = 2.0;
/// A body that seems to have gone faster than this was teleported, in m/s.
const TELEPORT_SPEED: f32 = 300.0;
/// A request can overtake the inputs that were sent before it by this many ticks, if those are lost or late.
const MAX_OVERTAKEN_INPUTS: f64 = 8.0;
/// A body's motion is carried on past the present for at most this long, in seconds.
const MAX_SECONDS_AHEAD: f32 = 0.25;

impl Session {
    /// For how many ticks poses are kept.
    pub(super) fn remembered_ticks(&self) -> u32 {
        (HISTORY_SECONDS / self.tick_duration()) as u32
    }

    /// Notes where each body was at the end of the last tick.
    pub(super) fn record_poses(&self) {
        let last_tick = self.now().saturating_sub(1);
        let kept_ticks = self.remembered_ticks();
        for body in self.bodies().values() {
            if let Some(pose) = self.tree.pose(body.node.get()) {
                body.poses.borrow_mut().insert(last_tick.into(), pose, kept_ticks);
            }
        }
    }

    /// Where a body was at the end of the last tick, and how fast it went in that tick.
    pub(super) fn position_and_speed(&self, body: &Replica) -> Option<(Vec3, f32)> {
        let poses = body.poses.borrow();
        let mut positions = poses.back_from(u64::MAX).map(|(_, pose)| Vec3::from(pose.translation));
        let position = positions.next()?;
        let distance = positions.next().map_or(0.0, |before| before.distance(position));
        Some((position, distance / self.tick_duration()))
    }
}

/// One session's moving bodies as one peer saw them. Only a server remembers any.
pub struct Past {
    session: Rc<Session>,
    /// The view tick, which may have a fraction.
    tick: f64,
    /// The client that saw the bodies. With none, all are as they were on the view tick.
    viewer: Option<Viewer>,
}

/// A client at one moment.
#[derive(Clone, Copy)]
struct Viewer {
    peer: PeerId,
    /// The client's own tick at that moment.
    client_tick: f64,
    /// The latest of the server's ticks that the client can have predicted by then.
    max_shown_tick: f64,
    /// Whether the client is only the likeliest one. The bodies that it controls may then be another
    /// player's target, so they stay at the view tick.
    is_guessed: bool,
}

impl Past {
    /// The bodies as `peer` showed them when its view tick was `tick`. For a peer that is not a
    /// client, all are as they were on that tick.
    pub fn seen_by(session: Rc<Session>, peer: PeerId, tick: f64) -> Self {
        let viewer = session.with_client(peer, |client| {
            let inputs = &client.inputs;
            let newest_input = f64::from(inputs.last_received);
            let client_tick = client.view.client_tick(tick, newest_input)?;
            let ticks_until_run =
                client_tick.min(newest_input + MAX_OVERTAKEN_INPUTS) - f64::from(inputs.last_run?);
            let max_ticks_ahead = f64::from(MAX_SECONDS_AHEAD / session.tick_duration());
            // The input that has run last is this tick's.
            let max_shown_tick = f64::from(session.now()) + ticks_until_run.min(max_ticks_ahead);
            Some(Viewer { peer, client_tick, max_shown_tick, is_guessed: false })
        });
        Self { session, tick, viewer: viewer.flatten() }
    }

    /// As [`Self::seen_by`], for the client that controls the body which is nearest to `point`.
    pub fn seen_from(session: Rc<Session>, point: Vec3, tick: f64) -> Self {
        // No client shows so recent a tick. It is the view of the host's player, or of a bot.
        let is_servers_view = tick >= f64::from(session.now()) - 1.0;
        let bodies = session.bodies();
        let steered = bodies.values().filter(|body| !body.sharing.get().is_passive);
        let players = steered.filter_map(|body| {
            let peer = body.controlling_peer().filter(|peer| *peer != SERVER)?;
            Some((body.position()?.distance(point), peer))
        });
        let nearest = players.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| !is_servers_view);
        let past = Self::seen_by(session, nearest.map_or(SERVER, |(_, peer)| peer), tick);
        Self { viewer: past.viewer.map(|viewer| Viewer { is_guessed: true, ..viewer }), ..past }
    }

    /// The bodies as a client showed them when it gave the input that runs in this tick.
    pub(crate) fn seen_with_input(session: Rc<Session>, peer: PeerId) -> Option<Self> {
        let view_tick = session.with_client(peer, |client| {
            client.view.view_tick(f64::from(client.inputs.last_run?) - 1.0)
        })??;
        let last_tick = f64::from(session.now()) - 1.0;
        Some(Self::seen_by(session, peer, view_tick.min(last_tick)))
    }

    /// Each body that is remembered, and the pose that it had.
    pub fn bodies(&self) -> Vec<(ObjectId, Affine3A)> {
        let bodies = self.session.bodies();
        bodies.values().filter_map(|body| Some((body.node.get(), self.pose(body)?))).collect()
    }

    /// As [`Self::bodies`], without those that the viewer is an owner of. It runs those tick for tick as
    /// the server does, so they need no rewinding.
    pub fn bodies_of_others(&self) -> Vec<(ObjectId, Affine3A)> {
        let bodies = self.session.bodies();
        let is_own =
            |body: &Replica| self.viewer.is_some_and(|viewer| body.is_predicted_by(viewer.peer));
        let others = bodies.values().filter(|body| !is_own(body));
        others.filter_map(|body| Some((body.node.get(), self.pose(body)?))).collect()
    }

    /// The transform that takes a node from where it is to where it was. A node goes with the
    /// nearest moving body above it.
    pub fn shift_of(&self, node: ObjectId) -> Option<Affine3A> {
        let body = self.session.replica_above(node, Replica::is_body)?;
        let shift = self.pose(&body)? * self.session.tree.pose(body.node.get())?.inverse();
        shift.is_finite().then_some(shift)
    }

    /// The server's tick at which the viewer showed a body.
    fn shown_tick(&self, body: &Replica) -> f64 {
        let reported = self.viewer.and_then(|viewer| {
            let net_id = body.net_id_on(viewer.peer)?;
            let offset = self.session.with_client(viewer.peer, |client| {
                client.view.offset(net_id, viewer.client_tick)
            })??;
            if viewer.is_guessed && body.controlling_peer() == Some(viewer.peer) {
                return None;
            }
            // Only a budget makes a client show a body behind its view tick.
            let min_offset = if self.session.has_snapshot_budget() { f64::MIN } else { 0.0 };
            let max_offset = (viewer.max_shown_tick - self.tick).max(0.0);
            Some(offset.clamp(min_offset, max_offset))
        });
        let last_tick = f64::from(self.session.now()) - 1.0;
        match reported {
            Some(offset) if offset > 0.0 => self.tick + offset,
            lag => (self.tick + lag.unwrap_or_default()).min(last_tick),
        }
    }

    /// Interpolates between the two poses round the body's tick, or extrapolates the last two. A body
    /// that was teleported between the two is at one of them.
    fn pose(&self, body: &Replica) -> Option<Affine3A> {
        let poses = body.poses.borrow();
        let mut sample = poses.sample(self.shown_tick(body))?;
        if sample.beyond > 0.0
            && let Some((_, second_last)) = poses.back_from(u64::MAX).nth(1)
        {
            sample.from = *second_last;
            sample.fraction = 1.0 + sample.beyond;
            sample.span = 1.0;
        }
        let (scale, from_rotation, from) = sample.from.to_scale_rotation_translation();
        let (_, to_rotation, to) = sample.to.to_scale_rotation_translation();

        let max_distance = TELEPORT_SPEED * sample.span * self.session.tick_duration();
        let is_teleport = from.distance(to) > max_distance;
        let fraction = if is_teleport { sample.fraction.floor().min(1.0) } else { sample.fraction };
        let rotation = from_rotation.normalize().slerp(to_rotation.normalize(), fraction);
        Some(Affine3A::from_scale_rotation_translation(scale, rotation, from.lerp(to, fraction)))
    }
}
