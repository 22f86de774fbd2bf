//! Mistakes in a scene. The editor shows them on the node, and a game logs them once.

use godot::classes::RigidBody3D;
use godot::prelude::*;
use ns_vehicle::VehicleSettings;
use ns_vehicle::modules::engine::EngineMode;

pub const NO_BODY: &str = "this wheel carries nothing: put it under an NsVehicle or a RigidBody3D, \
                           or set its physics_body";
pub const NO_VEHICLE: &str = "this part follows nothing: put it under an NsVehicle";
pub const NO_WHEELS: &str =
    "this vehicle has no wheels: add NsVehicleSuspension children, or load a preset";

/// The mistake that keeps a vehicle from driving, if there is one. Missing wheels are checked apart.
pub fn fault_of_vehicle(body: &RigidBody3D, settings: &VehicleSettings) -> Option<&'static str> {
    let has_gearbox = settings.engine.enabled && settings.engine.mode == EngineMode::Standard;
    if body.is_using_custom_integrator() {
        Some("its custom_integrator is on, so physics ignores the wheels' forces: turn it off")
    } else if has_gearbox && settings.transmission.gear_ratios.is_empty() {
        Some("the transmission has no gear_ratios, so the vehicle cannot drive forwards")
    } else if has_gearbox
        && settings.torque_curve.points().last().is_some_and(|(rpm, _)| *rpm <= 1.0)
    {
        // A new `Curve` silently keeps its points within 0 to 1.
        Some(
            "the engine's torque_curve ends at 1 rpm or less: set the curve's max_domain and \
             max_value before adding its points",
        )
    } else {
        None
    }
}

/// The configuration warnings of `node`, starting with its `fault`.
pub fn for_editor(node: Gd<impl Inherits<Node>>, fault: Option<&str>) -> PackedStringArray {
    crate::editor::warnings(node, fault.into_iter().map(GString::from).collect())
}

/// The mistake of a part that has no vehicle above it.
pub fn fault_of_part(node: &Node) -> Option<&'static str> {
    super::ancestor::<super::class::NsVehicle>(node).is_none().then_some(NO_VEHICLE)
}

/// Makes a part's class warn while it has no vehicle above it.
macro_rules! needs_vehicle {
    ($class:ident: $interface:ident, $notification:ident) => {
        #[godot_api]
        impl godot::classes::$interface for $class {
            fn on_notification(&mut self, what: godot::classes::notify::$notification) {
                if what == godot::classes::notify::$notification::READY
                    && !$crate::editor::is_open()
                    && let Some(fault) = set_up::fault_of_part(&self.base())
                {
                    $crate::support::report::warning(&self.to_gd(), fault);
                }
            }

            fn get_configuration_warnings(&self) -> PackedStringArray {
                set_up::for_editor(self.to_gd(), set_up::fault_of_part(&self.base()))
            }
        }
    };
}

pub(super) use needs_vehicle;
