//! Finds the bodies that can be relevant only together.
//!
//! A vehicle's frame holds the bodies that it tows, so a client gets all of them or none. Such a
//! set of bodies is an assembly. Two vehicles that tow the same body are in one assembly.
//!
//! An assembly is judged as one: it is enough that one of its bodies is near, and none of them may be
//! hidden. Scripts may run in each method here.

use std::rc::Rc;

use ns_core::{ObjectId, PeerId};

use crate::session::{Replica, Session};

/// A vehicle that tows something, and the bodies in its frame, which include itself.
#[derive(Clone)]
pub(super) struct Tractor {
    vehicle: Rc<Replica>,
    bodies: Vec<ObjectId>,
}

/// The tractors of one assembly.
pub(super) type Assembly = Rc<[Tractor]>;

impl Session {
    /// Finds the assemblies again. Joints come and go, so this is done before each snapshot.
    pub(super) fn update_assemblies(&self) {
        self.server.relevance.assemblies.borrow_mut().clear();
        if !self.limits_relevance() && !self.has_snapshot_budget() {
            return;
        }
        for vehicle in self.bodies().values() {
            let Some(simulation) = vehicle.simulation() else { continue };
            let mut bodies = simulation.towed_bodies();
            if !bodies.is_empty() {
                bodies.push(vehicle.node.get());
                self.add_tractor(Tractor { vehicle: vehicle.clone(), bodies });
            }
        }
    }

    /// Makes one assembly of `tractor` and of all the tractors that share a body with it.
    fn add_tractor(&self, tractor: Tractor) {
        let mut by_body = self.server.relevance.assemblies.borrow_mut();
        let mut tractors = vec![tractor.clone()];
        let sharing = tractor.bodies.iter().filter_map(|body| by_body.get(body));
        for other in sharing.flat_map(|assembly| assembly.iter()) {
            if !tractors.iter().any(|known| Rc::ptr_eq(&known.vehicle, &other.vehicle)) {
                tractors.push(other.clone());
            }
        }
        let assembly = Assembly::from(tractors);
        by_body.extend(bodies_of(&assembly).map(|body| (body, assembly.clone())));
    }

    /// The nearest body at or above `node` that is in an assembly.
    pub(super) fn assembly_body_above(&self, node: ObjectId) -> Option<ObjectId> {
        let assemblies = self.server.relevance.assemblies.borrow();
        if assemblies.is_empty() {
            return None;
        }
        self.tree.ancestry(node).find(|body| assemblies.contains_key(body))
    }

    /// The tractors of the assembly that `node` is on, if it is on one.
    pub(super) fn tractors_above(&self, node: ObjectId) -> Vec<Rc<Replica>> {
        let assemblies = self.server.relevance.assemblies.borrow();
        let assembly = self.assembly_body_above(node).and_then(|body| assemblies.get(&body));
        let tractors = assembly.into_iter().flat_map(|assembly| assembly.iter());
        tractors.map(|tractor| tractor.vehicle.clone()).collect()
    }

    /// Whether `node` is at or below a body of an assembly that `peer` may not be told of. A towed
    /// body need not be replicated by itself.
    pub(super) fn is_on_hidden_assembly(&self, node: ObjectId, peer: PeerId) -> bool {
        let Some(body) = self.assembly_body_above(node) else { return false };
        self.is_assembly_relevant(body, peer) == Some(false)
    }

    /// Whether `peer` may be told of `body`, as part of its assembly. It is `None` if it is in none.
    pub(super) fn is_assembly_relevant(&self, body: ObjectId, peer: PeerId) -> Option<bool> {
        let assembly = self.server.relevance.assemblies.borrow().get(&body)?.clone();
        let bodies = || bodies_of(&assembly).filter(|body| self.tree.is_in_tree(*body));
        let is_driven_by_peer = |body: ObjectId| {
            let mut tractors = assembly.iter().filter(|tractor| tractor.bodies.contains(&body));
            tractors.any(|tractor| tractor.vehicle.player() == Some(peer))
        };
        // A driver predicts all that the vehicle tows. A body that is itself a seat must be sent too.
        if is_driven_by_peer(body) || bodies().any(|body| self.depends_on(peer, body)) {
            return Some(true);
        }
        let was_relevant = !assembly.iter().any(|tractor| tractor.vehicle.is_hidden_from(peer));
        let is_near = |body: ObjectId| {
            let position = self.tree.pose(body).map(|pose| pose.translation.into());
            self.is_near(peer, position, was_relevant)
        };
        let is_allowed = |body: ObjectId| is_driven_by_peer(body) || self.is_allowed(body, peer);
        Some(bodies().any(is_near) && bodies().all(is_allowed))
    }
}

fn bodies_of(assembly: &[Tractor]) -> impl Iterator<Item = ObjectId> {
    assembly.iter().flat_map(|tractor| tractor.bodies.iter().copied())
}
