//! Reads a rigid body's mass, inertia and material from the engine.

use glam::{Mat3, Quat};
use godot::classes::physics_server_3d::BodyParameter;
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::{MassProperties, Motion};

use crate::support::convert::ToCore;

/// Two readings that differ by less than this fraction differ only by rounding.
const ROUNDING: f32 = 1e-4;

/// Reads the body `rid`, which is at `motion`. `None` if its mass is not a usable number.
///
/// The engine gives the centre of mass and the inertia in world space, so their rounding changes as
/// the body turns. So the `previous` values are kept for as long as they hold. A replay then uses
/// exactly the numbers that the first move did.
pub fn read(
    rid: Rid,
    state: &Gd<PhysicsDirectBodyState3D>,
    motion: &Motion,
    previous: Option<MassProperties>,
) -> Option<MassProperties> {
    let server = PhysicsServer3D::singleton();
    let number = |parameter| server.body_get_param(rid, parameter).try_to::<f32>().ok();
    let rotation = Mat3::from_quat(motion.rotation());
    // An absorbent material has a negative bounce.
    let bounce = match number(BodyParameter::BOUNCE) {
        Some(bounce) if bounce > 0.0 => bounce.min(1.0),
        _ => 0.0,
    };
    let mut properties = MassProperties {
        mass: number(BodyParameter::MASS).filter(|mass| *mass > 0.0 && mass.is_finite())?,
        center: rotation.transpose() * state.get_center_of_mass().to_core(),
        inverse_inertia: local_inverse_inertia(state, motion.rotation()),
        bounce,
        mask: server.body_get_collision_mask(rid),
    };
    if let Some(previous) = previous
        && has_same_mass_distribution(&previous, &properties)
    {
        properties.center = previous.center;
        properties.inverse_inertia = previous.inverse_inertia;
    }
    (properties.center.is_finite() && properties.inverse_inertia.is_finite()).then_some(properties)
}

/// The inverse inertia of a body that is turned by `rotation`, about the body's own axes.
pub fn local_inverse_inertia(state: &Gd<PhysicsDirectBodyState3D>, rotation: Quat) -> Mat3 {
    let rotation = Mat3::from_quat(rotation);
    rotation.transpose() * state.get_inverse_inertia_tensor().to_core() * rotation
}

fn has_same_mass_distribution(a: &MassProperties, b: &MassProperties) -> bool {
    let largest = a.inverse_inertia.abs().to_cols_array().into_iter().fold(0.0, f32::max);
    a.center.abs_diff_eq(b.center, ROUNDING * a.center.length().max(1.0))
        && a.inverse_inertia.abs_diff_eq(b.inverse_inertia, ROUNDING * largest)
}
