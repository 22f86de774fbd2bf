//! Finds the principal axes of an inertia tensor, which is how rapier stores one.
//!
//! Rapier's own search calls the system's `acos` and `cos`, so its last bits depend on the platform.
//! This is Jacobi's eigenvalue method. Each step turns the axes about one of them, by the angle that
//! makes the product of inertia between the other two zero.

use glam::{Mat3, Quat, Vec3};

/// How often each of the three axes is turned about. The error is about squared in each sweep.
const SWEEPS: usize = 4;

/// Returns the principal moments of `inertia`, and the rotation of their axes.
pub(super) fn principal_axes(inertia: Mat3) -> (Vec3, Quat) {
    let mut rotation = Quat::IDENTITY;
    // The tensor as seen from the axes that have been found so far.
    let mut tensor = inertia;
    for _ in 0..SWEEPS {
        for (pivot, first, second) in [(Vec3::X, 1, 2), (Vec3::Y, 2, 0), (Vec3::Z, 0, 1)] {
            let product = tensor.col(first)[second];
            if product == 0.0 {
                continue;
            }
            // Equal moments make the ratio infinite, which gives the right angle of 45 degrees.
            let difference = tensor.col(first)[first] - tensor.col(second)[second];
            let turn = Quat::from_axis_angle(pivot, libm::atanf(2.0 * product / difference) / 2.0);
            let basis = Mat3::from_quat(turn);
            tensor = basis.transpose() * tensor * basis;
            rotation *= turn;
        }
    }
    let moments = Vec3::new(tensor.x_axis.x, tensor.y_axis.y, tensor.z_axis.z);
    (moments.max(Vec3::ZERO), rotation.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tensor(moments: Vec3, rotation: Quat) -> Mat3 {
        let basis = Mat3::from_quat(rotation);
        basis * Mat3::from_diagonal(moments) * basis.transpose()
    }

    #[test]
    fn the_moments_and_axes_give_the_tensor_back() {
        let car = Vec3::new(1800.0, 2100.0, 500.0);
        let rod = Vec3::new(900.0, 900.0, 1.0);
        let ball = Vec3::splat(40.0);
        for moments in [car, rod, ball] {
            for step in 0..1000 {
                let turn =
                    Vec3::new((step % 10) as f32, (step / 10 % 10) as f32, (step / 100) as f32);
                let inertia = tensor(moments, Quat::from_scaled_axis(turn * 0.3));
                let (found, rotation) = principal_axes(inertia);
                let tolerance = 1e-5 * moments.max_element();
                assert!(tensor(found, rotation).abs_diff_eq(inertia, tolerance), "{inertia}");
            }
        }
    }
}
