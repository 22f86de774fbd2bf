//! How a vehicle is to be shown on other machines.

use ns_settings::unlimited;

ns_settings::choice! {
    /// What clients do.
    pub enum ReplicationMethod {
        /// The driver simulates ahead and is corrected; the others interpolate.
        Predicted,
        /// All follow the server.
        Full,
        /// All simulate from the replicated inputs.
        DataOnly,
        /// Nothing is sent.
        None,
    }
}

ns_settings::table! {
    /// The vehicle over a network.
    pub struct ReplicationSettings as replication_table {
        /// Predicted (0), full (1), data only (2) or none (3). It is kept in scenes and presets; this version sends nothing over a network, whatever the method.
        method: ReplicationMethod = ReplicationMethod::Predicted, unlimited();
    }
}
