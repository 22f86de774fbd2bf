//! `NsVehicleReplication`.

module_class! {
    /// How an [NsVehicle] is to be shown on other machines.
    ///
    /// A script's [method _step] runs last in each tick, on every copy.
    NsVehicleReplication: replication, replication_table => ReplicationSettings;
    constants {
        /// For [member method]: the driver's machine simulates ahead and is corrected. The others follow the server.
        METHOD_PREDICTED = ReplicationMethod::Predicted;
        /// For [member method]: all follow the server, the driver too.
        METHOD_FULL = ReplicationMethod::Full;
        /// For [member method]: each machine simulates from the replicated inputs, gear and revs.
        METHOD_DATA_ONLY = ReplicationMethod::DataOnly;
        /// For [member method]: nothing is sent.
        METHOD_NONE = ReplicationMethod::None;
    }
}
