//! The characters and the providers that are in the tree. The runtime owns the one registry.

use std::cell::RefCell;
use std::rc::Weak;

use godot::prelude::*;
use ns_core::ObjectId;
use rustc_hash::FxHashMap;

use super::node::CharacterSimulation;

#[derive(Default)]
pub struct KccRegistry {
    /// The simulation of each `KCC`, by its node. Looking here is much faster than binding the node.
    pub characters: RefCell<FxHashMap<InstanceId, Weak<CharacterSimulation>>>,
    /// The providers, by the node of the body or area that they belong to.
    providers: RefCell<FxHashMap<InstanceId, Vec<ObjectId>>>,
}

impl KccRegistry {
    pub fn add_provider(&self, body: InstanceId, provider: ObjectId) {
        self.providers.borrow_mut().entry(body).or_default().push(provider);
    }

    pub fn remove_provider(&self, body: InstanceId, provider: ObjectId) {
        let mut providers = self.providers.borrow_mut();
        let Some(on_body) = providers.get_mut(&body) else { return };
        on_body.retain(|other| *other != provider);
        if on_body.is_empty() {
            providers.remove(&body);
        }
    }

    /// Appends to `list` the providers that act on any character that touches `body`.
    pub fn providers_on(&self, body: InstanceId, list: &mut Vec<ObjectId>) {
        if let Some(on_body) = self.providers.borrow().get(&body) {
            list.extend(on_body);
        }
    }
}
