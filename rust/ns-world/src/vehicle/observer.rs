//! A client's copy of a vehicle that it does not predict. Each tick has two parts:
//!
//! 1. Early in the tick, the bodies are placed, so that wheels and riders find them there. As a rule
//!    they are frozen on the server's path. Some replication methods leave them live instead.
//! 2. In the vehicle's own step, the wheels, the engine and the parts take the server's state.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use ns_net::Role;
use ns_vehicle::Module;
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{PublicBodyState, PublicDetail, sample_assembly};

use super::{AnnouncedState, EngineBody, VehicleNode, VehicleSimulation, WheeledBody};
use crate::easing::{JUMP_DISTANCE, faded, hand_over_gap};
use crate::{ScheduleHandle, Simulated, Stepped};

/// How long the view may take to reach the first state, as a multiple of the interpolation delay.
const MAX_WAIT: f32 = 2.0;

/// What an observer keeps from tick to tick.
#[derive(Default)]
pub(super) struct VehicleObserver {
    /// The [`Placer`], while it is in the tick.
    pub placer: RefCell<Option<(Rc<dyn Stepped>, ScheduleHandle)>>,
    /// The state of each body in this tick, which the first part leaves for the second.
    states: RefCell<Vec<PublicBodyState>>,
    /// For how many seconds it has waited for the view to reach its first state.
    waited: Cell<f32>,
    has_reached_first_state: Cell<bool>,
    /// For live bodies: the seconds since they were put where the server has them.
    since_snap: Cell<Option<f32>>,
}

/// The member of the tick that runs the first part.
struct Placer<N: VehicleNode>(Weak<VehicleSimulation<N>>);

/// Where the client's view, which runs in the past, is against the first state that it has received.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ViewProgress {
    BeforeFirstState,
    AtFirstState,
    Following,
}

impl<N: VehicleNode> Stepped for Placer<N> {
    fn step(self: Rc<Self>, delta: f32) {
        if let Some(simulation) = self.0.upgrade()
            && simulation.role() == Role::Observer
            && !simulation.membership.is_member()
            && let Some(space) = simulation.node.space()
        {
            simulation.place_bodies(simulation.entity.network.own_time(delta));
            space.note_moved();
        }
    }
}

impl VehicleObserver {
    pub fn reset(&self) {
        self.states.take();
        self.waited.take();
        self.has_reached_first_state.take();
        self.since_snap.take();
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Schedules the first part to run in each tick, for as long as the copy is an observer.
    pub(super) fn schedule_placing(&self) {
        if self.entity.network.role() != Role::Observer {
            self.observer.placer.take();
        } else if self.observer.placer.borrow().is_none() {
            let placer: Rc<dyn Stepped> = Rc::new(Placer(self.this.clone()));
            let handle = self.node.join_followers(Rc::downgrade(&placer));
            self.observer.placer.replace(Some(placer).zip(handle));
        }
    }

    /// The first part of the tick.
    fn place_bodies(&self, delta: f32) {
        let network = &self.entity.network;
        let assembly = self.update_assembly();
        let Some(sample) = network.sample() else { return self.hold_still(Role::Waiting) };
        let progress = self.update_view_progress(sample.span + sample.beyond > 0.0);
        let states = sample_assembly(&sample, network.tick_duration());
        let Some(first) = states.first() else { return };
        let was_teleported =
            self.body().vehicle.borrow().teleport_count != first.discrete.teleport_count;

        if self.is_live(first) {
            let is_snap_due = self.update_snap_timer(was_teleported, delta);
            for (body, state) in assembly.iter().zip(&states) {
                self.place_live(body, state, is_snap_due, delta);
            }
            self.apply_animation_mode();
        } else {
            self.observer.since_snap.take();
            for (body, state) in assembly.iter().zip(&states) {
                if was_teleported {
                    body.client_copy.drawn.take();
                }
                self.place_frozen(body, state, progress, delta);
            }
        }
        self.observer.states.replace(states);
    }

    /// The first state is the server's newest, which the view reaches only after its delay.
    fn update_view_progress(&self, is_past_first_state: bool) -> ViewProgress {
        let network = &self.entity.network;
        let observer = &self.observer;
        if observer.has_reached_first_state.get() {
            return ViewProgress::Following;
        }
        observer.waited.update(|waited| waited + network.tick_duration());
        let may_wait = observer.waited.get() < MAX_WAIT * network.settings().interpolation_delay;
        if may_wait && !is_past_first_state {
            return ViewProgress::BeforeFirstState;
        }
        observer.has_reached_first_state.set(true);
        ViewProgress::AtFirstState
    }

    /// Whether the engine moves the bodies. If not, they are frozen on the server's path.
    fn is_live(&self, state: &PublicBodyState) -> bool {
        let wants_live_bodies = match self.replication_method() {
            ReplicationMethod::DataOnly => true,
            ReplicationMethod::Full => self.snap_interval() > 0.0,
            ReplicationMethod::Predicted | ReplicationMethod::None => false,
        };
        wants_live_bodies
            && !self.entity.network.is_played()
            && !state.discrete.is_frozen
            && self.observer.has_reached_first_state.get()
    }

    fn snap_interval(&self) -> f32 {
        self.body().vehicle.borrow().settings.replication.snap_interval
    }

    /// Returns whether live bodies must be put where the server has them in this tick.
    fn update_snap_timer(&self, was_teleported: bool, delta: f32) -> bool {
        let interval = self.snap_interval();
        let elapsed = self.observer.since_snap.get().map(|elapsed| elapsed + delta);
        let is_due =
            was_teleported || elapsed.is_none_or(|time| interval > 0.0 && time >= interval);
        self.observer.since_snap.set(if is_due { Some(0.0) } else { elapsed });
        is_due
    }

    fn place_live(
        &self,
        body: &WheeledBody<N::Body>,
        state: &PublicBodyState,
        is_snap_due: bool,
        delta: f32,
    ) {
        let engine = &body.engine;
        body.simulate_here();
        body.client_copy.forget_drawing();
        if is_snap_due && let Some(before) = engine.state() {
            engine.set_state(&state.body);
            if before.position.distance(state.body.position) > JUMP_DISTANCE {
                body.vehicle.borrow_mut().reset_motion();
                engine.reset_interpolation();
            }
        }
        if self.replication_method() == ReplicationMethod::Full {
            self.skip_own_step(body);
            // The engine is about to add gravity, which the server's velocity already has.
            engine.set_velocity(
                state.body.linear - engine.gravity() * delta,
                Some(state.body.angular),
            );
        }
    }

    fn place_frozen(
        &self,
        body: &WheeledBody<N::Body>,
        state: &PublicBodyState,
        progress: ViewProgress,
        delta: f32,
    ) {
        self.skip_own_step(body);
        // A copy that was predicted until now coasts on until the view reaches the first state, and
        // is then eased back onto the server's path.
        let coasted = body.client_copy.drawn.get().map(|drawn| drawn.extrapolated(delta));
        let correction_time = self.entity.network.settings().correction_time;
        body.client_copy.ease.set(match coasted {
            None => None,
            Some(coasted) if progress == ViewProgress::AtFirstState => {
                hand_over_gap(&coasted, &state.body, correction_time)
            }
            Some(_) => faded(body.client_copy.ease.get(), delta),
        });
        let drawn = match progress {
            ViewProgress::BeforeFirstState => coasted,
            _ => Some(body.client_copy.eased(&state.body)),
        };
        body.client_copy.drawn.set(drawn);

        let placed = drawn.unwrap_or(state.body);
        body.freeze_at(&placed);
        if coasted.is_none_or(|coasted| coasted.position.distance(placed.position) > JUMP_DISTANCE)
        {
            body.engine.reset_interpolation();
        }
    }

    /// Keeps a trailer from stepping itself in this tick, since its wheels show the server's state.
    fn skip_own_step(&self, body: &WheeledBody<N::Body>) {
        body.last_stepped_tick.set(Some(self.entity.network.now().into()));
    }

    /// The second part of the tick.
    pub(super) fn follow_server(&self, delta: f32) {
        self.schedule_placing();
        let states = self.observer.states.take();
        let (Some(first), Some(space)) = (states.first(), self.node.space()) else { return };
        self.refresh();
        let simulates =
            self.replication_method() == ReplicationMethod::DataOnly && self.is_live(first);
        for (body, state) in self.assembly().iter().zip(&states) {
            if simulates {
                body.vehicle.borrow_mut().apply_public_state(state, PublicDetail::Driving);
            } else {
                body.show(state, &*space, delta);
            }
            body.engine.follow_detached_wheels(&mut state.detached_wheels());
        }
        if simulates {
            self.with_input(first.input(), || self.step_body(WheeledBody::step, delta));
            self.body().vehicle.borrow_mut().apply_public_state(first, PublicDetail::Driving);
        }
        if self.has_remote_input() {
            self.replace_input(first.input());
        }
        self.node.restore_parts();
        if !simulates {
            self.node.run_module_script(Module::Replication, delta);
        }
        let tick = self.entity.network.past_tick().unwrap_or_default();
        self.announce_changes(AnnouncedState { tick, ..self.present_announcement() });
    }
}
