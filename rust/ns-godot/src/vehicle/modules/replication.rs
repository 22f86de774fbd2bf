//! `NsVehicleReplication`.

module_class! {
    /// How an [NsVehicle] is to be shown on other machines.
    ///
    /// A script's [method _step] runs last in each tick.
    NsVehicleReplication: replication, replication_table => ReplicationSettings;
}
