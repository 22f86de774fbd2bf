//! One rigid body and the wheels that carry it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_collision::{BodyId, BodyKind, NearBody, Nearby, Query};
use ns_vehicle::network::PublicBodyState;
use ns_vehicle::{
    BodyState, Controls, DynamicBody, Impulse, Module, StepOutcome, Vehicle, VehicleHost,
};
use smallvec::SmallVec;

use super::damping::{DampingLog, UnfeltDamping};
use super::simulation::Simulation;
use super::suspension::Link;
use super::sweep::Sweep;
use super::{alive, body};
use crate::stepper::Space;
use crate::support::report::Once;

/// Who moves the body after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Integrator {
    /// The physics engine, later in the tick.
    Engine,
    /// The rig, at once and touching nothing.
    Alone,
}

#[derive(Default)]
pub struct Rig {
    /// Never borrowed while a script runs.
    pub core: RefCell<Vehicle>,
    pub body: RefCell<Option<Gd<RigidBody3D>>>,
    pub once: Once,
    /// The link of each of the core's wheels.
    links: RefCell<Vec<Rc<Link>>>,
    /// Wheels that came during a step, whose number of wheels must not change.
    waiting: RefCell<Vec<Rc<Link>>>,
    /// One for each search of a step, so that each wheel keeps the ground that is near it.
    nearby: RefCell<Vec<Nearby>>,
    sweep: RefCell<Sweep>,
    /// What the last step left out of the engine's damping.
    unfelt_damping: Cell<UnfeltDamping>,
    /// Whether the engine has been told not to let the body sleep, because it is being driven.
    is_kept_awake: Cell<bool>,
    /// The loads on the body when it fell asleep, for as long as it sleeps.
    sleeping_loads: Cell<Option<body::Loads>>,
    damping_log: RefCell<DampingLog>,
    is_stepping: Cell<bool>,
    /// The body was put somewhere else while the step was under way.
    was_moved: Cell<bool>,
    /// The last tick in which it was stepped without a simulation.
    pub last_tick: Cell<Option<u64>>,
}

impl Rig {
    pub fn body(&self) -> Option<Gd<RigidBody3D>> {
        alive(&self.body.borrow())
    }

    /// Looks at the body with no clone of its pointer, which takes a lock. `read` must run no script.
    pub fn with_body<R>(&self, read: impl FnOnce(&Gd<RigidBody3D>) -> R) -> Option<R> {
        self.body.borrow().as_ref().filter(|body| body.is_instance_valid()).map(read)
    }

    pub fn is_stepping(&self) -> bool {
        self.is_stepping.get()
    }

    /// Voids a step that is under way, since its forces belong to the old place.
    pub fn note_move(&self) {
        self.was_moved.set(true);
    }

    /// Tells clients not to smooth the way to where the body now is.
    pub fn note_teleport(&self) {
        let count = &mut self.core.borrow_mut().teleport_count;
        *count = count.wrapping_add(1);
    }

    pub fn links(&self) -> Vec<Rc<Link>> {
        self.links.borrow().clone()
    }

    /// A wheel's place in the core's list.
    pub fn index_of(&self, link: &Link) -> Option<usize> {
        self.links.borrow().iter().position(|own| std::ptr::eq(&**own, link))
    }

    /// Takes on a wheel whose link already names this rig.
    pub fn add(&self, link: Rc<Link>) {
        self.waiting.borrow_mut().push(link);
        self.update_roster();
    }

    /// Drops the wheels that have left, and puts the new ones in the order of the scene.
    pub fn update_roster(&self) {
        if self.is_stepping() {
            return;
        }
        let (mut links, mut core) = (self.links.borrow_mut(), self.core.borrow_mut());
        let mut stays = links.iter().map(|link| link.belongs_to(self));
        core.wheels.retain(|_| stays.next().unwrap_or_default());
        links.retain(|link| link.belongs_to(self));
        for link in self.waiting.take() {
            if link.belongs_to(self) && !links.iter().any(|own| Rc::ptr_eq(own, &link)) {
                let index = links.partition_point(|own| link.comes_after(own));
                core.wheels.insert(index, link.spare());
                links.insert(index, link);
            }
        }
    }

    /// Copies each wheel's settings and place into the core.
    pub fn read_wheels(&self) {
        self.with_body(|body| {
            for (link, wheel) in self.links.borrow().iter().zip(&mut self.core.borrow_mut().wheels)
            {
                // One that has left during a step is still listed.
                if link.belongs_to(self) {
                    link.read_into(wheel, body);
                }
            }
        });
    }

    /// Writes where the loose wheels are into the state.
    pub fn note_loose_wheels(&self) {
        for link in self.links() {
            if let Some(loose) = link.visual.loose_state().filter(BodyState::is_valid) {
                link.with(|wheel| wheel.state.detached_body = Some(loose));
            }
        }
    }

    pub fn step(&self, simulation: Option<&Simulation>, space: &Space, delta: f32, by: Integrator) {
        let outcome = self.plan(simulation, space, delta, None);
        if let Some(body) = self.body() {
            self.carry_out(outcome, body, space, delta, by);
        }
    }

    /// Runs a step, among bodies where they were on `tick` if there is one, and moves nothing.
    pub fn plan(
        &self,
        simulation: Option<&Simulation>,
        space: &Space,
        delta: f32,
        tick: Option<u64>,
    ) -> StepOutcome {
        self.is_stepping.set(true);
        let nearby = self.nearby.take();
        let mut host = Surroundings { rig: self, simulation, space, nearby, searches: 0, tick };
        let outcome = ns_vehicle::step(&self.core, &mut host, delta);
        self.nearby.replace(host.nearby);
        self.is_stepping.set(false);
        self.update_roster();
        if self.was_moved.get() { StepOutcome::Skip } else { outcome }
    }

    /// Stands in for a step, on a copy that follows the server.
    pub fn show(&self, moment: &PublicBodyState, space: &Space, delta: f32) {
        let body = self.body().filter(|body| body.is_inside_tree() && delta > 0.0);
        let Some(mut chassis) = body.and_then(|mut body| body::chassis(&mut body)) else { return };
        (chassis.state.linear, chassis.state.angular) = (moment.body.linear, moment.body.angular);
        self.read_wheels();
        let nearby = self.nearby.take();
        let mut host =
            Surroundings { rig: self, simulation: None, space, nearby, searches: 0, tick: None };
        self.core.borrow_mut().show_public_state(moment, chassis, &mut host, delta);
        self.nearby.replace(host.nearby);
    }

    /// Makes a trailer brake with the vehicle that its wheels are under.
    pub fn follow_leader(&self) {
        if let Some(leader) = self.links.borrow().iter().find_map(|link| link.leader()) {
            let brake = leader.core.borrow().trailer_brake();
            self.core.borrow_mut().state.input.controls = Controls { brake, ..Controls::default() };
        }
    }

    /// The `impulse` of the last step, with what keeps the body from passing through a wall.
    pub fn stop_at_walls(
        &self,
        body: &Gd<RigidBody3D>,
        impulse: Impulse,
        space: &Space,
        tick: Option<u64>,
        delta: f32,
    ) -> Impulse {
        let chassis = self.core.borrow().chassis;
        self.sweep.borrow_mut().stop_at_walls(body, &chassis, impulse, space, tick, delta)
    }

    /// Notes the damping of the last step, which was that of `tick`, for replays.
    pub fn log_damping(&self, tick: u64) {
        let chassis = self.core.borrow().chassis;
        let unfelt = self.unfelt_damping.get();
        self.with_body(|body| self.damping_log.borrow_mut().record(tick, body, chassis, unfelt));
    }

    /// Whether it is a trailer, whose wheels are under a vehicle.
    fn has_leader(&self) -> bool {
        self.links.borrow().iter().any(|link| link.leader().is_some())
    }

    fn carry_out(
        &self,
        outcome: StepOutcome,
        mut body: Gd<RigidBody3D>,
        space: &Space,
        delta: f32,
        by: Integrator,
    ) {
        let chassis = self.core.borrow().chassis;
        let is_driven = self.core.borrow().state.applied.throttle > 0.0;
        if self.is_kept_awake.replace(is_driven) != is_driven {
            body::allow_sleep(&body, !is_driven);
        }
        match (outcome, by) {
            (StepOutcome::Push(impulse), Integrator::Engine) => {
                if chassis.is_asleep {
                    body.set_sleeping(false);
                }
                let impulse = self.stop_at_walls(&body, impulse, space, None, delta);
                self.sweep.borrow_mut().hit_bodies(&body, &chassis, impulse, space, delta);
                let impulse = self.unfelt_damping.get().given_back(&chassis, impulse, delta);
                body::push(body.get_rid(), chassis.free_impulse(impulse), delta);
                for wheel in &self.core.borrow().wheels {
                    body::push_ground(wheel, space, delta);
                }
            }
            (StepOutcome::Push(impulse), Integrator::Alone) => {
                let impulse = body::with_own_forces(&body, impulse, delta);
                body::place(&mut body, &chassis.integrated(impulse, delta));
            }
            (StepOutcome::Sleep, _) if !chassis.is_asleep => body.set_sleeping(true),
            (StepOutcome::Sleep | StepOutcome::Skip, _) => {}
            (StepOutcome::Overflow, _) => {
                let message = "the forces overflowed, so a step was left out: a setting, a force \
                               or the speed is far too great for the mass";
                self.once.error("overflow", &body, message);
            }
        }
    }

    /// Places the wheels' visuals.
    pub fn draw(&self) {
        let mut index = 0;
        while let Some(link) = { self.links.borrow().get(index).cloned() } {
            link.draw();
            index += 1;
        }
    }
}

struct Surroundings<'a> {
    rig: &'a Rig,
    simulation: Option<&'a Simulation>,
    space: &'a Space,
    nearby: Vec<Nearby>,
    searches: usize,
    tick: Option<u64>,
}

impl VehicleHost for Surroundings<'_> {
    fn chassis(&mut self) -> Option<DynamicBody> {
        let mut body = self.rig.body().filter(|body| body.is_inside_tree())?;
        self.rig.was_moved.set(false);
        self.rig.read_wheels();
        if body.is_freeze_enabled() && !self.rig.core.borrow().state.switches.animation_mode {
            return None;
        }
        let chassis = body::chassis(&mut body)?;
        let is_vehicle = self.simulation.is_some() || self.rig.has_leader();
        let unfelt = if is_vehicle {
            self.rig.unfelt_damping.get().updated(&body, &chassis)
        } else {
            UnfeltDamping::default()
        };
        self.rig.unfelt_damping.set(unfelt);
        let mut chassis = unfelt.taken_from(chassis);
        let loads = chassis.is_asleep.then(|| body::Loads::of(&body));
        let loads_before = self.rig.sleeping_loads.replace(loads);
        let has_new_load = loads_before.is_some_and(|before| before != body::Loads::of(&body));
        // A character's push would wake the body, which would then fall for a tick with no force
        // from its springs.
        if has_new_load || self.space.contacts().is_touched(body.get_rid()) {
            body.set_sleeping(false);
            chassis.is_asleep = false;
            chassis.can_sleep = false;
        }
        if let Some(tick) = self.tick {
            chassis = self.rig.damping_log.borrow().recall(tick, &body, chassis);
        }
        // A plain body has no input to wake it, and may be jointed to one that has.
        let can_sleep = chassis.can_sleep && self.simulation.is_some_and(|it| !it.tows());
        Some(DynamicBody { can_sleep, ..chassis })
    }

    fn gather(&mut self, query: &Query) -> &mut Nearby {
        self.searches += 1;
        self.nearby.resize_with(self.searches.max(self.nearby.len()), Nearby::default);
        let nearby = &mut self.nearby[self.searches - 1];
        self.space.collision().gather(&Query { tick: self.tick, ..*query }, nearby);
        // A character is no ground: the chassis meets it, and throws it aside.
        let is_character = |body: &NearBody| body.kind == BodyKind::Character;
        if nearby.bodies().any(is_character) {
            let characters = nearby.bodies().filter(|body| is_character(body));
            for id in characters.map(|body| body.id).collect::<SmallVec<[_; 8]>>() {
                nearby.retain_shapes(id, |_| false);
            }
        }
        nearby
    }

    fn last_gathered(&mut self) -> &mut Nearby {
        &mut self.nearby[self.searches - 1]
    }

    fn rigid_body(&mut self, id: BodyId) -> Option<DynamicBody> {
        body::other(id, self.space)
    }

    fn run_hooks(&mut self, delta: f32) {
        if let Some(simulation) = self.simulation {
            simulation.run_hooks(delta);
        }
    }

    fn run_module_script(&mut self, module: Module, delta: f32) -> bool {
        self.simulation.is_some_and(|simulation| simulation.run_module(module, delta))
    }
}
