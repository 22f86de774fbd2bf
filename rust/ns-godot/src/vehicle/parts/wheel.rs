//! `NsVehicleWheel`.

use std::cell::Cell;
use std::f32::consts::TAU;
use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::parts::{VisualWheelSettings, wheel_rotation};

use super::{Mover, Part};
use crate::support::settings::{Configured, SharedSettings, settings_class};
use crate::vehicle::rig::Rig;

settings_class! {
    ns_vehicle::visual_wheel_table => VisualWheelSettings;
    /// A wheel that carries nothing, and rolls at the speed of the [NsVehicle] above it: a track's road wheel, a lifted axle.
    ///
    /// It spins about its parent's X axis. As the visual child of an [NsVehicleSuspension] it leaves the turning to that.
    #[class(init, tool, base = MeshInstance3D)]
    pub struct NsVehicleWheel {
        motion: Rc<Motion>,
    }
}

impl Configured for NsVehicleWheel {}

#[godot_api]
impl NsVehicleWheel {}

impl NsVehicleWheel {
    /// `None` under a suspension, which turns it.
    pub fn part(&self) -> Option<Rc<dyn Part>> {
        self.motion.mover.adopt(self.to_gd().upcast());
        let is_carried =
            self.base().get_parent().is_some_and(|it| it.is_class("NsVehicleSuspension"));
        let wheel = Wheel { settings: self.settings.clone(), motion: self.motion.clone() };
        (!is_carried).then(|| Rc::new(wheel) as Rc<dyn Part>)
    }
}

#[derive(Default)]
struct Motion {
    mover: Mover,
    angle: Cell<f32>,
}

struct Wheel {
    settings: SharedSettings<VisualWheelSettings>,
    motion: Rc<Motion>,
}

impl Part for Wheel {
    fn draw(&self, rig: &Rig, delta: f32) {
        let (Motion { mover, angle }, settings) = (&*self.motion, self.settings.get());
        let Some(radius) = mover.wheel_radius(settings.radius) else {
            return;
        };
        let core = rig.core.borrow();
        let (speed, steer) = (core.state.readings.speed(), core.state.applied.steer);
        drop(core);
        angle.set((angle.get() + speed * delta / radius) % TAU);
        mover.skip_interpolation();
        mover.turn(wheel_rotation(steer * settings.max_steer_angle, angle.get()));
    }
}
