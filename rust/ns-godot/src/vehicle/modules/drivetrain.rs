//! `NsVehicleDrivetrain`.

module_class! {
    /// Shares the torque of an [NsVehicle] among its driven wheels.
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.drive_share].
    NsVehicleDrivetrain: drivetrain, drivetrain_table => DrivetrainSettings;
    constants {
        /// For [member differential]: one wheel can spin the power away.
        DIFFERENTIAL_OPEN = Differential::Open;
        /// For [member differential]: part of the torque moves to the slower wheels.
        DIFFERENTIAL_LIMITED_SLIP = Differential::LimitedSlip;
        /// For [member differential]: all driven wheels turn together, which resists turning.
        DIFFERENTIAL_LOCKED = Differential::Locked;
        /// For [member force_point]: the tyres drive as far as they grip.
        FORCE_POINT_TIRES = ForcePoint::Tires;
        /// For [member force_point]: the body is pushed while a driven wheel is on the ground. There is no wheelspin and no squat. Ground with a friction below 1 takes only that share of the engine's peak torque.
        FORCE_POINT_CENTER_OF_MASS = ForcePoint::CenterOfMass;
    }
}
