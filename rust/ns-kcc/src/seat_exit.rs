//! Leaving a seat for a place that has room.

use glam::{Affine3A, Vec3};
use ns_collision::Motion;
use ns_collision::placement::{ExitSearch, RigidShape};

use crate::{CharacterCore, CharacterWorld};

/// A seat that a character is about to leave.
pub struct SeatExit<'a> {
    /// Where the occupant's feet are, and which way it sits.
    pub pose: Affine3A,
    /// The rigid body that the seat is part of.
    pub vehicle: Option<&'a RigidShape>,
    /// That body is about to be removed.
    pub is_vehicle_going: bool,
    /// Where the game would like the character to get out, best first.
    pub exits: &'a [Vec3],
}

impl CharacterCore {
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
}
