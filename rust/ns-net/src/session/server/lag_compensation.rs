//! Remembers where a server's moving bodies have been, for lag compensation.
//!
//! A client aims at what it sees, which is in the past. To judge its shot or its reach, the server
//! looks up where each body was on that tick.

use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_core::ObjectId;

use crate::session::{Replica, Session};

/// How long poses are kept, in seconds.
const HISTORY_SECONDS: f32 = 2.0;
/// A body that seems to have gone faster than this was teleported, in m/s.
const TELEPORT_SPEED: f32 = 300.0;

impl Session {
    /// Notes where each body was at the end of the last tick.
    pub(super) fn record_poses(&self) {
        let last_tick = self.now().saturating_sub(1);
        let kept_ticks = (HISTORY_SECONDS / self.tick_duration()) as u32;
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

/// One session's moving bodies as they were on a past tick. Only a server remembers any.
pub struct Past {
    /// The session.
    pub session: Rc<Session>,
    /// The tick, which may have a fraction.
    pub tick: f64,
}

impl Past {
    /// Each body that is remembered, and the pose that it had.
    pub fn bodies(&self) -> Vec<(ObjectId, Affine3A)> {
        let bodies = self.session.bodies();
        bodies.values().filter_map(|body| Some((body.node.get(), self.pose(body)?))).collect()
    }

    /// The transform that takes a node from where it is to where it was. A node goes with the
    /// nearest moving body above it.
    pub fn shift_of(&self, node: ObjectId) -> Option<Affine3A> {
        let body = self.session.replica_above(node, Replica::is_body)?;
        let shift = self.pose(&body)? * self.session.tree.pose(body.node.get())?.inverse();
        shift.is_finite().then_some(shift)
    }

    /// Interpolates between the two poses round the tick, unless the body was teleported there.
    fn pose(&self, body: &Replica) -> Option<Affine3A> {
        let sample = body.poses.borrow().sample(self.tick)?;
        let (scale, from_rotation, from) = sample.from.to_scale_rotation_translation();
        let (_, to_rotation, to) = sample.to.to_scale_rotation_translation();

        let max_distance = TELEPORT_SPEED * sample.span * self.session.tick_duration();
        let fraction = if from.distance(to) > max_distance { 0.0 } else { sample.fraction };
        let rotation = from_rotation.normalize().slerp(to_rotation.normalize(), fraction);
        Some(Affine3A::from_scale_rotation_translation(scale, rotation, from.lerp(to, fraction)))
    }
}
