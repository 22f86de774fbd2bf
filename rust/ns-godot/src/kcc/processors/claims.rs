//! Keeps each processor that is local to its scene to one character.
//!
//! Instantiating a scene copies such resources, but `Node.duplicate()` shares them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use godot::prelude::*;

use crate::runtime;

/// The local processors that belong to a character. It is shared, since any thread may build a scene.
#[derive(Default)]
struct ClaimedProcessors(Mutex<BTreeSet<InstanceId>>);

fn with_claimed<R>(visit: impl FnOnce(&mut BTreeSet<InstanceId>) -> R) -> R {
    let claimed = runtime::shared_registry::<ClaimedProcessors>();
    visit(&mut claimed.0.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The local processors that one character has been given.
#[derive(Default)]
pub struct Claims(RefCell<Vec<InstanceId>>);

impl Claims {
    /// `processors`, with a copy in place of each local one that another character has.
    pub fn take(&self, processors: &VarArray) -> VarArray {
        self.release();
        let take_one = |value: Variant| {
            let local = value.try_to::<Gd<Resource>>().ok().filter(|it| it.is_local_to_scene());
            let Some(mut local) = local.filter(|it| !self.0.borrow().contains(&it.instance_id()))
            else {
                return value;
            };
            if with_claimed(|claimed| claimed.contains(&local.instance_id())) {
                local = local.duplicate_resource();
            }
            with_claimed(|claimed| claimed.insert(local.instance_id()));
            self.0.borrow_mut().push(local.instance_id());
            local.to_variant()
        };
        processors.iter_shared().map(take_one).collect()
    }

    fn release(&self) {
        for id in self.0.take() {
            with_claimed(|claimed| claimed.remove(&id));
        }
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        self.release();
    }
}
