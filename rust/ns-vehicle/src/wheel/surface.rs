//! Surfaces, such as gravel or ice, and what they do to a wheel.

use std::cell::RefCell;

use glam::Vec3;
use ns_collision::BodyId;
use ns_core::range;

use super::Wheel;
use crate::Vehicle;

/// Bumps are the sum of waves that run in these directions. Each vector's length is 2π over its
/// wavelength. No two share a period, so the pattern does not repeat.
const BUMP_WAVES: [Vec3; 3] =
    [Vec3::new(2.9, 0.7, 1.1), Vec3::new(-1.3, 1.9, 3.7), Vec3::new(4.3, -0.5, -2.3)];

ns_core::table! {
    /// What a surface does to a wheel.
    pub struct Surface as surface_table {
        /// Multiplies a tyre's friction, in place of the ground's [PhysicsMaterial]: 1 on tarmac, about 0.1 on ice.
        grip: f32 = 1.0, range(0.0, 10.0, "").slider(1.5);
        /// Is added to a tyre's own force against rolling, over its load: about 0.04 on grass.
        rolling_resistance: f32 = 0.0, range(0.0, 1.0, "").slider(0.2);
        /// How far above and below the ground's shape the wheels find the ground.
        bumpiness: f32 = 0.0, range(0.0, 0.2, "m").slider(0.05);
    }
}

impl Wheel {
    /// The force against rolling over the load, on the ground that the wheel is on.
    pub(crate) fn rolling_resistance(&self) -> f32 {
        let from_ground = self.ground.map_or(0.0, |ground| ground.rolling_resistance);
        self.setup.tire.rolling_resistance + from_ground
    }

    fn take_surface(&mut self, surface: &Surface) {
        let Some(ground) = &mut self.ground else { return };
        ground.friction = surface.grip;
        ground.rolling_resistance = surface.rolling_resistance;
        if surface.bumpiness > 0.0 {
            // The bumps belong to the ground, so they move with it, and are the same on every peer.
            let offset = ground.hit_point - Vec3::from(ground.motion.pose.translation);
            let on_ground = ground.motion.rotation().inverse() * offset;
            let sum: f32 = BUMP_WAVES.iter().map(|wave| libm::sinf(wave.dot(on_ground))).sum();
            ground.point += ground.normal * surface.bumpiness * sum / BUMP_WAVES.len() as f32;
        }
        if let Some(contact) = &mut self.state.contact {
            contact.friction = surface.grip;
        }
    }
}

/// Gives each wheel that has found the ground the surface there. `surface_at` takes a body and a point
/// on it. It may run scripts, since the vehicle is not borrowed meanwhile.
pub fn find_surfaces(
    vehicle: &RefCell<Vehicle>,
    surface_at: impl Fn(BodyId, Vec3) -> Option<Surface>,
) {
    let count = vehicle.borrow().wheels.len();
    for index in 0..count {
        let ground = vehicle.borrow().wheels.get(index).and_then(|wheel| wheel.ground);
        if let Some(surface) = ground.and_then(|ground| surface_at(ground.body, ground.hit_point))
            && let Some(wheel) = vehicle.borrow_mut().wheels.get_mut(index)
        {
            wheel.take_surface(&surface);
        }
    }
}
