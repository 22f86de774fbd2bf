//! Makes a node that nobody predicts, such as a lift or a crate, follow the server on every client.
//!
//! The server measures the node's pose and velocities for each snapshot. A client then either
//! interpolates between snapshots, in the past, or extrapolates the newest one to the present.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::Motion;
use ns_core::{SERVER, remaining_fraction};
use ns_net::{
    Audience, BodyTiming, Frame, KinematicState, Layout, NetworkHandle, Replicated, Role,
};

use crate::Stepped;

/// A body that seems to have moved faster than this was teleported, in m/s.
const TELEPORT_SPEED: f32 = 150.0;
/// An extrapolated body that is farther than this from where it belongs jumps there, in metres.
const MAX_EASED_GAP: f32 = 5.0;
/// A node that is this near to where it was put has not been moved since, in metres. A global
/// position comes back rounded, through the transforms above it.
const POSITION_ROUNDING: f32 = 1e-4;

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
    /// How many vehicles move the node on this client, as one of their trailers.
    take_over_count: Cell<u32>,
}

impl<N: FollowerNode> BodyFollower<N> {
    /// A follower of `node`, which has not entered the network yet.
    pub fn new(node: N) -> Self {
        Self {
            node,
            network: NetworkHandle::default(),
            state: Cell::default(),
            take_over_count: Cell::default(),
        }
    }

    /// Leaves the node to a vehicle that tows it, until [`Self::end_take_over`].
    pub fn begin_take_over(&self) {
        self.take_over_count.update(|count| count + 1);
        self.state.take();
        self.node.set_frozen(false);
    }

    /// Undoes one call of [`Self::begin_take_over`].
    pub fn end_take_over(&self) {
        self.take_over_count.update(|count| count - 1);
    }

    /// The node's state at `pose`. If physics does not move the node, its velocities come from the
    /// change of its pose since the last tick.
    fn measure(&self, pose: Affine3A) -> KinematicState {
        let position = Vec3::from(pose.translation);
        let rotation = Motion::at(pose).rotation();
        if let Some(motion) = self.node.simulated_motion() {
            return KinematicState { position, rotation, ..motion };
        }
        let at_rest = KinematicState { position, rotation, ..KinematicState::default() };
        let pose_of = |state: KinematicState| {
            Affine3A::from_rotation_translation(state.rotation, state.position)
        };
        let before = pose_of(self.state.get().unwrap_or(at_rest));
        let Motion { linear, angular, .. } =
            Motion::at(before).moved_to(pose_of(at_rest), self.network.tick_duration());
        let is_moving_steadily = linear.length() <= TELEPORT_SPEED;
        if is_moving_steadily { KinematicState { linear, angular, ..at_rest } } else { at_rest }
    }

    /// Carries the newest state on to the time that owners predict, and eases over the gap from where
    /// earlier states had led.
    fn extrapolated(&self, delta: f32) -> Option<KinematicState> {
        let settings = self.network.settings();
        let (frame, age_in_ticks) = self.network.newest_state()?;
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
        self.state.take();
        if self.network.role() == Role::Authority {
            self.node.set_frozen(false);
        }
    }

    fn before_snapshot(&self) {
        if let Some(pose) = self.node.pose() {
            self.state.set(Some(self.measure(pose)));
        }
    }

    fn encode_state(&self, _audience: Audience) -> Option<Frame> {
        let words = self.state.get()?.pack().collect();
        Some(Frame { words, bytes: Vec::new(), layout: Layout::Body })
    }
}

impl<N: FollowerNode> Stepped for BodyFollower<N> {
    fn step(self: Rc<Self>, _delta: f32) {
        if self.network.role() == Role::Authority || self.take_over_count.get() > 0 {
            return;
        }
        self.node.set_frozen(true);
        // Snapshots are spaced in real time, whatever the engine's time scale is.
        let delta = self.network.tick_duration();
        let state = match self.node.timing() {
            BodyTiming::Interpolate => {
                self.network.sample().map(|sample| KinematicState::at(&sample, delta))
            }
            BodyTiming::Extrapolate => self.extrapolated(delta),
        };
        let (Some(state), Some(pose)) = (state, self.node.pose()) else { return };
        let before = self.state.replace(Some(state));
        let is_in_place =
            Vec3::from(pose.translation).abs_diff_eq(state.position, POSITION_ROUNDING);
        if before != Some(state) || !is_in_place {
            let max_distance = TELEPORT_SPEED * delta;
            let is_teleport =
                before.is_none_or(|before| before.position.distance(state.position) > max_distance);
            self.node.move_to(&state, is_teleport);
        }
    }
}
