//! `NsVehicleInterior`, a needle, pedal or lever that shows one value of its vehicle.

use std::rc::Rc;

use godot::prelude::*;
use ns_vehicle::parts::{InteriorKind, InteriorSettings};

use super::{AttachedPart, MovingPart, PartState};
use crate::support::settings::{Configured, settings_class};
use crate::vehicle::body::GodotBody;
use crate::vehicle::class::NsVehicle;
use crate::vehicle::set_up::{self, needs_vehicle};

const DRIVE_VALUE: &str = "_get_drive_value";

settings_class! {
    ns_vehicle::interior_table => InteriorSettings;
    /// A needle, a steering wheel, a pedal or a lever, which turns with one value of the [NsVehicle] above it.
    ///
    /// Place it at the pivot, in its resting pose, with the mesh as its child.
    /// ```gdscript
    /// extends NsVehicleInterior  # The needle of a gauge that shows the engine's torque.
    ///
    /// func _ready() -> void:
    ///     full_scale = 500.0  # In newton metres.
    ///
    /// func _get_drive_value(vehicle: NsVehicle) -> float:
    ///     return maxf(vehicle.engine_torque, 0.0)
    /// ```
    #[class(init, tool, base = Node3D)]
    pub struct NsVehicleInterior {
        state: Rc<PartState>,
    }
}

impl Configured for NsVehicleInterior {}

needs_vehicle!(NsVehicleInterior: INode3D, Node3DNotification);

#[ns_macros::thread_guard]
#[godot_api]
impl NsVehicleInterior {
    /// For [member kind]: what [method _get_drive_value] returns.
    #[constant]
    const KIND_CUSTOM: i32 = InteriorKind::Custom as i32;
    /// For [member kind]: the revs.
    #[constant]
    const KIND_TACHOMETER: i32 = InteriorKind::Tachometer as i32;
    /// For [member kind]: the speed.
    #[constant]
    const KIND_SPEEDOMETER: i32 = InteriorKind::Speedometer as i32;
    /// For [member kind]: the steering.
    #[constant]
    const KIND_STEERING_WHEEL: i32 = InteriorKind::SteeringWheel as i32;
    /// For [member kind]: the throttle.
    #[constant]
    const KIND_THROTTLE_PEDAL: i32 = InteriorKind::ThrottlePedal as i32;
    /// For [member kind]: the brake.
    #[constant]
    const KIND_BRAKE_PEDAL: i32 = InteriorKind::BrakePedal as i32;
    /// For [member kind]: the handbrake.
    #[constant]
    const KIND_HANDBRAKE_LEVER: i32 = InteriorKind::HandbrakeLever as i32;

    /// Define this in a script to show a value of your own, such as the fuel. The part reaches [member full_angle] when it returns [member full_scale].
    #[func(virtual, gd_self)]
    #[allow(dead_code, reason = "declared for scripts")]
    fn get_drive_value(_this: Gd<Self>, vehicle: Gd<NsVehicle>) -> f32 {
        let _ = vehicle;
        0.0
    }
}

impl NsVehicleInterior {
    pub fn part(&self) -> Rc<dyn AttachedPart> {
        Rc::new(MovingPart::new(self.to_gd().upcast(), &self.settings, &self.state))
    }
}

impl AttachedPart for MovingPart<InteriorSettings> {
    fn draw(&self, body: &GodotBody, delta: f32) {
        let (Some(mut node), Some(vehicle)) = (self.node(), body.engine.node()) else { return };
        let settings = self.settings.get();
        let value = if node.has_method(DRIVE_VALUE) {
            let returned = node.try_call(DRIVE_VALUE, &[vehicle.to_variant()]).unwrap_or_default();
            returned.try_to_relaxed::<f32>().ok().filter(|value| value.is_finite())
        } else {
            Some(settings.value(&body.vehicle.borrow()))
        };
        let Some(value) = value else {
            let message =
                format_args!("{DRIVE_VALUE} must take a vehicle and return a finite number");
            return body.engine.once.error(DRIVE_VALUE, &node, message);
        };
        let angle = &self.state.travel;
        angle.set(settings.follow(angle.get(), value, &body.vehicle.borrow(), delta));
        self.disable_interpolation();
        self.place(settings.pose(angle.get()));
    }
}
