//! Which bodies are relevant only together, on the server.
//!
//! A vehicle's frame holds the bodies that it tows, so a client gets all of them or none. Such a
//! set of bodies is an assembly. Two vehicles that tow the same body are in one assembly.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::entity::Entity;
use super::hub::Hub;
use crate::support::tree::lineage;

/// A vehicle, and the bodies in its frame: itself, and those that it tows.
#[derive(Clone)]
struct Tractor {
    entity: Weak<Entity>,
    bodies: Vec<InstanceId>,
}

pub(super) struct Assembly {
    tractors: Vec<Tractor>,
}

impl Assembly {
    /// The bodies that are in the tree.
    pub fn bodies(&self) -> impl Iterator<Item = Gd<Node3D>> {
        let bodies = self.ids().filter_map(|id| Gd::<Node3D>::try_from_instance_id(id).ok());
        bodies.filter(|body| body.is_inside_tree())
    }

    /// Whether `body` is in the frame of a vehicle that `peer` controls.
    pub fn is_controlled_by(&self, peer: i32, body: InstanceId) -> bool {
        self.tractors.iter().any(|tractor| {
            tractor.bodies.contains(&body)
                && tractor.entity.upgrade().is_some_and(|entity| entity.player() == Some(peer))
        })
    }

    /// Whether the last snapshot for `peer` left it out.
    pub fn is_hidden_from(&self, peer: i32) -> bool {
        let mut vehicles = self.tractors.iter().filter_map(|tractor| tractor.entity.upgrade());
        vehicles.any(|vehicle| vehicle.is_hidden_from(peer))
    }

    fn ids(&self) -> impl Iterator<Item = InstanceId> {
        self.tractors.iter().flat_map(|tractor| tractor.bodies.iter().copied())
    }
}

/// The assembly of each body that is in one. A vehicle that tows nothing is in none.
#[derive(Default)]
pub(super) struct Assemblies(RefCell<FxHashMap<InstanceId, Rc<Assembly>>>);

impl Assemblies {
    pub fn of(&self, body: &Gd<Node>) -> Option<Rc<Assembly>> {
        self.0.borrow().get(&body.instance_id()).cloned()
    }

    /// The nearest body at or above `node` that is in an assembly, and that assembly.
    pub fn above(&self, node: &Gd<Node>) -> Option<(InstanceId, Rc<Assembly>)> {
        if self.0.borrow().is_empty() {
            return None;
        }
        lineage(Some(node.clone())).find_map(|body| Some((body.instance_id(), self.of(&body)?)))
    }

    /// Finds the assemblies anew. Call it before each snapshot, as joints come and go.
    pub fn update(&self, hub: &Hub) {
        self.0.borrow_mut().clear();
        if !hub.limits_relevance() {
            return;
        }
        let movers: Vec<_> = hub.directory.borrow().movers.values().cloned().collect();
        for mover in movers {
            let mut bodies = mover.replica().map(|it| it.towed_bodies()).unwrap_or_default();
            if !bodies.is_empty() {
                bodies.extend(mover.node.get());
                self.add(Tractor { entity: Rc::downgrade(&mover), bodies });
            }
        }
    }

    /// Makes one assembly of `tractor` and of all that share a body with it.
    fn add(&self, tractor: Tractor) {
        let mut by_body = self.0.borrow_mut();
        let mut tractors = vec![tractor.clone()];
        let sharing = tractor.bodies.iter().filter_map(|body| by_body.get(body));
        for other in sharing.flat_map(|assembly| &assembly.tractors) {
            if !tractors.iter().any(|known| known.entity.ptr_eq(&other.entity)) {
                tractors.push(other.clone());
            }
        }
        let assembly = Rc::new(Assembly { tractors });
        by_body.extend(assembly.ids().map(|body| (body, assembly.clone())));
    }
}
