//! `NsVehicleBodyDynamics`.

module_class! {
    /// The roll, pitch and balance of an [NsVehicle].
    ///
    /// A script's [method _step] calls [method NsVehicle.add_torque].
    NsVehicleBodyDynamics: body_dynamics, body_dynamics_table => BodyDynamicsSettings;
}
