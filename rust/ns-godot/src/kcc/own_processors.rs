//! A character's own processors: the array behind the property `processors`. Its other processors come
//! from the zones that it is in, and from modifiers.
//!
//! A script may edit that array in place, and nothing tells of it. So once a script has had the array, it
//! is compared with a copy before each use.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use ns_kcc::IdList;

use super::processors::ProcessorClaims;

#[derive(Default)]
pub struct OwnProcessors {
    array: RefCell<VarArray>,
    /// Copies any processor that is local to its scene, if another character has it already.
    claims: ProcessorClaims,
    /// Whether a script has had the array, and so may edit it.
    is_shared: Cell<bool>,
    cache: RefCell<Option<CachedList>>,
    revision: Cell<u64>,
}

/// The array as it was when it was last read.
struct CachedList {
    array: VarArray,
    /// The ids of the processors in it.
    ids: IdList,
}

impl OwnProcessors {
    /// The array itself, for a script to read or edit.
    pub fn share(&self) -> VarArray {
        self.is_shared.set(true);
        self.array.borrow().clone()
    }

    /// A new array of the same processors.
    pub fn copy(&self) -> VarArray {
        self.array.borrow().duplicate_shallow()
    }

    /// Takes a new array of these processors. Scripts may run, as the old processors are freed.
    pub fn replace(&self, processors: &VarArray) {
        let claimed = self.claims.claim(processors);
        self.is_shared.set(false);
        // The old array is dropped last, when nothing here is borrowed or out of date.
        let _old = self.array.replace(claimed);
        self.invalidate();
    }

    /// A number that rises whenever the array has changed, and on [`Self::invalidate`]. A sleeping
    /// character wakes when it does.
    pub fn revision(&self) -> u64 {
        self.detect_edit();
        self.revision.get()
    }

    /// The processors' ids. If they are not cached, `read` takes them from the array.
    pub fn ids(&self, read: impl FnOnce(&VarArray) -> IdList) -> IdList {
        self.detect_edit();
        if let Some(cache) = &*self.cache.borrow() {
            return IdList::from_slice(&cache.ids);
        }
        let array = self.copy();
        let ids = read(&array);
        self.cache.replace(Some(CachedList { array, ids: ids.clone() }));
        ids
    }

    /// Makes the next use read the array again.
    pub fn invalidate(&self) {
        self.revision.update(|revision| revision + 1);
        self.cache.take();
    }

    fn detect_edit(&self) {
        let differs = |cache: &CachedList| cache.array != *self.array.borrow();
        if self.is_shared.get() && self.cache.borrow().as_ref().is_some_and(differs) {
            self.invalidate();
        }
    }
}
