//! Saves, loads, teleports and recovers a vehicle together with the bodies that it tows.

use std::f32::consts::FRAC_1_SQRT_2;
use std::rc::Rc;

use glam::Vec3;
use ns_collision::placement::{RecoverySearch, RecoveryWheel, RigidShape, VehiclePart};
use ns_net::level::{NodeNames, Saveable, ThingKind};
use ns_vehicle::{BodyState, Hitch, LoadError, SavedBody, SavedVehicle, teleport_assembly};

use super::{EngineBody, VehicleNode, VehicleSimulation, WheeledBody};
use crate::WorldSpace;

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
    pub fn save(&self) -> Option<SavedVehicle> {
        let trailers = self.towed().iter().filter_map(|trailer| trailer.save()).collect();
        Some(SavedVehicle { vehicle: self.body().save()?, trailers, orders: Vec::new() })
    }

    /// Restores the state that `bytes` hold. After an error nothing has changed.
    pub fn load(&self, bytes: &[u8]) -> Result<TrailerLoading, LoadError> {
        self.load_saved(SavedVehicle::from_bytes(bytes)?)
    }

    fn load_saved(&self, saved: SavedVehicle) -> Result<TrailerLoading, LoadError> {
        let SavedVehicle { vehicle, trailers, .. } = saved;
        let towed = self.towed();
        self.release_assembly();
        let state = self.body().vehicle.borrow_mut().load(vehicle)?;
        let mut pairs = towed.iter().zip(&trailers);
        let do_trailers_fit = towed.len() == trailers.len()
            && pairs.all(|(trailer, saved)| trailer.vehicle.borrow().check_fit(saved).is_ok());
        let is_complete = do_trailers_fit || trailers.is_empty();
        if do_trailers_fit {
            for (trailer, saved) in towed.iter().zip(trailers) {
                let state = trailer.vehicle.borrow_mut().load(saved)?;
                trailer.jump_to(&state);
                trailer.engine.reload_detached_wheels();
            }
        } else {
            self.teleport_trailers(&towed, &state);
        }
        self.apply_animation_mode();
        self.body().jump_to(&state);
        self.body().engine.reload_detached_wheels();
        self.node.restore_parts();
        Ok(if is_complete { TrailerLoading::Complete } else { TrailerLoading::Skipped })
    }

    /// Puts the vehicle at `target`, and brings its trailers along.
    pub fn teleport(&self, target: &BodyState) {
        let towed = self.towed();
        self.release_assembly();
        self.teleport_trailers(&towed, target);
        self.body().teleport(target);
        self.node.restore_parts();
    }

    /// Puts the assembly back on its wheels, at rest, at the nearest place that has room for it.
    /// Returns false, and changes nothing, if there is no such place.
    pub fn recover(&self, space: &dyn WorldSpace) -> bool {
        let assembly = self.update_assembly();
        let vehicle = assembly.first().and_then(|body| body.as_recovery_part(space));
        let Some(vehicle) = vehicle else { return false };
        let objects: Vec<_> = assembly.iter().filter_map(|body| body.engine.object()).collect();

        // The search needs each trailer after the body that tows it, which is how the hitches are
        // ordered. `order` holds each part's index in the assembly.
        let mut parts = vec![vehicle];
        let mut order = vec![0];
        for Hitch { ends: [a, b], is_hinge } in self.node.hitches(&objects) {
            let (front, rear) = if order.contains(&a.body) { (a, b) } else { (b, a) };
            if let Some(tractor) = order.iter().position(|body| *body == front.body)
                && !order.contains(&rear.body)
                && let Some(part) = assembly[rear.body].as_recovery_part(space)
            {
                let towed_by = Some((tractor, front.position));
                // A hinge lets the trailer swing only if its axis is nearer to upright than to level.
                let can_swing = !is_hinge || (front.rotation * Vec3::X).y.abs() > FRAC_1_SQRT_2;
                let fixed_rotation = (!can_swing).then(|| front.rotation * rear.rotation.inverse());
                parts.push(VehiclePart { towed_by, hitch: rear.position, fixed_rotation, ..part });
                order.push(rear.body);
            }
        }

        let engine = &self.body().engine;
        let up = (-engine.gravity()).normalize_or(Vec3::Y);
        let search = RecoverySearch { parts: &parts, mask: engine.mask(), up };
        let found = search.run(&mut |query, nearby| space.gather(query, nearby));
        let Some(poses) = found else { return false };
        self.release_assembly();
        for (index, (position, rotation)) in order.into_iter().zip(poses) {
            assembly[index].teleport(&BodyState { position, rotation, ..BodyState::default() });
        }
        self.node.restore_parts();
        true
    }

    /// The plain rigid bodies that are jointed to the vehicle or that its wheels carry, in the order of
    /// the scene.
    fn towed(&self) -> Vec<Rc<WheeledBody<N::Body>>> {
        let mut towed = self.update_assembly().iter().skip(1).cloned().collect();
        self.node.add_carried_bodies(&mut towed);
        // A trailer that has not been stepped yet must find its wheels' places before it is moved.
        towed.iter().for_each(|trailer| trailer.read_wheels());
        towed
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
            trailer.teleport(state);
        }
    }
}

impl<N: VehicleNode> Saveable for VehicleSimulation<N> {
    fn kind(&self) -> ThingKind {
        ThingKind::Vehicle
    }

    fn save_part(&self, names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        self.refresh();
        let mut saved = self.save().ok_or("it has been freed")?;
        let orders = self.node.driver_orders().into_iter();
        saved.orders = orders.map(|orders| orders.map(|node| names.name_of(node))).collect();
        Ok(saved.to_bytes())
    }

    fn load_part(&self, bytes: &[u8], names: &Rc<dyn NodeNames>) -> Result<(), String> {
        self.refresh();
        let refusal = |error: LoadError| format!("stays as it is: {error}");
        let mut saved = SavedVehicle::from_bytes(bytes).map_err(refusal)?;
        let orders = std::mem::take(&mut saved.orders).into_iter();
        let trailers = self.load_saved(saved).map_err(refusal)?;
        self.node.give_driver_orders(orders.map(|it| it.map(|name| names.find(&name))).collect());
        match trailers {
            TrailerLoading::Complete => Ok(()),
            TrailerLoading::Skipped => Err("tows other bodies than were saved".to_owned()),
        }
    }
}

impl<B: EngineBody> WheeledBody<B> {
    fn save(&self) -> Option<SavedBody> {
        let state = self.engine.state()?;
        self.engine.record_detached_wheels();
        Some(self.vehicle.borrow().save(state))
    }

    /// Puts the body at `target`, and forgets its motion so far.
    fn teleport(&self, target: &BodyState) {
        self.vehicle.borrow_mut().reset_motion();
        self.jump_to(target);
    }

    /// Moves the body in a jump, which neither the engine nor a client will smooth.
    fn jump_to(&self, state: &BodyState) {
        self.is_step_cancelled.set(true);
        let teleport_count = self.vehicle.borrow().teleport_count;
        self.vehicle.borrow_mut().teleport_count = teleport_count.wrapping_add(1);
        self.engine.set_state(state);
        self.engine.reset_interpolation();
    }

    /// The body's shapes and wheels, as a part that nothing tows.
    fn as_recovery_part(&self, space: &dyn WorldSpace) -> Option<VehiclePart> {
        let BodyState { position, rotation, .. } = self.engine.state()?;
        let body = self.engine.id()?;
        let shape = RigidShape { body, position, rotation, pieces: space.convex_shapes(body) };
        let wheels = (self.vehicle.borrow().attached_wheels())
            .map(|wheel| RecoveryWheel { hub: wheel.mount.position, radius: wheel.radius() })
            .collect();
        Some(VehiclePart { shape, wheels, towed_by: None, hitch: Vec3::ZERO, fixed_rotation: None })
    }
}
