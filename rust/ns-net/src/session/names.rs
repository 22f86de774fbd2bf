//! How one peer names a node to another.
//!
//! A name is a path from the nearest replicated node above, such as `@12/Seat`, where 12 is the
//! server's id for that node. So the name stays right after that node has been reparented. With no
//! replicated node above, a name is a path from the root, such as `@/Level/Floor`.

use ns_core::ObjectId;

use super::Session;

/// No path in a real game has more bytes than this.
const MAX_PATH_LENGTH: usize = 1024;

impl Session {
    /// The name by which other peers can find `node`.
    pub(super) fn name_of(&self, node: ObjectId) -> Option<String> {
        self.server.name_filter.note_named(node);
        let root = self.root()?;
        if !self.tree.ancestry(node).skip(1).any(|above| above == root) {
            return None;
        }
        let directory = self.directory.borrow();
        for above in self.tree.ancestry(node) {
            let Some(replica) = directory.by_node.get(&above) else { continue };
            let server_id = if self.is_server() {
                Some(replica.id.get())
            } else {
                replica.on_client.server_id.get()
            };
            if let Some(server_id) = server_id {
                return Some(format!("@{server_id}/{}", self.tree.path(above, node)));
            }
        }
        Some(format!("@/{}", self.tree.path(root, node)))
    }

    /// The node that a peer has named. The name may hold anything, but can lead only downwards.
    pub(super) fn find_by_name(&self, name: &str) -> Option<ObjectId> {
        let (server_id, path) = name.strip_prefix('@')?.split_once('/')?;
        let is_downward = path.split('/').all(|part| !part.is_empty() && part != "..");
        if !is_downward || path.len() > MAX_PATH_LENGTH || path.contains([':', '%', '\0']) {
            return None;
        }
        let start = if server_id.is_empty() {
            self.root()?
        } else if self.is_server() {
            self.directory.borrow().all.get(&server_id.parse().ok()?)?.node_in_tree()?
        } else {
            self.client.with_server_id(server_id.parse().ok()?)?.node_in_tree()?
        };
        self.tree.find(start, path)
    }
}
