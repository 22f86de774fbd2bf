//! A log of where the character's seat and providers were in recent moves.
//!
//! The collision scene keeps the past poses of bodies, but a seat or a provider is a plain node. So
//! each move logs the poses that it reads, and a replay of that move reads them from the log.

use std::collections::VecDeque;

use glam::Affine3A;
use ns_core::ObjectId;

use crate::{CharacterCore, CharacterWorld};

/// This is enough for two seconds of replay at 120 Hz, with four nodes in each move.
const MAX_POSES: usize = 1024;

/// The poses that recent moves have read, oldest first.
#[derive(Default)]
pub(crate) struct PoseLog(VecDeque<LoggedPose>);

struct LoggedPose {
    move_count: u64,
    node: ObjectId,
    pose: Affine3A,
}

impl CharacterCore {
    /// The pose of a seat or a provider. In a replay it is the pose that the original move read.
    pub(crate) fn pose_of(
        &mut self,
        node: ObjectId,
        world: &dyn CharacterWorld,
    ) -> Option<Affine3A> {
        let move_count = self.state.move_count;
        if self.is_replaying() {
            let is_wanted =
                |entry: &&LoggedPose| entry.move_count == move_count && entry.node == node;
            let logged = self.pose_log.0.iter().rfind(is_wanted);
            return logged.map(|entry| entry.pose).or_else(|| world.pose(node));
        }
        let pose = world.pose(node)?;
        let log = &mut self.pose_log.0;
        if log.len() == MAX_POSES {
            log.pop_front();
        }
        log.push_back(LoggedPose { move_count, node, pose });
        Some(pose)
    }
}
