//! A character's own processors, in an array that scripts may edit in place.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use ns_core::ObjectId;
use smallvec::SmallVec;

use super::processors::Claims;

#[derive(Default)]
pub struct OwnProcessors {
    array: RefCell<VarArray>,
    claims: Claims,
    /// A script has had the array, and nothing tells of what it does with it.
    is_lent: Cell<bool>,
    /// A copy of the array as it was last read, and the processors in it.
    read: RefCell<Option<(VarArray, SmallVec<[ObjectId; 8]>)>>,
    edition: Cell<u64>,
}

impl OwnProcessors {
    /// The array itself, for a script.
    pub fn lend(&self) -> VarArray {
        self.is_lent.set(true);
        self.array.borrow().clone()
    }

    pub fn copy(&self) -> VarArray {
        self.array.borrow().duplicate_shallow()
    }

    pub fn replace(&self, processors: &VarArray) {
        let taken = self.claims.take(processors);
        self.is_lent.set(false);
        // The old processors' scripts may run as they are freed.
        let _old = self.array.replace(taken);
        self.forget();
    }

    /// A number that rises whenever the array has changed.
    pub fn edition(&self) -> u64 {
        let differs = |(copy, _): &(VarArray, _)| *copy != *self.array.borrow();
        if self.is_lent.get() && self.read.borrow().as_ref().is_some_and(differs) {
            self.forget();
        }
        self.edition.get()
    }

    /// Appends the processors. `read` does that for an array that has not been read yet.
    pub fn list(&self, list: &mut Vec<ObjectId>, read: impl FnOnce(&VarArray, &mut Vec<ObjectId>)) {
        self.edition();
        if let Some((_, processors)) = &*self.read.borrow() {
            return list.extend(processors);
        }
        let (copy, first) = (self.copy(), list.len());
        read(&copy, list);
        self.read.replace(Some((copy, list[first..].into())));
    }

    /// Has the array read again.
    pub fn forget(&self) {
        self.edition.update(|edition| edition + 1);
        self.read.take();
    }
}
