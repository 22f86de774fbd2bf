//! Finds the bodies that can be relevant only together.
//!
//! A vehicle's frame holds the bodies that it tows, so a client gets all of them or none. Such a
//! set of bodies is an assembly. Two vehicles that tow the same body are in one assembly.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId};
use rustc_hash::FxHashMap;

use crate::session::Session;
use crate::session::replica::Replica;

/// A vehicle that tows something, and the bodies in its frame, which include itself.
#[derive(Clone)]
struct Tractor {
    replica: Weak<Replica>,
    bodies: Vec<ObjectId>,
}

pub(super) struct Assembly {
    tractors: Vec<Tractor>,
}

impl Assembly {
    pub fn bodies(&self) -> impl Iterator<Item = ObjectId> {
        self.tractors.iter().flat_map(|tractor| tractor.bodies.iter().copied())
    }

    /// Whether `body` is in the frame of a vehicle that `peer` controls.
    pub fn is_controlled_by(&self, peer: PeerId, body: ObjectId) -> bool {
        self.tractors.iter().any(|tractor| {
            tractor.bodies.contains(&body)
                && tractor.replica.upgrade().is_some_and(|vehicle| vehicle.player() == Some(peer))
        })
    }

    /// Whether the last snapshot for `peer` left the assembly out.
    pub fn is_hidden_from(&self, peer: PeerId) -> bool {
        let mut vehicles = self.tractors.iter().filter_map(|tractor| tractor.replica.upgrade());
        vehicles.any(|vehicle| vehicle.on_server.is_hidden_from(peer))
    }
}

/// The assembly of each body that is in one. A vehicle that tows nothing is in none.
#[derive(Default)]
pub(super) struct Assemblies(RefCell<FxHashMap<ObjectId, Rc<Assembly>>>);

impl Assemblies {
    pub fn of(&self, body: ObjectId) -> Option<Rc<Assembly>> {
        self.0.borrow().get(&body).cloned()
    }

    /// Makes one assembly of `tractor` and of all the tractors that share a body with it.
    fn add(&self, tractor: Tractor) {
        let mut by_body = self.0.borrow_mut();
        let mut tractors = vec![tractor.clone()];
        let sharing = tractor.bodies.iter().filter_map(|body| by_body.get(body));
        for other in sharing.flat_map(|assembly| &assembly.tractors) {
            if !tractors.iter().any(|known| known.replica.ptr_eq(&other.replica)) {
                tractors.push(other.clone());
            }
        }
        let assembly = Rc::new(Assembly { tractors });
        by_body.extend(assembly.bodies().map(|body| (body, assembly.clone())));
    }
}

impl Session {
    /// Finds the assemblies again. Joints come and go, so this is done before each snapshot.
    pub(super) fn update_assemblies(&self) {
        let assemblies = &self.server.relevance.assemblies;
        assemblies.0.borrow_mut().clear();
        if !self.limits_relevance() {
            return;
        }
        let replicas: Vec<_> = self.directory.borrow().bodies.values().cloned().collect();
        for replica in replicas {
            let Some(simulation) = replica.simulation() else { continue };
            let mut bodies = simulation.towed_bodies();
            if !bodies.is_empty() {
                bodies.push(replica.node.get());
                assemblies.add(Tractor { replica: Rc::downgrade(&replica), bodies });
            }
        }
    }

    /// The nearest body at or above `node` that is in an assembly, and that assembly.
    pub(super) fn assembly_above(&self, node: ObjectId) -> Option<(ObjectId, Rc<Assembly>)> {
        let assemblies = &self.server.relevance.assemblies;
        if assemblies.0.borrow().is_empty() {
            return None;
        }
        self.tree.ancestry(node).find_map(|body| Some((body, assemblies.of(body)?)))
    }
}
