//! An assembly's part in a rollback of the predicted group.
//!
//! Its bodies go into the space's [`RigidReplay`](crate::RigidReplay), which moves them after each of
//! their steps. If the vehicle has scripts, every replayed tick is written to the engine's bodies too.

use std::rc::Rc;

use glam::Vec3;
use ns_core::Tick;
use ns_vehicle::ai::AiDriver;
use ns_vehicle::{BodyState, Vehicle, VehicleInput};

use super::{AnyBody, EngineBody, StepContext, VehicleNode, VehicleSimulation};
use crate::WorldSpace;

/// What a vehicle's rollback keeps from its start to its end.
pub struct VehicleRollback {
    space: Option<Rc<dyn WorldSpace>>,
    bodies: Vec<RolledBackBody>,
    /// Where the vehicle was predicted to be, before the rollback.
    position: Vec3,
    teleport_count: u8,
    /// The driver's present input, which a replay must not change.
    input: VehicleInput,
    ai_drivers: Vec<AiDriver>,
}

struct RolledBackBody {
    body: Rc<AnyBody>,
    /// How far each wheel has rolled. It is only drawn, so a replay must not change it.
    wheel_angles: Vec<f32>,
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Notes what must outlast the replay, and goes back to the end of `start`.
    ///
    /// `restore` gets the index and the [`Vehicle`] of each body. It restores that, and returns the
    /// body's state and whether it sleeps.
    pub(super) fn roll_back(
        &self,
        start: Tick,
        restore: impl Fn(usize, &mut Vehicle) -> Option<(BodyState, bool)>,
    ) -> VehicleRollback {
        self.refresh();
        let vehicle = self.body().vehicle.borrow();
        let mut rollback = VehicleRollback {
            space: self.node.space(),
            bodies: Vec::new(),
            position: Vec3::ZERO,
            teleport_count: vehicle.teleport_count,
            input: vehicle.state.input,
            ai_drivers: vehicle.state.ai_drivers.clone(),
        };
        drop(vehicle);
        rollback.position = self.body().engine.state().unwrap_or_default().position;
        let Some(space) = &rollback.space else { return rollback };

        self.is_replaying.set(true);
        for (index, body) in self.assembly().iter().enumerate() {
            let body: Rc<AnyBody> = body.clone();
            let wheel_angles =
                body.vehicle.borrow().wheels.iter().map(|it| it.state.angle).collect();
            let Some(state) = restore(index, &mut body.vehicle.borrow_mut()) else { continue };
            if index == 0 {
                self.apply_animation_mode();
            }
            body.add_to_replay(start, state, self.node.has_step_scripts(), &**space);
            rollback.bodies.push(RolledBackBody { body, wheel_angles });
        }
        let engines = || rollback.bodies.iter().map(|rolled_back| &rolled_back.body.engine);
        let (objects, ids): (Vec<_>, Vec<_>) =
            engines().filter_map(|engine| engine.object().zip(engine.id())).unzip();
        for hitch in self.node.hitches(&objects) {
            space.replay().add_hitch(hitch, &ids);
        }
        self.node.restore_parts();
        rollback
    }

    /// Runs each body's step of `tick` again, among other bodies as they were on that tick.
    pub(super) fn replay_tick(
        &self,
        rollback: &VehicleRollback,
        tick: Tick,
        input: VehicleInput,
        delta: f32,
    ) {
        let Some(space) = &rollback.space else { return };
        let past_tick = Some(tick.into());
        self.with_input(input, || {
            // Only the first body is the vehicle, and has scripts.
            let mut context =
                StepContext { space: &**space, scripts: Some(self), delta, past_tick };
            for RolledBackBody { body, .. } in &rollback.bodies {
                body.brake_with_tractor();
                body.replay_step(context);
                context.scripts = None;
            }
        });
    }

    /// Notes where the rollback has each body at the end of `tick`.
    pub(super) fn record_replayed_tick(&self, tick: Tick) {
        let Some(space) = self.node.space() else { return };
        for body in self.assembly().iter() {
            body.record_replayed_state(tick, &*space);
        }
    }

    /// Ends a rollback: puts back what belongs to this machine's present. Returns how far the rollback
    /// has moved the vehicle.
    pub(super) fn return_to_present(&self, rollback: VehicleRollback) -> f32 {
        self.is_replaying.set(false);
        let was_teleported = self.body().vehicle.borrow().teleport_count != rollback.teleport_count;
        for RolledBackBody { body, wheel_angles } in rollback.bodies {
            if was_teleported {
                body.cancel_easing();
            }
            body.sweeper.borrow_mut().look_again();
            let mut vehicle = body.vehicle.borrow_mut();
            for (wheel, angle) in vehicle.wheels.iter_mut().zip(wheel_angles) {
                wheel.state.angle = angle;
            }
            vehicle.events.clear();
        }
        self.replace_input(rollback.input);
        self.body().vehicle.borrow_mut().state.ai_drivers = rollback.ai_drivers;
        self.node.restore_parts();
        self.body().engine.state().map_or(0.0, |state| state.position.distance(rollback.position))
    }
}

impl AnyBody {
    /// Puts the body into the rollback, with its state at the end of `start` and whether it sleeps.
    /// It `is_watched` if scripts may read the engine's body during the replay.
    pub(crate) fn add_to_replay(
        self: &Rc<Self>,
        start: Tick,
        (state, is_asleep): (BodyState, bool),
        is_watched: bool,
        space: &dyn WorldSpace,
    ) {
        self.sweeper.borrow_mut().look_again();
        self.restart_track(start, state);
        self.read_wheels();
        space.replay().add(self, (state, is_asleep), is_watched, space);
    }
}
