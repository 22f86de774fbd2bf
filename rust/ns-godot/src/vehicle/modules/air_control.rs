//! `NsVehicleAirControl`.

module_class! {
    /// Turns an [NsVehicle] in the air.
    ///
    /// A script's [method _step] calls [method NsVehicle.add_torque] while it is [member NsVehicle.airborne].
    NsVehicleAirControl: air_control, air_control_table => AirControlSettings;
}
