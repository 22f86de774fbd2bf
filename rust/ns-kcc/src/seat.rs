//! Sitting in a seat.
//!
//! A seated character makes no sweep and collides with nothing. Each move copies the seat's pose, and
//! the character's facing and look are measured from the seat's front.
//!
//! The collision scene keeps the past poses of bodies, but a seat is a plain node, as is a provider. So
//! each move logs the poses that it reads, and a replay of that move reads them from the log.

use glam::{Affine3A, Quat, Vec3};
use ns_collision::Motion;

use ns_core::{History, ObjectId};

use crate::{CharacterCore, CharacterError, CharacterWorld, Turning, check_position, check_vector};

/// This is enough for two seconds of replay at 120 Hz, with four nodes in each move.
const MAX_POSES: usize = 1024;

/// The poses that recent moves have read, by the number of the move.
pub(crate) type PoseLog = History<(ObjectId, Affine3A)>;

impl CharacterCore {
    /// Attaches the character to a seat, facing the seat's front.
    pub fn attach(&mut self, seat: ObjectId, world: &dyn CharacterWorld) {
        self.state.seat = Some(seat);
        self.state.load = None;
        self.state.orientation.facing = 0.0;
        self.state.orientation.look.yaw = 0.0;
        self.state.event_counts.add_forced_turn();
        self.stop();
        self.follow_seat(world);
        self.place(self.state.data.target_position).ok();
    }

    /// Teleports the character from its seat to `position`. It keeps the seat's velocity.
    pub fn detach(&mut self, position: Vec3) -> Result<(), CharacterError> {
        let seat_velocity = self.state.data.real_velocity;
        self.teleport(position)?;
        self.stop();
        let velocity = check_vector("the seat's velocity", seat_velocity).unwrap_or_default();
        self.state.data.dynamic_velocity = velocity;
        self.state.is_knocked_back = velocity != Vec3::ZERO;
        Ok(())
    }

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

    /// Moves the character to its seat's pose. If the seat is gone, it gets out where it is.
    pub(crate) fn follow_seat(&mut self, world: &dyn CharacterWorld) {
        let Some(seat) = self.state.seat else { return };
        if let Some(pose) = self.pose_of(seat, world) {
            self.take_seat_pose(pose);
        } else {
            self.detach(self.state.data.target_position).ok();
        }
    }

    /// Puts the feet at a seat's origin, and stands the character along the seat's up axis.
    pub(crate) fn take_seat_pose(&mut self, pose: Affine3A) {
        let Ok(position) = check_position("the seat", pose.translation.into()) else { return };
        let rotation = Motion::at(pose).rotation();
        self.state.data.target_position = position;
        self.state.orientation.frame = rotation;
        self.state.orientation.up = rotation * Vec3::Y;
    }

    /// Forgets the seat, if there is one. The character stands upright, and faces where it looked.
    pub(crate) fn clear_seat(&mut self) {
        if self.state.seat.take().is_none() {
            return;
        }
        let orientation = &mut self.state.orientation;
        let forward = orientation.frame * Quat::from_rotation_y(orientation.look.yaw) * Vec3::NEG_Z;
        orientation.set_up(self.state.home_up);
        self.face(forward, Turning::BodyAndLook);
    }
}
