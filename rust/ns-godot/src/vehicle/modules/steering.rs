//! `NsVehicleSteering`.

module_class! {
    /// Turns the wheels of an [NsVehicle].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.steer_angle], and [member NsVehicle.applied_steer] for the parts that show it.
    NsVehicleSteering: steering, steering_table => SteeringSettings;
    /// The share of the lock that is left, over the speed in m/s, while [member speed_limit_mode] is Curve. Set the curve's domain first.
    speed_limit_curve;
}
