//! Stock modifiers that were made in code, across saving and loading.
//!
//! Such a modifier has no path, so a state names it by its settings. A character that still knows
//! the object gets it back. Any other character makes a *stand-in* with those settings. The game
//! has never seen the stand-in, so it may name it by any stock processor with equal settings.

use std::cell::RefCell;

use godot::prelude::*;
use ns_core::ObjectId;
use ns_kcc::stock::StockProcessor;

use super::processors::{self, as_plain_stock};
use crate::support::ids::{find_object, object_id, variant_of};

/// What one character remembers of its stock modifiers. It keeps none of them alive.
#[derive(Default)]
pub struct StockModifiers {
    /// The modifiers that a saved state has named, with the most recent last.
    saved: RefCell<Vec<ObjectId>>,
    /// The modifiers that were made for a loaded state.
    stand_ins: RefCell<Vec<ObjectId>>,
}

impl StockModifiers {
    /// Remembers a modifier that a state names, so that loading finds the same object again.
    pub fn note_saved(&self, id: ObjectId) {
        remember(&self.saved, id);
    }

    /// Finds or makes the object for a loaded modifier. `active` are the character's modifiers before the load,
    /// and `taken` the objects that the state has found for its other modifiers.
    pub fn find_or_make(
        &self,
        stock: StockProcessor,
        active: &[ObjectId],
        taken: &[ObjectId],
    ) -> Variant {
        let saved = self.saved.borrow().clone();
        let still_active = active.iter().filter(|id| saved.contains(id));
        let mut candidates = still_active.chain(saved.iter().rev());
        if let Some(id) = candidates.find(|id| !taken.contains(id) && has_settings(**id, &stock)) {
            return variant_of(*id);
        }
        let stand_in = processors::new_resource(stock);
        let id = object_id(&stand_in);
        remember(&self.saved, id);
        remember(&self.stand_ins, id);
        stand_in.to_variant()
    }

    /// The stand-in among the `active` modifiers that has the settings of `modifier`.
    pub fn stand_in_for(&self, modifier: &Variant, active: &[ObjectId]) -> Option<ObjectId> {
        let stand_ins = self.stand_ins.borrow();
        let mut candidates = active.iter().copied().filter(|id| stand_ins.contains(id)).peekable();
        // Nearly always there is none, and then the settings need not be copied.
        candidates.peek()?;
        let stock = as_plain_stock(modifier)?;
        candidates.find(|id| has_settings(*id, &stock))
    }
}

/// Puts `id` at the end of the list, and drops the objects that have been freed.
fn remember(list: &RefCell<Vec<ObjectId>>, id: ObjectId) {
    let mut list = list.borrow_mut();
    list.retain(|other| *other != id && find_object::<Object>(*other).is_some());
    list.push(id);
}

fn has_settings(id: ObjectId, stock: &StockProcessor) -> bool {
    as_plain_stock(&variant_of(id)).as_ref() == Some(stock)
}
