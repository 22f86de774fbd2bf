//! Runs a train's past ticks again. Each is placed in the engine, where scripts read it.

use std::rc::Rc;

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_collision::{Capsule, Nearby, Query};
use ns_net::{Frame, Tick};
use ns_vehicle::ai::AiDriver;
use ns_vehicle::network::{AssemblyState, OtherVehicle, ReplayedBody, step_bodies};
use ns_vehicle::{ChassisShape, DynamicBody, Impulse, StepOutcome, VehicleInput};

use super::unit::Unit;
use crate::mirror::body_id;
use crate::stepper::Space;
use crate::vehicle::body;
use crate::vehicle::simulation::Simulation;
use crate::vehicle::sweep::hull_of;

pub struct Replay {
    space: Rc<Space>,
    units: Vec<Rc<Unit>>,
    delta: f32,
    /// One for each unit.
    hulls: Vec<ChassisShape>,
    rivals: Vec<OtherVehicle>,
    present: Present,
}

/// What belongs to this machine's present, and must outlast a replay.
struct Present {
    /// The state before the rollback.
    state: AssemblyState,
    input: VehicleInput,
    drivers: Vec<AiDriver>,
    /// How far each wheel of each unit has turned.
    angles: Vec<Vec<f32>>,
}

impl Replay {
    /// Goes back to `state`, as that of the end of `tick`.
    pub fn begin(
        simulation: &Simulation,
        space: Rc<Space>,
        tick: Tick,
        state: &AssemblyState,
        delta: f32,
    ) -> Self {
        let rig = &simulation.rig;
        let units = simulation.network.train.units();
        let state_before = simulation.train_state();
        simulation.refresh_parts();
        let angles = |unit: &Rc<Unit>| {
            unit.rig.core.borrow().wheels.iter().map(|wheel| wheel.state.angle).collect()
        };
        let (input, drivers) = {
            let state = &rig.core.borrow().state;
            (state.input, state.ai_drivers.clone())
        };
        let present = Present {
            state: state_before,
            input,
            drivers,
            angles: units.iter().map(angles).collect(),
        };
        simulation.network.is_replaying.set(true);
        let hull = |unit: &Rc<Unit>| match unit.rig.body() {
            Some(body) => hull_of(&body, &space),
            None => ChassisShape::new(Vec::new(), 0.0, 0.0),
        };
        let hulls = units.iter().map(hull).collect();
        let rivals = simulation.network.traffic.rivals(tick, &space, delta);

        rig.core.borrow_mut().teleport_count = state.teleport_count;
        for (unit, state) in units.iter().zip(&state.bodies) {
            unit.rig.core.borrow_mut().roll_back_to(state);
            if let Some(mut body) = unit.rig.body() {
                body::place(&mut body, &state.body);
                body.set_sleeping(state.is_asleep);
            }
        }
        simulation.adopt_animation_mode();
        simulation.attachments.restore(rig);
        Self { space, units, delta, hulls, rivals, present }
    }

    /// Returns to the present. Returns the state from before the rollback.
    pub fn finish(self, simulation: &Simulation) -> AssemblyState {
        let present = self.present;
        let rig = &simulation.rig;
        simulation.network.is_replaying.set(false);
        for (unit, angles) in self.units.iter().zip(present.angles) {
            let core = &mut *unit.rig.core.borrow_mut();
            core.wheels.iter_mut().zip(angles).for_each(|(wheel, angle)| wheel.state.angle = angle);
            core.events.clear();
        }
        {
            let state = &mut rig.core.borrow_mut().state;
            (state.input, state.ai_drivers) = (present.input, present.drivers);
        }
        simulation.attachments.restore(rig);
        present.state
    }

    /// What the chassis can run into in this tick.
    fn obstacles(
        &self,
        simulation: &Simulation,
        chassis: &DynamicBody,
        hull: &ChassisShape,
        tick: Tick,
    ) -> Nearby {
        let (mut nearby, region) =
            (Nearby::default(), hull.swept_bounds(&chassis.state, self.delta));
        let query = Query {
            mover: Capsule::sphere(region.center(), 0.0),
            region,
            body: chassis.id,
            mask: chassis.mask,
            triggers: false,
            tick: Some(tick.into()),
        };
        self.space.collision().gather(&query, &mut nearby);
        let own = self.units.iter().filter_map(|unit| Some(body_id(unit.rig.body()?.get_rid())));
        let left_out: Vec<_> = own.chain(simulation.network.traffic.bodies()).collect();
        left_out.iter().for_each(|body| nearby.retain_shapes(*body, |_| false));
        nearby
    }

    /// Moves the bodies that a step has pushed. Each comes with its unit's number.
    fn integrate(
        &mut self,
        simulation: &Simulation,
        pushed: Vec<(usize, Gd<RigidBody3D>, DynamicBody, Impulse)>,
        tick: Tick,
    ) {
        let nearby: Vec<_> = (pushed.iter())
            .map(|(index, _, chassis, _)| {
                self.obstacles(simulation, chassis, &self.hulls[*index], tick)
            })
            .collect();
        let mut members: Vec<_> = (pushed.iter().zip(&nearby))
            .map(|(&(index, _, chassis, impulse), nearby)| ReplayedBody {
                body: chassis,
                impulse,
                shape: &self.hulls[index],
                nearby,
            })
            .collect();
        let ids: Vec<_> = pushed.iter().map(|(_, body, ..)| body.instance_id()).collect();
        let hitches = simulation.network.train.hitches(&ids);
        step_bodies(&mut members, &hitches, &mut self.rivals, self.delta);
        for ((_, mut body, ..), member) in pushed.into_iter().zip(members) {
            body::place(&mut body, &member.body.state);
        }
    }

    /// Runs one past tick again.
    pub fn run_tick(&mut self, simulation: &Simulation, tick: Tick, input: &Frame) {
        let (space, delta) = (&*self.space, self.delta);
        let mut outcomes = Vec::new();
        simulation.drive_by(VehicleInput::unpack(input), || {
            outcomes.extend(self.units.iter().enumerate().map(|(index, unit)| {
                unit.rig.follow_leader();
                unit.rig.plan((index == 0).then_some(simulation), space, delta, Some(tick.into()))
            }));
        });
        // A joint wakes all that it holds.
        let all_sleep = outcomes.iter().all(|outcome| *outcome == StepOutcome::Sleep);
        let mut pushed = Vec::new();
        for (index, (unit, outcome)) in self.units.iter().zip(outcomes).enumerate() {
            match (unit.rig.body(), outcome) {
                (Some(body), StepOutcome::Push(impulse)) => {
                    let chassis = unit.rig.core.borrow().chassis;
                    let impulse =
                        unit.rig.stop_at_walls(&body, impulse, space, Some(tick.into()), delta);
                    let impulse = body::with_own_forces(&body, impulse, delta);
                    pushed.push((index, body, chassis, impulse));
                }
                (Some(mut body), StepOutcome::Sleep) => body.set_sleeping(all_sleep),
                _ => {}
            }
        }
        self.integrate(simulation, pushed, tick);
    }
}
