//! `NsVehicleWheel`, a wheel that is only drawn, and rolls at its vehicle's speed.

use std::f32::consts::TAU;
use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::parts::{VisualWheelSettings, wheel_rotation};

use super::{AttachedPart, TurningPart};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::vehicle::body::GodotBody;

settings_class! {
    ns_vehicle::visual_wheel_table => VisualWheelSettings;
    /// A wheel that carries nothing, and rolls at the speed of the [NsVehicle] above it: a track's road wheel, a lifted axle.
    ///
    /// It spins about its parent's X axis. As the visual child of an [NsVehicleSuspension] it leaves the turning to that.
    #[class(init, tool, base = MeshInstance3D)]
    pub struct NsVehicleWheel {
        turning: Rc<TurningPart>,
    }
}

impl Configured for NsVehicleWheel {}

#[godot_api]
impl NsVehicleWheel {}

impl NsVehicleWheel {
    /// Returns `None` under a suspension, which turns the wheel itself.
    pub fn part(&self) -> Option<Rc<dyn AttachedPart>> {
        self.turning.mover.set_node(self.to_gd().upcast());
        let is_carried =
            self.base().get_parent().is_some_and(|parent| parent.is_class("NsVehicleSuspension"));
        let wheel = WheelPart { settings: self.settings.clone(), turning: self.turning.clone() };
        (!is_carried).then(|| Rc::new(wheel) as Rc<dyn AttachedPart>)
    }
}

struct WheelPart {
    settings: SharedSettings<VisualWheelSettings>,
    turning: Rc<TurningPart>,
}

impl AttachedPart for WheelPart {
    fn draw(&self, body: &GodotBody, delta: f32) {
        let TurningPart { mover, angle } = &*self.turning;
        let settings = self.settings.get();
        let Some(radius) = mover.wheel_radius(settings.radius) else {
            return;
        };
        let speed = body.vehicle.borrow().state.readings.speed();
        let steer = body.vehicle.borrow().state.applied.steer;
        angle.set((angle.get() + speed * delta / radius) % TAU);
        mover.disable_interpolation();
        mover.turn(wheel_rotation(steer * settings.max_steer_angle, angle.get()));
    }
}
