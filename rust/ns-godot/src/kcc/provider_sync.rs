//! Replicates a provider's `synced_properties`, from the server to each client that it is relevant to.
//!
//! The frame holds one value for each name, in their order. A value that cannot be sent is `None`. A checkpoint
//! holds each value with its name.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;
use ns_core::{ObjectId, Variable};
use ns_net::level::{NodeNames, Saveable, ThingKind};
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

    fn read(&self, name: &str) -> Option<Variable> {
        let node = self.node()?;
        let report = |message| self.once.error(name, &node, message);
        Variable::read(&node, name).map_err(report).ok().filter(Variable::is_finite)
    }
}

impl Replicated for ProviderSync {
    /// The game's visibility filter is asked about the provider's parent, which is the zone itself.
    fn filtered_node(&self) -> Option<ObjectId> {
        Some(object_id(&self.node()?.get_parent()?))
    }

    fn as_saveable(self: Rc<Self>) -> Option<Rc<dyn Saveable>> {
        Some(self)
    }

    fn encode_state(&self, _: Audience) -> Option<Frame> {
        let values: Vec<_> = self.names().iter().map(|name| self.read(name)).collect();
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

impl Saveable for ProviderSync {
    fn kind(&self) -> ThingKind {
        ThingKind::Provider
    }

    fn save_part(&self, _names: &Rc<dyn NodeNames>) -> Result<Vec<u8>, String> {
        let with_value = |name: String| self.read(&name).map(|value| (name, value));
        let values: Vec<_> = self.names().into_iter().filter_map(with_value).collect();
        postcard::to_stdvec(&values).map_err(|error| error.to_string())
    }

    fn load_part(&self, bytes: &[u8], _names: &Rc<dyn NodeNames>) -> Result<(), String> {
        let values: Vec<(String, Variable)> =
            postcard::from_bytes(bytes).map_err(|error| error.to_string())?;
        let mut unmatched = Vec::new();
        for (name, value) in values {
            match self.node() {
                Some(node) if self.names().contains(&name) && value.is_finite() => {
                    synced_properties::write_if_changed(&node, &name, &value);
                }
                _ => unmatched.push(name),
            }
        }
        if unmatched.is_empty() {
            Ok(())
        } else {
            Err(format!("no longer has the synced property {}", unmatched.join(", ")))
        }
    }
}
