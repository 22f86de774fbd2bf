//! Joins a [`Vehicle`] to a rigid body in a physics engine.
//!
//! A live tick of a [`WheeledBody`] has these steps:
//!
//! 1. [`WheeledBody::plan_step`] runs the game's hooks, reads the engine's body, and runs
//!    [`ns_vehicle::step`].
//! 2. If the body is fast, a sweep adds what keeps it out of walls and of other rigid bodies.
//! 3. The impulse goes to the engine, and each wheel pushes on the rigid body under it.
//!
//! A replay runs the same steps, but its impulses go to the space's [`RigidReplay`](crate::RigidReplay).

use std::cell::{Cell, RefCell};

use glam::Vec3;
use ns_collision::{BodyId, Impulse, Nearby};
use ns_core::Tick;
use ns_vehicle::network::PublicBodyState;
use ns_vehicle::wheel::{Surroundings, find_surfaces};
use ns_vehicle::{ChassisShape, Controls, DynamicBody, Module, StepOutcome, Vehicle};

use super::assembly::ClientCopy;
use super::collisions::TickPlans;
use super::damping::DampingTracker;
use super::sweeper::Sweeper;
use super::track::Track;
use super::{BodyLoads, EngineBody};
use crate::WorldSpace;

/// The game's side of a powered vehicle.
pub(super) trait VehicleScripts {
    /// Runs the game's own code at the start of a step.
    fn run_hooks(&self, delta: f32);
    /// Runs the script that replaces `module`, and returns whether there is one.
    fn run_module_script(&self, module: Module, delta: f32) -> bool;
    /// Whether some of the vehicle's wheels carry a trailer.
    fn has_trailer(&self) -> bool;
}

/// The circumstances of one step.
#[derive(Clone, Copy)]
pub(super) struct StepContext<'a> {
    pub space: &'a dyn WorldSpace,
    /// `None` for a plain rigid body on wheels.
    pub scripts: Option<&'a dyn VehicleScripts>,
    /// The length of the tick, in seconds.
    pub delta: f32,
    /// In a replay, the tick that is run again. Other bodies are then found where they were.
    pub past_tick: Option<u64>,
}

impl StepContext<'_> {
    /// As [`WorldSpace::apply_during_step`], in a live tick or a replayed one.
    fn apply_during_step(&self, body: BodyId, impulse: Impulse) {
        match self.past_tick {
            Some(_) => self.space.replay().apply_during_step(body, impulse),
            None => self.space.apply_during_step(body, impulse, self.delta),
        }
    }

    /// As [`WorldSpace::apply_at_once`], in a live tick or a replayed one.
    pub fn apply_at_once(&self, body: BodyId, linear: Vec3) {
        match self.past_tick {
            Some(_) => {
                self.space.replay().apply_at_once(body, Impulse { linear, angular: Vec3::ZERO })
            }
            None => self.space.apply_at_once(body, linear),
        }
    }
}

/// A [`WheeledBody`] of any engine.
pub type AnyBody = WheeledBody<dyn EngineBody>;

/// One rigid body and the wheels that carry it: a vehicle, or a plain body such as a trailer.
/// A crate is a plain body with no wheels.
///
/// Scripts run during a step and call back, so every method takes `&self`.
#[derive(Default)]
pub struct WheeledBody<B: ?Sized> {
    /// The settings, the state and the wheels. It is never borrowed while a script runs.
    pub vehicle: RefCell<Vehicle>,
    /// For a plain body: the last tick in which it was stepped. Any of its wheels may ask for the step.
    pub(super) last_stepped_tick: Cell<Option<u64>>,
    pub(super) client_copy: ClientCopy,
    pub(super) track: Track,
    pub(super) plans: TickPlans,
    pub(super) sweeper: RefCell<Sweeper>,
    pub(super) damping: RefCell<DampingTracker>,
    /// The geometry of each search of a step. Keeping it lets the next tick's searches reuse it.
    pub(super) searches: RefCell<Vec<Nearby>>,
    /// The loads on the body in the last step, if it slept.
    loads_in_sleep: Cell<Option<BodyLoads>>,
    /// Whether the engine has been told not to put the body to sleep.
    is_engine_sleep_forbidden: Cell<bool>,
    /// Whether a step is under way, so that any caller is one of its scripts.
    pub is_stepping: Cell<bool>,
    /// Set this after moving the body. It discards the result of a step that is under way, whose
    /// forces belong to the old place.
    pub(super) is_step_cancelled: Cell<bool>,
    /// The rigid body in the engine.
    pub engine: B,
}

impl<B: EngineBody + ?Sized> WheeledBody<B> {
    /// Runs a live tick, whose impulse the engine then integrates.
    pub(super) fn step(&self, context: StepContext) {
        self.carry_out(self.plan_step(context), context);
    }

    /// Ends a live tick whose first step has given `outcome`.
    pub(super) fn carry_out(&self, outcome: StepOutcome, context: StepContext) {
        self.note_plan(outcome, context.space, context.delta);
        let Some(impulse) = self.settle_outcome(outcome) else { return };
        if self.vehicle.borrow().chassis.is_asleep {
            self.engine.set_asleep(false);
        }
        self.push(impulse, context);
    }

    /// Runs a past tick again, whose impulse the rollback then integrates.
    pub(super) fn replay_step(&self, context: StepContext) {
        let outcome = self.plan_step(context);
        let Some(id) = self.engine.id() else { return };
        let replay = context.space.replay();
        replay.set_asleep(id, outcome == StepOutcome::Sleep);
        match outcome {
            StepOutcome::Push(impulse) => self.push(impulse, context),
            StepOutcome::Sleep => {}
            // A script may have teleported the body.
            StepOutcome::Skip | StepOutcome::Overflow => {
                if replay.unwatched_body(id).is_none() {
                    self.engine.read().map(|body| replay.take_from_engine(body));
                }
            }
        }
    }

    /// Steps 2 and 3 of a tick whose first step has given `impulse`.
    fn push(&self, impulse: Impulse, context: StepContext) {
        let StepContext { space, delta, past_tick, .. } = context;
        let chassis = self.vehicle.borrow().chassis;

        // 2.
        let impulse = self.stop_at_walls(impulse, context);
        self.hit_bodies(impulse, context);

        // 3. A replay applies only the damping that the vehicle feels, so it has none to make up for.
        let compensated = || self.damping.borrow().compensate(&chassis, impulse, delta);
        let impulse = if past_tick.is_some() { impulse } else { compensated() };
        context.apply_during_step(chassis.id, chassis.free_impulse(impulse));
        for wheel in &self.vehicle.borrow().wheels {
            if let Some(body) = wheel.pushed_body().and_then(|body| space.rigid_body(body)) {
                context.apply_during_step(body.id, wheel.impulse_on(&body, delta));
            }
        }
    }

    /// Runs a tick and moves the body at once, without the engine. The body collides with nothing.
    pub(super) fn step_alone(&self, context: StepContext) {
        if let Some(impulse) = self.settle_outcome(self.plan_step(context)) {
            let chassis = self.vehicle.borrow().chassis;
            let impulse = self.with_constant_forces(impulse, context.delta);
            self.engine.set_state(&chassis.integrated(impulse, context.delta));
        }
    }

    /// Runs the vehicle's step, and returns what should be done with the body. It moves nothing.
    pub(super) fn plan_step(&self, context: StepContext) -> StepOutcome {
        if context.delta <= 0.0 {
            return StepOutcome::Skip;
        }
        let chassis = self.begin_plan(context);
        self.end_plan(chassis.map_or(StepOutcome::Skip, |chassis| self.run_rules(chassis, context)))
    }

    /// The first part of [`Self::plan_step`]: runs the hooks, and reads the body if it can be stepped.
    pub(super) fn begin_plan(&self, context: StepContext) -> Option<DynamicBody> {
        self.is_stepping.set(true);
        if let Some(scripts) = context.scripts {
            scripts.run_hooks(context.delta);
        }
        self.is_step_cancelled.set(false);
        let chassis = self.read_chassis(context);
        if chassis.is_none() {
            self.vehicle.borrow_mut().state.clear_forces();
        }
        chassis
    }

    /// The second part, which a [job](super::job) can do instead.
    pub(super) fn run_rules(&self, chassis: DynamicBody, context: StepContext) -> StepOutcome {
        let StepContext { space, scripts, delta, past_tick } = context;
        let searches = &mut self.searches.borrow_mut();
        let surroundings = &mut Surroundings::new(space, past_tick, searches);
        let run_script = |module| scripts.is_some_and(|own| own.run_module_script(module, delta));
        ns_vehicle::step(&self.vehicle, chassis, surroundings, run_script, delta)
    }

    /// The last part: returns `outcome`, unless a script has cancelled the step.
    pub(super) fn end_plan(&self, outcome: StepOutcome) -> StepOutcome {
        self.is_stepping.set(false);
        self.update_wheel_list();
        if self.is_step_cancelled.get() { StepOutcome::Skip } else { outcome }
    }

    /// Carries out all of `outcome` but a push, whose impulse it returns.
    fn settle_outcome(&self, outcome: StepOutcome) -> Option<Impulse> {
        // A script may have freed the body during the step.
        self.engine.id()?;
        // The engine must not put the body to sleep while the throttle is about to move it.
        // GodotPhysics puts a creeping vehicle to sleep together with all that it touches. Waking only
        // the vehicle would then drive it into a crate that stays asleep.
        let has_throttle = self.vehicle.borrow().state.applied.throttle > 0.0;
        if self.is_engine_sleep_forbidden.replace(has_throttle) != has_throttle {
            self.engine.allow_engine_sleep(!has_throttle);
        }
        let was_asleep = self.vehicle.borrow().chassis.is_asleep;
        match outcome {
            StepOutcome::Push(impulse) => return Some(impulse),
            StepOutcome::Sleep if !was_asleep => self.engine.set_asleep(true),
            StepOutcome::Sleep | StepOutcome::Skip => {}
            StepOutcome::Overflow => self.engine.report_overflow(),
        }
        None
    }

    /// Adds to `impulse` what the engine would add in a tick for the body's constant forces.
    pub(crate) fn with_constant_forces(&self, impulse: Impulse, delta: f32) -> Impulse {
        let loads = self.engine.loads();
        Impulse {
            linear: impulse.linear + loads.constant_force * delta,
            angular: impulse.angular + loads.constant_torque * delta,
        }
    }

    /// Replaces a step, on a client's copy that follows the server.
    pub(super) fn show(&self, public: &PublicBodyState, space: &dyn WorldSpace, delta: f32) {
        if delta <= 0.0 {
            return;
        }
        let Some(mut chassis) = self.engine.read() else { return };
        chassis.state.linear = public.body.linear;
        chassis.state.angular = public.body.angular;
        self.read_wheels();
        let searches = &mut self.searches.borrow_mut();
        let surroundings = &mut Surroundings::new(space, None, searches);
        self.vehicle.borrow_mut().show_public_state(public, chassis, surroundings, delta);
        find_surfaces(&self.vehicle, |body, point| space.surface_at(body, point));
    }

    /// The body's collision shapes and material.
    pub fn shape(&self, space: &dyn WorldSpace) -> ChassisShape {
        self.engine.shape(self.engine.id().map(|id| space.convex_shapes(id)).unwrap_or_default())
    }

    /// Takes on the wheels that have been added or removed. During a step they wait for its end.
    pub fn update_wheel_list(&self) {
        if !self.is_stepping.get() {
            self.engine.update_wheel_list(&mut self.vehicle.borrow_mut());
        }
    }

    /// Copies each wheel's settings and mount from the engine.
    pub fn read_wheels(&self) {
        self.engine.read_wheels(&mut self.vehicle.borrow_mut());
    }

    /// Makes a trailer brake with the vehicle that its wheels belong to.
    pub(super) fn brake_with_tractor(&self) {
        if let Some(brake) = self.engine.tractor_brake() {
            let controls = Controls { brake, ..Controls::default() };
            self.vehicle.borrow_mut().state.input.controls = controls;
        }
    }

    /// Steps a plain body, unless it has been stepped in `tick` already.
    pub fn step_plain_body(&self, tick: u64, space: &dyn WorldSpace, delta: f32) {
        if self.last_stepped_tick.replace(Some(tick)) == Some(tick) {
            return;
        }
        self.prepare_plain_step();
        self.step(StepContext { space, scripts: None, delta, past_tick: None });
        self.vehicle.borrow_mut().events.clear();
    }

    /// Runs `tick` again for a plain body that is in no assembly, if it has wheels.
    pub(crate) fn replay_plain_body(&self, tick: Tick, space: &dyn WorldSpace, delta: f32) {
        if self.has_wheels() {
            self.prepare_plain_step();
            self.replay_step(StepContext {
                space,
                scripts: None,
                delta,
                past_tick: Some(tick.into()),
            });
            self.vehicle.borrow_mut().events.clear();
        }
    }

    /// Whether the body has any wheel.
    pub(crate) fn has_wheels(&self) -> bool {
        !self.vehicle.borrow().wheels.is_empty()
    }

    /// Whether one of the wheels stands on the body `id`.
    pub(crate) fn stands_on(&self, id: BodyId) -> bool {
        self.vehicle
            .borrow()
            .wheels
            .iter()
            .any(|wheel| wheel.ground.is_some_and(|it| it.body == id))
    }

    fn prepare_plain_step(&self) {
        self.vehicle.borrow_mut().state.input.controls = Controls::default();
        // On a frozen body, such as a client's copy, the wheels roll as the body is moved.
        self.vehicle.borrow_mut().state.switches.animation_mode = self.engine.is_frozen();
        self.brake_with_tractor();
    }

    fn read_from_engine(&self) -> Option<DynamicBody> {
        self.read_wheels();
        let is_frozen =
            self.engine.is_frozen() && !self.vehicle.borrow().state.switches.animation_mode;
        if is_frozen { None } else { self.engine.read() }
    }

    /// Reads the body for a step. Returns `None` if it is frozen, or is not in a physics space.
    fn read_chassis(&self, context: StepContext) -> Option<DynamicBody> {
        let replay = context.space.replay();
        let unwatched = context.past_tick.and_then(|_| replay.unwatched_body(self.engine.id()?));
        let mut chassis = unwatched.or_else(|| self.read_from_engine())?;

        // Wheels on a body that has nothing to do with a vehicle leave its damping alone.
        let models_the_air = context.scripts.is_some() || self.engine.tractor_brake().is_some();
        let mut damping = self.damping.borrow_mut();
        chassis.damping = damping.felt(chassis.damping, &self.engine, models_the_air);
        if let Some(tick) = context.past_tick {
            damping.recall(tick, &self.engine, &mut chassis);
            chassis = replay.take_from_engine(chassis);
        }

        // A sleeping body has no springs under it, so it is woken if anything is about to move it.
        let loads = chassis.is_asleep.then(|| self.engine.loads());
        let last_loads = self.loads_in_sleep.replace(loads);
        let has_new_load =
            last_loads.is_some_and(|last| last != loads.unwrap_or_else(|| self.engine.loads()));
        let is_about_to_move = has_new_load || context.space.is_touched_by_character(chassis.id);
        if is_about_to_move {
            self.engine.set_asleep(false);
            chassis.is_asleep = false;
        }
        // A joint may move a body at any time, so only the engine puts jointed bodies to sleep, all
        // together. A plain body on wheels has no scripts, and is taken to be a trailer.
        let may_be_jointed = context.scripts.is_none_or(VehicleScripts::has_trailer);
        chassis.can_sleep &= !is_about_to_move && !may_be_jointed;
        Some(chassis)
    }
}
