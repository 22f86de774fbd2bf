//! `NsVehicleSteering`.

module_class! {
    /// Turns the wheels of an [NsVehicle].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.steer_angle], and [member NsVehicle.applied_steer] for the parts that show it.
    NsVehicleSteering: steering, steering_table => SteeringSettings;
    constants {
        /// For [member speed_limit_mode]: the whole lock at any speed.
        SPEED_LIMIT_NONE = SpeedLimitMode::None;
        /// For [member speed_limit_mode]: it drops to [member limited_lock] at [member limit_speed].
        SPEED_LIMIT_CONSTANT = SpeedLimitMode::Constant;
        /// For [member speed_limit_mode]: it shrinks evenly up to [member limit_speed].
        SPEED_LIMIT_LINEAR = SpeedLimitMode::Linear;
        /// For [member speed_limit_mode]: it follows [member speed_limit_curve]. With that unset, full lock is the tightest turn that the tyres can hold.
        SPEED_LIMIT_CURVE = SpeedLimitMode::Curve;
    }
    curve {
        /// The share of the lock that is left, over the speed in m/s, while [member speed_limit_mode] is Curve. Set the curve's domain first.
        speed_limit_curve;
    }
}
