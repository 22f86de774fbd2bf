//! Mechanisms: doors, drawers, levers, valves and lifts, which move along or about one axis.
//!
//! A mechanism's motion follows from its [state](state) and the tick, so every client predicts it. The one thing
//! that a client cannot know is a new target. So while a client's player is near, the server lets a new target
//! wait until that client has heard of it. The mechanism then starts on the same tick everywhere, and nobody is
//! corrected.
//!
//! | Module | Says |
//! |---|---|
//! | This one | How a tick is run, and what the game can ask for |
//! | [`obstacles`] | Whether something is in the way |
//! | [`replication`] | How clients predict it, and how it is saved |

mod obstacles;
mod replication;
mod settings;
mod state;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use ns_collision::BoundingVolume;
use ns_core::{History, Tick};
use ns_net::NetworkHandle;

pub use self::obstacles::MechanismBody;
use self::obstacles::MechanismStep;
pub use self::settings::{MechanismControl, MechanismMotion, MechanismSettings, WhenBlocked};
pub use self::state::MechanismState;
use crate::WorldSpace;

/// A player within this distance of a mechanism may touch it before hearing of its start, in metres.
const NEAR_DISTANCE: f32 = 6.0;
/// No target waits for longer than this, in seconds.
const MAX_WAIT: f32 = 0.6;
/// A dragged point moves by at least this much for each unit of travel, in metres. So a hand at the hinge cannot
/// spin a door.
const MIN_LEVER: f32 = 0.15;

/// What a mechanism tells the game, on every peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MechanismEvent {
    /// It has been given another target.
    TargetChanged,
    /// It has begun to move.
    Started,
    /// It has reached its target.
    Arrived,
    /// Something has got in its way.
    Blocked,
}

/// The engine's side of a mechanism. The node that it moves is its *parent*.
pub trait MechanismNode: 'static {
    /// The present settings.
    fn settings(&self) -> MechanismSettings;
    /// The physics space, while the node is in one.
    fn space(&self) -> Option<Rc<dyn WorldSpace>>;
    /// The physics bodies at and under the parent.
    fn bodies(&self) -> Vec<MechanismBody>;
    /// The global transform that the parent has when it is closed.
    fn closed_pose(&self) -> Option<Affine3A>;
    /// Moves the parent by `transform` from where it is closed. After a jump, the way there is no motion. Scripts
    /// may run.
    fn move_parent(&self, transform: Affine3A, is_jump: bool);
    /// Whether a user holds the mechanism's action.
    fn is_held(&self) -> bool;
    /// Tells the game of an event. Scripts may run.
    fn emit(&self, event: MechanismEvent);
}

/// A mechanism together with its node. Enter it in the network as a body, and step it in `Phase::Scripts`.
#[derive(Default)]
pub struct Mechanism<N> {
    /// The engine's side.
    pub node: N,
    /// The handle of the parent on its session.
    pub network: NetworkHandle,
    state: Cell<MechanismState>,
    /// The state that the game was last told of. A copy has none until it is first shown.
    announced: Cell<Option<MechanismState>>,
    /// The travel at which the parent is.
    shown_travel: Cell<f32>,
    /// While a hold is going on: the target to fall back to.
    target_before_hold: Cell<Option<f32>>,
    /// On a client: the state at the end of each recent tick.
    predictions: RefCell<History<MechanismState>>,
    /// Whether the rollback that is under way concerns this mechanism.
    is_replaying: Cell<bool>,
}

impl<N: MechanismNode> Mechanism<N> {
    /// The present state.
    pub fn state(&self) -> MechanismState {
        self.state.get()
    }

    /// Whether what a script asks for here counts. It does offline and on the server.
    pub fn has_authority(&self) -> bool {
        !self.network.role().is_following()
    }

    /// Sends the mechanism to `target`, whether or not it is locked.
    pub fn set_target(&self, target: f32) {
        let mut state = self.state.get();
        let target = self.node.settings().limited(target);
        if target != state.target {
            state.target = target;
            state.wait_ticks = self.ticks_to_wait();
            self.state.set(state);
        }
    }

    /// Puts the mechanism at `travel` at once, and at rest. Scripts may run.
    pub fn set_travel(&self, travel: f32) {
        let settings = self.node.settings();
        let travel = settings.limited(travel);
        let is_locked = self.state.get().is_locked;
        let at_rest =
            MechanismState { travel, goal: travel, last_goal: travel, ..Default::default() };
        self.state.set(MechanismState { target: travel, is_locked, ..at_rest });
        self.show(&settings, true);
    }

    /// Puts the parent where the state has it. Call it when the mechanism has a new parent. Scripts may run.
    pub fn show_again(&self) {
        if self.state.get().travel != 0.0 {
            self.show(&self.node.settings(), true);
        }
    }

    /// Locks or unlocks the mechanism. A motion that has begun goes on.
    pub fn set_locked(&self, is_locked: bool) {
        self.state.update(|state| MechanismState { is_locked, ..state });
    }

    /// Sends the mechanism to `target`. Returns false, and does nothing, if it is locked.
    pub fn go_to(&self, target: f32) -> bool {
        let is_unlocked = !self.state.get().is_locked;
        if is_unlocked {
            self.set_target(target);
        }
        is_unlocked
    }

    /// The target that opens the mechanism, for a user at this position.
    pub fn open_target(&self, user: Option<Vec3>) -> f32 {
        let settings = self.node.settings();
        let would_come_closer = || {
            let user = self.node.closed_pose()?.inverse().transform_point3(user?);
            let middle = self.local_bounds()?.center();
            Some(settings.motion_of(middle).dot(user - middle) > 0.0)
        };
        let is_reversed = settings.swings_away && would_come_closer() == Some(true);
        if is_reversed { -settings.open_travel() } else { settings.open_travel() }
    }

    /// The target after the present one: the next stop, or else the other end.
    pub fn next_target(&self, user: Option<Vec3>) -> f32 {
        let target = self.state.get().target;
        let stops = self.node.settings().stops;
        let above = stops.iter().copied().filter(|stop| *stop > target).reduce(f32::min);
        let lowest = stops.iter().copied().reduce(f32::min);
        above.or(lowest).unwrap_or_else(|| if target == 0.0 { self.open_target(user) } else { 0.0 })
    }

    /// Call when the mechanism's action has succeeded for a user at this position.
    pub fn finish_use(&self, user: Option<Vec3>) {
        match self.node.settings().control {
            MechanismControl::Toggle => drop(self.go_to(self.next_target(user))),
            MechanismControl::Hold => drop(self.target_before_hold.take()),
            MechanismControl::Drag => {}
        }
    }

    /// Moves the target as a hand at `grip` does that moves by `motion`. Both are in world space.
    pub fn drag(&self, grip: Vec3, motion: Vec3) {
        let settings = self.node.settings();
        let state = self.state.get();
        let Some(closed) = self.node.closed_pose() else { return };
        let to_parent = (closed * settings.transform_at(state.travel)).inverse();
        let lever = settings.motion_of(to_parent.transform_point3(grip));
        let along = to_parent.transform_vector3(motion).dot(lever.normalize_or_zero());
        let target = settings.limited(state.target + along / lever.length().max(MIN_LEVER));
        if settings.control == MechanismControl::Drag && !state.is_locked && target.is_finite() {
            // A hand cannot wait, so clients follow a drag with corrections.
            self.state.set(MechanismState { target, wait_ticks: 0, ..state });
        }
    }

    /// The box round the mechanism's bodies, in the parent's space.
    fn local_bounds(&self) -> Option<ns_collision::Aabb> {
        let space = self.node.space()?;
        let bounds_of = |body: MechanismBody| {
            space.add_to_scene(body.id);
            Some(ns_collision::transformed_bounds(&space.local_bounds(body.id)?, &body.transform))
        };
        let boxes = self.node.bodies().into_iter().filter_map(bounds_of);
        boxes.reduce(|all, one| all.merged(&one))
    }

    /// The ticks until every client whose player is near has heard of a change that is made now.
    fn ticks_to_wait(&self) -> u16 {
        if self.network.subscribers().is_empty() {
            return 0;
        }
        let size = self.local_bounds().map(|it| it.mins.abs().max(it.maxs.abs()).length());
        let seconds =
            self.network.time_to_reach_players_within(NEAR_DISTANCE + size.unwrap_or(0.0));
        (seconds.min(MAX_WAIT) / self.network.tick_duration()).ceil() as u16
    }

    /// On the authority: follows a hold of the mechanism's action.
    fn follow_hold(&self) {
        let is_held = self.node.is_held();
        match self.target_before_hold.get() {
            None if is_held => {
                self.target_before_hold.set(Some(self.state.get().target));
                self.go_to(self.next_target(None));
            }
            Some(target) if !is_held => {
                self.target_before_hold.take();
                self.set_target(target);
            }
            _ => {}
        }
    }

    /// Runs the tick `tick`, live or in a replay.
    fn simulate(&self, settings: &MechanismSettings, tick: Tick, delta: f32) {
        let before = self.state.get();
        let mut after = before.advanced(settings, delta);
        // What blocks the mechanism on the server may be shown elsewhere on a client.
        let stays_blocked = before.is_blocked && after.goal == before.goal && !self.has_authority();
        if after.travel != before.travel
            && (stays_blocked || self.is_blocked(settings, [before.travel, after.travel], tick))
        {
            after =
                MechanismState { travel: before.travel, velocity: 0.0, is_blocked: true, ..after };
            if settings.when_blocked == WhenBlocked::Reverse && after.target == after.goal {
                after.target = after.last_goal;
                after.wait_ticks = 0;
            }
        }
        self.state.set(after);
    }

    fn is_blocked(&self, settings: &MechanismSettings, travels: [f32; 2], tick: Tick) -> bool {
        let (Some(space), Some(closed)) = (self.node.space(), self.node.closed_pose()) else {
            return false;
        };
        let [from, to] = travels.map(|travel| closed * settings.transform_at(travel));
        let step = MechanismStep {
            space: &*space,
            bodies: &self.node.bodies(),
            from,
            to,
            tick: tick.saturating_sub(1).into(),
            pushes_all: settings.when_blocked == WhenBlocked::Push,
        };
        step.is_blocked()
    }

    /// Moves the parent to the state's travel. Scripts may run.
    fn show(&self, settings: &MechanismSettings, is_jump: bool) {
        let travel = self.state.get().travel;
        if self.shown_travel.replace(travel) != travel || is_jump {
            self.node.move_parent(settings.transform_at(travel), is_jump);
        }
    }

    /// Tells the game what has changed since it was last told. Scripts may run.
    fn announce(&self) {
        let now = self.state.get();
        let before = self.announced.replace(Some(now));
        // A mechanism that is met in mid-swing has not started for this machine, but it has a target.
        let before = before.unwrap_or(MechanismState { target: 0.0, ..now });
        let has_moved = before.is_moving() || before.travel != now.travel;
        for (has_happened, event) in [
            (now.target != before.target, MechanismEvent::TargetChanged),
            (now.is_moving() && !before.is_moving(), MechanismEvent::Started),
            (now.is_blocked && !before.is_blocked, MechanismEvent::Blocked),
            (has_moved && !now.is_moving(), MechanismEvent::Arrived),
        ] {
            if has_happened {
                self.network.call_as(ns_net::Caller::EveryPeer, || self.node.emit(event));
            }
        }
    }
}
