//! `NsVehicleEngine`.

module_class! {
    /// The engine of an [NsVehicle].
    ///
    /// A script's [method _step] sets [member NsVehicle.engine_torque].
    NsVehicleEngine: engine, engine_table => EngineSettings;
    constants {
        /// For [member mode]: it drives through a torque curve, a clutch and a gearbox.
        MODE_STANDARD = EngineMode::Standard;
        /// For [member mode]: it pulls evenly up to a top speed, with no gears or ratios.
        MODE_ARCADE = EngineMode::Arcade;
    }
    curve {
        /// The torque in N·m over the rpm. Set the curve's domain and range first, or its points are kept within 0 to 1. Unset, a broad curve of [member peak_torque] serves.
        torque_curve;
    }
}
