//! Keeps Godot's own replication from sending a playback's nodes to the peers of the live game.

use godot::prelude::*;
use ns_core::ObjectId;

use crate::support::ids::{find_object, object_id};

/// While this lives, the spawners and the synchronizers of one branch send nothing.
pub struct PausedReplication(Vec<(ObjectId, &'static str, Variant)>);

impl PausedReplication {
    pub fn new(top: &Gd<Node>) -> Self {
        let switches = [
            ("MultiplayerSpawner", "spawn_path", NodePath::default().to_variant()),
            ("MultiplayerSynchronizer", "public_visibility", false.to_variant()),
        ];
        let mut originals = Vec::new();
        for (class, property, off) in switches {
            for mut node in top.find_children_ex("*").type_(class).owned(false).done().iter_shared()
            {
                originals.push((object_id(&node), property, node.get(property)));
                node.set(property, &off);
            }
        }
        Self(originals)
    }

    /// Leaves them silent for good.
    pub fn keep(mut self) {
        self.0.clear();
    }
}

impl Drop for PausedReplication {
    fn drop(&mut self) {
        for (node, property, original) in &self.0 {
            if let Some(mut node) = find_object::<Node>(*node) {
                node.set(*property, original);
            }
        }
    }
}
