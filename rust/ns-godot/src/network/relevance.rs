//! Decides, on the server, which client is told of which node.
//!
//! A node is relevant to a client that controls it or depends on it. Otherwise all of these must hold:
//!
//! 1. It is within the relevance distance of something that the client controls.
//! 2. No `MultiplayerSynchronizer` hides it, or a node above it, from that client.
//! 3. If it is part of a mover, as a seat is of a car, that mover is relevant.
//! 4. The game's filter allows it.
//!
//! A vehicle and the bodies that it tows are judged as one: it is enough that one of them is near,
//! and none of them may be hidden.
//!
//! A node in snapshots is judged for each snapshot. Any other is judged before each message, and
//! also takes turns, so that a client gets its whole state again soon after it has become relevant.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use ns_net::Message;

use super::Traffic;
use super::assemblies::{Assemblies, Assembly};
use super::entity::Entity;
use super::hub::Hub;
use super::synchronizers::Synchronizers;
use crate::support::tree::lineage;

/// What is relevant stays so until it is this much beyond the relevance distance, as a factor.
const HYSTERESIS: f32 = 1.1;
/// How many nodes have their turn on one tick.
const TURNS: usize = 128;

/// What one client controls.
#[derive(Default)]
struct Viewer {
    /// Where those nodes are. A client that has lost them all keeps their last places.
    positions: Vec<Vector3>,
    /// The seats and zones that they are in.
    dependencies: Vec<InstanceId>,
    is_up_to_date: bool,
}

#[derive(Default)]
pub(super) struct Relevance {
    pub synchronizers: Synchronizers,
    pub assemblies: Assemblies,
    viewers: RefCell<BTreeMap<i32, Viewer>>,
    /// The serial number of the node whose turn is next.
    next_turn: Cell<u64>,
    /// Until anything has been limited, no node takes turns.
    has_been_limited: Cell<bool>,
}

impl Relevance {
    /// Forgets the last tick's findings, and all clients but `peers`.
    pub fn begin_tick(&self, peers: &[i32]) {
        self.synchronizers.begin_tick();
        self.viewers.borrow_mut().retain(|peer, viewer| {
            viewer.is_up_to_date = false;
            peers.contains(peer)
        });
    }
}

impl Hub {
    /// Whether anything may be kept from any client.
    pub fn limits_relevance(&self) -> bool {
        self.relevance_distance() > 0.0
            || self.filter.borrow().as_ref().is_some_and(Callable::is_valid)
            || self.relevance.synchronizers.can_hide(self)
    }

    /// Whether `peer` may be told of a linked node. Scripts may run.
    pub fn is_relevant(&self, entity: &Entity, peer: i32) -> bool {
        if !self.limits_relevance() {
            return true;
        }
        let was_relevant = !entity.is_hidden_from(peer);
        let (Some(node), Some(replica)) = (entity.node(), entity.replica()) else {
            return was_relevant || entity.player() == Some(peer);
        };
        if entity.player() == Some(peer) || self.depends_on(peer, &node) {
            return true;
        }
        let is_part = entity.traffic.get() != Traffic::Mover;
        if !is_part && let Some(assembly) = self.relevance.assemblies.of(&node) {
            return self.is_relevant_in(&assembly, node.instance_id(), peer);
        }
        let margin = if was_relevant { HYSTERESIS } else { 1.0 };
        if !self.is_near(peer, entity.position(), margin)
            || self.relevance.synchronizers.hide(self, &node, peer)
            || is_part && self.is_on_hidden_assembly(&node, peer)
            || !node.is_instance_valid()
        {
            return false;
        }
        let object = replica.object().unwrap_or_else(|| node.clone());
        match is_part.then(|| self.mover_above(&node)).flatten() {
            Some(mover) if mover.node().as_ref() == Some(&object) => self.is_relevant(&mover, peer),
            Some(mover) => self.is_relevant(&mover, peer) && self.filter_allows(peer, &object),
            None => self.filter_allows(peer, &object),
        }
    }

    /// Whether the state of another node may name `node` to `peer`. Scripts may run.
    pub fn may_name(&self, node: &Gd<Node>, peer: i32) -> bool {
        if !self.limits_relevance() || self.depends_on(peer, node) {
            return true;
        }
        match self.linked_above(node, |_| true) {
            Some(entity) if entity.node().as_ref() == Some(node) => self.is_relevant(&entity, peer),
            entity => {
                !self.relevance.synchronizers.hide(self, node, peer)
                    && !self.is_on_hidden_assembly(node, peer)
                    && entity.is_none_or(|entity| self.is_relevant(&entity, peer))
            }
        }
    }

    /// Whether `peer` may be told that a node at `position` has been removed from `holder`, which
    /// stands in for it. Scripts may run.
    pub fn may_tell_of_removal(
        &self,
        holder: &Gd<Node>,
        position: Option<Vector3>,
        peer: i32,
    ) -> bool {
        if self.mover_above(holder).is_some() || self.relevance.assemblies.above(holder).is_some() {
            // The place has moved since.
            return self.may_name(holder, peer);
        }
        self.is_near(peer, position, 1.0)
            && !self.relevance.synchronizers.hide(self, holder, peer)
            && self.filter_allows(peer, holder)
    }

    /// Whether a message of `entity` may go to `peer` now. If not, that client hears no more of the
    /// node until its turn finds it relevant. Scripts may run.
    pub fn lets_message_pass(&self, entity: &Entity, peer: i32) -> bool {
        if entity.is_hidden_from(peer) {
            return false;
        }
        let is_relevant = self.is_relevant(entity, peer);
        if !is_relevant && let Some(slot) = entity.slot_of(peer) {
            self.relevance.has_been_limited.set(true);
            entity.set_hidden_from(peer, true);
            self.post(peer, Message::Hidden(slot));
        }
        is_relevant
    }

    /// Judges the next few nodes that do not travel in snapshots. Scripts may run.
    pub fn take_relevance_turns(&self) {
        if !self.relevance.has_been_limited.get() && !self.limits_relevance() {
            return;
        }
        let due: Vec<_> = {
            let directory = self.directory.borrow();
            let mut rest = directory.all.range(self.relevance.next_turn.get()..);
            let due = rest.by_ref().take(TURNS).map(|(_, entity)| entity.clone()).collect();
            self.relevance.next_turn.set(rest.next().map_or(0, |(serial, _)| *serial));
            due
        };
        for entity in due.iter().filter(|entity| entity.traffic.get() == Traffic::Mail) {
            for peer in entity.subscribed_peers() {
                if entity.is_hidden_from(peer) {
                    self.reveal_if_relevant(entity, peer);
                } else {
                    self.lets_message_pass(entity, peer);
                }
            }
        }
    }

    /// Sends a hidden node's whole state to `peer`, if it has become relevant. Scripts may run.
    pub fn reveal_if_relevant(&self, entity: &Entity, peer: i32) {
        if entity.is_hidden_from(peer) && self.is_relevant(entity, peer) {
            entity.set_hidden_from(peer, false);
            entity.replica().inspect(|replica| replica.subscribed(peer));
        }
    }

    /// Whether `peer` may be told of `body`, which is in `assembly`. Scripts may run.
    fn is_relevant_in(&self, assembly: &Assembly, body: InstanceId, peer: i32) -> bool {
        // A driver predicts all that the vehicle tows. A body that is itself a seat must be sent too.
        let is_needed = |body: Gd<Node3D>| self.depends_on(peer, &body.upcast());
        if assembly.is_controlled_by(peer, body) || assembly.bodies().any(is_needed) {
            return true;
        }
        let margin = if assembly.is_hidden_from(peer) { 1.0 } else { HYSTERESIS };
        let is_near =
            |body: Gd<Node3D>| self.is_near(peer, Some(body.get_global_position()), margin);
        let is_allowed = |body: Gd<Node>| {
            assembly.is_controlled_by(peer, body.instance_id())
                || !self.relevance.synchronizers.hide(self, &body, peer)
                    && self.filter_allows(peer, &body)
        };
        assembly.bodies().any(is_near) && assembly.bodies().map(Gd::upcast).all(is_allowed)
    }

    /// Whether `node` is at or below a body of an assembly that `peer` may not be told of. A towed
    /// body need not be a mover itself. Scripts may run.
    fn is_on_hidden_assembly(&self, node: &Gd<Node>, peer: i32) -> bool {
        let above = node.is_instance_valid().then(|| self.relevance.assemblies.above(node));
        above.flatten().is_some_and(|(body, assembly)| !self.is_relevant_in(&assembly, body, peer))
    }

    fn relevance_distance(&self) -> f32 {
        self.settings.with(|settings| settings.relevance_distance)
    }

    /// A node with no position is near everyone.
    fn is_near(&self, peer: i32, position: Option<Vector3>, margin: f32) -> bool {
        let reach = self.relevance_distance() * margin;
        let Some(position) = position.filter(|_| reach > 0.0) else { return true };
        self.with_viewer(peer, |viewer| {
            viewer.positions.iter().any(|own| own.distance_to(position) <= reach)
        })
    }

    fn depends_on(&self, peer: i32, node: &Gd<Node>) -> bool {
        self.with_viewer(peer, |viewer| viewer.dependencies.contains(&node.instance_id()))
    }

    fn filter_allows(&self, peer: i32, node: &Gd<Node>) -> bool {
        let Some(filter) = self.filter.borrow().clone().filter(Callable::is_valid) else {
            return true;
        };
        // A script that fails returns null, so only `true` passes.
        node.is_instance_valid()
            && filter.call(&[peer.to_variant(), node.to_variant()]) == true.to_variant()
    }

    fn mover_above(&self, node: &Gd<Node>) -> Option<Rc<Entity>> {
        self.linked_above(node, |entity| entity.traffic.get() == Traffic::Mover)
    }

    /// The nearest linked node that `fits`, at or above `node`.
    fn linked_above(&self, node: &Gd<Node>, fits: fn(&Entity) -> bool) -> Option<Rc<Entity>> {
        let directory = self.directory.borrow();
        let linked = |above: Gd<Node>| directory.by_node.get(&above.instance_id());
        lineage(Some(node.clone())).filter_map(linked).find(|entity| fits(entity)).cloned()
    }

    fn with_viewer<R>(&self, peer: i32, read: impl FnOnce(&Viewer) -> R) -> R {
        let viewers = &self.relevance.viewers;
        if !viewers.borrow().get(&peer).is_some_and(|viewer| viewer.is_up_to_date) {
            self.update_viewer(peer);
        }
        read(viewers.borrow_mut().entry(peer).or_default())
    }

    /// It goes by what the server has given the client, not by the nodes that the client asks for.
    fn update_viewer(&self, peer: i32) {
        let mut controlled: Vec<_> = self.directory.borrow().playable.values().cloned().collect();
        controlled.retain(|entity| entity.player() == Some(peer));
        let positions: Vec<_> = controlled.iter().filter_map(|entity| entity.position()).collect();
        let replicas = controlled.iter().filter_map(|entity| entity.replica());
        let dependencies = replicas.flat_map(|replica| replica.dependencies()).collect();
        let mut viewers = self.relevance.viewers.borrow_mut();
        let viewer = viewers.entry(peer).or_default();
        viewer.dependencies = dependencies;
        viewer.is_up_to_date = true;
        if !positions.is_empty() {
            viewer.positions = positions;
        }
    }
}
