//! A rigid body's mass, inertia and material, as the engine has them.

use glam::Mat3;
use godot::classes::physics_server_3d::BodyParameter;
use godot::classes::{PhysicsDirectBodyState3D, PhysicsServer3D};
use godot::prelude::*;
use ns_collision::Motion;
use ns_kcc::MassProperties;

use crate::support::convert::ToCore;

/// Two readings that differ by less than this part are the same but for rounding.
const ROUNDING: f32 = 1e-4;

/// Reads the body `rid`, which is at `motion`. `None` if its mass is not a usable number.
///
/// The engine gives the centre of mass and the inertia in world space, so their rounding changes as
/// the body turns. The values from `before` are kept while they hold, which gives a replay the very
/// numbers that the first move had.
pub fn read(
    rid: Rid,
    state: &Gd<PhysicsDirectBodyState3D>,
    motion: &Motion,
    before: Option<MassProperties>,
) -> Option<MassProperties> {
    let server = PhysicsServer3D::singleton();
    let number = |parameter| server.body_get_param(rid, parameter).try_to::<f32>().ok();
    let rotation = Mat3::from_quat(motion.rotation());
    let inverse_inertia = state.get_inverse_inertia_tensor().to_core();
    let mut properties = MassProperties {
        mass: number(BodyParameter::MASS).filter(|mass| *mass > 0.0 && mass.is_finite())?,
        center: rotation.transpose() * state.get_center_of_mass().to_core(),
        inverse_inertia: rotation.transpose() * inverse_inertia * rotation,
        // An absorbent material has a negative bounce.
        bounce: number(BodyParameter::BOUNCE).filter(|it| *it > 0.0).map_or(0.0, |it| it.min(1.0)),
        mask: server.body_get_collision_mask(rid),
    };
    if let Some(before) = before.filter(|before| has_same_shape(before, &properties)) {
        properties.center = before.center;
        properties.inverse_inertia = before.inverse_inertia;
    }
    (properties.center.is_finite() && properties.inverse_inertia.is_finite()).then_some(properties)
}

fn has_same_shape(a: &MassProperties, b: &MassProperties) -> bool {
    let largest = a.inverse_inertia.abs().to_cols_array().into_iter().fold(0.0, f32::max);
    a.center.abs_diff_eq(b.center, ROUNDING * a.center.length().max(1.0))
        && a.inverse_inertia.abs_diff_eq(b.inverse_inertia, ROUNDING * largest)
}
