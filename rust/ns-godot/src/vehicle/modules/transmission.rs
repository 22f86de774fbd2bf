//! `NsVehicleTransmission`.

module_class! {
    /// The gearbox and the automatic clutch of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.gear] and [member NsVehicle.clutch].
    NsVehicleTransmission: transmission, transmission_table => TransmissionSettings;
    constants {
        /// For [member mode]: it changes gear by the revs.
        MODE_AUTOMATIC_BY_RPM = ShiftMode::AutomaticByRpm;
        /// For [member mode]: it changes gear at [member shift_speeds].
        MODE_AUTOMATIC_BY_SPEED = ShiftMode::AutomaticBySpeed;
        /// For [member mode]: only the driver changes gear.
        MODE_MANUAL = ShiftMode::Manual;
    }
}
