//! The distance from a segment to any convex shape, by the Gilbert-Johnson-Keerthi (GJK) algorithm.
//!
//! The offsets from all points of the shape to all points of the segment form a convex set, the
//! Minkowski difference. Its shortest offset is the distance. GJK finds that with a *simplex*: a
//! point, a line, a triangle or a tetrahedron whose vertices are in the set.
//!
//! 1. Take the shortest offset in the simplex.
//! 2. Find the vertex of the set that lies farthest in the opposite direction.
//! 3. If that vertex is no nearer to zero along this direction, the distance has been found.
//! 4. Otherwise add it, keep only the vertices that the new shortest offset needs, and go back to 1.
//!
//! Rapier does the same in `f32`, and stops some millimetres short. That is too rough to stand on.

use glam::{DMat3, DVec3};
use smallvec::{SmallVec, smallvec};

use super::{LineSegment, Separation, TOUCHING};

/// The search ends when the distance is known to within this fraction of itself.
const RELATIVE_TOLERANCE: f64 = 1e-10;
/// A flat face takes a few steps, and a curve takes about twenty.
const MAX_STEPS: usize = 64;

/// A point of the Minkowski difference.
#[derive(Clone, Copy)]
struct MinkowskiPoint {
    on_shape: DVec3,
    /// From `on_shape` to a point of the segment.
    offset: DVec3,
}

impl MinkowskiPoint {
    fn separation(&self) -> Option<Separation> {
        Separation::between(self.on_shape, self.on_shape + self.offset)
    }
}

type Simplex = SmallVec<[MinkowskiPoint; 4]>;

/// The separation of `segment` from a shape, or `None` if the two touch or overlap. `support` gives
/// the shape's farthest point in a direction.
pub(super) fn separation(
    support: impl Fn(DVec3) -> DVec3,
    segment: &LineSegment,
) -> Option<Separation> {
    let vertex_against = |normal| {
        let on_shape = support(normal);
        MinkowskiPoint { on_shape, offset: segment.lowest_along(normal) - on_shape }
    };
    let mut nearest = vertex_against(DVec3::Y);
    let mut simplex: Simplex = smallvec![nearest];
    for _ in 0..MAX_STEPS {
        let Separation { distance, normal, .. } = nearest.separation()?;
        let new_vertex = vertex_against(normal);
        if distance - new_vertex.offset.dot(normal) <= RELATIVE_TOLERANCE * distance {
            break;
        }
        let (new_nearest, new_simplex) = reduce(&simplex, new_vertex);
        // All four vertices are needed only if they enclose zero.
        if new_simplex.len() == 4 || new_nearest.offset.length() <= TOUCHING {
            return None;
        }
        // Rounding has stopped the progress.
        if new_nearest.offset.length_squared() >= nearest.offset.length_squared() {
            break;
        }
        nearest = new_nearest;
        simplex = new_simplex;
    }
    nearest.separation()
}

/// The point with the shortest offset among `new_vertex` and `old_vertices` and all between them,
/// and the vertices that this point lies between.
///
/// It tries `new_vertex` with each subset of the old ones. For each, least squares give the weights of
/// the nearest point on their line or plane. That point counts if it lies between the vertices.
fn reduce(
    old_vertices: &[MinkowskiPoint],
    new_vertex: MinkowskiPoint,
) -> (MinkowskiPoint, Simplex) {
    let mut nearest = new_vertex;
    let mut simplex = smallvec![new_vertex];
    // Each bit of `subset` chooses one of the old vertices.
    for subset in 1..1_u8 << old_vertices.len() {
        let chosen =
            || old_vertices.iter().enumerate().filter(move |(bit, _)| subset >> bit & 1 == 1);
        // Each column leads from the new vertex to a chosen one.
        let mut offset_edges = DMat3::ZERO;
        let mut shape_edges = DMat3::ZERO;
        let mut unused_columns = DVec3::ONE;
        for (column, vertex) in chosen() {
            *offset_edges.col_mut(column) = vertex.offset - new_vertex.offset;
            *shape_edges.col_mut(column) = vertex.on_shape - new_vertex.on_shape;
            unused_columns[column] = 0.0;
        }
        // A one on the diagonal keeps the matrix invertible, and gives an unused column no weight.
        let products =
            offset_edges.transpose() * offset_edges + DMat3::from_diagonal(unused_columns);
        // For a degenerate simplex the weights are not finite, so `is_between` is false and it is skipped.
        let weights = products.inverse() * (offset_edges.transpose() * -new_vertex.offset);
        let offset = new_vertex.offset + offset_edges * weights;
        let is_between = weights.cmpge(DVec3::ZERO).all() && weights.element_sum() <= 1.0;
        if is_between && offset.length_squared() < nearest.offset.length_squared() {
            nearest =
                MinkowskiPoint { on_shape: new_vertex.on_shape + shape_edges * weights, offset };
            simplex = chosen().map(|(_, vertex)| *vertex).chain([new_vertex]).collect();
        }
    }
    (nearest, simplex)
}
