//! `NsVehicleEngine`.

module_class! {
    /// The engine of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.engine_torque].
    NsVehicleEngine: engine, engine_table => EngineSettings;
    /// The torque in N·m over the rpm. Set the curve's domain and range first, or its points are kept within 0 to 1. Unset, a broad curve of [member peak_torque] serves.
    torque_curve;
}
