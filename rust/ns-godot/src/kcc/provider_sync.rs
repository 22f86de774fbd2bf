//! Replicates a provider's `synced_properties`, from the server to each client that it is relevant to.
//!
//! The frame holds one value for each name, in their order. A value that cannot be sent is `None`.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use ns_core::{ObjectId, Variable};
use ns_net::{Audience, Frame, NetworkHandle, Replicated};

use crate::support::ids::object_id;
use crate::support::report::Once;
use crate::support::synced_properties::{self, SyncedValue};

#[derive(Default)]
pub struct ProviderSync {
    pub network: NetworkHandle,
    /// The provider.
    pub node: Cell<Option<InstanceId>>,
    /// The names in `synced_properties`.
    pub names: RefCell<PackedStringArray>,
    once: Once,
}

impl ProviderSync {
    fn node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.node.get()?).ok()
    }

    fn names(&self) -> Vec<String> {
        self.names.borrow().as_slice().iter().map(GString::to_string).collect()
    }
}

impl Replicated for ProviderSync {
    /// The game's visibility filter is asked about the provider's parent, which is the zone itself.
    fn filtered_node(&self) -> Option<ObjectId> {
        Some(object_id(&self.node()?.get_parent()?))
    }

    fn encode_state(&self, _: Audience) -> Option<Frame> {
        let read = |name: String| {
            let node = self.node()?;
            let report = |message| self.once.error(&name, &node, message);
            Variable::read(&node, &name).map_err(report).ok().filter(Variable::is_finite)
        };
        let values: Vec<Option<Variable>> = self.names().into_iter().map(read).collect();
        Some(Frame { bytes: postcard::to_stdvec(&values).ok()?, ..Frame::default() })
    }

    fn state_arrived(&self, frame: &Frame) {
        let values: Vec<Option<Variable>> = postcard::from_bytes(&frame.bytes).unwrap_or_default();
        for (name, value) in self.names().iter().zip(values) {
            // A script's setter may free the provider, so it is looked up for each value.
            if let Some(value) = value
                && let Some(node) = self.node()
            {
                synced_properties::write_if_changed(&node, name, &value);
            }
        }
    }
}
