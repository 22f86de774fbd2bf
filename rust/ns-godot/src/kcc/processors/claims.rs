//! Keeps each processor that is local to its scene from being shared by two characters.
//!
//! Instantiating a scene copies such resources, but `Node.duplicate()` does not. So each character claims
//! the local processors that it is given. It gets a copy of any that another character has claimed.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use godot::prelude::*;

use crate::runtime;

/// The local processors that any character has claimed. All threads share it, since any thread may build
/// a scene.
#[derive(Default)]
struct ClaimedProcessors(Mutex<BTreeSet<InstanceId>>);

fn with_claimed<R>(visit: impl FnOnce(&mut BTreeSet<InstanceId>) -> R) -> R {
    let claimed = runtime::shared_registry::<ClaimedProcessors>();
    visit(&mut claimed.0.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The local processors that one character has claimed.
#[derive(Default)]
pub struct ProcessorClaims(RefCell<Vec<InstanceId>>);

impl ProcessorClaims {
    /// Gives up the old claims, and returns a new array of `processors` or their copies.
    pub fn claim(&self, processors: &VarArray) -> VarArray {
        self.release();
        processors.iter_shared().map(|value| self.claim_one(value)).collect()
    }

    fn claim_one(&self, value: Variant) -> Variant {
        let Ok(mut resource) = value.try_to::<Gd<Resource>>() else { return value };
        if !resource.is_local_to_scene() || self.0.borrow().contains(&resource.instance_id()) {
            return value;
        }
        if with_claimed(|claimed| claimed.contains(&resource.instance_id())) {
            resource = resource.duplicate_resource();
        }
        with_claimed(|claimed| claimed.insert(resource.instance_id()));
        self.0.borrow_mut().push(resource.instance_id());
        resource.to_variant()
    }

    fn release(&self) {
        for id in self.0.take() {
            with_claimed(|claimed| claimed.remove(&id));
        }
    }
}

impl Drop for ProcessorClaims {
    fn drop(&mut self) {
        self.release();
    }
}
