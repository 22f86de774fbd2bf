//! Lets the interaction system seat a character. Their two crates do not know each other.

use ns_core::{ObjectId, SeatChange};
use ns_interaction::SeatedCharacter;

use crate::character::{CharacterNode, SimulatedCharacter};

impl<N: CharacterNode> SeatedCharacter for SimulatedCharacter<N> {
    fn seat(&self) -> Option<ObjectId> {
        Self::seat(self)
    }

    fn read_written_position(&self) {
        self.read_node();
    }

    fn sit(&self, seat: ObjectId) {
        Self::sit(self, seat);
    }

    fn can_find_exit(&self) -> bool {
        Self::can_find_exit(self)
    }

    fn try_leave_seat(&self, exits: &[ObjectId]) -> bool {
        Self::try_leave_seat(self, exits)
    }

    fn request_exit(&self, exits: &[ObjectId]) -> bool {
        Self::request_exit(self, exits)
    }

    fn force_leave_seat(&self, exits: &[ObjectId]) {
        Self::force_leave_seat(self, exits);
    }

    fn announce_seat(&self) {
        Self::announce_seat(self, SeatChange::Played);
    }

    fn ignoring_detach(&self, signal: Box<dyn FnOnce() + '_>) {
        Self::ignoring_detach(self, signal);
    }

    fn intercepting_attach(&self, signal: Box<dyn FnOnce() + '_>) -> Option<ObjectId> {
        Self::intercepting_attach(self, signal)
    }
}
