//! Saves, loads and teleports a vehicle together with the bodies that it tows.
//!
//! Each method takes `towed`: the plain rigid bodies that are jointed to the vehicle or that its
//! wheels carry, in the order of the scene.

use std::rc::Rc;

use ns_vehicle::wheeled_body::{EngineBody, WheeledBody};
use ns_vehicle::{BodyState, LoadError, SavedBody, SavedVehicle, teleport_assembly};

use super::{AssemblyBody, VehicleNode, VehicleSimulation};

/// What became of the trailers in a saved state that has been loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrailerLoading {
    /// Each trailer in the state was loaded, or the state had none.
    Complete,
    /// The state's trailers did not match the vehicle's, which were only teleported along.
    Skipped,
}

impl<N: VehicleNode> VehicleSimulation<N> {
    /// The whole state, unless the vehicle has been freed.
    pub fn save(&self, towed: &[Rc<WheeledBody<N::Body>>]) -> Option<SavedVehicle> {
        let vehicle = save_body(self.body())?;
        let trailers = towed.iter().filter_map(|trailer| save_body(trailer)).collect();
        Some(SavedVehicle { vehicle, trailers })
    }

    /// Restores a saved state. After an error nothing has changed.
    pub fn load(
        &self,
        SavedVehicle { vehicle, trailers }: SavedVehicle,
        towed: &[Rc<WheeledBody<N::Body>>],
    ) -> Result<TrailerLoading, LoadError> {
        let state = self.body().vehicle.borrow_mut().load(vehicle)?;
        let mut pairs = towed.iter().zip(&trailers);
        let do_trailers_fit = towed.len() == trailers.len()
            && pairs.all(|(trailer, saved)| trailer.vehicle.borrow().check_fit(saved).is_ok());
        let is_complete = do_trailers_fit || trailers.is_empty();
        if do_trailers_fit {
            for (trailer, saved) in towed.iter().zip(trailers) {
                let state = trailer.vehicle.borrow_mut().load(saved)?;
                move_body(trailer, &state);
                trailer.engine.reload_detached_wheels();
            }
        } else {
            self.teleport_trailers(towed, &state);
        }
        self.apply_animation_mode();
        move_body(self.body(), &state);
        self.body().engine.reload_detached_wheels();
        self.node.restore_parts();
        Ok(if is_complete { TrailerLoading::Complete } else { TrailerLoading::Skipped })
    }

    /// Puts the vehicle at `target`, and brings its trailers along.
    pub fn teleport(&self, target: &BodyState, towed: &[Rc<WheeledBody<N::Body>>]) {
        self.teleport_trailers(towed, target);
        teleport_body(self.body(), target);
        self.node.restore_parts();
    }

    /// Moves the trailers to where they belong once the vehicle is at `target`. The vehicle itself
    /// must not have been moved yet.
    fn teleport_trailers(&self, towed: &[Rc<WheeledBody<N::Body>>], target: &BodyState) {
        let bodies = || [self.body()].into_iter().chain(towed);
        let states: Option<Vec<_>> = bodies().map(|body| body.engine.state()).collect();
        let Some(states) = states else { return };
        let objects: Vec<_> = bodies().filter_map(|body| body.engine.object()).collect();
        let has_wheels = |index: usize| !towed[index - 1].vehicle.borrow().wheels.is_empty();
        let moved = teleport_assembly(&states, has_wheels, &self.node.hitches(&objects), target);
        for (trailer, state) in towed.iter().zip(&moved[1..]) {
            teleport_body(trailer, state);
        }
    }
}

fn save_body(body: &WheeledBody<impl AssemblyBody>) -> Option<SavedBody> {
    let state = body.engine.state()?;
    body.engine.record_detached_wheels();
    Some(body.vehicle.borrow().save(state))
}

/// Puts one body at `target`, and forgets its motion so far.
pub fn teleport_body(body: &WheeledBody<impl AssemblyBody>, target: &BodyState) {
    body.vehicle.borrow_mut().reset_motion();
    move_body(body, target);
}

/// Moves a body in a jump, which neither the engine nor a client will smooth.
fn move_body(body: &WheeledBody<impl AssemblyBody>, state: &BodyState) {
    body.cancel_step();
    let teleport_count = body.vehicle.borrow().teleport_count;
    body.vehicle.borrow_mut().teleport_count = teleport_count.wrapping_add(1);
    body.engine.set_state(state);
    body.engine.reset_interpolation();
}
