//! Driving on walls and ceilings: the surface under the wheels becomes down.

use glam::Vec3;
use ns_core::{range, unlimited};
use serde::{Deserialize, Serialize};

use crate::Vehicle;

ns_core::table! {
    /// Wall and ceiling driving.
    pub struct AntiGravitySettings as anti_gravity_table {
        /// On, gravity pulls towards whatever the wheels are on.
        enabled: bool = false, unlimited();
        /// The pull, as a multiple of the vehicle's weight.
        strength: f32 = 1.0, range(0.0, 20.0, "").slider(3.0);
        /// How long the pull lasts after the last wheel has left the surface.
        hold_time: f32 = 0.5, range(0.0, 600.0, "s").slider(3.0);
        /// Slower than this, the vehicle lets go.
        min_speed: f32 = 0.0, range(0.0, 500.0, "m/s").slider(30.0);
    }
}

/// The surface that the vehicle is pulled towards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adhesion {
    /// The direction out of the surface. It is zero while there is no pull.
    pub normal: Vec3,
    /// For how many more seconds the pull lasts with no wheel on the surface.
    pub time_left: f32,
}

impl Vehicle {
    /// Gravity, or the pull towards a surface that replaces it.
    pub(crate) fn effective_gravity(&self) -> Vec3 {
        let gravity = self.chassis.gravity;
        let normal = self.state.adhesion.normal;
        let pull = gravity.length() * self.settings.anti_gravity.strength;
        if normal == Vec3::ZERO { gravity } else { -normal * pull }
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let settings = &vehicle.settings.anti_gravity;
    let last = vehicle.state.adhesion;
    let normals = vehicle.wheels.iter().filter_map(|wheel| Some(wheel.state.contact?.normal));
    let is_on = settings.enabled && vehicle.state.readings.speed().abs() >= settings.min_speed;
    vehicle.state.adhesion = match normals.sum::<Vec3>().try_normalize() {
        Some(normal) if is_on => Adhesion { normal, time_left: settings.hold_time },
        None if is_on && last.time_left > 0.0 => {
            Adhesion { time_left: last.time_left - delta, ..last }
        }
        _ => Adhesion::default(),
    };
    // The physics engine still adds the real gravity, so this force makes up the difference.
    let difference = vehicle.effective_gravity() - vehicle.chassis.gravity;
    vehicle.state.force += difference * vehicle.chassis.mass;
}
