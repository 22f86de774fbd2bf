//! Finds out that a script on the server pushes a rigid body, as it does a boat or a drone.
//!
//! A client knows nothing of that force, so the body would fall there. The sign of it is a body that is
//! near nothing, and yet does not accelerate as gravity would have it. That is looked for twice: in the
//! server's states before the body is thawed, and in the errors of its prediction from then on.

use std::cell::Cell;

use ns_collision::Nearby;
use ns_core::Tick;
use ns_net::NetworkHandle;
use ns_vehicle::BodyState;

use super::course::Course;
use crate::WorldSpace;
use crate::group::whole_lag;
use crate::vehicle::AnyBody;

/// The largest error of a body's acceleration that is no sign of a push, in m/s².
const MAX_UNKNOWN_ACCELERATION: f32 = 2.0;
/// After this many wrong predictions in a row, the body counts as pushed. One may be just a kick.
const MAX_WRONG_PREDICTIONS: u8 = 2;
/// For how many seconds a body counts as pushed, if the server's states have shown it.
const RECHECK_TIME: f32 = 0.5;
/// The same if its predictions have shown it. Each new try may be seen, so this is longer.
const RETRY_TIME: f32 = 10.0;

#[derive(Default)]
pub(super) struct PushDetector {
    /// The tick until which the body counts as pushed.
    pushed_until: Cell<Tick>,
    /// The tick that the last rollback went back to, and the last in which the body was still near nothing.
    free_flight: Cell<Option<(Tick, Tick)>>,
    wrong_predictions: Cell<u8>,
    /// The tick until which the body's last states may still show a carrier's pull.
    unchecked_until: Cell<Tick>,
}

impl PushDetector {
    pub fn is_pushed(&self, now: Tick) -> bool {
        now < self.pushed_until.get()
    }

    /// Call when a carrier has let go of the body. That is all that has pushed it.
    pub fn forget_carrier_pull(&self, network: &NetworkHandle) {
        self.pushed_until.take();
        self.wrong_predictions.take();
        self.unchecked_until.set(network.now() + (RECHECK_TIME / network.tick_duration()) as Tick);
    }

    /// Looks at the server's last states, for a body that is still frozen.
    pub fn check_before_thawing(
        &self,
        body: &AnyBody,
        course: &Course,
        network: &NetworkHandle,
        space: &dyn WorldSpace,
    ) {
        let (Some(acceleration), Some(read)) = (course.last_acceleration(), body.engine.read())
        else {
            return;
        };
        let state = BodyState::from(course.state);
        let loads = body.engine.loads();
        let expected =
            read.gravity + loads.constant_force / loads.mass - state.linear * read.damping.linear;
        if state.is_at_rest()
            || body.has_wheels()
            || network.now() < self.unchecked_until.get()
            || acceleration.distance(expected) <= MAX_UNKNOWN_ACCELERATION
        {
            return;
        }

        // What the body rests on may be shown anywhere from the past to the present.
        let travel = state.linear.length() * whole_lag(network) * network.tick_duration();
        let bounds = body.shape(space).swept_bounds(&state, 0.0);
        let query = read.query_region(bounds.center(), bounds).grown(travel);
        let mut nearby = Nearby::default();
        space.gather(&query, &mut nearby);
        if nearby.solids_facing(bounds.center(), query.region).next().is_none() {
            self.count_as_pushed(RECHECK_TIME, network);
        }
    }

    /// Compares the prediction for `start` with the server's `actual` state, as a rollback begins.
    pub fn check_prediction(
        &self,
        body: &AnyBody,
        start: Tick,
        actual: &BodyState,
        network: &NetworkHandle,
    ) {
        let last_flight = self.free_flight.replace(Some((start, start)));
        let (Some((first, last)), Some(predicted)) = (last_flight, body.predicted_state(start))
        else {
            return self.wrong_predictions.set(0);
        };
        if start <= first || predicted == *actual {
            // The server has said nothing new of the body.
            return;
        }
        let seconds = (start - first) as f32 * network.tick_duration();
        let error = predicted.linear.distance(actual.linear) / seconds;
        let is_wrong = start <= last && error > MAX_UNKNOWN_ACCELERATION;
        let count = if is_wrong { self.wrong_predictions.get() + 1 } else { 0 };
        self.wrong_predictions.set(count % MAX_WRONG_PREDICTIONS);
        if count == MAX_WRONG_PREDICTIONS {
            self.count_as_pushed(RETRY_TIME, network);
        }
    }

    /// Notes whether the rollback has had the body near nothing up to `tick`.
    pub fn note_replayed_tick(&self, body: &AnyBody, tick: Tick, space: &dyn WorldSpace) {
        let replay = space.replay();
        let is_flying =
            |id| !replay.has_contacts(id) && replay.body(id).is_some_and(|it| !it.is_asleep);
        if !body.has_wheels() && body.engine.id().is_some_and(is_flying) {
            self.free_flight.update(|ticks| ticks.map(|(first, _)| (first, tick)));
        }
    }

    /// Forgets the last rollback, which is from before the body was frozen.
    pub fn forget_replay(&self) {
        self.free_flight.take();
    }

    fn count_as_pushed(&self, seconds: f32, network: &NetworkHandle) {
        self.pushed_until.set(network.now() + (seconds / network.tick_duration()) as Tick);
    }
}
