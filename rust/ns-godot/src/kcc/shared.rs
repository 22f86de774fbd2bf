//! A provider's `synced_properties`, from the server to every client that it is relevant to.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use ns_core::Variable;
use ns_net::Frame;

use crate::support::ids::object_id;
use crate::support::report::Once;
use crate::support::synced_properties::{self, SyncedValue};
use ns_net::Audience;
use ns_net::NetworkHandle;
use ns_net::Replicated;

#[derive(Default)]
pub struct SharedState {
    pub link: NetworkHandle,
    pub node: Cell<Option<InstanceId>>,
    pub names: RefCell<PackedStringArray>,
    once: Once,
}

impl SharedState {
    fn node(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.node.get()?).ok()
    }

    fn names(&self) -> Vec<String> {
        self.names.borrow().as_slice().iter().map(GString::to_string).collect()
    }
}

impl Replicated for SharedState {
    fn filtered_node(&self) -> Option<ns_core::ObjectId> {
        Some(object_id(&self.node()?.get_parent()?))
    }

    fn encode_state(&self, _: Audience) -> Option<Frame> {
        let read = |name: String| {
            let node = self.node()?;
            let report = |message| self.once.error(&name, &node, message);
            Variable::read(&node, &name).map_err(report).ok().filter(Variable::is_finite)
        };
        let values: Vec<Option<Variable>> = self.names().into_iter().map(read).collect();
        Some(Frame { words: Vec::new(), bytes: postcard::to_stdvec(&values).ok()? })
    }

    fn state_arrived(&self, frame: &Frame) {
        let values: Vec<Option<Variable>> = postcard::from_bytes(&frame.bytes).unwrap_or_default();
        for (name, value) in self.names().iter().zip(values) {
            if let Some((node, value)) = self.node().zip(value) {
                synced_properties::write_if_changed(&node, name, &value);
            }
        }
    }
}
