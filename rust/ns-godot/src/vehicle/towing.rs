//! Saves, loads and moves a vehicle together with the bodies that it tows.

use std::rc::Rc;

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_vehicle::{BodyState, LoadError, SavedBody, teleport_assembly};

use super::body;
use super::rig::Rig;
use super::simulation::Simulation;

/// One body that a vehicle tows.
pub struct Towed {
    rig: Rc<Rig>,
    body: Gd<RigidBody3D>,
}

impl Simulation {
    /// The plain rigid bodies that hang on the vehicle by joints or stand on its wheels, in the
    /// order of the scene.
    pub fn towed(&self) -> Vec<Towed> {
        let Some(node) = self.node() else { return Vec::new() };
        let mut rigs = self.jointed_rigs();
        for trailer in self.attachments.trailers(&node, &self.rig) {
            if !rigs.iter().any(|known| Rc::ptr_eq(known, &trailer)) {
                rigs.push(trailer);
            }
        }
        let mut towed: Vec<_> =
            rigs.into_iter().filter_map(|rig| Some(Towed { body: rig.body()?, rig })).collect();
        if towed.iter().all(|it| it.body.is_inside_tree()) {
            towed.sort_by(|a, b| {
                a.body.is_greater_than(&b.body).cmp(&b.body.is_greater_than(&a.body))
            });
        }
        towed
    }

    /// Moves `towed` to where they belong once the vehicle is at `to`. Call it before the vehicle
    /// itself is moved.
    pub fn bring_along(&self, towed: &[Towed], to: &BodyState) {
        let Some(vehicle) = self.rig.body() else { return };
        let mut bodies = vec![vehicle];
        bodies.extend(towed.iter().map(|it| it.body.clone()));
        let ids: Vec<_> = bodies.iter().map(Gd::instance_id).collect();
        let states: Vec<_> = bodies.iter_mut().map(body::state).collect();
        let has_wheels = |index: usize| !towed[index - 1].rig.links().is_empty();
        let moved = teleport_assembly(&states, has_wheels, &self.hitches(&ids), to);
        for (towed, state) in towed.iter().zip(&moved[1..]) {
            towed.rig.teleport(state);
        }
    }
}

impl Towed {
    pub fn save(&self) -> Option<SavedBody> {
        self.rig.save()
    }

    /// Whether there is a state for each of `towed`, with as many wheels.
    pub fn all_fit(towed: &[Self], saved: &[SavedBody]) -> bool {
        let fits = |(it, saved): (&Self, _)| it.rig.core.borrow().check_fit(saved).is_ok();
        towed.len() == saved.len() && towed.iter().zip(saved).all(fits)
    }

    pub fn load(&self, saved: SavedBody) -> Result<(), LoadError> {
        let state = self.rig.core.borrow_mut().load(saved)?;
        self.rig.adopt_loaded(&state);
        Ok(())
    }
}

impl Rig {
    /// The state of the body and its wheels, unless the body has gone.
    pub fn save(&self) -> Option<SavedBody> {
        let body = body::state(&mut self.body()?);
        self.note_loose_wheels();
        Some(self.core.borrow().save(body))
    }

    /// Makes the body and the loose wheels agree with a state that the core has just loaded.
    pub fn adopt_loaded(&self, state: &BodyState) {
        self.put_at(state);
        for link in self.links() {
            link.follow_loss();
            link.visual.drop_loose();
        }
    }

    /// Puts the body at `to`, and forgets its motion so far.
    pub fn teleport(&self, to: &BodyState) {
        self.core.borrow_mut().reset_motion();
        self.put_at(to);
    }

    fn put_at(&self, state: &BodyState) {
        self.note_move();
        self.note_teleport();
        if let Some(mut body) = self.body() {
            body::place(&mut body, state);
            body.reset_physics_interpolation();
        }
    }
}
