//! A replica: all that a session knows of this machine's copy of one node.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

use glam::{Affine3A, Vec3};
use ns_core::{History, ObjectId, PeerId, Tick};

use super::client::ExtraLag;
use super::directory::PathHashes;
use super::server::Tombstone;
use super::spawning::SpawnRecord;
use super::{Network, Replicated, Role, Session, SessionEvent, Sharing, SyncMode};
use crate::level::Saveable;
use crate::time_keys::OffsetTracker;
use crate::{Frame, NetId, ReplicaId};

/// One node's record. The node's [`NetworkHandle`](super::NetworkHandle) shares it with the session.
#[derive(Default)]
pub(crate) struct Replica {
    pub network: RefCell<Weak<Network>>,
    pub node: Cell<ObjectId>,
    pub simulation: RefCell<Option<Weak<dyn Replicated>>>,
    pub sync_mode: Cell<SyncMode>,
    pub sharing: Cell<Sharing>,
    /// It is set if a script has spawned the node.
    pub spawn: RefCell<Option<SpawnRecord>>,
    pub role: Cell<Role>,
    /// Whether the node has said that it is in the tree.
    pub is_present: Cell<bool>,
    /// The session whose directory lists the node.
    pub session: RefCell<Weak<Session>>,
    /// The session that listed the node before it left the tree.
    pub former_session: RefCell<Weak<Session>>,
    /// The node's number in its session's directory.
    pub id: Cell<ReplicaId>,
    pub paths: Cell<PathHashes>,
    /// It is set once the node has been removed for good.
    pub tombstone: Cell<Option<Tombstone>>,
    /// Where the node was when it last left the tree.
    pub last_position: Cell<Option<Vec3>>,

    /// How many recorders have the node.
    pub recorder_count: Cell<u32>,
    /// Whether the node is part of a copy in which a recording is played.
    pub is_played: Cell<bool>,

    // Only the server uses these.
    /// Each client that has a copy of the node, and that client's id for it.
    pub subscribers: RefCell<Vec<(PeerId, NetId)>>,
    /// The clients that the node is not relevant to.
    pub hidden_from: RefCell<Vec<PeerId>>,
    /// The clients that have dropped a copy of the node, so that their next copy is from a reload.
    pub reloaded_by: RefCell<BTreeSet<PeerId>>,
    /// The client that used the node last. It is told of the node's removal in any case.
    pub last_user: Cell<Option<PeerId>>,
    /// For a body: where it was at the end of each recent tick.
    pub poses: RefCell<History<Affine3A>>,

    // Only a client uses these.
    /// This client's id for the node, once it has asked the server for it.
    pub net_id: Cell<Option<NetId>>,
    /// The node's number in the server's directory.
    pub server_id: Cell<Option<ReplicaId>>,
    /// Whether the server has had this node, even if it has it no longer.
    pub was_on_server: Cell<bool>,
    /// The server's tick of the newest snapshot that held the node.
    pub newest_tick: Cell<Option<Tick>>,
    /// For an observer: the recent public states, by the server's ticks.
    pub public_states: RefCell<History<Rc<Frame>>>,
    /// For an observer: how far behind the view tick those states are shown.
    pub extra_lag: RefCell<ExtraLag>,
    /// How many ticks ahead of the view tick the body is shown, because this client predicts it.
    pub lead: Cell<f32>,
    /// What the server has been told of that lead, or of that lag.
    pub time_offset: RefCell<OffsetTracker>,
    /// For an owner: the newest whole state, and the tick of this client's last input before it.
    pub owner_state: RefCell<Option<(Tick, Frame)>>,
    /// Whether the session has made the node invisible, and must show it again.
    made_invisible: Cell<bool>,
}

impl Replica {
    pub fn network(&self) -> Option<Rc<Network>> {
        self.network.borrow().upgrade()
    }

    pub fn session(&self) -> Option<Rc<Session>> {
        self.session.borrow().upgrade()
    }

    pub fn simulation(&self) -> Option<Rc<dyn Replicated>> {
        self.simulation.borrow().as_ref()?.upgrade()
    }

    pub fn saveable(&self) -> Option<Rc<dyn Saveable>> {
        self.simulation()?.as_saveable()
    }

    /// The node, while it is in the tree.
    pub fn node_in_tree(&self) -> Option<ObjectId> {
        let node = self.node.get();
        self.network()?.tree.is_in_tree(node).then_some(node)
    }

    pub fn is_body(&self) -> bool {
        self.sync_mode.get() == SyncMode::Body
    }

    pub fn is_in_snapshots(&self) -> bool {
        self.sync_mode.get() != SyncMode::Messages
    }

    /// The peer whose input drives the node.
    pub fn controlling_peer(&self) -> Option<PeerId> {
        let controller = self.simulation()?.controller()?;
        let node = self.node_in_tree()?;
        let network = self.network()?;
        controller.resolve(|| network.tree.authority(node))
    }

    /// Whether the client `peer` predicts the node while it is relevant.
    pub fn is_predicted_by(&self, peer: PeerId) -> bool {
        self.sharing.get().is_predicted_by_all || self.controlling_peer() == Some(peer)
    }

    /// The peer that drives the node, or whose requests the node carries out.
    pub fn player(&self) -> Option<PeerId> {
        self.controlling_peer().or_else(|| self.simulation()?.requesting_peer())
    }

    /// Where the node is, or else where the nearest 3D node above it is.
    pub fn position(&self) -> Option<Vec3> {
        let network = self.network()?;
        let tree = &network.tree;
        let pose = tree.ancestry(self.node.get()).find_map(|node| tree.pose(node))?;
        Some(pose.translation.into())
    }

    /// Changes the copy's role, and tells its simulation and the game. Scripts may run.
    pub fn set_role(&self, role: Role) {
        let before = self.role.replace(role);
        if before == role {
            return;
        }
        // A new owner is still shown in the past for a while, so it keeps its public states.
        if !matches!(role, Role::Observer | Role::Owner) {
            self.public_states.borrow_mut().clear();
            self.lead.take();
        }
        if before == Role::Observer {
            self.extra_lag.take();
        }
        if role != Role::Owner {
            self.owner_state.take();
        }
        let changes_relevance = self.is_body() && (before == Role::Hidden || role == Role::Hidden);
        if self.is_body() {
            self.update_visibility();
        }
        if let Some(simulation) = self.simulation() {
            simulation.role_changed(before);
        }
        if changes_relevance && let Some(session) = self.session() {
            let node = self.node_in_tree();
            let is_relevant = role != Role::Hidden;
            session.notify(SessionEvent::RelevanceChanged { node, is_relevant });
        }
    }

    /// Makes a hidden body invisible, and visible again later. One that the game has hidden stays so.
    fn update_visibility(&self) {
        let (Some(node), Some(network)) = (self.node_in_tree(), self.network()) else { return };
        let Some(is_visible) = network.tree.is_visible(node) else { return };
        let must_hide = self.role.get() == Role::Hidden && is_visible;
        if self.made_invisible.replace(must_hide) != must_hide {
            network.tree.set_visible(node, !must_hide);
        }
    }

    pub fn subscribed_peers(&self) -> Vec<PeerId> {
        self.subscribers.borrow().iter().map(|(peer, _)| *peer).collect()
    }

    /// The id that `peer` has for its copy of the node, if it has one.
    pub fn net_id_on(&self, peer: PeerId) -> Option<NetId> {
        let subscribers = self.subscribers.borrow();
        subscribers.iter().find(|(subscriber, _)| *subscriber == peer).map(|(_, net_id)| *net_id)
    }

    pub fn is_hidden_from(&self, peer: PeerId) -> bool {
        self.hidden_from.borrow().contains(&peer)
    }

    pub fn set_hidden_from(&self, peer: PeerId, is_hidden: bool) {
        let mut hidden_from = self.hidden_from.borrow_mut();
        hidden_from.retain(|other| *other != peer);
        if is_hidden {
            hidden_from.push(peer);
        }
    }

    /// On a client: forgets all that belongs to one subscription.
    pub fn end_subscription(&self) {
        self.net_id.take();
        self.server_id.take();
        self.newest_tick.take();
        self.public_states.borrow_mut().clear();
        self.extra_lag.take();
        self.time_offset.take();
    }
}
