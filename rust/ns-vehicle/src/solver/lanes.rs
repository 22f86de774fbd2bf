//! Vectors of three numbers in SIMD lanes, and 3×3 matrices as arrays of their columns. The fourth
//! lane is not used.

use glam::Vec3;
use wide::f32x4;

#[inline]
pub fn to_lanes(vector: Vec3) -> f32x4 {
    f32x4::from_array([vector.x, vector.y, vector.z, 0.0])
}

#[inline]
pub fn from_lanes(lanes: f32x4) -> Vec3 {
    let [x, y, z, _] = lanes.to_array();
    Vec3::new(x, y, z)
}

/// The product of a matrix and a vector.
#[inline]
pub fn multiply(columns: &[f32x4; 3], vector: f32x4) -> f32x4 {
    let [x, y, z, _] = vector.to_array();
    columns[0] * x + columns[2] * z + columns[1] * y
}

#[inline]
pub fn transpose([a, b, c]: [f32x4; 3]) -> [f32x4; 3] {
    let [x, y, z, _] = f32x4::transpose([a, b, c, f32x4::ZERO]);
    [x, y, z]
}
