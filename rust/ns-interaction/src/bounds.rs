//! The box round a part, by which reach and aim are measured.

use glam::{Affine3A, Vec3};

/// A box with any rotation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    centre: Vec3,
    /// Each axis as a unit vector, with half of the box's size along it.
    axes: [(Vec3, f32); 3],
}

impl Bounds {
    /// The box that has this centre and half size in the space of `pose`, which may be scaled.
    pub fn new(pose: Affine3A, centre: Vec3, half_size: Vec3) -> Self {
        let axes = [0, 1, 2].map(|index| {
            let axis = Vec3::from(pose.matrix3.col(index));
            (axis.normalize_or_zero(), axis.length() * half_size[index].abs())
        });
        Self { centre: pose.transform_point3(centre), axes }
    }

    /// A box of no size.
    pub fn point(position: Vec3) -> Self {
        Self::new(Affine3A::IDENTITY, position, Vec3::ZERO)
    }

    /// The middle.
    pub fn centre(&self) -> Vec3 {
        self.centre
    }

    /// The point of the box nearest to `point`: itself, if it is inside.
    pub fn nearest_point(&self, point: Vec3) -> Vec3 {
        let offset = point - self.centre;
        let along = |&(axis, half): &(Vec3, f32)| axis * offset.dot(axis).max(-half).min(half);
        self.centre + self.axes.iter().map(along).sum::<Vec3>()
    }

    /// How far `point` is from the box.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.nearest_point(point).distance(point)
    }

    /// Whether the point of `other` that is nearest to this box's middle lies in this box.
    pub fn touches(&self, other: &Self) -> bool {
        let offset = other.nearest_point(self.centre) - self.centre;
        self.axes.iter().all(|&(axis, half)| offset.dot(axis).abs() <= half)
    }

    /// Where else to look when the nearest point is hidden: the middle, and that of each face. So
    /// a railing or a table's edge does not hide the whole box.
    pub fn spare_points(&self) -> impl Iterator<Item = Vec3> + '_ {
        let faces = self.axes.iter().flat_map(|&(axis, half)| [axis * half, -axis * half]);
        std::iter::once(Vec3::ZERO).chain(faces).map(|offset| self.centre + offset)
    }

    /// The box of `all` that is nearest to `point`, with its distance.
    pub fn nearest(all: &[Self], point: Vec3) -> Option<(&Self, f32)> {
        let measured = all.iter().map(|bounds| (bounds, bounds.distance(point)));
        measured.filter(|(_, distance)| distance.is_finite()).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
