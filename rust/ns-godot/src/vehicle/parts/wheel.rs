//! `NsVehicleWheel`, a wheel that is only drawn, and rolls at its vehicle's speed.

use std::f32::consts::TAU;
use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::parts::{VisualWheelSettings, wheel_rotation};

use super::{AttachedPart, MovingPart, PartState};
use crate::support::settings::{Configured, settings_class};
use crate::vehicle::body::GodotBody;

settings_class! {
    ns_vehicle::visual_wheel_table => VisualWheelSettings;
    /// A wheel that carries nothing, and rolls at the speed of the [NsVehicle] above it: a track's road wheel, a lifted axle.
    ///
    /// It spins about its parent's X axis. As the visual child of an [NsVehicleSuspension] it leaves the turning to that.
    /// ```gdscript
    /// extends NsVehicle
    ///
    /// func add_road_wheel(mesh: CylinderMesh, place: Vector3) -> void:
    ///     var wheel := NsVehicleWheel.new()
    ///     wheel.mesh = mesh
    ///     wheel.radius = mesh.top_radius
    ///     wheel.position = place
    ///     wheel.rotation.z = PI / 2.0  # Lays the cylinder's axis along X.
    ///     add_child(wheel)
    /// ```
    #[class(init, tool, base = MeshInstance3D)]
    pub struct NsVehicleWheel {
        state: Rc<PartState>,
    }
}

impl Configured for NsVehicleWheel {}

#[godot_api]
impl NsVehicleWheel {}

impl NsVehicleWheel {
    /// Returns `None` under a suspension, which turns the wheel itself.
    pub fn part(&self) -> Option<Rc<dyn AttachedPart>> {
        if self.base().get_parent().is_some_and(|parent| parent.is_class("NsVehicleSuspension")) {
            return None;
        }
        Some(Rc::new(MovingPart::new(self.to_gd().upcast(), &self.settings, &self.state)))
    }
}

impl AttachedPart for MovingPart<VisualWheelSettings> {
    fn draw(&self, body: &GodotBody, delta: f32) {
        let settings = self.settings.get();
        let Some(radius) = self.wheel_radius(settings.radius) else { return };
        let speed = body.vehicle.borrow().state.readings.speed();
        let steer = body.vehicle.borrow().state.applied.steer;
        self.state.travel.update(|angle| (angle + speed * delta / radius) % TAU);
        self.turn(wheel_rotation(steer * settings.max_steer_angle, self.state.travel.get()));
    }
}
