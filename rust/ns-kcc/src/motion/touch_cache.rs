//! A cache of what the capsule touches in one place.
//!
//! A move asks several times for the contacts where it ends, and the next move begins there. So the
//! contacts are kept until the capsule or the geometry round it changes.

use std::cmp::Ordering;

use ns_collision::{Capsule, Contact, Nearby};

use super::{LINEAR_SLOP, NORMAL_TOLERANCE, TOUCH_DISTANCE};

#[derive(Default)]
pub(super) struct TouchCache {
    /// The capsule and the [`Nearby::revision`] for which the lists were made.
    key: Option<(Capsule, u64)>,
    /// A contact for each convex piece within [`TOUCH_DISTANCE`], nearest first.
    pub pieces: Vec<Contact>,
    /// The same contacts without those on internal edges, which leaves one for each surface.
    pub surfaces: Vec<Contact>,
}

impl TouchCache {
    /// Makes both lists again, unless they were made for this capsule and this geometry.
    pub fn update(&mut self, nearby: &Nearby, capsule: Capsule) {
        let key = Some((capsule, nearby.revision()));
        if std::mem::replace(&mut self.key, key) == key {
            return;
        }
        self.pieces.clear();
        // `for_each` runs this nested iterator as plain loops, which `extend` cannot.
        nearby.contacts(capsule, TOUCH_DISTANCE).for_each(|contact| self.pieces.push(contact));
        self.pieces.sort_by(by_gap);

        self.surfaces.clear();
        for contact in &self.pieces {
            if !self.surfaces.iter().any(|nearer| is_hidden_by(contact, nearer)) {
                self.surfaces.push(*contact);
            }
        }
    }
}

/// Orders contacts from the nearest, or deepest, to the farthest.
pub(super) fn by_gap(a: &Contact, b: &Contact) -> Ordering {
    a.gap.total_cmp(&b.gap)
}

/// Whether `contact` is on an internal edge of the surface that `nearer` is on.
///
/// On a flat surface of several triangles or boxes, the edges of the next piece are within reach
/// too, and their normals lean. Such a contact lies in or behind the plane of a nearer contact,
/// which no real obstacle can. A flush surface of another body is kept, since that body may move.
fn is_hidden_by(contact: &Contact, nearer: &Contact) -> bool {
    let is_flush_body = nearer.shape.body != contact.shape.body
        && nearer.normal.abs_diff_eq(contact.normal, NORMAL_TOLERANCE);
    let is_shallow = nearer.gap >= -TOUCH_DISTANCE;
    let is_behind_plane = (contact.point - nearer.point).dot(nearer.normal) <= LINEAR_SLOP;
    !is_flush_body && is_shallow && is_behind_plane
}
