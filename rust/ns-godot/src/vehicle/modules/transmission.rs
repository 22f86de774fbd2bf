//! `NsVehicleTransmission`.

module_class! {
    /// The gearbox and the automatic clutch of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.gear] and [member NsVehicle.clutch].
    NsVehicleTransmission: transmission, transmission_table => TransmissionSettings;
}
