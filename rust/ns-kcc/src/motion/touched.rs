//! What the capsule touches in one place. A move asks several times where it ends, and the next one
//! begins there.

use std::cmp::Ordering;

use ns_collision::{Capsule, Contact, Nearby};

use super::{SAME_NORMAL, SLOP, TOUCH};

#[derive(Default)]
pub(super) struct TouchCache {
    /// The capsule, and the edition of what was near it.
    by: Option<(Capsule, u64)>,
    /// Each convex piece within [`TOUCH`], nearest first.
    pub pieces: Vec<Contact>,
    /// Those of them that no nearer one hides.
    pub surfaces: Vec<Contact>,
}

impl TouchCache {
    pub fn update(&mut self, nearby: &Nearby, capsule: Capsule) {
        let asked = Some((capsule, nearby.edition()));
        if std::mem::replace(&mut self.by, asked) == asked {
            return;
        }
        self.pieces.clear();
        nearby.contacts(capsule, TOUCH).for_each(|contact| self.pieces.push(contact));
        self.pieces.sort_by(by_gap);
        self.surfaces.clear();
        for contact in &self.pieces {
            if !self.surfaces.iter().any(|nearer| hides(nearer, contact)) {
                self.surfaces.push(*contact);
            }
        }
    }
}

pub(super) fn by_gap(a: &Contact, b: &Contact) -> Ordering {
    a.gap.total_cmp(&b.gap)
}

/// The edges of the next triangle or box on a flat surface are within reach too, with normals that
/// lean. They lie in the plane of a nearer contact, which no real obstacle can.
fn hides(nearer: &Contact, contact: &Contact) -> bool {
    let is_flush = nearer.shape.body != contact.shape.body
        && nearer.normal.abs_diff_eq(contact.normal, SAME_NORMAL);
    !is_flush && nearer.gap >= -TOUCH && (contact.point - nearer.point).dot(nearer.normal) <= SLOP
}
