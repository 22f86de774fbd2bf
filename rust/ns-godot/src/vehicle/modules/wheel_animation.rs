//! `NsVehicleWheelAnimation`.

module_class! {
    /// Spins and steers the wheels of an [NsVehicle] in [member NsVehicle.animation_mode].
    ///
    /// A script's [method _step] sets each wheel's [member NsVehicleSuspension.spin] and [member NsVehicleSuspension.steer_angle].
    NsVehicleWheelAnimation: wheel_animation, wheel_animation_table => WheelAnimationSettings;
}
