//! `NsVehicleDrivetrain`.

module_class! {
    /// Shares the torque of an [NsVehicle] among its driven wheels.
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.drive_share].
    NsVehicleDrivetrain: drivetrain, drivetrain_table => DrivetrainSettings;
}
