//! The poses of a seat and of providers, which a replay must find where they were.

use std::collections::VecDeque;

use glam::Affine3A;
use ns_core::ObjectId;

use crate::{CharacterCore, CharacterWorld};

/// Enough for two seconds of replay at 120 Hz, with four nodes in each move.
const MAX_POSES: usize = 1024;

/// The poses that recent moves have read, by the number of the move.
#[derive(Default)]
pub(crate) struct PoseLog(VecDeque<(u64, ObjectId, Affine3A)>);

impl CharacterCore {
    /// Where a seat or a provider is; in a replay, where it was.
    pub(crate) fn pose_of(&mut self, id: ObjectId, world: &dyn CharacterWorld) -> Option<Affine3A> {
        let (number, is_replaying, log) =
            (self.state.moves, self.is_replaying(), &mut self.poses.0);
        if is_replaying {
            let logged = log.iter().rev().find(|(at, of, _)| (*at, *of) == (number, id));
            return logged.map(|(.., pose)| *pose).or_else(|| world.pose(id));
        }
        let pose = world.pose(id)?;
        if log.len() == MAX_POSES {
            log.pop_front();
        }
        log.push_back((number, id, pose));
        Some(pose)
    }
}
