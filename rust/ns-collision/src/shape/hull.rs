//! The convex hull of a set of points.

use glam::Vec3;

/// A convex shape. It may be flat, a line or a point.
pub struct ConvexHull {
    pub(crate) points: Vec<Vec3>,
}

impl ConvexHull {
    /// The hull of `points`. Points that are not finite are left out. `None` if no point is left.
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let points: Vec<Vec3> = points.into_iter().filter(|point| point.is_finite()).collect();
        (!points.is_empty()).then_some(Self { points })
    }
}
