//! A vehicle's step as a [`Job`], which runs on any thread.
//!
//! That is possible for an authority with no script in its step:
//!
//! 1. The main thread steps the parts, reads the body, and readies the collision scene round each wheel.
//! 2. The job finds the ground, and runs the modules and the solver.
//! 3. The main thread sweeps the body, and gives the engine the impulses.
//!
//! A wheel may turn out to need the engine: it is near a rigid body, or looks ahead at an edge. The job
//! then stops before it has changed anything, and the main thread does part 2 as well.
//!
//! Only the engine moves a vehicle, after all the steps. So a job depends on no other, and has no neighbours.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_collision::{BodyId, Nearby, Query, SceneOverlay};
use ns_net::Role;
use ns_vehicle::wheel::{PhysicsSpace, Surface, Surroundings, WheelState, find_surfaces};
use ns_vehicle::{DynamicBody, StepOutcome, Vehicle};

use super::{EngineBody, VehicleNode, VehicleSimulation};
use crate::character::BodyList;
use crate::{Job, ParallelStep, Simulated, StepProgress, WorldSpace};

/// One step, with all that it needs to know besides the scene.
#[derive(Default)]
pub(super) struct VehicleJob {
    /// These two are swapped with the body's own while the job is away.
    vehicle: RefCell<Vehicle>,
    searches: Vec<Nearby>,

    chassis: DynamicBody,
    delta: f32,
    /// The searches that the scene has been prepared for, and the bodies that they may find.
    reach: Vec<Query>,
    candidates: BodyList,
    /// The surfaces of those that have one.
    surfaces: Vec<(BodyId, Surface)>,
    /// The wheels as they were before their search for the ground.
    wheels_before: Vec<WheelState>,
    /// `None` until the step has been made.
    outcome: Option<StepOutcome>,
}

impl Job for VehicleJob {
    fn run(&mut self, scene: &mut SceneOverlay, _has_later_neighbors: bool) -> bool {
        let vehicle = self.vehicle.get_mut();
        self.wheels_before.clear();
        self.wheels_before.extend(vehicle.wheels.iter().map(|wheel| wheel.state));

        let space = SharedSpace {
            scene,
            reach: &self.reach,
            candidates: &self.candidates,
            needs_engine: Cell::new(false),
        };
        let surroundings = &mut Surroundings::new(&space, None, &mut self.searches);
        vehicle.begin_step(self.chassis, surroundings, self.delta);
        if space.needs_engine.get() {
            for (wheel, before) in vehicle.wheels.iter_mut().zip(&self.wheels_before) {
                wheel.state = *before;
            }
        } else {
            find_surfaces(&self.vehicle, |body, _| {
                self.surfaces.iter().find(|(id, _)| *id == body).map(|(_, surface)| surface.clone())
            });
            self.outcome = Some(ns_vehicle::complete_step(&self.vehicle, |_| false, self.delta));
        }
        // The parts have been stepped, so an ordinary step cannot take over. `show_result` does instead.
        true
    }
}

/// The physics space as a job sees it.
struct SharedSpace<'a> {
    scene: &'a SceneOverlay<'a>,
    reach: &'a [Query],
    candidates: &'a [BodyId],
    /// Whether a question has been asked that only the main thread can answer.
    needs_engine: Cell<bool>,
}

impl PhysicsSpace for SharedSpace<'_> {
    fn gather(&self, query: &Query, nearby: &mut Nearby) {
        if self.reach.iter().any(|prepared| prepared.covers(query)) {
            self.scene.gather_among(self.candidates, query, nearby);
        } else {
            self.needs_engine.set(true);
            nearby.clear();
        }
    }

    fn rigid_body(&self, _body: BodyId) -> Option<DynamicBody> {
        self.needs_engine.set(true);
        None
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Swaps all that a step changes between the vehicle's body and `job`.
    fn swap_with(&self, job: &mut VehicleJob) {
        std::mem::swap(&mut *self.body().vehicle.borrow_mut(), job.vehicle.get_mut());
        std::mem::swap(&mut *self.body().searches.borrow_mut(), &mut job.searches);
    }

    /// Readies the scene and `job` for a step of `chassis`. Returns false if its searches need the engine.
    fn prepare_searches(
        &self,
        job: &mut VehicleJob,
        chassis: DynamicBody,
        space: &dyn WorldSpace,
        delta: f32,
    ) -> bool {
        job.chassis = chassis;
        job.delta = delta;
        job.outcome = None;
        job.reach.clear();
        job.reach.extend(self.body().vehicle.borrow().ground_queries(&chassis, delta));
        job.candidates.clear();
        job.surfaces.clear();
        space.prepare_wheels_for_job(&job.reach, &mut job.candidates)
            && space.list_surfaces(&job.reach, &job.candidates, &mut job.surfaces)
    }
}

impl<N: VehicleNode> ParallelStep for VehicleSimulation<N> {
    fn body_in_space(&self) -> Option<(Rc<dyn WorldSpace>, BodyId)> {
        self.node.space().zip(self.body().engine.id())
    }

    fn prepare_job(&self, delta: f32, _neighbors: &mut Vec<BodyId>) -> StepProgress {
        if delta <= 0.0 || self.role() != Role::Authority || self.node.has_step_scripts() {
            return StepProgress::NeedsMainThread;
        }
        let Some(space) = self.node.space() else { return StepProgress::NeedsMainThread };
        self.begin_step(delta);
        self.take_control(self.entity.network.remote_input());
        self.prepare_step(&*space);
        // A script may be new in this tick. Nothing so far minds being done again.
        self.node.find_parts();
        if self.node.has_step_scripts() {
            return StepProgress::NeedsMainThread;
        }

        let context = self.live_context(&*space, delta);
        let body = self.body();
        let outcome = if let Some(chassis) = body.begin_plan(context) {
            let mut job = self.job.take().unwrap_or_default();
            let can_run = self.prepare_searches(&mut job, chassis, &*space, delta);
            self.job.set(Some(job));
            if can_run {
                return StepProgress::HasJob;
            }
            body.run_rules(chassis, context)
        } else {
            StepOutcome::Skip
        };
        body.carry_out(body.end_plan(outcome), context);
        StepProgress::HasSignals
    }

    fn take_job(&self) -> Option<Box<dyn Job>> {
        let mut job = self.job.take()?;
        self.swap_with(&mut job);
        Some(job)
    }

    fn return_job(&self, job: Box<dyn Job>, is_kept: bool) {
        let Ok(mut job) = (job as Box<dyn Any>).downcast::<VehicleJob>() else { return };
        self.swap_with(&mut job);
        self.job.set(Some(job));
        if !is_kept {
            self.body().end_plan(StepOutcome::Skip);
        }
    }

    fn show_result(&self, delta: f32) -> StepProgress {
        let body = self.body();
        let (Some(job), Some(space)) = (self.job.take(), self.node.space()) else {
            body.end_plan(StepOutcome::Skip);
            return StepProgress::Finished;
        };
        let context = self.live_context(&*space, delta);
        let outcome = job.outcome.unwrap_or_else(|| body.run_rules(job.chassis, context));
        self.job.set(Some(job));
        body.carry_out(body.end_plan(outcome), context);
        StepProgress::HasSignals
    }

    fn emit_signals(&self, delta: f32) {
        self.end_step(Role::Authority, delta);
    }
}
