//! Joins a [`Vehicle`] to a rigid body in a physics engine.
//!
//! A live tick of a [`WheeledBody`] has these steps:
//!
//! 1. [`WheeledBody::plan_step`] reads the engine's body, and runs the vehicle's [`step`](crate::step).
//! 2. If the body is fast, a sweep adds what keeps it out of walls and of other rigid bodies.
//! 3. The impulse goes to the engine, and each wheel pushes on the rigid body under it.
//!
//! A replay runs the first step too, but then moves the body without the engine.

mod damping;
mod engine;
mod host;
mod sweeper;

use std::cell::{Cell, RefCell};

use glam::Vec3;
use ns_collision::{BodyKind, Impulse, Nearby};

pub use self::damping::Damping;
use self::damping::DampingTracker;
pub use self::engine::{BodyLoads, EngineBody, PhysicsSpace, VehicleScripts};
use self::host::StepHost;
use self::sweeper::Sweeper;
use crate::modules::sleep::SleepGuard;
use crate::network::{FullBodyState, PublicBodyState};
use crate::{ChassisShape, Controls, DynamicBody, StepOutcome, Vehicle};

/// The circumstances of one step.
#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    /// The space that the body is in.
    pub space: &'a dyn PhysicsSpace,
    /// The length of the tick, in seconds.
    pub delta: f32,
    /// In a replay, the tick that is run again. Other bodies are then found where they were.
    pub past_tick: Option<u64>,
}

impl<'a> StepContext<'a> {
    /// The context of a step in the present.
    pub fn live(space: &'a dyn PhysicsSpace, delta: f32) -> Self {
        Self { space, delta, past_tick: None }
    }
}

/// One rigid body and the wheels that carry it: a vehicle, or a plain body such as a trailer.
///
/// Scripts run during a step and call back, so every method takes `&self`.
#[derive(Default)]
pub struct WheeledBody<B> {
    /// The settings, the state and the wheels. It is never borrowed while a script runs.
    pub vehicle: RefCell<Vehicle>,
    /// The rigid body in the engine.
    pub engine: B,
    /// For a plain body: the last tick in which it was stepped. Any of its wheels may ask for the step.
    pub last_stepped_tick: Cell<Option<u64>>,
    /// The geometry of each search of a step. Keeping it lets the next tick's searches reuse it.
    searches: RefCell<Vec<Nearby>>,
    sweeper: RefCell<Sweeper>,
    damping: RefCell<DampingTracker>,
    sleep: SleepGuard,
    is_stepping: Cell<bool>,
    /// A script has moved the body since the present step read it.
    is_step_cancelled: Cell<bool>,
}

impl<B: EngineBody> WheeledBody<B> {
    /// Runs a live tick, whose impulse the engine then integrates. The numbers are those of the steps
    /// at the top of this file.
    pub fn step(&self, scripts: Option<&dyn VehicleScripts>, context: StepContext) {
        let StepContext { space, delta, .. } = context;

        // 1.
        let outcome = self.plan_step(scripts, context);
        let Some(impulse) = self.settle_outcome(outcome) else { return };
        let chassis = self.vehicle.borrow().chassis;
        if chassis.is_asleep {
            self.engine.set_asleep(false);
        }

        // 2.
        let impulse = self.stop_at_walls(impulse, context);
        self.sweeper.borrow_mut().hit_bodies(&self.engine, &chassis, impulse, context);

        // 3.
        let impulse = self.damping.borrow().compensate(&chassis, impulse, delta);
        space.apply_during_step(chassis.id, chassis.free_impulse(impulse), delta);
        for wheel in &self.vehicle.borrow().wheels {
            if let Some(ground) = &wheel.ground
                && ground.kind == BodyKind::Rigid
                && wheel.ground_impulse != Vec3::ZERO
                && let Some(body) = space.rigid_body(ground.body)
            {
                space.apply_during_step(body.id, wheel.impulse_on(&body, delta), delta);
            }
        }
    }

    /// Runs a tick and moves the body at once, without the engine. The body collides with nothing.
    pub fn step_alone(&self, scripts: Option<&dyn VehicleScripts>, context: StepContext) {
        let outcome = self.plan_step(scripts, context);
        if let Some(impulse) = self.settle_outcome(outcome) {
            let chassis = self.vehicle.borrow().chassis;
            let impulse = self.with_constant_forces(impulse, context.delta);
            self.engine.set_state(&chassis.integrated(impulse, context.delta));
        }
    }

    /// Runs the vehicle's step, and returns what should be done with the body. It moves nothing.
    pub fn plan_step(
        &self,
        scripts: Option<&dyn VehicleScripts>,
        context: StepContext,
    ) -> StepOutcome {
        self.is_stepping.set(true);
        let outcome =
            crate::step(&self.vehicle, &mut StepHost::new(self, scripts, context), context.delta);
        self.is_stepping.set(false);
        self.update_wheel_list();
        if self.is_step_cancelled.get() { StepOutcome::Skip } else { outcome }
    }

    /// Carries out all of `outcome` but a push, whose impulse it returns.
    fn settle_outcome(&self, outcome: StepOutcome) -> Option<Impulse> {
        // A script may have freed the body during the step.
        self.engine.id()?;
        let vehicle = self.vehicle.borrow();
        self.sleep.after_step(&vehicle, &self.engine);
        let was_asleep = vehicle.chassis.is_asleep;
        drop(vehicle);
        match outcome {
            StepOutcome::Push(impulse) => return Some(impulse),
            StepOutcome::Sleep if !was_asleep => self.engine.set_asleep(true),
            StepOutcome::Sleep | StepOutcome::Skip => {}
            StepOutcome::Overflow => self.engine.report_overflow(),
        }
        None
    }

    /// Adds to the last step's `impulse` what keeps the body from passing through a wall.
    pub fn stop_at_walls(&self, impulse: Impulse, context: StepContext) -> Impulse {
        let chassis = self.vehicle.borrow().chassis;
        self.sweeper.borrow_mut().stop_at_walls(&self.engine, &chassis, impulse, context)
    }

    /// Adds to `impulse` what the engine would add in a tick for the body's constant forces.
    pub fn with_constant_forces(&self, impulse: Impulse, delta: f32) -> Impulse {
        let loads = self.engine.loads();
        Impulse {
            linear: impulse.linear + loads.constant_force * delta,
            angular: impulse.angular + loads.constant_torque * delta,
        }
    }

    /// Replaces a step, on a client's copy that follows the server.
    pub fn show_public_state(&self, public: &PublicBodyState, context: StepContext) {
        if context.delta <= 0.0 {
            return;
        }
        let Some(mut chassis) = self.engine.read() else { return };
        chassis.state.linear = public.body.linear;
        chassis.state.angular = public.body.angular;
        self.read_wheels();
        let mut host = StepHost::new(self, None, context);
        self.vehicle.borrow_mut().show_public_state(public, chassis, &mut host, context.delta);
    }

    /// The state that a predicting client needs, unless the body has been freed.
    pub fn full_state(&self) -> Option<FullBodyState> {
        let state = self.engine.state()?;
        Some(self.vehicle.borrow().full_state(state, self.engine.is_asleep()))
    }

    /// The body's collision shapes and material.
    pub fn shape(&self, space: &dyn PhysicsSpace) -> ChassisShape {
        self.engine.shape(self.engine.id().map(|id| space.convex_shapes(id)).unwrap_or_default())
    }

    /// Whether a step is under way, so that the caller is one of its scripts.
    pub fn is_stepping(&self) -> bool {
        self.is_stepping.get()
    }

    /// Discards the result of a step that is under way. Call it after moving the body, since that
    /// step's forces belong to the old place.
    pub fn cancel_step(&self) {
        self.is_step_cancelled.set(true);
    }

    /// Takes on the wheels that have been added or removed. During a step they wait for its end.
    pub fn update_wheel_list(&self) {
        if !self.is_stepping() {
            self.engine.update_wheel_list(&mut self.vehicle.borrow_mut());
        }
    }

    /// Copies each wheel's settings and mount from the engine.
    pub fn read_wheels(&self) {
        self.engine.read_wheels(&mut self.vehicle.borrow_mut());
    }

    /// Makes a trailer brake with the vehicle that its wheels belong to.
    pub fn brake_with_tractor(&self) {
        if let Some(brake) = self.engine.tractor_brake() {
            let controls = Controls { brake, ..Controls::default() };
            self.vehicle.borrow_mut().state.input.controls = controls;
        }
    }

    /// Steps a plain body, unless it has been stepped in `tick` already.
    pub fn step_plain_body(&self, tick: u64, context: StepContext) {
        if self.last_stepped_tick.replace(Some(tick)) == Some(tick) {
            return;
        }
        {
            let state = &mut self.vehicle.borrow_mut().state;
            state.input.controls = Controls::default();
            // On a frozen body, such as a client's copy, the wheels roll as the body is moved.
            state.switches.animation_mode = self.engine.is_frozen();
        }
        self.brake_with_tractor();
        self.step(None, context);
        self.vehicle.borrow_mut().events.clear();
    }

    /// Remembers the damping with which the engine has just run `tick`, for replays.
    pub fn record_damping(&self, tick: u64) {
        let chassis = self.vehicle.borrow().chassis;
        self.damping.borrow_mut().record(tick, &self.engine, &chassis);
    }

    /// Reads the body for a step. Returns `None` if it is frozen, or is not in a physics space.
    fn read_chassis(
        &self,
        scripts: Option<&dyn VehicleScripts>,
        context: StepContext,
    ) -> Option<DynamicBody> {
        self.is_step_cancelled.set(false);
        self.read_wheels();
        if self.engine.is_frozen() && !self.vehicle.borrow().state.switches.animation_mode {
            return None;
        }
        let mut chassis = self.engine.read()?;
        // Wheels on a body that has nothing to do with a vehicle leave its damping alone.
        let models_the_air = scripts.is_some() || self.engine.tractor_brake().is_some();
        let mut damping = self.damping.borrow_mut();
        damping.remove_default(&mut chassis, &self.engine, models_the_air);
        if let Some(tick) = context.past_tick {
            damping.recall(tick, &self.engine, &mut chassis);
        }
        self.sleep.before_step(&mut chassis, &self.engine, context.space, scripts);
        Some(chassis)
    }
}
