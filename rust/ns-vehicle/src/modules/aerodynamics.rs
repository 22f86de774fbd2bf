//! Drag and downforce, and the resistance that a game adds.

use glam::Vec3;
use ns_core::{range, unlimited};

use crate::{Vehicle, or_automatic, square};

/// A typical car's frontal area divided by its mass, in m²/kg.
const AREA_PER_MASS: f32 = 2.2 / 1200.0;

ns_core::table! {
    /// The air.
    pub struct AerodynamicsSettings as aerodynamics_table {
        /// Off, the air neither slows the vehicle nor presses it down.
        enabled: bool = true, unlimited();
        /// How much the shape drags: about 0.3 for a car, 0.7 for a truck. It sets the top speed.
        drag_coefficient: f32 = 0.32, range(0.0, 100.0, "").slider(2.0);
        /// The area seen from the front. 0 sizes it from the mass.
        frontal_area: f32 = 0.0, range(0.0, 1000.0, "m²").slider(10.0);
        /// How much the air presses the vehicle down, which adds grip at speed: up to 3 for a racing car. A negative value lifts it.
        downforce_coefficient: f32 = 0.0, range(-10.0, 100.0, "").slider(5.0);
        /// How far ahead of the centre of mass the downforce acts. Behind it (negative), the vehicle is steadier at speed.
        downforce_offset: f32 = 0.0, range(-10.0, 10.0, "m");
        /// Both forces grow with this. The default is air at sea level and 20 °C.
        air_density: f32 = 1.204, range(0.0, 2000.0, "kg/m³").slider(2.0);
    }
}

pub(crate) fn step(vehicle: &mut Vehicle, delta: f32) {
    let settings = &vehicle.settings.aerodynamics;
    if !settings.enabled {
        return;
    }
    let body = vehicle.chassis.state;
    let drag = vehicle.air_force_scale() * settings.drag_coefficient * body.linear.length_squared();
    let center_of_pressure = vehicle.chassis.center() + body.forward() * settings.downforce_offset;
    vehicle.add_force_at(-body.up() * vehicle.downforce(), center_of_pressure);
    vehicle.add_resistance(body.linear, drag, delta);
}

impl Vehicle {
    /// How hard the air presses the body down, in newtons.
    pub(crate) fn downforce(&self) -> f32 {
        let settings = &self.settings.aerodynamics;
        let coefficient = if settings.enabled { settings.downforce_coefficient } else { 0.0 };
        let forward_speed = self.chassis.state.linear.dot(self.chassis.state.forward());
        self.air_force_scale() * coefficient * square(forward_speed)
    }

    /// The air's force at 1 m/s for a coefficient of 1: half the density times the area.
    fn air_force_scale(&self) -> f32 {
        let settings = &self.settings.aerodynamics;
        let area = or_automatic(settings.frontal_area, AREA_PER_MASS * self.chassis.mass);
        0.5 * settings.air_density * area
    }

    /// Applies [`Switches::external_resistance`](crate::Switches::external_resistance).
    pub(crate) fn add_external_resistance(&mut self, delta: f32) {
        let velocity = self.chassis.state.rotation * self.state.readings.local_velocity.with_y(0.0);
        self.add_resistance(velocity, self.state.switches.external_resistance, delta);
    }

    /// Adds a force against `velocity`, but never one so great that it reverses the velocity.
    fn add_resistance(&mut self, velocity: Vec3, force: f32, delta: f32) {
        let stopping_force = self.chassis.mass * velocity.length() / delta;
        self.state.force -= velocity.normalize_or_zero() * force.min(stopping_force);
    }
}
