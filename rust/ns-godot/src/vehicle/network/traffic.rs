//! How the driver's copy meets the bodies that it sees in the past, where they are frozen.
//!
//! Another vehicle is solid there only while it stands still. A moving one is metres from where the
//! server has it, and a light body would stop the driver like a wall, so the engine lets the driver
//! through both. In a replay other vehicles stand where the server had them, and give way.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Vec3;
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::BodyId;
use ns_net::{KinematicState, Sample, Tick};
use ns_vehicle::network::{OtherVehicle, sample_assembly};

use super::unit::Unit;
use crate::mirror::body_id;
use crate::network;
use crate::stepper::Space;
use crate::support::convert::ToCore;
use crate::support::ids::find_object;
use crate::vehicle::class::NsVehicle;
use crate::vehicle::simulation::Simulation;
use crate::vehicle::sweep::hull_of;

/// What is farther than this cannot be met before the server has told of it, in metres.
const RANGE: f32 = 60.0;
/// A vehicle that is drawn this near to where it really is stands still, in metres.
const IN_PLACE: f32 = 0.1;
/// A body with less than this share of the vehicle's mass is light.
const LIGHT: f32 = 0.25;
/// No vehicle is taken to coast for longer, in seconds.
const LONGEST_COAST: f32 = 1.0;

#[derive(Default)]
pub struct Traffic {
    others: RefCell<Vec<Other>>,
    /// The collision exceptions that have been made here: on which body, and for which.
    exceptions: RefCell<Vec<(InstanceId, Rid)>>,
}

struct Other {
    body: Gd<RigidBody3D>,
    rid: Rid,
    /// For part of a vehicle: its newest state, and the ticks from that to this tick's end.
    newest: Option<(KinematicState, f32)>,
    acceleration: Vec3,
    is_passed: bool,
}

impl Traffic {
    pub fn clear(&self) {
        self.others.take();
        if !self.exceptions.borrow().is_empty() {
            self.set_exceptions(&[]);
        }
    }

    /// The bodies that a replay must not meet where they were drawn.
    pub fn bodies(&self) -> Vec<BodyId> {
        self.others.borrow().iter().map(|other| body_id(other.rid)).collect()
    }

    /// The other vehicles, as the server had them when it ran this machine's `tick`.
    pub fn rivals(&self, tick: Tick, space: &Space, delta: f32) -> Vec<OtherVehicle> {
        let rival = |other: &Other| {
            let (newest, ticks) = other.newest.filter(|_| other.body.is_instance_valid())?;
            let lead = (ticks - network::now().saturating_sub(tick) as f32) * delta;
            let body = newest.ahead(lead.clamp(0.0, LONGEST_COAST)).into();
            Some(OtherVehicle {
                state: body,
                acceleration: other.acceleration,
                mass: other.body.get_mass(),
                shape: hull_of(&other.body, space),
            })
        };
        self.others.borrow().iter().filter_map(rival).collect()
    }

    pub fn update(&self, simulation: &Simulation, units: &[Rc<Unit>], space: &Space) {
        let Some(vehicle) = simulation.rig.body() else { return };
        let own: Vec<_> = units.iter().filter_map(|unit| unit.rig.body()).collect();
        let mut others = others_near(simulation, &vehicle, &own);
        // What it stands on stays solid.
        let is_underfoot = |other: &Other| {
            let stands = |unit: &Rc<Unit>| {
                let core = unit.rig.core.borrow();
                core.wheels
                    .iter()
                    .filter_map(|it| it.ground)
                    .any(|it| it.body == body_id(other.rid))
            };
            units.iter().any(stands)
        };
        let is_excepted_by_game = |other: &Other| {
            !self.exceptions.borrow().contains(&(vehicle.instance_id(), other.rid))
                && space.collision().are_excepted([vehicle.get_rid(), other.rid].map(body_id))
        };
        others.retain(|other| !is_underfoot(other) && !is_excepted_by_game(other));
        let passed = others.iter().filter(|other| other.is_passed);
        let wanted: Vec<_> = passed
            .flat_map(|other| own.iter().map(|body| (body.instance_id(), other.rid)))
            .collect();
        self.set_exceptions(&wanted);
        self.others.replace(others);
    }

    fn set_exceptions(&self, wanted: &[(InstanceId, Rid)]) {
        let (old, mut server) =
            (self.exceptions.replace(wanted.to_vec()), PhysicsServer3D::singleton());
        let rid_of = |id| Gd::<RigidBody3D>::try_from_instance_id(id).ok().map(|it| it.get_rid());
        for (own, other) in old.iter().filter(|pair| !wanted.contains(pair)) {
            if let Some(own) = rid_of(*own) {
                server.body_remove_collision_exception(own, *other);
            }
        }
        for (own, other) in wanted.iter().filter(|pair| !old.contains(pair)) {
            if let Some(own) = rid_of(*own) {
                server.body_add_collision_exception(own, *other);
            }
        }
    }
}

/// The parts of other vehicles, and the light bodies, that `vehicle` may meet.
fn others_near(
    simulation: &Simulation,
    vehicle: &Gd<RigidBody3D>,
    own: &[Gd<RigidBody3D>],
) -> Vec<Other> {
    let is_near = |body: &Gd<RigidBody3D>| {
        body.is_freeze_enabled()
            && body.get_collision_layer() & vehicle.get_collision_mask() != 0
            && body.get_global_position().distance_to(vehicle.get_global_position()) < RANGE
            && body.get_world_3d() == vehicle.get_world_3d()
            && !own.contains(body)
    };
    let movers = simulation.entity.network.observed_bodies().into_iter();
    let movers: Vec<_> = movers.filter_map(find_object).filter(is_near).collect();
    let mut others: Vec<_> = movers.iter().flat_map(parts_of).collect();
    for body in movers.into_iter().filter(|it| it.get_mass() < LIGHT * vehicle.get_mass()) {
        if others.iter().all(|other| other.body != body) {
            others.push(Other {
                rid: body.get_rid(),
                body,
                newest: None,
                acceleration: Vec3::ZERO,
                is_passed: true,
            });
        }
    }
    others
}

/// Each body of the train of `body`, if that is a vehicle.
fn parts_of(body: &Gd<RigidBody3D>) -> Vec<Other> {
    let Ok(vehicle) = body.clone().try_cast() else { return Vec::new() };
    let (simulation, delta) = (NsVehicle::simulation_of(&vehicle), network::delta());
    let Some((frame, ticks)) = simulation.entity.network.newest_state() else { return Vec::new() };
    let sample = Sample { from: frame.clone(), to: frame, fraction: 0.0, span: 0.0, beyond: 0.0 };
    let part = |(unit, moment): (&Rc<Unit>, ns_vehicle::network::PublicBodyState)| {
        let (body, real) =
            (unit.rig.body()?, moment.moving.ahead((ticks * delta).min(LONGEST_COAST)));
        let is_passed = real.position.distance(body.get_global_position().to_core()) > IN_PLACE;
        let acceleration = unit.rig.core.borrow().driving_acceleration();
        Some(Other {
            rid: body.get_rid(),
            body,
            newest: Some((moment.moving, ticks)),
            acceleration,
            is_passed,
        })
    };
    simulation
        .network
        .train
        .units()
        .iter()
        .zip(sample_assembly(&sample, delta))
        .filter_map(part)
        .collect()
}
