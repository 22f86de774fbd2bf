//! How the driver's copy meets the bodies that its client shows in the past, where they are frozen.
//!
//! Another vehicle is solid there only while it stands still. A moving one is metres from where the
//! server has it, and a light body would stop the driver like a wall, so the engine lets the driver
//! pass through both. In a replay, other vehicles stand where the server had them, and give way.

use std::cell::RefCell;
use std::rc::Rc;

use glam::Vec3;
use ns_collision::BodyId;
use ns_core::Sample;
use ns_net::KinematicState;
use ns_vehicle::network::{OtherVehicle, sample_assembly};

use super::assembly::Assembly;
use super::{EngineBody, FrozenBody, VehicleNode, VehicleSimulation, VehicleSpace, WheeledBody};

/// A body that is farther than this cannot be hit before the server has told of it, in metres.
const RANGE: f32 = 60.0;
/// A vehicle that is drawn this near to where it really is stands still, in metres.
const STANDING_DISTANCE: f32 = 0.1;
/// A body with less than this fraction of the vehicle's mass is light.
const LIGHT_MASS_FRACTION: f32 = 0.25;
/// No other vehicle is extrapolated for longer than this, in seconds.
const MAX_EXTRAPOLATION: f32 = 1.0;

/// The frozen bodies round the driver's copy.
#[derive(Default)]
pub(super) struct Traffic<B> {
    bodies: RefCell<Vec<TrafficBody<B>>>,
    /// The collision exceptions that have been made here.
    exceptions: RefCell<Vec<Exception<B>>>,
}

struct TrafficBody<B> {
    id: BodyId,
    /// Whether the driver passes through the body where it is drawn.
    is_passed_through: bool,
    /// `None` for a light body, which a replay leaves out.
    vehicle: Option<ObservedVehicle<B>>,
}

/// One body of another player's assembly.
struct ObservedVehicle<B> {
    body: Rc<WheeledBody<B>>,
    /// Its newest state from the server.
    newest: KinematicState,
    /// The ticks from that state to the end of this tick.
    age: f32,
    acceleration: Vec3,
}

/// Lets one of the driver's bodies pass through another body.
struct Exception<B> {
    own: Rc<WheeledBody<B>>,
    other: BodyId,
}

impl<B> PartialEq for Exception<B> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.own, &other.own) && self.other == other.other
    }
}

impl<B: EngineBody> Traffic<B> {
    /// Forgets the bodies, and removes the exceptions.
    pub fn clear(&self) {
        self.bodies.take();
        self.set_exceptions(Vec::new());
    }

    /// The bodies that a replay must not hit where they were drawn.
    pub fn body_ids(&self) -> Vec<BodyId> {
        self.bodies.borrow().iter().map(|body| body.id).collect()
    }

    /// The other vehicles, as the server had them when it ran this machine's tick of `ticks_ago`.
    pub fn other_vehicles(
        &self,
        ticks_ago: u32,
        space: &dyn VehicleSpace,
        delta: f32,
    ) -> Vec<OtherVehicle> {
        let mut others = Vec::new();
        for body in self.bodies.borrow().iter() {
            if let Some(vehicle) = &body.vehicle
                && vehicle.body.engine.id().is_some()
            {
                let seconds = (vehicle.age - ticks_ago as f32) * delta;
                others.push(OtherVehicle {
                    state: vehicle.newest.ahead(seconds.clamp(0.0, MAX_EXTRAPOLATION)).into(),
                    acceleration: vehicle.acceleration,
                    mass: vehicle.body.engine.loads().mass,
                    shape: vehicle.body.shape(space),
                });
            }
        }
        others
    }

    fn set_exceptions(&self, wanted: Vec<Exception<B>>) {
        let old = self.exceptions.take();
        for exception in old.iter().filter(|exception| !wanted.contains(exception)) {
            exception.own.engine.set_collision_exception(exception.other, false);
        }
        for exception in wanted.iter().filter(|exception| !old.contains(exception)) {
            exception.own.engine.set_collision_exception(exception.other, true);
        }
        self.exceptions.replace(wanted);
    }
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// Finds the traffic round the `assembly`, and lets its bodies pass through what they must.
    pub(super) fn update_traffic(&self, assembly: &Assembly<N::Body>, space: &dyn VehicleSpace) {
        let Some(own_id) = self.body().engine.id() else { return };
        let is_under_wheels = |id: BodyId| {
            assembly.iter().any(|own| {
                let wheels = &own.vehicle.borrow().wheels;
                wheels.iter().filter_map(|wheel| wheel.ground).any(|ground| ground.body == id)
            })
        };
        let is_excepted_by_game = |other: BodyId| {
            let exception = Exception { own: self.body().clone(), other };
            !self.traffic.exceptions.borrow().contains(&exception)
                && space.are_excepted([own_id, other])
        };
        let mut bodies = self.find_traffic(assembly);
        bodies.retain(|body| !is_under_wheels(body.id) && !is_excepted_by_game(body.id));

        let mut exceptions = Vec::new();
        for body in bodies.iter().filter(|body| body.is_passed_through) {
            for own in assembly.iter().cloned() {
                exceptions.push(Exception { own, other: body.id });
            }
        }
        self.traffic.set_exceptions(exceptions);
        self.traffic.bodies.replace(bodies);
    }

    /// The bodies of other vehicles, and the light bodies, that this vehicle may hit.
    fn find_traffic(&self, assembly: &Assembly<N::Body>) -> Vec<TrafficBody<N::Body>> {
        let engine = &self.body().engine;
        let may_hit = |other: &FrozenBody<N>| {
            other.layer & engine.mask() != 0
                && other.position.distance(engine.node_position()) < RANGE
                && assembly.iter().all(|own| own.engine.id() != Some(other.id))
        };
        let observed = self.entity.network.observed_bodies().into_iter();
        let near: Vec<_> =
            observed.filter_map(|object| self.node.frozen_body(object)).filter(may_hit).collect();

        let mut bodies = Vec::new();
        for vehicle in near.iter().filter_map(|other| other.vehicle.as_ref()) {
            bodies.extend(vehicle.as_traffic());
        }
        for other in near {
            let is_light = other.mass < LIGHT_MASS_FRACTION * engine.loads().mass;
            if is_light && bodies.iter().all(|body| body.id != other.id) {
                bodies.push(TrafficBody { id: other.id, is_passed_through: true, vehicle: None });
            }
        }
        bodies
    }

    /// Each body of this observed assembly, as another driver's copy meets it.
    fn as_traffic(&self) -> Vec<TrafficBody<N::Body>> {
        let network = &self.entity.network;
        let Some((frame, age)) = network.newest_state() else { return Vec::new() };
        let delta = network.tick_duration();
        let sample =
            Sample { from: frame.clone(), to: frame, fraction: 0.0, span: 0.0, beyond: 0.0 };
        let mut bodies = Vec::new();
        for (body, public) in self.assembly().iter().cloned().zip(sample_assembly(&sample, delta)) {
            let Some(id) = body.engine.id() else { continue };
            let present = public.moving.ahead((age * delta).min(MAX_EXTRAPOLATION));
            let is_moving =
                present.position.distance(body.engine.node_position()) > STANDING_DISTANCE;
            let acceleration = body.vehicle.borrow().driving_acceleration();
            let vehicle = ObservedVehicle { body, newest: public.moving, age, acceleration };
            bodies.push(TrafficBody { id, is_passed_through: is_moving, vehicle: Some(vehicle) });
        }
        bodies
    }
}
