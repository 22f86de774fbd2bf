//! How one peer names a node to another.
//!
//! A name is a path from the nearest linked node above, such as `@12/Seat`, which holds after that node
//! has been reparented. With none above, it is a path from the root, such as `@/Level/Floor`.

use std::cell::RefCell;

use godot::prelude::*;

use super::hub::Hub;

use crate::support::tree::lineage;

/// No path of a real game is longer.
const LONGEST: usize = 1024;

/// Keeps the names of nodes that are not relevant to a client out of other nodes' states.
#[derive(Default)]
pub(super) struct Naming {
    /// While a state is being taken: the nodes that it names.
    named: RefCell<Option<Vec<InstanceId>>>,
    /// While a state is being taken again for one client: the nodes that it must not name.
    withheld: RefCell<Vec<InstanceId>>,
}

impl Naming {
    /// The result of `capture`, and the nodes that it has named.
    pub fn recording<R>(&self, capture: impl FnOnce() -> R) -> (R, Vec<InstanceId>) {
        self.named.replace(Some(Vec::new()));
        let result = capture();
        (result, self.named.take().unwrap_or_default())
    }

    /// Runs `capture`, for which [`Self::withholds`] is true of the nodes in `withheld`.
    pub fn withholding<R>(&self, withheld: Vec<InstanceId>, capture: impl FnOnce() -> R) -> R {
        self.withheld.replace(withheld);
        let result = capture();
        self.withheld.take();
        result
    }

    /// `node` is called only if anything is withheld.
    pub fn withholds(&self, node: impl FnOnce() -> Option<InstanceId>) -> bool {
        let withheld = self.withheld.borrow();
        !withheld.is_empty() && node().is_some_and(|node| withheld.contains(&node))
    }
}

pub(super) fn name_of(hub: &Hub, node: &Gd<Node>) -> Option<String> {
    if let Some(named) = &mut *hub.naming.named.borrow_mut() {
        named.push(node.instance_id());
    }
    let root = hub.root().filter(|root| node.is_inside_tree() && root.is_ancestor_of(node))?;
    let directory = hub.directory.borrow();
    let mut above = lineage(Some(node.clone()));
    let linked = above.find_map(|above| {
        let entity = directory.by_node.get(&above.instance_id())?;
        let serial =
            if hub.is_server() { entity.serial.get() } else { entity.server_serial.get()? };
        Some((serial.to_string(), above))
    });
    let (serial, start) = linked.unwrap_or((String::new(), root));
    Some(format!("@{serial}/{}", start.get_path_to(node)))
}

pub(super) fn find(hub: &Hub, name: &str) -> Option<Gd<Node>> {
    let (serial, path) = name.strip_prefix('@')?.split_once('/')?;
    let is_downward = path.split('/').all(|part| !["", ".."].contains(&part));
    if !is_downward || path.len() > LONGEST || path.contains([':', '%', '\0']) {
        return None;
    }
    let start = match serial {
        "" => hub.root(),
        _ if hub.is_server() => hub.directory.borrow().all.get(&serial.parse().ok()?)?.node(),
        _ => hub.client.with_serial(serial.parse().ok()?)?.node(),
    };
    start?.get_node_or_null(path)
}
