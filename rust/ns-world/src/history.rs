//! Remembers where a server's moving bodies have been, for lag compensation.
//!
//! A client aims at what it sees, which is in the past. To judge its shot or its reach, the server
//! looks up where each body was on that tick.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Affine3A;
use ns_core::{History, ObjectId};
use ns_net::{Network, ReplicaId, Session};
use rustc_hash::FxHashMap;

/// How long poses are kept, in seconds.
const HISTORY_SECONDS: f32 = 2.0;
/// A body that seems to have gone faster than this was teleported, in m/s.
const TELEPORT_SPEED: f32 = 300.0;

/// The recent poses of one body.
struct Track {
    /// The session's id for the body. It changes when the body leaves the tree and comes back.
    replica: ReplicaId,
    poses: History<Affine3A>,
    /// Whether the body was still there at the last recording.
    is_current: bool,
}

#[derive(Clone, Default)]
pub(crate) struct PoseHistory(Rc<RefCell<FxHashMap<ObjectId, Track>>>);

impl PoseHistory {
    /// Notes where each server's bodies were at the end of the last tick.
    pub fn record(&self, network: &Network) {
        let tree = network.tree();
        let mut tracks = self.0.borrow_mut();
        for session in network.sessions().iter().filter(|session| session.is_server()) {
            let last_tick = tree.tick().saturating_sub(1);
            let kept_ticks = (HISTORY_SECONDS / tree.tick_duration()) as u32;
            for (replica, body) in session.bodies() {
                let new_track = || Track { replica, poses: History::default(), is_current: true };
                let track = tracks.entry(body).or_insert_with(new_track);
                if track.replica != replica {
                    *track = new_track();
                }
                track.is_current = true;
                if let Some(pose) = tree.pose(body) {
                    track.poses.insert(last_tick.into(), pose, kept_ticks);
                }
            }
        }
        tracks.retain(|_, track| std::mem::take(&mut track.is_current));
    }

    pub fn at(&self, network: &Rc<Network>, session: Rc<Session>, tick: f64) -> Past {
        Past { history: self.clone(), network: network.clone(), session, tick }
    }
}

/// One session's moving bodies as they were on a past tick, which may have a fraction.
pub struct Past {
    history: PoseHistory,
    network: Rc<Network>,
    session: Rc<Session>,
    tick: f64,
}

impl Past {
    /// Each body that is remembered, and the pose that it had.
    pub fn bodies(&self) -> Vec<(ObjectId, Affine3A)> {
        let bodies = self.session.bodies().into_iter();
        bodies.filter_map(|(replica, body)| Some((body, self.pose(replica, body)?))).collect()
    }

    /// The transform that takes a node from where it is to where it was. A node goes with the
    /// nearest moving body above it.
    pub fn shift_of(&self, node: ObjectId) -> Option<Affine3A> {
        let (replica, body) = self.session.body_above(node)?;
        let present = self.network.tree().pose(body)?;
        let shift = self.pose(replica, body)? * present.inverse();
        shift.is_finite().then_some(shift)
    }

    /// Interpolates between the two poses round the tick, unless the body was teleported there.
    fn pose(&self, replica: ReplicaId, body: ObjectId) -> Option<Affine3A> {
        let tracks = self.history.0.borrow();
        let track = tracks.get(&body).filter(|track| track.replica == replica)?;
        let sample = track.poses.sample(self.tick)?;
        let (scale, from_rotation, from) = sample.from.to_scale_rotation_translation();
        let (_, to_rotation, to) = sample.to.to_scale_rotation_translation();

        let max_distance = TELEPORT_SPEED * sample.span * self.network.tree().tick_duration();
        let fraction = if from.distance(to) > max_distance { 0.0 } else { sample.fraction };
        let rotation = from_rotation.normalize().slerp(to_rotation.normalize(), fraction);
        Some(Affine3A::from_scale_rotation_translation(scale, rotation, from.lerp(to, fraction)))
    }
}
