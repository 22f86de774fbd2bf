//! Rolls an assembly back to the server's state, and runs its later ticks again.
//!
//! In each replayed tick:
//!
//! 1. Every body runs its vehicle's step, among other bodies as they were on that tick.
//! 2. Each body that is pushed gathers what it can hit.
//! 3. [`step_bodies`] moves them together, with their joints and the other vehicles.
//! 4. The results are written to the engine's bodies, where scripts read them.

use std::rc::Rc;

use ns_collision::{Impulse, Nearby, Query};
use ns_core::Tick;
use ns_net::Frame;
use ns_vehicle::ai::AiDriver;
use ns_vehicle::network::{AssemblyState, OtherVehicle, ReplayedBody, step_bodies};
use ns_vehicle::{ChassisShape, DynamicBody, StepOutcome, VehicleInput};

use super::{EngineBody, StepContext, VehicleNode, VehicleSimulation, VehicleSpace, WheeledBody};

/// What a vehicle's rollback keeps from its start to its end.
pub struct VehicleRollback<B> {
    space: Option<Rc<dyn VehicleSpace>>,
    bodies: Vec<RolledBackBody<B>>,
    other_vehicles: Vec<OtherVehicle>,
    /// The predicted state that the rollback replaces.
    before: AssemblyState,
    /// The driver's present input, which a replay must not change.
    input: VehicleInput,
    ai_drivers: Vec<AiDriver>,
}

struct RolledBackBody<B> {
    body: Rc<WheeledBody<B>>,
    shape: ChassisShape,
    /// How far each wheel has rolled. It is only drawn, so a replay must not change it.
    wheel_angles: Vec<f32>,
}

/// A body that its step has pushed, and that has yet to be moved.
struct PushedBody<'a, B> {
    source: &'a RolledBackBody<B>,
    chassis: DynamicBody,
    impulse: Impulse,
    nearby: Nearby,
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Notes what must outlast the replay, and goes back to `state` as that of the end of `tick`.
    pub(super) fn roll_back(
        &self,
        tick: Tick,
        state: &AssemblyState,
        delta: f32,
    ) -> VehicleRollback<N::Body> {
        let before = self.assembly_state();
        self.refresh();
        let space = self.node.space();
        let mut bodies = Vec::new();
        let mut other_vehicles = Vec::new();
        if let Some(space) = &space {
            for body in self.assembly().iter().cloned() {
                let wheel_angles =
                    body.vehicle.borrow().wheels.iter().map(|wheel| wheel.state.angle).collect();
                bodies.push(RolledBackBody { shape: body.shape(&**space), wheel_angles, body });
            }
            let ticks_ago = self.entity.network.now().saturating_sub(tick);
            other_vehicles = self.traffic.other_vehicles(ticks_ago, &**space, delta);
        }
        let input = self.body().vehicle.borrow().state.input;
        let ai_drivers = self.body().vehicle.borrow().state.ai_drivers.clone();

        self.is_replaying.set(true);
        self.body().vehicle.borrow_mut().teleport_count = state.teleport_count;
        for (RolledBackBody { body, .. }, state) in bodies.iter().zip(&state.bodies) {
            body.vehicle.borrow_mut().roll_back_to(state);
            body.engine.set_state(&state.body);
            body.engine.set_asleep(state.is_asleep);
        }
        self.apply_animation_mode();
        self.node.restore_parts();
        VehicleRollback { space, bodies, other_vehicles, before, input, ai_drivers }
    }

    /// Runs `tick` again. The numbers are those of the steps at the top of this file.
    pub(super) fn replay_tick(
        &self,
        rollback: &mut VehicleRollback<N::Body>,
        tick: Tick,
        input: &Frame,
        delta: f32,
    ) {
        let VehicleRollback { space: Some(space), bodies, other_vehicles, .. } = rollback else {
            return;
        };
        let context =
            StepContext { space: &**space, scripts: None, delta, past_tick: Some(tick.into()) };

        // 1. Only the first body is the vehicle, and has scripts.
        let mut outcomes = Vec::new();
        self.with_input(VehicleInput::unpack(input), || {
            let mut context = StepContext { scripts: Some(self), ..context };
            for RolledBackBody { body, .. } in bodies.iter() {
                body.brake_with_tractor();
                outcomes.push(body.plan_step(context));
                context.scripts = None;
            }
        });

        // 2. A joint wakes all the bodies that it holds, so they sleep together or not at all.
        let do_all_sleep = outcomes.iter().all(|outcome| *outcome == StepOutcome::Sleep);
        let mut pushed = Vec::new();
        for (source, outcome) in bodies.iter().zip(outcomes) {
            let body = &source.body;
            match outcome {
                StepOutcome::Push(impulse) if body.engine.id().is_some() => {
                    let chassis = body.vehicle.borrow().chassis;
                    let impulse =
                        body.with_constant_forces(body.stop_at_walls(impulse, context), delta);
                    let nearby = self.gather_obstacles(&chassis, &source.shape, bodies, context);
                    pushed.push(PushedBody { source, chassis, impulse, nearby });
                }
                StepOutcome::Sleep => body.engine.set_asleep(do_all_sleep),
                _ => {}
            }
        }

        // 3.
        let mut replayed = Vec::new();
        let mut objects = Vec::new();
        for PushedBody { source, chassis, impulse, nearby } in &pushed {
            replayed.push(ReplayedBody {
                body: *chassis,
                impulse: *impulse,
                shape: &source.shape,
                nearby,
            });
            objects.extend(source.body.engine.object());
        }
        step_bodies(&mut replayed, &self.node.hitches(&objects), other_vehicles, delta);

        // 4.
        for (pushed, replayed) in pushed.iter().zip(replayed) {
            pushed.source.body.engine.set_state(&replayed.body.state);
        }
    }

    /// Gathers what `chassis` can hit in a replayed tick, apart from its own assembly and the traffic.
    fn gather_obstacles(
        &self,
        chassis: &DynamicBody,
        shape: &ChassisShape,
        assembly: &[RolledBackBody<N::Body>],
        context: StepContext,
    ) -> Nearby {
        let region = shape.swept_bounds(&chassis.state, context.delta);
        let query = chassis.query_region(region.center(), region);
        let mut nearby = Nearby::default();
        context.space.gather(&Query { tick: context.past_tick, ..query }, &mut nearby);
        let own_bodies = assembly.iter().filter_map(|own| own.body.engine.id());
        for id in own_bodies.chain(self.traffic.body_ids()) {
            nearby.retain_shapes(id, |_| false);
        }
        nearby
    }

    /// Ends a rollback: puts back what belongs to this machine's present. Returns the predicted state
    /// that the rollback has replaced.
    pub(super) fn return_to_present(&self, rollback: VehicleRollback<N::Body>) -> AssemblyState {
        self.is_replaying.set(false);
        for RolledBackBody { body, wheel_angles, .. } in rollback.bodies {
            let mut vehicle = body.vehicle.borrow_mut();
            for (wheel, angle) in vehicle.wheels.iter_mut().zip(wheel_angles) {
                wheel.state.angle = angle;
            }
            vehicle.events.clear();
        }
        self.replace_input(rollback.input);
        self.body().vehicle.borrow_mut().state.ai_drivers = rollback.ai_drivers;
        self.node.restore_parts();
        rollback.before
    }
}
