//! `NsVehicleAerodynamics`.

module_class! {
    /// The drag and the downforce of an [NsVehicle].
    ///
    /// A script's [method _step] calls [method NsVehicle.add_force].
    NsVehicleAerodynamics: aerodynamics, aerodynamics_table => AerodynamicsSettings;
}
