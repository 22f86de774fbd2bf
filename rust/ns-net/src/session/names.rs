//! How one peer names a node to another.
//!
//! A name is a path from the nearest replicated node above, such as `@12/Seat`, where 12 is the
//! server's id for that node. So the name stays right after that node has been reparented. With no
//! replicated node above, a name is a path from the root, such as `@/Level/Floor`.
//!
//! A name would give away a node that is not relevant to a client, so the server withholds it.

use ns_core::{ObjectId, PeerId};

use super::NetworkHandle;
use super::recording::{KEY_FRAME, RECORDER};

/// No path in a real game has more bytes than this.
const MAX_PATH_LENGTH: usize = 1024;

impl NetworkHandle {
    /// The name by which other peers can find `node`, which need not be replicated itself.
    pub fn name_of(&self, node: ObjectId) -> Option<String> {
        let session = self.session()?;
        if let Some(named) = &mut *session.server.named_nodes.borrow_mut() {
            named.push(node);
        }
        let root = session.root()?;
        if !session.tree.ancestry(node).skip(1).any(|above| above == root) {
            return None;
        }
        let directory = session.directory.borrow();
        for above in session.tree.ancestry(node) {
            let Some(replica) = directory.by_node.get(&above) else { continue };
            let server_id =
                if session.is_client() { replica.server_id.get() } else { Some(replica.id.get()) };
            if let Some(server_id) = server_id {
                return Some(format!("@{server_id}/{}", session.tree.path(above, node)));
            }
        }
        Some(format!("@/{}", session.tree.path(root, node)))
    }

    /// The node that a peer has named. The name may hold anything, but can lead only downwards.
    pub fn find(&self, name: &str) -> Option<ObjectId> {
        let session = self.session()?;
        let (server_id, mut path) = name.strip_prefix('@')?.split_once('/')?;
        let is_downward = path.split('/').all(|part| !part.is_empty() && part != "..");
        if !is_downward || path.len() > MAX_PATH_LENGTH || path.contains([':', '%', '\0']) {
            return None;
        }
        let start = if server_id.is_empty() {
            if let Some(link) = session.playback_link() {
                path = path_below(link.root_path.as_ref()?, path)?;
            }
            session.root()?
        } else if !session.is_client() {
            session.directory.borrow().all.get(&server_id.parse().ok()?)?.node_in_tree()?
        } else {
            session.client.borrow().by_server_id.get(&server_id.parse().ok()?)?.node_in_tree()?
        };
        session.tree.find(start, path)
    }

    /// On the server: whether the state that is being encoded must not name a node. As a rule
    /// nothing is withheld, and `node` is not even called.
    pub fn withholds_name_of(&self, node: impl FnOnce() -> Option<ObjectId>) -> bool {
        let Some(session) = self.session() else { return false };
        let withheld = session.server.withheld_nodes.borrow();
        !withheld.is_empty() && node().is_some_and(|node| withheld.contains(&node))
    }

    /// On the server: whether a message to `peer` may hold this name. Scripts may run.
    pub fn may_name(&self, name: &str, peer: PeerId) -> bool {
        let Some(session) = self.session() else { return true };
        [RECORDER, KEY_FRAME].contains(&peer)
            || !session.limits_relevance()
            || self.find(name).is_none_or(|node| session.may_name(node, peer))
    }
}

/// The rest of `path` after the path `root`, if it leads through that.
fn path_below<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(root) {
        _ if root == "." => Some(path),
        Some("") => Some("."),
        rest => rest?.strip_prefix('/'),
    }
}
