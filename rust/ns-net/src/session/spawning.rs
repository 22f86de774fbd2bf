//! Gives every client a copy of a node that a predicted script has spawned.
//!
//! A spawned node has the same name on every peer, so copies are matched by their paths as usual.
//!
//! 1. The client that predicts the spawn makes its copy at once. That copy is an owner from the start,
//!    and is *unconfirmed* until the server has answered its subscription.
//! 2. With each round of snapshots, the server sends a [`SpawnNotice`] to each client that the node is
//!    relevant to and that has not subscribed to it yet. That includes a client which has joined late.
//! 3. A client that lacks the node makes it from the notice, and subscribes. That takes a round trip,
//!    so each notice also holds the public state, and the copy moves from the first one on.

use std::rc::Rc;

use glam::Affine3A;
use ns_core::{PeerId, Tick};
use serde::{Deserialize, Serialize};

use super::{NetworkHandle, Replica, Role, Session};
use crate::{Frame, Message};

/// A client gets a notice with every snapshot for this long, in seconds. If it has not subscribed by
/// then, it probably lacks the level, and gets only one in each such period.
const NOTICE_PERIOD: f32 = 1.0;

/// Tells a client of a spawned node that it has not subscribed to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpawnNotice {
    /// The node's path from the root of the multiplayer API.
    path: String,
    /// The file of the scene that the node is an instance of.
    scene: String,
    /// The bits of the node's global transform.
    pose: [u32; 12],
    /// The server's tick at whose end the pose and the state hold.
    tick: Tick,
    /// The bytes of the node's public state, unless this client is going to predict it.
    state: Option<Vec<u8>>,
}

/// What a session keeps for a spawned node.
pub(crate) struct SpawnRecord {
    scene: String,
    /// On a client: the node was made by a prediction, and the server has not said that it has it too.
    is_unconfirmed: bool,
    /// On the server: the notices that each client has been sent.
    notices: Vec<SentNotices>,
}

struct SentNotices {
    peer: PeerId,
    first_tick: Tick,
    last_tick: Tick,
}

impl NetworkHandle {
    /// Call after a node that a script has spawned from `scene` has entered the tree. On a client it is
    /// predicted from now on. Its public state must be all in a frame's bytes.
    pub fn mark_as_spawned(&self, scene: &str) {
        let replica = self.replica();
        let is_unconfirmed = replica.role.get() != Role::Authority;
        let record = SpawnRecord { scene: scene.to_owned(), is_unconfirmed, notices: Vec::new() };
        replica.spawn.replace(Some(record));
        if is_unconfirmed {
            replica.role.set(Role::Owner);
        }
        // A node that a checkpoint has made again is in its session already.
        if let Some(session) = self.session() {
            session.directory.borrow_mut().add_spawned(replica);
        }
    }

    /// The file of the scene from which a script has spawned the node.
    pub fn spawned_scene(&self) -> Option<String> {
        Some(self.replica().spawn.borrow().as_ref()?.scene.clone())
    }

    /// Whether a script has spawned the node, on this machine or on the server.
    pub fn is_spawned(&self) -> bool {
        self.replica().spawn.borrow().is_some()
    }

    /// Whether this client has predicted the node's spawn, and has not heard of it from the server.
    pub fn is_unconfirmed_spawn(&self) -> bool {
        self.replica().is_unconfirmed_spawn()
    }
}

impl Replica {
    pub(super) fn is_unconfirmed_spawn(&self) -> bool {
        self.spawn.borrow().as_ref().is_some_and(|spawn| spawn.is_unconfirmed)
    }

    pub(super) fn confirm_spawn(&self) {
        if let Some(spawn) = &mut *self.spawn.borrow_mut() {
            spawn.is_unconfirmed = false;
        }
    }
}

impl Session {
    /// On the server: sends `peer` the notices that are due. Scripts may run.
    pub(super) fn send_spawn_notices(&self, peer: PeerId) {
        for body in self.spawned_bodies().values() {
            if body.net_id_on(peer).is_none()
                && self.is_notice_due(body, peer)
                && self.is_relevant(body, peer)
                && let Some(notice) = self.write_notice(body, peer)
            {
                self.note_notice(body, peer);
                self.queue_message(peer, Message::Spawned(notice));
            }
        }
    }

    fn is_notice_due(&self, body: &Replica, peer: PeerId) -> bool {
        let spawn = body.spawn.borrow();
        let Some(spawn) = &*spawn else { return false };
        let Some(sent) = spawn.notices.iter().find(|sent| sent.peer == peer) else { return true };
        let needs_states =
            !body.is_predicted_by(peer) && !self.is_due(Some(sent.first_tick), NOTICE_PERIOD);
        needs_states || self.is_due(Some(sent.last_tick), NOTICE_PERIOD)
    }

    fn note_notice(&self, body: &Replica, peer: PeerId) {
        let now = self.now();
        let Some(spawn) = &mut *body.spawn.borrow_mut() else { return };
        match spawn.notices.iter_mut().find(|sent| sent.peer == peer) {
            Some(sent) => sent.last_tick = now,
            None => spawn.notices.push(SentNotices { peer, first_tick: now, last_tick: now }),
        }
    }

    fn write_notice(&self, body: &Replica, peer: PeerId) -> Option<SpawnNotice> {
        let state = if body.is_predicted_by(peer) {
            None
        } else {
            Some(body.simulation()?.encode_state(super::Audience::Public)?.bytes)
        };
        let node = body.node_in_tree()?;
        Some(SpawnNotice {
            path: self.tree.path(self.root()?, node),
            scene: body.spawn.borrow().as_ref()?.scene.clone(),
            pose: self.tree.pose(node)?.to_cols_array().map(f32::to_bits),
            tick: self.now().saturating_sub(1),
            state,
        })
    }

    /// On a client: makes the node of a notice if it is missing, and gives it the notice's state. It
    /// returns `None` early if the node cannot be made. Scripts may run.
    pub(super) fn read_spawn_notice(&self, notice: SpawnNotice) -> Option<()> {
        let root = self.root()?;
        if notice.path.split('/').any(|part| part.is_empty() || part == "..") {
            return None;
        }
        let existing = self.tree.find(root, &notice.path);
        let node = existing.or_else(|| {
            let (parent_path, name) = notice.path.rsplit_once('/').unwrap_or((".", &notice.path));
            let pose = Affine3A::from_cols_array(&notice.pose.map(f32::from_bits));
            self.tree.instantiate(&notice.scene, self.tree.find(root, parent_path)?, name, pose)
        })?;
        self.network.upgrade()?.file_changed_nodes();
        let replica = self.directory.borrow().by_node.get(&node)?.clone();
        if existing.is_none() {
            let scene = notice.scene;
            replica.spawn.replace(Some(SpawnRecord {
                scene,
                is_unconfirmed: false,
                notices: Vec::new(),
            }));
        }

        let is_watched = matches!(replica.role.get(), Role::Waiting | Role::Observer);
        if is_watched && replica.spawn.borrow().is_some() {
            let state = Rc::new(Frame { bytes: notice.state?, ..Frame::default() });
            let kept_ticks = (NOTICE_PERIOD / self.tick_duration()) as u32;
            replica.public_states.borrow_mut().insert(notice.tick.into(), state, kept_ticks);
            replica.set_role(Role::Observer);
        }
        Some(())
    }

    fn spawned_bodies(&self) -> super::directory::Replicas {
        self.directory.borrow().spawned.clone()
    }
}
