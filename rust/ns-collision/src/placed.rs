//! Questions about one shape at one pose, for callers that need no [`Scene`](crate::Scene).

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::primitive::{LineSegment, Primitive, Triangle};
use crate::shape::transformed_bounds;
use crate::{Aabb, Mesh, Shape};

/// How far the first round of a search for the nearest triangle looks, in metres.
const FIRST_SEARCH_RADIUS: f32 = 0.05;
/// If a segment passes through several triangles, the first one must be chosen. So each metre from
/// the segment's start adds this much to a point's cost.
const DEPTH_WEIGHT: f32 = 1e-5;
/// Shapes that are this near to each other touch, in metres.
const TOUCHING_GAP: f32 = 1e-3;
/// Only shapes that meet at a very shallow angle need more rounds than this to be found touching.
const MAX_TOUCH_ROUNDS: usize = 8;

/// A shape, and where it is in the world.
#[derive(Clone)]
pub struct PlacedShape {
    /// The geometry.
    pub shape: Arc<Shape>,
    /// From the shape's space to the world's. It may scale and shear.
    pub pose: Affine3A,
}

/// A convex shape, or one triangle of a mesh, in world space.
pub struct ConvexPiece(Primitive);

/// Where a shape comes nearest to something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// The nearest point of the shape.
    pub point: Vec3,
    /// The distance, which is zero where the two touch or overlap.
    pub distance: f32,
}

impl PlacedShape {
    /// A shape of no size.
    pub fn point(position: Vec3) -> Self {
        let shape = Arc::new(Shape::Sphere { radius: 0.0 });
        Self { shape, pose: Affine3A::from_translation(position) }
    }

    /// A box along the world's axes that holds the shape.
    pub fn bounds(&self) -> Aabb {
        transformed_bounds(&self.shape.bounds(), &self.pose)
    }

    /// Calls `visit` with at least all the pieces that reach into `region`.
    pub fn each_piece(&self, region: &Aabb, mut visit: impl FnMut(ConvexPiece)) {
        let pose = self.pose.as_daffine3();
        let add = |primitive| visit(ConvexPiece(primitive));
        Primitive::decompose(&self.shape, &pose, region, &mut Vec::new(), add);
    }

    /// The point of the shape that is nearest to `point`. A point inside is its own nearest.
    pub fn nearest_to_point(&self, point: Vec3) -> Option<Nearest> {
        self.nearest_to_segment(point, point)
    }

    /// The point of the shape that is nearest to the segment. Where the segment passes through the
    /// shape, it is the one at which it enters. `None` for a shape that is empty or not finite.
    pub fn nearest_to_segment(&self, from: Vec3, to: Vec3) -> Option<Nearest> {
        if !from.is_finite() || !to.is_finite() {
            return None;
        }
        let in_tree = match &*self.shape {
            Shape::Mesh(mesh) => self.nearest_in_tree(mesh, from, to),
            _ => None,
        };
        in_tree.or_else(|| self.nearest_in_growing_region(from, to))
    }

    /// Descends a mesh's tree, and skips each branch that cannot hold a nearer triangle.
    fn nearest_in_tree(&self, mesh: &Mesh, from: Vec3, to: Vec3) -> Option<Nearest> {
        let pose = self.pose.as_daffine3();
        let segment = LineSegment { a: from.into(), b: to.into() };
        let nearest_on = |number: usize| {
            let corners =
                mesh.triangles()[number].map(|corner| pose.transform_point3(corner.into()));
            let piece = ConvexPiece(Primitive::Triangle(Triangle::new(corners, true)?));
            Some(piece.nearest_to_segment(from, to))
        };
        // No triangle in a box is nearer than the sphere round the box, or than the box itself.
        let lower_bound = |local: &Aabb| {
            let bounds = transformed_bounds(local, &self.pose);
            let to_middle = segment.nearest_to(bounds.center().into()).as_vec3() - bounds.center();
            let to_sphere = to_middle.length() - bounds.half_extents().length();
            to_sphere.max(gap_between(&bounds, from, to))
        };
        let triangle_cost = |number| Some(cost(&nearest_on(number)?, from));
        nearest_on(mesh.cheapest_triangle(lower_bound, triangle_cost)?)
    }

    /// A heightmap may have a million triangles, so the search starts in a small region round the
    /// segment, and doubles that until nothing outside it can be nearer.
    fn nearest_in_growing_region(&self, from: Vec3, to: Vec3) -> Option<Nearest> {
        let bounds = self.bounds();
        let gap = gap_between(&bounds, from, to);
        if !gap.is_finite() {
            return None;
        }
        let has_triangles = matches!(*self.shape, Shape::Mesh(_) | Shape::Heightmap(_));
        let mut margin = FIRST_SEARCH_RADIUS;
        while margin.is_finite() {
            let radius = gap + margin;
            let region = Aabb::new(from.min(to) - radius, from.max(to) + radius);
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

    /// Whether two shapes touch or overlap. An overlap with a mesh can be missed.
    ///
    /// It projects a point on to each shape in turn. For two convex shapes, that leads to the pair
    /// of points that are nearest to each other.
    pub fn touches(&self, other: &Self) -> bool {
        let mut point = self.bounds().center();
        for _ in 0..MAX_TOUCH_ROUNDS {
            let Some(on_other) = other.nearest_to_point(point) else { return false };
            let Some(nearest) = self.nearest_to_point(on_other.point) else { return false };
            if nearest.distance <= TOUCHING_GAP {
                return true;
            }
            point = nearest.point;
        }
        false
    }

    /// The point nearest to the segment, among the pieces that reach into `region`.
    fn nearest_in(&self, region: &Aabb, from: Vec3, to: Vec3) -> Option<Nearest> {
        let mut best: Option<Nearest> = None;
        self.each_piece(region, |piece| {
            let nearest = piece.nearest_to_segment(from, to);
            if nearest.distance.is_finite()
                && best.is_none_or(|best| cost(&nearest, from) < cost(&best, from))
            {
                best = Some(nearest);
            }
        });
        best
    }
}

/// Ranks the candidates for the point nearest to a segment that starts at `from`. The lowest cost wins.
fn cost(nearest: &Nearest, from: Vec3) -> f32 {
    nearest.distance + DEPTH_WEIGHT * nearest.point.distance(from)
}

/// The distance from `bounds` to the box round a segment.
fn gap_between(bounds: &Aabb, from: Vec3, to: Vec3) -> f32 {
    (bounds.mins - from.max(to)).max(from.min(to) - bounds.maxs).max(Vec3::ZERO).length()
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

    /// The point of the piece that is nearest to `point`. A point inside is its own nearest.
    pub fn nearest_point(&self, point: Vec3) -> Vec3 {
        self.nearest_to_segment(point, point).point
    }

    /// Where the line between two points enters the piece. A piece that holds `from` is not hit.
    pub fn ray(&self, from: Vec3, to: Vec3) -> Option<Vec3> {
        let hit = self.0.ray(from.into(), (to - from).into(), 1.0)?;
        Some(hit.separation.point.as_vec3())
    }

    fn nearest_to_segment(&self, from: Vec3, to: Vec3) -> Nearest {
        let separation = self.0.separation(&LineSegment { a: from.into(), b: to.into() });
        let point = separation.point.as_vec3();
        if separation.distance > 0.0 || separation.distance.is_nan() {
            return Nearest { point, distance: separation.distance as f32 };
        }
        // The segment touches the piece, so the answer is the point at which it enters.
        let entry = match self.0 {
            // A ray ignores the back of a one-sided triangle, but a distance must not.
            Primitive::Triangle(_) => self.ray(from, to).or(self.ray(to, from)).unwrap_or(point),
            _ => self.ray(from, to).unwrap_or(from),
        };
        Nearest { point: entry, distance: 0.0 }
    }
}
