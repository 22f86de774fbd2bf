//! `NsVehicleBrakes`.

module_class! {
    /// The brakes and the handbrake of an [NsVehicle].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.brake_torque].
    NsVehicleBrakes: brakes, brakes_table => BrakesSettings;
}
