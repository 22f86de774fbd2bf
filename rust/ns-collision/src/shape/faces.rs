//! A mesh's triangles, read where their owner keeps them.

use glam::{Vec3, Vec4};
use rapier3d::parry::bounding_volume::BoundingVolume;

use crate::Aabb;

/// A buffer of corners, three to a triangle, each triangle clockwise from its front.
pub trait Faces: Send + Sync + 'static {
    /// The type in which the buffer stores a point.
    type Corner: Copy;

    /// All the corners. One or two that are left over at the end are ignored.
    fn corners(&self) -> &[Self::Corner];

    /// Converts a stored corner.
    fn point(corner: Self::Corner) -> Vec3;
}

impl Faces for Vec<[Vec3; 3]> {
    type Corner = Vec3;

    fn corners(&self) -> &[Vec3] {
        self.as_flattened()
    }

    fn point(corner: Vec3) -> Vec3 {
        corner
    }
}

/// [`Faces`] without the type of its corners, so that it can be a trait object.
pub(super) trait AnyFaces: Send + Sync {
    /// The number of triangles.
    fn count(&self) -> usize;

    /// Fills `triangles` with the triangles from number `first` on. There must be enough of them.
    fn read(&self, first: usize, triangles: &mut [[Vec3; 3]]);
}

impl<F: Faces> AnyFaces for F {
    fn count(&self) -> usize {
        self.corners().len() / 3
    }

    fn read(&self, first: usize, triangles: &mut [[Vec3; 3]]) {
        let corners = &self.corners()[first * 3..];
        for (copy, &corner) in triangles.as_flattened_mut().iter_mut().zip(corners) {
            *copy = F::point(corner);
        }
    }
}

/// The bounds of a triangle, which are empty if it is not finite.
pub(super) fn triangle_bounds([a, b, c]: [Vec3; 3]) -> Aabb {
    if (a + b + c).element_sum().is_finite() {
        Aabb::new(a.min(b).min(c), a.max(b).max(c))
    } else {
        Aabb::new_invalid()
    }
}

/// The bounds of each block of `block_size` triangles.
pub(super) fn block_bounds<F: Faces>(faces: &F, block_size: usize) -> Vec<Aabb> {
    let (triangles, _) = faces.corners().as_chunks::<3>();
    let bounds_of = |block: &[[F::Corner; 3]]| {
        fast_bounds::<F>(block.as_flattened()).unwrap_or_else(|| {
            let each = block.iter().map(|triangle| triangle_bounds(triangle.map(F::point)));
            each.fold(Aabb::new_invalid(), |all, one| all.merged(&one))
        })
    };
    triangles.chunks(block_size).map(bounds_of).collect()
}

/// The bounds of `corners`. `None` unless they are all finite, and their number is a multiple of four.
///
/// The frame in which a mover first meets a mesh waits for this over the whole mesh, so it must be
/// as fast as memory is. It packs the twelve numbers of four corners into three SIMD vectors.
fn fast_bounds<F: Faces>(corners: &[F::Corner]) -> Option<Aabb> {
    let (fours, []) = corners.as_chunks::<4>() else { return None };
    let mut low = [Vec4::MAX; 3];
    let mut high = [Vec4::MIN; 3];
    // The sum is not finite if any corner is not.
    let mut sum = Vec4::ZERO;
    for four in fours {
        let [a, b, c, d] = four.map(F::point);
        let packed = [a.extend(b.x), Vec4::new(b.y, b.z, c.x, c.y), Vec4::new(c.z, d.x, d.y, d.z)];
        for part in 0..3 {
            low[part] = low[part].min(packed[part]);
            high[part] = high[part].max(packed[part]);
        }
        sum += packed[0] + packed[1] + packed[2];
    }
    let low = unpack(low).into_iter().fold(Vec3::MAX, Vec3::min);
    let high = unpack(high).into_iter().fold(Vec3::MIN, Vec3::max);
    sum.element_sum().is_finite().then(|| Aabb::new(low, high))
}

/// The four corners that three vectors hold.
fn unpack([a, b, c]: [Vec4; 3]) -> [Vec3; 4] {
    [a.truncate(), Vec3::new(a.w, b.x, b.y), Vec3::new(b.z, b.w, c.x), Vec3::new(c.y, c.z, c.w)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blocks_bounds_reach_its_farthest_corner_wherever_that_is_stored() {
        let (far, spoilt) = (Vec3::new(1.0, -2.0, 3.0), [Vec3::splat(9.0), Vec3::NAN, Vec3::ZERO]);
        for (count, last) in [(8, [Vec3::ZERO; 3]), (7, [Vec3::ZERO; 3]), (8, spoilt)] {
            for (corner, far) in (0..3 * (count - 1)).flat_map(|it| [(it, far), (it, -far)]) {
                let mut faces = vec![[Vec3::ZERO; 3]; count];
                faces[count - 1] = last;
                faces.as_flattened_mut()[corner] = far;
                let expected = Aabb::new(far.min(Vec3::ZERO), far.max(Vec3::ZERO));
                assert_eq!(block_bounds(&faces, 8), [expected], "corner {corner} of {count}");
            }
        }
    }
}
