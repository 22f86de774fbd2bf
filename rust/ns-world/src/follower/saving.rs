//! A followed body's part in a checkpoint.

use std::rc::Rc;

use ns_collision::Motion;
use ns_net::level::{NodeNames, Saveable, ThingKind};
use ns_vehicle::BodyState;
use serde::{Deserialize, Serialize};

use super::{BodyFollower, FollowerNode};

/// No body has a coordinate or a speed beyond this.
const MAX_COORDINATE: f32 = 1e9;

/// The stored form, in the `postcard` format.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedFollower {
    /// A body that physics does not move has no velocities here.
    state: BodyState,
    /// Whether physics moves it. A rigid body that the game has frozen is not simulated.
    is_simulated: bool,
    is_asleep: bool,
}

impl SavedFollower {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        let is_valid = |Self { state, .. }: &Self| {
            let vectors = [state.position, state.linear, state.angular];
            state.is_valid() && vectors.iter().all(|vector| vector.length() < MAX_COORDINATE)
        };
        postcard::from_bytes(bytes).ok().filter(is_valid).ok_or("it is not the state of a body")
    }
}

impl<N: FollowerNode> Saveable for BodyFollower<N> {
    fn kind(&self) -> ThingKind {
        ThingKind::Body
    }

    fn save_part(&self, _names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        let body = self.node.rigid_body();
        let at_rest = || {
            let pose = self.node.pose()?;
            let rotation = Motion::at(pose).rotation();
            Some(BodyState { position: pose.translation.into(), rotation, ..BodyState::default() })
        };
        let state = body.as_ref().map_or_else(at_rest, |body| body.engine.state());
        let saved = SavedFollower {
            state: state.ok_or("it has been freed")?,
            is_simulated: body.is_some(),
            is_asleep: body.is_some_and(|body| body.engine.is_asleep()),
        };
        postcard::to_stdvec(&saved).map_err(|error| error.to_string())
    }

    fn load_part(&self, bytes: &[u8], _names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let SavedFollower { state, is_simulated, is_asleep } = SavedFollower::from_bytes(bytes)?;
        self.node.set_simulated(is_simulated);
        if let Some(body) = self.node.rigid_body() {
            body.engine.set_state(&state);
            body.engine.set_asleep(is_asleep);
            body.engine.reset_interpolation();
        } else {
            self.node.jump_to(&state.into());
        }
        // The jump is no motion, for the clients or for a recording.
        self.state.take();
        self.recorded_state.take();
        Ok(())
    }
}
