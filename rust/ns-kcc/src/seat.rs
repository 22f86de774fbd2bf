//! Sitting in a seat, and finding a place to get out.
//!
//! A seated character makes no sweep and collides with nothing. Each move copies the seat's pose, and
//! the character's facing and look are measured from the seat's front.

use glam::{Affine3A, Quat, Vec3};
use ns_collision::Motion;
use ns_collision::placement::{ExitSearch, RigidShape};
use ns_core::ObjectId;

use crate::{
    CharacterCore, CharacterError, CharacterWorld, Momentum, Turning, check_position, check_vector,
};

/// A seat that a character is about to leave.
pub struct SeatExit<'a> {
    /// Where the occupant's feet are, and which way it sits.
    pub pose: Affine3A,
    /// The rigid body that the seat is part of.
    pub vehicle: Option<&'a RigidShape>,
    /// Whether that body is about to be removed from the game.
    pub is_vehicle_going: bool,
    /// Where the game would like the character to get out, best first.
    pub exits: &'a [Vec3],
}

impl CharacterCore {
    /// Attaches the character to a seat, facing the seat's front.
    pub fn attach(&mut self, seat: ObjectId, world: &dyn CharacterWorld) {
        self.state.seat = Some(seat);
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
        self.teleport(position, Momentum::Lost)?;
        let velocity = check_vector("the seat's velocity", seat_velocity).unwrap_or_default();
        self.state.data.dynamic_velocity = velocity;
        self.state.is_knocked_back = velocity != Vec3::ZERO;
        Ok(())
    }

    /// The best place for the feet outside a seat, or `None` if there is no way out.
    pub fn find_exit(&self, seat: &SeatExit, world: &dyn CharacterWorld) -> Option<Vec3> {
        let search = ExitSearch {
            body: self.body.id,
            mask: self.body.mask,
            radius: self.settings.radius,
            height: self.height(),
            up: self.state.home_up,
            max_slope: self.body.floor_max_angle,
            seat_position: seat.pose.translation.into(),
            seat_rotation: Motion::at(seat.pose).rotation(),
            vehicle: seat.vehicle,
            is_vehicle_going: seat.is_vehicle_going,
            exits: seat.exits,
        };
        search.run(&mut |query, nearby| world.gather(query, nearby))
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
