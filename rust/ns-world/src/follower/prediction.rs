//! A followed body in the predicted group.
//!
//! A rigid body that physics moves on the server is thawed, and is simulated here too. Any other body
//! stays frozen, and is extrapolated along its [`Course`].

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::Tick;
use ns_net::{BodyTiming, KinematicState, NetworkHandle, Role};
use ns_vehicle::BodyState;

use super::course::Course;
use super::pushes::PushDetector;
use super::{BodyFollower, FollowerNode, IS_SIMULATED_WORD};
use crate::vehicle::AnyBody;
use crate::{Footprint, FootprintKind, GroupBody, GroupMembership, Replayed, WorldSpace};

/// The node's rigid body and its joints are looked up again after this many ticks.
const LOOK_UP_TICKS: Tick = 30;

/// What a follower keeps for the predicted group.
#[derive(Default)]
pub(super) struct FollowerPrediction {
    /// The node's rigid body, if it is one.
    rigid_body: RefCell<Option<Rc<AnyBody>>>,
    has_joints: Cell<bool>,
    looked_up_on: Cell<Option<Tick>>,
    /// Whether the body is thawed, and simulated here.
    pub is_simulated: Cell<bool>,
    pub course: Cell<Option<Course>>,
    pub pushes: PushDetector,
}

impl<N: FollowerNode> BodyFollower<N> {
    /// Freezes a body that has been simulated here, where it is drawn.
    pub(super) fn stop_simulating(&self) {
        let Some(body) = self.simulated_body() else { return };
        self.prediction.is_simulated.set(false);
        let follows_server = self.network.role().is_following() && self.take_over_count.get() == 0;
        if follows_server {
            body.move_to_drawn_state();
            self.node.set_frozen(true);
        }
        let drawn = body.take_drawn_state();
        self.state.set(drawn.filter(|_| follows_server).map(KinematicState::from));
        self.has_left_its_path.set(follows_server);
        body.end_prediction(self.node.space().as_deref());
    }

    fn rigid_body(&self) -> Option<Rc<AnyBody>> {
        self.prediction.rigid_body.borrow().clone()
    }

    fn simulated_body(&self) -> Option<Rc<AnyBody>> {
        self.rigid_body().filter(|_| self.prediction.is_simulated.get())
    }

    /// Whether this client's physics can do with the body what the server's does.
    fn can_simulate(&self) -> bool {
        let prediction = &self.prediction;
        let now = self.network.now();
        let Some((_, frame)) = self.network.newest_public_state() else { return false };
        if frame.word(IS_SIMULATED_WORD) == 0 {
            return false;
        }
        let is_pushed = prediction.pushes.is_pushed(now)
            && !BodyState::from(KinematicState::unpack(&frame)).is_at_rest();
        self.rigid_body().is_some() && !prediction.has_joints.get() && !is_pushed
    }

    fn look_up_rigid_body(&self) {
        let prediction = &self.prediction;
        let now = self.network.now();
        if prediction.looked_up_on.get().is_none_or(|tick| now >= tick + LOOK_UP_TICKS) {
            prediction.looked_up_on.set(Some(now));
            prediction.has_joints.set(self.node.has_joints());
            if !prediction.is_simulated.get() {
                prediction.rigid_body.replace(self.node.rigid_body());
            }
        }
    }

    /// Takes the newest state into the body's course, and starts to ease over what that changes.
    fn update_course(&self, radius: f32) -> Option<Course> {
        let (tick, frame) = self.network.newest_public_state()?;
        let state = KinematicState::unpack(&frame);
        let delta = self.network.tick_duration();
        let old = self.prediction.course.get();
        let state_before = |tick| {
            let (tick, frame) = self.network.public_state_before(tick)?;
            Some((tick, KinematicState::unpack(&frame)))
        };
        let mut course = old.map_or(Course::new(tick, state), |old| {
            old.with_state((tick, state), state_before, radius, delta)
        });
        let snapshot = self.network.session()?.newest_snapshot()?;
        if u64::from(snapshot.tick) > tick {
            course = course.unchanged();
        }
        self.prediction.course.set(Some(course));

        let time = self.membership.shown_server_tick(self.network.now());
        if let Some(old) = old
            && self.membership.is_member()
            && !self.prediction.is_simulated.get()
            && time > old.tick as f64
            && let Some(now_shown) = self.predicted_state_at(time)
        {
            self.start_easing(&self.eased(old.state_at(time, delta)), &now_shown);
        }
        Some(course)
    }

    /// The state at the server's tick `time`, of a body that is not simulated here.
    pub(super) fn predicted_state_at(&self, time: f64) -> Option<KinematicState> {
        let delta = self.network.tick_duration();
        match self.prediction.course.get() {
            Some(course) if time > course.tick as f64 => Some(course.state_at(time, delta)),
            _ => Some(KinematicState::at(&self.network.sample_at(time)?, delta)),
        }
    }

    fn state_to_restore(&self, body: &AnyBody, start: Tick, delta: f32) -> Option<BodyState> {
        let (tick, frame) = self.network.newest_public_state()?;
        let newest = (KinematicState::unpack(&frame), self.membership.age_of(tick, start));
        Some(body.state_to_restore(start, newest, delta))
    }

    /// Whether the body can be thawed now, or has been. It may turn out to be held up by a script.
    fn may_thaw(&self, body: &AnyBody) -> bool {
        if !self.prediction.is_simulated.get()
            && let (Some(course), Some(space)) = (self.prediction.course.get(), self.node.space())
            && self.can_simulate()
        {
            self.prediction.pushes.check_before_thawing(body, &course, &self.network, &*space);
        }
        self.can_simulate()
    }
}

impl<N: FollowerNode> GroupBody for BodyFollower<N> {
    fn network(&self) -> &NetworkHandle {
        &self.network
    }

    fn membership(&self) -> &GroupMembership {
        &self.membership
    }

    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        self.node.space()
    }

    fn footprint(&self) -> Option<Footprint> {
        if self.network.role() != Role::Observer || self.take_over_count.get() > 0 {
            return None;
        }
        let network = &self.network;
        let collider = self.node.collider()?;
        let bounds = self.membership.bounds_of(collider.id, &*self.node.space()?, network.now())?;
        let bounds = ns_collision::transformed_bounds(&bounds, &collider.transform);
        self.look_up_rigid_body();

        let (frame, age) = network.newest_state()?;
        let is_on_its_path = self.state.get().is_some() && self.coasting_ticks.get() == 0;
        let was_shown = is_on_its_path || self.prediction.is_simulated.get();
        let past = network.sample().filter(|_| was_shown);
        let past = past.map(|sample| KinematicState::at(&sample, network.tick_duration()));
        let footprint = Footprint::new(self, bounds, (KinematicState::unpack(&frame), age), past)?;

        let course = self.update_course(footprint.radius)?;
        let can_simulate = self.can_simulate();
        let timing = self.node.timing();
        Some(Footprint {
            kind: if can_simulate { FootprintKind::RigidBody } else { FootprintKind::Platform },
            id: collider.id,
            layer: collider.layer,
            mask: collider.mask,
            is_predictable: timing == BodyTiming::PredictNearby
                && (can_simulate || course.is_trusted()),
            ..footprint
        })
    }

    fn rigid_bodies(&self) -> Vec<Rc<AnyBody>> {
        self.rigid_body().into_iter().collect()
    }

    fn begin_tick(&self, delta: f32) -> bool {
        match self.rigid_body().filter(|body| self.may_thaw(body)) {
            Some(body) => {
                if !self.prediction.is_simulated.replace(true) {
                    self.node.set_frozen(false);
                    self.coasting_ticks.take();
                    body.set_drawn_state(self.state.take().map(BodyState::from), self.ease.take());
                    self.prediction.pushes.forget_replay();
                }
                body.begin_predicted_tick(&self.membership, self.network.now(), delta);
            }
            None => self.stop_simulating(),
        }
        self.node.timing() == BodyTiming::PredictNearby
    }

    fn show(&self, _delta: f32) {
        if let (Some(body), Some(space)) = (self.simulated_body(), self.node.space()) {
            let delta = self.network.tick_duration();
            let on_servers_path =
                |tick| Some(KinematicState::at(&self.network.sample_at(tick)?, delta).into());
            body.draw_predicted(&self.membership, &self.network, &*space, on_servers_path);
        }
    }

    fn leave(&self) {
        self.stop_simulating();
    }
}

impl<N: FollowerNode> Replayed for BodyFollower<N> {
    fn needs_replay(&self, start: Tick, delta: f32) -> bool {
        let Some(body) = self.simulated_body() else { return false };
        self.state_to_restore(&body, start, delta)
            .is_some_and(|state| body.is_mispredicted(start, &state))
    }

    fn restore(&self, start: Tick, delta: f32) {
        if let (Some(body), Some(space)) = (self.simulated_body(), self.node.space())
            && let Some(state) = self.state_to_restore(&body, start, delta)
        {
            self.prediction.pushes.check_prediction(&body, start, &state, &self.network);
            body.vehicle.borrow_mut().roll_back_wheels(state, delta);
            body.add_to_replay(start, (state, state.is_at_rest()), false, &*space);
        }
    }

    fn replay(&self, tick: Tick, delta: f32) {
        if let (Some(body), Some(space)) = (self.simulated_body(), self.node.space()) {
            body.replay_plain_body(tick, &*space, delta);
        }
    }

    fn record(&self, tick: Tick) {
        let (Some(body), Some(space)) = (self.simulated_body(), self.node.space()) else { return };
        body.record_replayed_state(tick, &*space);
        self.prediction.pushes.note_replayed_tick(&body, tick, &*space);
    }

    fn end_rollback(&self, _delta: f32) {}
}
