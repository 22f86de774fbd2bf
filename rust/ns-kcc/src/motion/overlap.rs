//! Getting out of solids that have moved into the capsule, or that it was put in.
//!
//! Every piece within reach lies behind its contact plane, so a shift that stays in front of all
//! those planes crosses nothing. Where no such shift exists, the deepest overlaps give way: a wall
//! that the capsule only touches holds against the press that pushes it there.

use glam::Vec3;
use ns_collision::{BodyKind, Contact};
use smallvec::SmallVec;

use super::planes::{HalfSpace, nearest_allowed};
use super::{CRUSH, CapsuleProbe, SLOP};

/// A shift aims for this part of its limit at most, so that rounding cannot take it past.
const WITHIN_REACH: f32 = 0.99;
/// A wedge moves the capsule at most this many times the overlap; a sharper one crushes it.
const LEVERAGE: f32 = 12.0;
/// The same for a rigid body, which a sharper wedge stops.
pub(crate) const RIGID_LEVERAGE: f32 = 3.0;
/// The longest shift in one round, in metres.
const LONGEST_SHIFT: f32 = 1.0;
/// Curves and deep overlaps take more than one round. What is left waits for the next move.
const MAX_ROUNDS: usize = 4;
/// How often an overlap that cannot be left is halved in search of the part that can.
const MAX_HALVINGS: usize = 6;

/// The most that a body of this kind moves the capsule for each metre of their overlap.
fn leverage_of(kind: BodyKind) -> f32 {
    if kind == BodyKind::Rigid { RIGID_LEVERAGE } else { LEVERAGE }
}

impl CapsuleProbe<'_> {
    /// The nearest place that is clear of all that the capsule yields to, and whether the capsule is crushed.
    pub fn leave_solids(&mut self, mut feet: Vec3) -> (Vec3, bool) {
        for _ in 0..MAX_ROUNDS {
            let overlaps = SmallVec::<[Contact; 8]>::from_slice(self.overlaps(feet, SLOP));
            let Some(deepest) = overlaps.iter().find(|it| self.yields_to(it)) else {
                return (feet, false);
            };
            let depth = -deepest.gap;
            feet +=
                self.way_out(feet, (depth * LEVERAGE).min(depth + self.radius).min(LONGEST_SHIFT));
        }
        let overlaps = self.overlaps(feet, CRUSH);
        (feet, overlaps.iter().any(|it| matches!(it.kind, BodyKind::Static | BodyKind::Kinematic)))
    }

    /// Whether the capsule moves out of a piece that it overlaps. Other characters part from it by
    /// themselves, and a light body is pushed away, unless the capsule stands on it.
    fn yields_to(&self, contact: &Contact) -> bool {
        contact.kind != BodyKind::Character
            && (contact.kind == BodyKind::Static
                || self.is_walkable(contact.normal)
                || !self.is_lighter(contact.shape.body, self.mass))
    }

    fn way_out(&mut self, feet: Vec3, reach: f32) -> Vec3 {
        let mut contacts = self.contacts(feet, reach);
        contacts.retain(|contact| self.yields_to(contact));
        // The edges between the pieces of one flat surface would push sideways.
        let all = contacts.clone();
        contacts.retain(|contact| {
            !all.iter().any(|deeper| {
                deeper.gap < contact.gap
                    && deeper.normal.dot(contact.normal) > 0.0
                    && (contact.point - deeper.point).dot(deeper.normal).abs() <= SLOP
            })
        });
        // A rigid body can be stopped or pushed back, so those give way first.
        contacts.sort_by(|a, b| {
            (a.kind == BodyKind::Rigid)
                .cmp(&(b.kind == BodyKind::Rigid))
                .then(b.gap.total_cmp(&a.gap))
        });
        let (mut planes, mut shift) = (SmallVec::<[HalfSpace; 16]>::new(), Vec3::ZERO);
        planes.extend(self.lock_normals().filter_map(|normal| HalfSpace::new(normal, 0.0)));
        for contact in contacts {
            let mut depth = (-contact.gap).min(reach * WITHIN_REACH);
            for _ in 0..MAX_HALVINGS {
                let Some(plane) = HalfSpace::new(contact.normal, depth) else { break };
                planes.push(plane);
                if depth <= shift.dot(contact.normal) {
                    break;
                }
                // A wedge that is too sharp would squirt the capsule out, a long way for no gain.
                let gain = depth - shift.dot(contact.normal);
                let longest = reach.min(shift.length() + gain * leverage_of(contact.kind));
                if let Some(found) =
                    nearest_allowed(Vec3::ZERO, &planes).filter(|it| it.length() <= longest)
                {
                    shift = found;
                    break;
                }
                planes.pop();
                depth = depth.midpoint(shift.dot(contact.normal));
            }
        }
        self.without_locked_axes(shift)
    }
}
