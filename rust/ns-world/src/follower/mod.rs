//! Makes a node that nobody controls, such as a lift or a crate, follow the server on every client.
//!
//! The server measures the node's pose and velocities for each snapshot. A client interpolates between
//! snapshots, in the past, or extrapolates the newest one to the present. While the node is in a
//! client's predicted group, [`prediction`] takes over.

mod carried;
mod course;
mod prediction;
mod pushes;
mod saving;

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::{BodyId, Motion};
use ns_core::{Ease, SERVER, Tick, remaining_fraction};
use ns_net::level::Saveable;
use ns_net::{
    Audience, BodyTiming, Frame, KinematicState, Layout, NetworkHandle, Replicated, Role,
};

use self::prediction::FollowerPrediction;
pub(crate) use self::saving::SavedFollower;
use crate::easing::{eased, gap_between};
use crate::vehicle::AnyBody;
use crate::{GroupCandidate, GroupMembership, Stepped, WorldSpace};

/// A body that seems to have moved faster than this was teleported, in m/s.
const TELEPORT_SPEED: f32 = 150.0;
/// An extrapolated body that is farther than this from where it belongs jumps there, in metres.
const MAX_EASED_GAP: f32 = 5.0;
/// A node that is this near to where it was put has not been moved since, in metres. A global
/// position comes back rounded, through the transforms above it.
const POSITION_ROUNDING: f32 = 1e-4;
/// The index of the word in a frame that says whether physics moves the body on the server.
const IS_SIMULATED_WORD: usize = KinematicState::WORDS;

/// The physics body by which others touch a followed node: the node itself, or a child.
pub struct FollowerCollider {
    /// Its id in the collision scene.
    pub id: BodyId,
    /// From its space to the node's.
    pub transform: Affine3A,
    /// The collision layers that it is on.
    pub layer: u32,
    /// The collision layers that it collides with.
    pub mask: u32,
}

/// The node that a [`BodyFollower`] replicates.
pub trait FollowerNode: 'static {
    /// The node's global transform, unless it has been freed.
    fn pose(&self) -> Option<Affine3A>;
    /// For a rigid body that physics moves: its velocities and its centre of mass, with any pose.
    fn simulated_motion(&self) -> Option<KinematicState>;
    /// Whether a client interpolates or extrapolates.
    fn timing(&self) -> BodyTiming;
    /// Freezes a rigid body, or gives it back the setting that the game gave it.
    fn set_frozen(&self, is_frozen: bool);
    /// Moves the node to the pose of `state`. After a teleport, the way there must not be drawn.
    fn move_to(&self, state: &KinematicState, is_teleport: bool);

    /// As [`Self::move_to`] after a teleport, but the node and its physics bodies are there at once, and
    /// push nothing on the way.
    fn jump_to(&self, state: &KinematicState) {
        self.move_to(state, true);
    }
    /// Runs `move_node`, and keeps the node from waiting for the next physics step before it shows its move.
    fn without_sync_to_physics(&self, move_node: &dyn Fn()) {
        move_node();
    }
    /// Thaws or freezes a rigid body, as the game itself would.
    fn set_simulated(&self, _is_simulated: bool) {}

    /// The physics space, while the node is in one.
    fn space(&self) -> Option<Rc<dyn WorldSpace>> {
        None
    }
    /// The node's physics body, if it has one.
    fn collider(&self) -> Option<FollowerCollider> {
        None
    }
    /// The node, if it is a rigid body that the game has not frozen on this machine.
    fn rigid_body(&self) -> Option<Rc<AnyBody>> {
        None
    }
    /// Whether a joint holds the node.
    fn has_joints(&self) -> bool {
        false
    }
}

/// Replicates one node. Enter it in the network as a body, and step it in `Phase::Followers`.
#[derive(Default)]
pub struct BodyFollower<N> {
    /// The node.
    pub node: N,
    /// The node's handle on its session.
    pub network: NetworkHandle,
    /// On the server: the node's motion over the last tick. On a client: what was last shown.
    state: Cell<Option<KinematicState>>,
    /// The last state that has been recorded, and its tick.
    recorded_state: Cell<Option<(Tick, KinematicState)>>,
    /// How many vehicles or carriers move the node on this client.
    take_over_count: Cell<u32>,
    /// On the server: whether physics moves the node.
    is_simulated: Cell<bool>,
    membership: GroupMembership,
    prediction: FollowerPrediction,
    /// On a client: the gap from where the frozen node belongs to where it is shown.
    ease: Cell<Option<Ease>>,
    /// Whether the node was last drawn by its simulation here, and must be eased back from there.
    has_left_its_path: Cell<bool>,
    /// For how many more ticks the node moves on by itself, after it has left the player's hands.
    coasting_ticks: Cell<u8>,
}

impl<N: FollowerNode> BodyFollower<N> {
    /// A follower of `node`, which has not entered the network yet.
    pub fn new(node: N) -> Self {
        Self {
            node,
            network: NetworkHandle::default(),
            state: Cell::default(),
            recorded_state: Cell::default(),
            take_over_count: Cell::default(),
            is_simulated: Cell::default(),
            membership: GroupMembership::default(),
            prediction: FollowerPrediction::default(),
            ease: Cell::default(),
            has_left_its_path: Cell::default(),
            coasting_ticks: Cell::default(),
        }
    }

    /// Leaves the node to a vehicle that tows it, until [`Self::end_take_over`].
    pub fn begin_take_over(&self) {
        self.take_over_count.update(|count| count + 1);
        self.leave_group();
        self.state.take();
        self.node.set_frozen(false);
    }

    /// Undoes one call of [`Self::begin_take_over`].
    pub fn end_take_over(&self) {
        self.take_over_count.update(|count| count - 1);
    }

    /// Call when the node leaves the tree.
    pub fn exit(&self) {
        self.leave_group();
        self.network.exit();
    }

    fn leave_group(&self) {
        self.membership.end(&self.network);
        self.stop_simulating();
    }

    fn eased(&self, state: KinematicState) -> KinematicState {
        let drawn = eased(&state.into(), self.ease.get());
        KinematicState { position: drawn.position, rotation: drawn.rotation, ..state }
    }

    /// Keeps the node where it is `drawn`, and lets it go to where it belongs from there.
    fn start_easing(&self, drawn: &KinematicState, actual: &KinematicState) {
        let time = self.network.settings().correction_time;
        self.ease.set(gap_between(&(*drawn).into(), &(*actual).into(), time));
    }

    /// Where the frozen node belongs in this tick.
    fn shown_state(&self, delta: f32) -> Option<KinematicState> {
        if self.membership.is_member() {
            self.predicted_state_at(self.membership.shown_server_tick(self.network.now()))
        } else if self.node.timing() == BodyTiming::Extrapolate && !self.network.is_played() {
            self.extrapolated(delta)
        } else {
            self.network.set_lead(0.0);
            self.network.sample().map(|sample| KinematicState::at(&sample, delta))
        }
    }

    /// The node's state at `pose`. If physics does not move the node, its velocities come from the
    /// change of its pose since `last_tick`.
    fn measure(&self, pose: Affine3A, last_tick: Option<KinematicState>) -> KinematicState {
        let position = Vec3::from(pose.translation);
        let rotation = Motion::at(pose).rotation();
        let motion = self.node.simulated_motion();
        self.is_simulated.set(motion.is_some() && self.take_over_count.get() == 0);
        if let Some(motion) = motion {
            return KinematicState { position, rotation, ..motion };
        }
        let at_rest = KinematicState { position, rotation, ..KinematicState::default() };
        let pose_of = |state: KinematicState| {
            Affine3A::from_rotation_translation(state.rotation, state.position)
        };
        let before = pose_of(last_tick.unwrap_or(at_rest));
        let Motion { linear, angular, .. } =
            Motion::at(before).moved_to(pose_of(at_rest), self.network.tick_duration());
        let is_moving_steadily = linear.length() <= TELEPORT_SPEED;
        if is_moving_steadily { KinematicState { linear, angular, ..at_rest } } else { at_rest }
    }

    /// The node's state at the end of this tick, for a recording.
    fn state_to_record(&self) -> Option<KinematicState> {
        let now = self.network.now();
        let state = match self.recorded_state.get() {
            Some((tick, state)) if tick == now => state,
            last => {
                let last_tick = last.filter(|(tick, _)| tick + 1 == now).map(|(_, state)| state);
                self.measure(self.node.pose()?, last_tick)
            }
        };
        self.recorded_state.set(Some((now, state)));
        Some(state)
    }

    /// Carries the newest state on to the time that owners predict, and eases over the gap from where
    /// earlier states had led.
    fn extrapolated(&self, delta: f32) -> Option<KinematicState> {
        let settings = self.network.settings();
        let (frame, age_in_ticks) = self.network.newest_state()?;
        let present = self.network.predicted_tick()? as f64;
        self.network.set_lead((present - self.network.past_tick()?) as f32);
        let max_seconds =
            self.network.round_trip(SERVER) + self.network.extra_lag() + settings.max_extrapolation;
        let target = KinematicState::unpack(&frame).ahead((age_in_ticks * delta).min(max_seconds));
        match self.state.get() {
            Some(KinematicState { position, rotation, .. })
                if position.distance(target.position) < MAX_EASED_GAP =>
            {
                let coasted = KinematicState { position, rotation, ..target }.ahead(delta);
                Some(target.toward(&coasted, remaining_fraction(settings.correction_time, delta)))
            }
            _ => Some(target),
        }
    }
}

impl<N: FollowerNode> Replicated for BodyFollower<N> {
    fn role_changed(&self, _before: Role) {
        self.leave_group();
        self.prediction.course.take();
        self.ease.take();
        self.state.take();
        if self.network.role() == Role::Authority {
            self.node.set_frozen(false);
        }
    }

    fn server_pose(&self) -> Option<Affine3A> {
        let (_, frame) = self.network.newest_public_state()?;
        let KinematicState { position, rotation, .. } = KinematicState::unpack(&frame);
        Some(Affine3A::from_rotation_translation(rotation, position))
    }

    fn before_snapshot(&self) {
        if let Some(pose) = self.node.pose() {
            self.state.set(Some(self.measure(pose, self.state.get())));
        }
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn encode_state(&self, audience: Audience) -> Option<Frame> {
        let is_recording = audience == Audience::Recording;
        let state = if is_recording { self.state_to_record() } else { self.state.get() };
        let words = state?.pack().chain([self.is_simulated.get().into()]).collect();
        Some(Frame { words, bytes: Vec::new(), layout: Layout::Body })
    }
}

impl<N: FollowerNode> Stepped for BodyFollower<N> {
    fn step(self: Rc<Self>, _delta: f32) {
        let is_moved_by_physics =
            self.take_over_count.get() > 0 || self.prediction.is_simulated.get();
        if self.network.role() == Role::Authority || is_moved_by_physics {
            return;
        }
        self.node.set_frozen(true);
        // Snapshots are spaced in real time, whatever the engine's time scale is.
        let delta = self.network.tick_duration();
        if self.coast(delta) {
            return;
        }
        let (Some(state), Some(pose)) = (self.shown_state(delta), self.node.pose()) else { return };
        if self.has_left_its_path.take()
            && let Some(drawn) = self.state.get()
        {
            self.start_easing(&drawn.ahead(delta), &state);
        }
        // The gap has no least closing speed, which a rider would take for the platform's own.
        self.ease.update(|ease| ease?.faded(delta, 0.0));
        let state = self.eased(state);
        let before = self.state.replace(Some(state));
        let is_in_place =
            Vec3::from(pose.translation).abs_diff_eq(state.position, POSITION_ROUNDING);
        if before != Some(state) || !is_in_place {
            let max_distance = TELEPORT_SPEED * delta;
            let is_teleport =
                before.is_none_or(|before| before.position.distance(state.position) > max_distance);
            if self.network.is_played() {
                self.node.without_sync_to_physics(&|| self.node.move_to(&state, is_teleport));
            } else {
                self.node.move_to(&state, is_teleport);
            }
        }
    }

    fn is_group_candidate(&self, is_choosing: bool) -> bool {
        self.membership.is_member() || is_choosing && self.network.role() == Role::Observer
    }

    fn as_group_candidate(self: Rc<Self>) -> Option<GroupCandidate> {
        Some(GroupCandidate { session: self.network.session()?, owned: None, body: Some(self) })
    }
}
