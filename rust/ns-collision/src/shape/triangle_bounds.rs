//! The bounds of a mesh's triangles.

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use wide::f32x4;

use crate::Aabb;

/// The bounds of a triangle, which are empty if it is not finite.
pub(super) fn triangle_bounds([a, b, c]: [Vec3; 3]) -> Aabb {
    if (a + b + c).element_sum().is_finite() {
        Aabb::new(a.min(b).min(c), a.max(b).max(c))
    } else {
        Aabb::new_invalid()
    }
}

/// The bounds of all the finite triangles in `block`.
pub(super) fn block_bounds(block: &[[Vec3; 3]]) -> Aabb {
    fast_bounds(block.as_flattened()).unwrap_or_else(|| {
        block.iter().fold(Aabb::new_invalid(), |all, one| all.merged(&triangle_bounds(*one)))
    })
}

/// The bounds of `corners`. `None` unless they are all finite, and their number is a multiple of four.
///
/// The frame in which a mover first meets a mesh waits for this over the whole mesh, so it must be
/// as fast as memory is. It packs the twelve numbers of four corners into three SIMD vectors.
/// glam's `Vec4` would be several times slower, since this project builds glam without SIMD.
fn fast_bounds(corners: &[Vec3]) -> Option<Aabb> {
    let (fours, []) = corners.as_chunks::<4>() else { return None };
    let mut low = [f32x4::splat(f32::MAX); 3];
    let mut high = [f32x4::splat(f32::MIN); 3];
    // The sum is not finite if any corner is not.
    let mut sum = f32x4::ZERO;
    for [a, b, c, d] in fours {
        let packed =
            [[a.x, a.y, a.z, b.x], [b.y, b.z, c.x, c.y], [c.z, d.x, d.y, d.z]].map(f32x4::from);
        for part in 0..3 {
            low[part] = low[part].fast_min(packed[part]);
            high[part] = high[part].fast_max(packed[part]);
        }
        sum += packed[0] + packed[1] + packed[2];
    }
    let low = unpack(low).into_iter().fold(Vec3::MAX, Vec3::min);
    let high = unpack(high).into_iter().fold(Vec3::MIN, Vec3::max);
    sum.reduce_add().is_finite().then(|| Aabb::new(low, high))
}

/// The four corners that three vectors hold.
fn unpack(packed: [f32x4; 3]) -> [Vec3; 4] {
    let numbers = packed.map(f32x4::to_array);
    [0, 3, 6, 9].map(|first| Vec3::from_slice(&numbers.as_flattened()[first..]))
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
                assert_eq!(block_bounds(&faces), expected, "corner {corner} of {count}");
            }
        }
    }
}
