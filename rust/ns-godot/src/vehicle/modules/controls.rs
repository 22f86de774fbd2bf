//! `NsVehicleControls`.

module_class! {
    /// Smooths the pedals of an [NsVehicle], and turns the brake into reverse at a stop.
    ///
    /// A script's [method _step] sets [member NsVehicle.applied_throttle], [member NsVehicle.applied_brake] and [member NsVehicle.applied_handbrake].
    NsVehicleControls: controls, controls_table => ControlsSettings;
}
