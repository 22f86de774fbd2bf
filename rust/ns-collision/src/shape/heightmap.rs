//! Terrain as a grid of heights. Each cell of the grid is two triangles.

use std::ops::Range;

use glam::Vec3;

use crate::Aabb;

/// A point that is higher or lower than this, in grid units, makes a hole. Godot marks a hole with
/// NaN or with the largest float.
const MAX_HEIGHT: f32 = 1e6;

/// Heights that are one unit apart, in rows along X. The grid is centred on the origin, and is solid
/// from both sides.
pub struct Heightmap {
    heights: Box<dyn AsRef<[f32]> + Send + Sync>,
    width: usize,
    depth: usize,
}

impl Heightmap {
    /// A map of `width` by `depth` points. `None` unless there are that many heights, and at least
    /// one cell. The heights are not copied, so a large map costs nothing to make.
    pub fn new(
        heights: impl AsRef<[f32]> + Send + Sync + 'static,
        width: usize,
        depth: usize,
    ) -> Option<Self> {
        let has_all_heights = width.checked_mul(depth) == Some(heights.as_ref().len());
        (has_all_heights && width >= 2 && depth >= 2).then(|| Self {
            heights: Box::new(heights),
            width,
            depth,
        })
    }

    pub(crate) fn bounds(&self) -> Aabb {
        Aabb::from_half_extents(Vec3::ZERO, self.half_size().with_y(MAX_HEIGHT))
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles_of(0..self.width - 1, 0..self.depth - 1)
    }

    /// The triangles of the cells under `region`, clockwise from above.
    pub(crate) fn triangles_under(&self, region: &Aabb) -> impl Iterator<Item = [Vec3; 3]> {
        let from = region.mins + self.half_size();
        let to = region.maxs + self.half_size() + 1.0;
        // A cast to an integer rounds down and stops at zero.
        let columns = from.x as usize..(to.x as usize).min(self.width - 1);
        let rows = from.z as usize..(to.z as usize).min(self.depth - 1);
        self.triangles_of(columns, rows)
    }

    fn triangles_of(
        &self,
        columns: Range<usize>,
        rows: Range<usize>,
    ) -> impl Iterator<Item = [Vec3; 3]> {
        let heights = (*self.heights).as_ref();
        let width = self.width;
        let half_size = self.half_size();
        let point = move |x, z| Vec3::new(x as f32, heights[z * width + x], z as f32) - half_size;
        rows.flat_map(move |z| columns.clone().map(move |x| (x, z)))
            .flat_map(move |(x, z)| {
                // The two triangles share the diagonal between these points, as they do in Godot.
                let right = point(x + 1, z);
                let near = point(x, z + 1);
                [[point(x, z), right, near], [right, point(x + 1, z + 1), near]]
            })
            .filter(|corners| corners.iter().all(|corner| corner.y.abs() <= MAX_HEIGHT))
    }

    fn half_size(&self) -> Vec3 {
        Vec3::new((self.width - 1) as f32, 0.0, (self.depth - 1) as f32) / 2.0
    }
}
