//! Contacts and slides of a body that is made of convex pieces, for code that moves one by hand.

use glam::{Quat, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes, contact};

use crate::{Aabb, Convex, NearBody, Nearby};

/// A slide ends this far from what it hits, and an overlap of this depth is left alone. In metres.
const SKIN: f32 = 2e-3;
/// The most surfaces that one slide is turned aside by, and the most pushes out of an overlap.
const MAX_ITERATIONS: u32 = 4;

/// Convex pieces that move together, and where they are.
#[derive(Clone, Copy)]
pub struct ConvexBody<'a> {
    /// The pieces, in the body's own space.
    pub pieces: &'a [Convex],
    /// The position of the body's origin.
    pub position: Vec3,
    /// The body's rotation.
    pub rotation: Quat,
}

/// The nearest approach of a [`ConvexBody`] to one piece of a solid.
#[derive(Clone, Copy, Debug)]
pub struct BodyContact {
    /// The solid's body.
    pub other: NearBody,
    /// The distance between the two surfaces. It is negative if they overlap.
    pub gap: f32,
    /// The nearest point on the solid.
    pub point: Vec3,
    /// The unit direction from the solid to the body.
    pub normal: Vec3,
}

impl ConvexBody<'_> {
    /// The box along the world's axes that holds the body.
    pub fn bounds(&self) -> Aabb {
        let boxes = self.placed_pieces().map(|(pose, piece)| piece.compute_aabb(&pose));
        let bounds = boxes.reduce(|a, b| a.merged(&b)).unwrap_or(Aabb::new(Vec3::ZERO, Vec3::ZERO));
        bounds.translated(self.position)
    }

    /// The same body, moved by `offset`.
    #[must_use]
    pub fn moved(&self, offset: Vec3) -> Self {
        Self { position: self.position + offset, ..*self }
    }

    /// A contact for each pair of pieces whose gap is at most `margin`.
    pub fn contacts(&self, nearby: &Nearby, margin: f32) -> Vec<BodyContact> {
        let mut contacts = Vec::new();
        for (other, (solid_pose, solid)) in self.solids_in(nearby, self.bounds().loosened(margin)) {
            for (pose, piece) in self.placed_pieces() {
                if let Ok(Some(found)) = contact(&solid_pose, &*solid, &pose, &**piece, margin) {
                    let point = self.position + found.point1;
                    contacts.push(BodyContact {
                        other,
                        gap: found.dist,
                        point,
                        normal: found.normal1,
                    });
                }
            }
        }
        contacts
    }

    /// The body, pushed out of the solids that it overlaps. It is `None` if there is no room.
    pub fn depenetrated(&self, nearby: &Nearby) -> Option<Self> {
        let mut body = *self;
        for _ in 0..=MAX_ITERATIONS {
            let deepest =
                body.contacts(nearby, 0.0).into_iter().min_by(|a, b| a.gap.total_cmp(&b.gap));
            match deepest.filter(|contact| contact.gap < -SKIN) {
                Some(contact) => body.position -= contact.normal * contact.gap,
                None => return Some(body),
            }
        }
        None
    }

    /// The body, moved as far along `motion` as it gets by sliding along what it hits.
    #[must_use]
    pub fn slid(&self, mut motion: Vec3, nearby: &Nearby) -> Self {
        let mut body = *self;
        let mut last_normal = None::<Vec3>;
        for _ in 0..MAX_ITERATIONS {
            let Some((fraction, normal)) = body.first_hit(motion, nearby) else {
                return body.moved(motion);
            };
            let free_fraction = (fraction + SKIN / motion.dot(normal)).max(0.0);
            body.position += motion * free_fraction;
            motion = (motion * (1.0 - free_fraction)).reject_from_normalized(normal);
            // Between two surfaces, only the motion along their crease is left.
            if let Some(last) = last_normal.replace(normal).filter(|last| motion.dot(*last) < 0.0) {
                motion = motion.project_onto_normalized(
                    last.cross(normal).normalize_or_zero().normalize_or(normal),
                );
            }
        }
        body
    }

    /// The share of `motion` that is free, and the normal of the surface at its end.
    fn first_hit(&self, motion: Vec3, nearby: &Nearby) -> Option<(f32, Vec3)> {
        /// A motion that closes in on a surface by less than this runs along it, in metres.
        const MIN_APPROACH: f32 = 1e-4;
        let bounds = self.bounds();
        let swept = bounds.merged(&bounds.translated(motion));
        let options = ShapeCastOptions {
            max_time_of_impact: 1.0,
            stop_at_penetration: false,
            ..ShapeCastOptions::default()
        };
        let mut first = None::<(f32, Vec3)>;
        for (_, (solid_pose, solid)) in self.solids_in(nearby, swept) {
            for (pose, piece) in self.placed_pieces() {
                let cast =
                    cast_shapes(&solid_pose, Vec3::ZERO, &*solid, &pose, motion, &**piece, options);
                let Ok(Some(hit)) = cast else { continue };
                let normal = (solid_pose.rotation * hit.normal1).normalize_or_zero();
                let is_first = first.is_none_or(|(fraction, _)| hit.time_of_impact < fraction);
                if is_first && motion.dot(normal) < -MIN_APPROACH {
                    first = Some((hit.time_of_impact, normal));
                }
            }
        }
        first
    }

    /// Positions are measured from the body's origin, which keeps them precise in a large level.
    fn placed_pieces(&self) -> impl Iterator<Item = (Pose, &rapier3d::prelude::SharedShape)> {
        let turn = Pose::from_parts(Vec3::ZERO, self.rotation);
        self.pieces.iter().map(move |(pose, piece)| (turn * *pose, piece))
    }

    fn solids_in(&self, nearby: &Nearby, bounds: Aabb) -> impl Iterator<Item = (NearBody, Convex)> {
        let solids = nearby.solids_facing(self.bounds().center(), bounds);
        solids.filter_map(|solid| Some((*solid.owner, solid.to_convex(self.position)?)))
    }
}
