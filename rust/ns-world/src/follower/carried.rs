//! A followed body in a character's hands. On a client its [carrier](crate::carrying) moves it meanwhile.

use ns_net::{KinematicState, Role};

use super::{BodyFollower, FollowerNode};

/// A body that has left the player's hands coasts for at most this many ticks, until it has joined the
/// predicted group. It would otherwise go back to where it is in the past.
const MAX_COASTING_TICKS: u8 = 10;

impl<N: FollowerNode> BodyFollower<N> {
    /// Leaves the node to a carrier, until [`Self::end_carrying`].
    pub fn begin_carrying(&self) {
        self.take_over_count.update(|count| count + 1);
        self.leave_group();
    }

    /// On a client: puts the frozen node at `state`.
    pub fn show_carried(&self, state: KinematicState) {
        self.node.set_frozen(true);
        self.state.set(Some(state));
        self.node.move_to(&state, false);
    }

    /// Undoes [`Self::begin_carrying`]. The node `was_in_present` if this client predicts its carrier.
    pub fn end_carrying(&self, was_in_present: bool) {
        self.end_take_over();
        if self.network.role() != Role::Authority {
            self.ease.take();
            self.prediction.pushes.forget_carrier_pull(&self.network);
            self.has_left_its_path.set(true);
            self.coasting_ticks.set(if was_in_present { MAX_COASTING_TICKS } else { 0 });
        }
    }

    /// Lets a body that has just been let go move on for one tick. Returns false if it no longer does.
    pub(super) fn coast(&self, delta: f32) -> bool {
        let ticks_left = self.coasting_ticks.take();
        let state = self.state.get().filter(|_| ticks_left > 0 && !self.membership.is_member());
        if let Some(state) = state {
            self.coasting_ticks.set(ticks_left - 1);
            self.show_carried(state.ahead(delta));
        }
        state.is_some()
    }
}
