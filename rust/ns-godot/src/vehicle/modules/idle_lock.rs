//! `NsVehicleIdleLock`.

module_class! {
    /// Holds an idle [NsVehicle] still, and lets it sleep.
    ///
    /// A script's [method _step] sets [member NsVehicle.applied_brake] or a wheel's [member NsVehicleSuspension.brake_torque].
    NsVehicleIdleLock: idle_lock, idle_lock_table => IdleLockSettings;
}
