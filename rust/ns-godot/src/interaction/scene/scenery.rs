//! The bodies near a user that have nothing to do with any actor.
//!
//! The engine's overlap query reports each triangle and each shape of the level, which takes far longer
//! than the rest of an aim assist. So a body that has turned out to be scenery is left out of the user's
//! later queries. It can stop being scenery only if an actor arrives, or if it moves in the tree.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use godot::prelude::*;

use crate::interaction::registry;
use crate::support::connection::SignalConnection;

/// The list starts anew at this length, since most of it is then far behind the user.
const MAX_BODIES: usize = 512;

#[derive(Default)]
pub struct Scenery {
    bodies: Vec<Rid>,
    exit_listeners: Vec<SignalConnection>,
    has_any_left: Arc<AtomicBool>,
    /// The registry's `host_revision` when the list was begun.
    host_revision: u64,
}

impl Scenery {
    /// Empties the list if any of it may be out of date. Returns whether it did.
    pub fn forget_if_outdated(&mut self) -> bool {
        let host_revision = registry::get().host_revision.get();
        let is_outdated = self.host_revision != host_revision
            || self.has_any_left.load(Ordering::Relaxed)
            || self.bodies.len() >= MAX_BODIES;
        if is_outdated {
            *self = Self { host_revision, ..Self::default() };
        }
        is_outdated
    }

    pub fn bodies(&self) -> &[Rid] {
        &self.bodies
    }

    /// Adds a body, with its node if it has one.
    pub fn add(&mut self, body: Rid, node: Option<&Gd<Node>>) {
        self.bodies.push(body);
        if let Some(node) = node {
            let has_left = self.has_any_left.clone();
            let on_exit = move |_: &[&Variant]| has_left.store(true, Ordering::Relaxed);
            self.exit_listeners.push(SignalConnection::new(node, "tree_exiting", on_exit));
        }
    }
}
