//! Depenetration: getting the capsule out of solids that have moved into it, or that it was put in.
//!
//! It takes a few iterations, each of which does this:
//!
//! 1. Collect the contacts within reach, both those that overlap and those that are only near.
//!    Each convex piece lies behind its contact plane, so a shift that stays in front of all those
//!    planes crosses nothing.
//! 2. Sort the contacts, with those that must hold first.
//! 3. Add them one by one as half-spaces, and solve for the shortest shift that is inside all of
//!    them. If a contact leaves no such shift, resolve only a part of its overlap.
//!
//! So the deepest overlaps give way first. A wall that the capsule only touches holds against a
//! press that pushes the capsule into it.

use glam::Vec3;
use ns_collision::{BodyKind, Contact};
use smallvec::SmallVec;

use super::half_space::{HalfSpace, nearest_point_inside};
use super::{CRUSH_DEPTH, CapsuleProbe, LINEAR_SLOP};

/// A wedge moves the capsule by at most this many times their overlap. A sharper wedge crushes it.
const MAX_WEDGE_RATIO: f32 = 12.0;
/// The same limit for a wedge that a rigid body makes. A sharper wedge stops the body.
pub(crate) const MAX_RIGID_WEDGE_RATIO: f32 = 3.0;
/// The longest shift in one iteration, in metres.
const MAX_SHIFT: f32 = 1.0;
/// A shift aims for at most this fraction of its limit, so that rounding cannot take it past.
const REACH_MARGIN: f32 = 0.99;
/// Curved surfaces and deep overlaps take several iterations. What is left waits for the next move.
const MAX_ITERATIONS: usize = 4;
/// How often an overlap that cannot be resolved is halved, in search of the part that can.
const MAX_HALVINGS: usize = 6;

/// The result of [`CapsuleProbe::depenetrate`].
pub(crate) struct Depenetration {
    /// Where the feet end.
    pub feet: Vec3,
    /// Whether the capsule is still deep in a static or kinematic body.
    pub is_crushed: bool,
}

impl CapsuleProbe<'_> {
    /// Finds the nearest place that is clear of every solid that the capsule yields to.
    pub fn depenetrate(&mut self, mut feet: Vec3) -> Depenetration {
        for _ in 0..MAX_ITERATIONS {
            let overlaps = SmallVec::<[Contact; 8]>::from_slice(self.overlaps(feet, LINEAR_SLOP));
            let Some(deepest) = overlaps.iter().find(|contact| self.yields_to(contact)) else {
                return Depenetration { feet, is_crushed: false };
            };
            let depth = -deepest.gap;
            let reach = (depth * MAX_WEDGE_RATIO).min(depth + self.radius).min(MAX_SHIFT);
            let mut contacts = self.constraining_contacts(feet, reach);
            sort_firmest_first(&mut contacts);
            feet += self.solve_shift(&contacts, reach);
        }
        let can_crush =
            |contact: &Contact| matches!(contact.kind, BodyKind::Static | BodyKind::Kinematic);
        let is_crushed = self.overlaps(feet, CRUSH_DEPTH).iter().any(can_crush);
        Depenetration { feet, is_crushed }
    }

    /// Whether the capsule moves out of a piece that it overlaps.
    fn yields_to(&self, contact: &Contact) -> bool {
        match contact.kind {
            // Characters separate more gently: see `crowd`.
            BodyKind::Character => false,
            BodyKind::Static => true,
            // A light body is pushed away instead, unless the capsule stands on it.
            _ => {
                self.is_walkable(contact.normal) || !self.is_lighter(contact.shape.body, self.mass)
            }
        }
    }

    /// Step 1: the contacts within `reach` that limit where the capsule can go.
    fn constraining_contacts(&mut self, feet: Vec3, reach: f32) -> SmallVec<[Contact; 16]> {
        let mut contacts = self.contacts(feet, reach);
        contacts.retain(|contact| self.yields_to(contact));
        let all = contacts.clone();
        contacts.retain(|contact| !all.iter().any(|other| is_internal_edge(contact, other)));
        contacts
    }

    /// Step 3: the shortest shift, no longer than `reach`, that resolves as much as it can.
    fn solve_shift(&self, contacts: &[Contact], reach: f32) -> Vec3 {
        let mut half_spaces = SmallVec::<[HalfSpace; 16]>::new();
        half_spaces.extend(self.lock_normals().filter_map(|normal| HalfSpace::new(normal, 0.0)));
        let mut shift = Vec3::ZERO;
        for contact in contacts {
            shift = add_contact(&mut half_spaces, contact, shift, reach);
        }
        self.without_locked_axes(shift)
    }
}

/// Whether `contact` is on an edge between two pieces of the flat surface that `other` is on. Such a
/// contact would push the capsule sideways.
fn is_internal_edge(contact: &Contact, other: &Contact) -> bool {
    other.gap < contact.gap
        && other.normal.dot(contact.normal) > 0.0
        && (contact.point - other.point).dot(other.normal).abs() <= LINEAR_SLOP
}

/// Step 2: rigid bodies come last, because they can be stopped or pushed back. Apart from that, the
/// shallowest contacts come first.
fn sort_firmest_first(contacts: &mut [Contact]) {
    let is_rigid = |contact: &Contact| contact.kind == BodyKind::Rigid;
    contacts.sort_by(|a, b| is_rigid(a).cmp(&is_rigid(b)).then(b.gap.total_cmp(&a.gap)));
}

/// Adds the half-space of one contact, and returns the new shift. `shift` is the solution so far.
fn add_contact(
    half_spaces: &mut SmallVec<[HalfSpace; 16]>,
    contact: &Contact,
    shift: Vec3,
    reach: f32,
) -> Vec3 {
    let max_ratio =
        if contact.kind == BodyKind::Rigid { MAX_RIGID_WEDGE_RATIO } else { MAX_WEDGE_RATIO };
    let resolved_depth = shift.dot(contact.normal);
    let mut depth = (-contact.gap).min(reach * REACH_MARGIN);
    for _ in 0..MAX_HALVINGS {
        let Some(half_space) = HalfSpace::new(contact.normal, depth) else { break };
        half_spaces.push(half_space);
        if depth <= resolved_depth {
            break;
        }
        // A very sharp wedge would move the capsule a long way to resolve a little depth.
        let max_length = reach.min(shift.length() + (depth - resolved_depth) * max_ratio);
        if let Some(solution) = nearest_point_inside(Vec3::ZERO, half_spaces)
            && solution.length() <= max_length
        {
            return solution;
        }
        half_spaces.pop();
        depth = depth.midpoint(resolved_depth);
    }
    shift
}
