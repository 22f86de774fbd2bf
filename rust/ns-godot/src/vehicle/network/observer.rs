//! A client's copy that is not predicted. Its bodies are placed early in the tick, so that wheels and
//! riders find them there; the rest follows in the vehicle's own step.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use godot::classes::Engine;
use godot::prelude::*;
use ns_vehicle::Module;
use ns_vehicle::modules::replication::ReplicationMethod;
use ns_vehicle::network::{Ease, PublicBodyState, PublicDetail, sample_assembly};

use super::unit::Unit;
use crate::network;
use crate::stepper::{Membership, Space};
use crate::support::convert::ToEngine;
use crate::vehicle::body;
use crate::vehicle::class::NsVehicle;
use crate::vehicle::rig::Integrator;
use crate::vehicle::simulation::Simulation;
use ns_net::Role;
use ns_world::{Phase, Stepped};

/// A body that is this far from where its velocity led has been put there, in metres.
const JUMP: f32 = 2.0;
/// How long the view may take to reach the first state, as a multiple of its delay.
const LONGEST_WAIT: f32 = 2.0;

#[derive(Default)]
pub struct Observer {
    early: RefCell<Option<(Rc<Early>, Option<Membership>)>>,
    /// Each unit in this tick.
    moments: RefCell<Vec<PublicBodyState>>,
    /// For how long it has waited for the view to reach its first state, and whether that is over.
    waited: Cell<f32>,
    has_begun: Cell<bool>,
    /// For a live body: the time since it was put in its place.
    since_snap: Cell<Option<f32>>,
}

struct Early(Weak<Simulation>);

impl Stepped for Early {
    fn step(self: Rc<Self>, delta: f32) {
        if let Some(simulation) = self.0.upgrade().filter(|it| it.role() == Role::Observer) {
            simulation.place_train(delta);
            if let Some(space) = simulation.space() {
                space.note_moved();
            }
        }
    }
}

impl Observer {
    pub fn reset(&self) {
        self.moments.take();
        self.waited.take();
        self.has_begun.take();
        self.since_snap.take();
    }

    pub fn leave(&self) {
        self.early.take();
    }
}

impl Simulation {
    /// Takes a place in the early part of the tick, for as long as it is an observer.
    pub(super) fn join_early(&self) {
        let mut place = self.network.observer.early.borrow_mut();
        if self.entity.network.role() != Role::Observer {
            *place = None;
        } else if place.is_none()
            && let Some(body) = self.node()
            && body.is_inside_tree()
        {
            let early = Rc::new(Early(Rc::downgrade(&NsVehicle::simulation_of(&body))));
            let stepped: Weak<dyn Stepped> = Rc::<Early>::downgrade(&early);
            *place = Some((early, Membership::join(&body.upcast(), Phase::Followers, stepped)));
        }
    }

    pub(super) fn follow(&self, space: &Space, delta: f32) {
        self.join_early();
        let (moments, units) = (self.network.observer.moments.take(), self.network.train.units());
        let Some(first) = moments.first() else { return };
        self.refresh_parts();
        let simulates = self.method() == ReplicationMethod::DataOnly && !self.is_held(first);
        for (unit, moment) in units.iter().zip(&moments) {
            if simulates {
                unit.rig.core.borrow_mut().apply_public_state(moment, PublicDetail::Driving);
            } else {
                unit.rig.show(moment, space, delta);
            }
            for link in unit.rig.links() {
                link.visual.follow_loose(link.with(|wheel| wheel.state.detached_body));
            }
        }
        if simulates {
            self.drive_by(first.input(), || self.advance(space, delta, Integrator::Engine));
            self.rig.core.borrow_mut().apply_public_state(first, PublicDetail::Driving);
        }
        if self.is_remote.get() {
            self.rig.core.borrow_mut().state.input = first.input();
        }
        self.attachments.restore(&self.rig);
        if !simulates {
            self.run_module(Module::Replication, delta);
        }
        self.announce();
    }

    /// Whether the bodies are frozen on the server's path.
    fn is_held(&self, moment: &PublicBodyState) -> bool {
        let (method, snaps) = (self.method(), self.snap_interval() > 0.0);
        let is_live =
            method == ReplicationMethod::DataOnly || method == ReplicationMethod::Full && snaps;
        !is_live || moment.is_frozen() || !self.network.observer.has_begun.get()
    }

    fn snap_interval(&self) -> f32 {
        self.rig.core.borrow().settings.replication.snap_interval
    }

    fn place_train(&self, delta: f32) {
        let (link, observer) = (&self.entity.network, &self.network.observer);
        self.network.train.update(&self.rig);
        let (units, settings) = (self.network.train.units(), link.settings());
        let Some(sample) = link.sample() else { return units.iter().for_each(|it| it.hold()) };
        // The first state is the server's newest, which the view reaches only after its delay.
        observer.waited.update(|waited| waited + network::delta());
        let is_early = sample.span + sample.beyond == 0.0
            && observer.waited.get() < LONGEST_WAIT * settings.interpolation_delay
            && !observer.has_begun.get();
        let is_first = !is_early && !observer.has_begun.replace(true);
        let moments = sample_assembly(&sample, network::delta());
        let Some(first) = moments.first() else { return };
        let has_jumped = self.rig.core.borrow().teleport_count != first.teleport_count();
        let (is_held, interval) = (self.is_held(first), self.snap_interval());
        let since = observer
            .since_snap
            .get()
            .map(|since| since + delta)
            .filter(|since| !(is_held || has_jumped || interval > 0.0 && *since >= interval));
        observer.since_snap.set((!is_held).then_some(since.unwrap_or_default()));

        for (unit, moment) in units.iter().zip(&moments) {
            let takes_velocity = self.method() == ReplicationMethod::Full;
            if is_held || takes_velocity {
                // A trailer's wheels are shown, and must not be stepped too.
                unit.rig.last_tick.set(Some(Engine::singleton().get_physics_frames()));
            }
            if !is_held {
                unit.run();
                unit.forget_drawing();
                if since.is_none() {
                    snap(unit, moment);
                }
                if takes_velocity {
                    take_velocity(unit, moment, delta);
                }
                continue;
            }
            let coasted =
                unit.drawn.get().filter(|_| !has_jumped).map(|drawn| drawn.extrapolated(delta));
            unit.ease.update(|ease| match coasted? {
                drawn if is_first => {
                    Ease::for_hand_over(&drawn, &moment.body, settings.correction_time)
                }
                _ => ease?.advanced(delta),
            });
            // A copy that was predicted until now coasts on meanwhile.
            let eased = unit.ease.get().map_or(moment.body, |ease| ease.apply(&moment.body));
            let drawn = coasted.filter(|_| is_early).unwrap_or(eased);
            unit.hold_at(&drawn);
            unit.drawn.set(Some(drawn).filter(|_| coasted.is_some() || !is_early));
            if coasted.is_none_or(|it| it.position.distance(drawn.position) > JUMP) {
                unit.rig.body().into_iter().for_each(|mut body| body.reset_physics_interpolation());
            }
        }
        if !is_held {
            self.adopt_animation_mode();
        }
        observer.moments.replace(moments);
    }
}

/// Puts a live body at the server's state.
fn snap(unit: &Unit, moment: &PublicBodyState) {
    let Some(mut body) = unit.rig.body() else { return };
    let is_far = body::state(&mut body).position.distance(moment.body.position) > JUMP;
    body::place(&mut body, &moment.body);
    if is_far {
        unit.rig.core.borrow_mut().reset_motion();
        body.reset_physics_interpolation();
    }
}

/// Gives a live body the server's velocities, less the gravity that the engine is about to add.
fn take_velocity(unit: &Unit, moment: &PublicBodyState, delta: f32) {
    let Some(mut body) = unit.rig.body() else { return };
    let fall = body.get_gravity() * delta;
    body.set_linear_velocity(moment.body.linear.to_engine() - fall);
    body.set_angular_velocity(moment.body.angular.to_engine());
}
