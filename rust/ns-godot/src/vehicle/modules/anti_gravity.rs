//! `NsVehicleAntiGravity`.

module_class! {
    /// Lets an [NsVehicle] drive on walls and ceilings.
    ///
    /// A script's [method _step] calls [method NsVehicle.add_force].
    NsVehicleAntiGravity: anti_gravity, anti_gravity_table => AntiGravitySettings;
}
