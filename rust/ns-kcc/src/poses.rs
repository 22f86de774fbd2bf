//! A log of where the character's seat and providers were in recent moves.
//!
//! The collision scene keeps the past poses of bodies, but a seat or a provider is a plain node. So
//! each move logs the poses that it reads, and a replay of that move reads them from the log.

use glam::Affine3A;
use ns_core::{History, ObjectId};

use crate::{CharacterCore, CharacterWorld};

/// This is enough for two seconds of replay at 120 Hz, with four nodes in each move.
const MAX_POSES: usize = 1024;

/// The poses that recent moves have read, by the number of the move.
pub(crate) type PoseLog = History<(ObjectId, Affine3A)>;

impl CharacterCore {
    /// The pose of a seat or a provider. In a replay it is the pose that the original move read.
    pub(crate) fn pose_of(
        &mut self,
        node: ObjectId,
        world: &dyn CharacterWorld,
    ) -> Option<Affine3A> {
        let move_count = self.state.move_count;
        if self.is_replaying() {
            let entries = self.pose_log.back_from(move_count);
            let mut of_move =
                entries.take_while(|(count, _)| *count == move_count).map(|(_, entry)| entry);
            let logged = of_move.find(|(logged_node, _)| *logged_node == node);
            return logged.map(|(_, pose)| *pose).or_else(|| world.pose(node));
        }
        let pose = world.pose(node)?;
        self.pose_log.push(move_count, (node, pose), MAX_POSES);
        Some(pose)
    }
}
