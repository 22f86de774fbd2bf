//! Questions about one shape at one pose, for callers that need no [`Scene`](crate::Scene).

use std::rc::Rc;

use glam::{Affine3A, Vec3};

use crate::primitive::{Primitive, Segment};
use crate::shape::transformed_bounds;
use crate::{Aabb, Shape};

/// How far the first round of a search for the nearest triangle looks, in metres.
const FIRST_SEARCH_RADIUS: f32 = 0.05;
/// Shapes that are this near to each other touch, in metres.
const TOUCHING_GAP: f32 = 1e-3;
/// Only shapes that meet at a very shallow angle need more rounds than this to be found touching.
const MAX_TOUCH_ROUNDS: usize = 8;

/// A shape, and where it is in the world.
#[derive(Clone)]
pub struct PlacedShape {
    /// The geometry.
    pub shape: Rc<Shape>,
    /// From the shape's space to the world's. It may scale and shear.
    pub pose: Affine3A,
}

/// A convex shape, or one triangle of a mesh, in world space.
pub struct ConvexPiece(Primitive);

/// Where a shape comes nearest to something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// That point of the shape.
    pub point: Vec3,
    /// The distance, which is zero where the two touch or overlap.
    pub distance: f32,
}

impl PlacedShape {
    /// A shape of no size.
    pub fn point(position: Vec3) -> Self {
        let shape = Rc::new(Shape::Sphere { radius: 0.0 });
        Self { shape, pose: Affine3A::from_translation(position) }
    }

    /// A box along the world's axes that holds the shape.
    pub fn bounds(&self) -> Aabb {
        transformed_bounds(&self.shape.bounds(), &self.pose)
    }

    /// Hands over at least all the pieces that reach into `region`.
    pub fn each_piece(&self, region: &Aabb, mut visit: impl FnMut(ConvexPiece)) {
        // The tick only paces the indexing of a large mesh, which can be searched without an index.
        const TICK: u64 = 0;
        let pose = self.pose.as_daffine3();
        let add = |primitive| visit(ConvexPiece(primitive));
        Primitive::each_of(&self.shape, &pose, region, TICK, &mut Vec::new(), add);
    }

    /// The point of the shape that is nearest to `point`: itself, if it is inside.
    pub fn nearest_to_point(&self, point: Vec3) -> Option<Nearest> {
        self.nearest_to_segment(point, point)
    }

    /// The point of the shape that is nearest to the segment. Where the segment passes through the
    /// shape, it is the one at which it enters. `None` for a shape that is empty or not finite.
    ///
    /// A mesh may have a million triangles, so the search starts in a small region round the
    /// segment, and doubles that until nothing outside it can be nearer.
    pub fn nearest_to_segment(&self, from: Vec3, to: Vec3) -> Option<Nearest> {
        let bounds = self.bounds();
        let (low, high) = (from.min(to), from.max(to));
        let gap = (bounds.mins - high).max(low - bounds.maxs).max(Vec3::ZERO).length();
        if !gap.is_finite() || !from.is_finite() || !to.is_finite() {
            return None;
        }
        let has_triangles = matches!(*self.shape, Shape::Mesh(_) | Shape::Heightmap(_));
        let mut margin = FIRST_SEARCH_RADIUS;
        while margin.is_finite() {
            let radius = gap + margin;
            let region = Aabb::new(low - radius, high + radius);
            let nearest = self.nearest_in(&region, from, to);
            let has_seen_all = !has_triangles
                || (region.mins.cmple(bounds.mins).all() && region.maxs.cmpge(bounds.maxs).all());
            if has_seen_all || nearest.is_some_and(|nearest| nearest.distance <= radius) {
                return nearest;
            }
            margin *= 2.0;
        }
        None
    }

    /// Whether two shapes overlap. A point is moved from each to the nearest of the other in turn,
    /// which leads to the nearest pair of two convex shapes. An overlap with a mesh can be missed.
    pub fn touches(&self, other: &Self) -> bool {
        let mut point = self.bounds().center();
        for _ in 0..MAX_TOUCH_ROUNDS {
            let on_other = other.nearest_to_point(point);
            let Some(nearest) = on_other.and_then(|on_other| self.nearest_to_point(on_other.point))
            else {
                return false;
            };
            if nearest.distance <= TOUCHING_GAP {
                return true;
            }
            point = nearest.point;
        }
        false
    }

    fn nearest_in(&self, region: &Aabb, from: Vec3, to: Vec3) -> Option<Nearest> {
        // Of several triangles that the segment passes through, the first counts.
        let rank = |nearest: &Nearest| (nearest.distance, nearest.point.distance_squared(from));
        let mut best: Option<Nearest> = None;
        self.each_piece(region, |piece| {
            let nearest = piece.nearest_to_segment(from, to);
            if nearest.distance.is_finite() && best.is_none_or(|best| rank(&nearest) < rank(&best))
            {
                best = Some(nearest);
            }
        });
        best
    }
}

impl ConvexPiece {
    /// A box along the world's axes that holds the piece.
    pub fn bounds(&self) -> Aabb {
        self.0.bounds()
    }

    /// False for a triangle of a one-sided mesh that has its back to `point`.
    pub fn faces(&self, point: Vec3) -> bool {
        self.0.faces(point.into())
    }

    /// The point of the piece that is nearest to `point`: itself, if it is inside.
    pub fn nearest_point(&self, point: Vec3) -> Vec3 {
        self.nearest_to_segment(point, point).point
    }

    /// Where the line between two points enters the piece. A piece that holds `from` is not hit.
    pub fn ray(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let (_, hit) = self.0.ray(from.into(), (to - from).into(), 1.0)?;
        Some(hit.point.as_vec3())
    }

    fn nearest_to_segment(&self, from: Vec3, to: Vec3) -> Nearest {
        let separation = self.0.separation(&Segment { a: from.into(), b: to.into() });
        let point = separation.point.as_vec3();
        if separation.distance > 0.0 || separation.distance.is_nan() {
            return Nearest { point, distance: separation.distance as f32 };
        }
        let entry = match self.0 {
            // A ray ignores the back of a one-sided triangle, but a distance must not.
            Primitive::Triangle(_) => self.ray(from, to).or(self.ray(to, from)).unwrap_or(point),
            _ => self.ray(from, to).unwrap_or(from),
        };
        Nearest { point: entry, distance: 0.0 }
    }
}
