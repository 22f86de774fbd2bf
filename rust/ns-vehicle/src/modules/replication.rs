//! How a vehicle is to be shown on other machines.

use ns_core::{range, unlimited};

ns_core::choice! {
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

ns_core::table! {
    /// The vehicle over a network.
    pub struct ReplicationSettings as replication_table {
        /// What the clients do: see the METHOD constants. It must be the same on every peer.
        method: ReplicationMethod = ReplicationMethod::Predicted, unlimited();
        /// How often a client's copy is put where the server has the vehicle. With the data only method, 0 is never. With the full method, 0 keeps the copy frozen on the server's path, and more leaves it a live body that takes the server's velocities between snaps.
        snap_interval: f32 = 0.0, range(0.0, 3600.0, "s").slider(5.0);
    }
}

/// The module has only settings, though a script may give it a step.
pub(crate) fn step(_vehicle: &mut crate::Vehicle, _delta: f32) {}
