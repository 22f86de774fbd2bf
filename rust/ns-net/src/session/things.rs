//! The replicated things of a level, and how a checkpoint's changes to that level reach the clients.
//!
//! A thing's own state travels as it always does. But a load also adds and removes branches of the tree:
//!
//! - A branch that is removed gets a tombstone, as a used pickup does.
//! - A branch that is made again is *restored*. Each client that it is relevant to, and that has not
//!   subscribed to it, is told how to make its own copy. That includes a client which joins later.

use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId, SERVER, Tick};
use serde::{Deserialize, Serialize};

use super::{Controller, NetworkHandle, Replica, Session};
use crate::Message;
use crate::level::{Level, Place, Saveable, SpawnedScene};

/// A client that does not subscribe to a restored branch is told of it again after this long, in seconds.
/// It probably lacks the level.
const NOTICE_PERIOD: f32 = 1.0;

/// One replicated node of a level.
#[derive(Clone)]
pub struct Thing {
    replica: Rc<Replica>,
    /// The node.
    pub node: ObjectId,
    /// Its state.
    pub state: Rc<dyn Saveable>,
}

/// Tells a client of a branch that a checkpoint has made again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RestoreNotice {
    /// The path of the branch's parent, from the root of the multiplayer API.
    parent: String,
    name: String,
    /// It is `None` for an authored branch.
    scene: Option<SpawnedScene>,
}

/// What the server keeps of a restored branch.
pub(super) struct RestoredBranch {
    top: ObjectId,
    /// One of the things in the branch. A client that has this has the whole branch.
    thing: Weak<Replica>,
    scene: Option<SpawnedScene>,
    /// When each client was last told of the branch.
    notices: Vec<(PeerId, Tick)>,
}

impl Thing {
    /// Whose input drives the thing, if anyone's can.
    pub fn controller(&self) -> Option<Controller> {
        self.replica.simulation()?.controller()
    }

    /// Gives the thing another controller. Scripts may run.
    pub fn set_controller(&self, controller: Controller) {
        if let Some(simulation) = self.replica.simulation() {
            simulation.set_controller(controller);
        }
    }

    /// The client that controls the thing, if one does.
    pub fn controlling_client(&self) -> Option<PeerId> {
        self.replica.controlling_peer().filter(|peer| *peer != SERVER)
    }

    /// Whether a predicted script has spawned the thing, which then reaches the clients by itself.
    pub fn is_predicted_spawn(&self) -> bool {
        self.replica.spawn.borrow().is_some()
    }
}

impl Level {
    /// Whether this machine decides what happens in the level. It does not on a client, nor in a playback.
    pub fn has_authority(&self) -> bool {
        self.network.session_for(self.root).is_some_and(|session| !session.is_client())
    }

    /// The clients that are connected to the level's server.
    pub fn clients(&self) -> Vec<PeerId> {
        self.network.session_for(self.root).map(|session| session.peers()).unwrap_or_default()
    }

    /// The level's things that this machine decides, in the order in which they came. Scripts may run.
    pub fn things(&self) -> Vec<Thing> {
        self.network.file_changed_nodes();
        let mut things = Vec::new();
        for session in self.network.sessions().iter().filter(|session| !session.is_client()) {
            for replica in session.replicas().values() {
                let node = replica.node.get();
                if self.holds(node)
                    && let Some(state) = replica.saveable()
                {
                    things.push(Thing { replica: replica.clone(), node, state });
                }
            }
        }
        things
    }

    /// Frees the branch under `top` for good, here and on the clients. `things` are those in it.
    pub fn remove_branch(&self, top: ObjectId, things: &[Thing]) {
        let Some(holder) = self.tree().parent(top) else { return };
        self.editor.queue_free(top);
        for thing in things.iter().filter(|thing| !thing.is_predicted_spawn()) {
            let height = self.tree().ancestry(thing.node).take_while(|above| *above != top).count();
            NetworkHandle::remove(&thing.replica, holder, u8::try_from(height).unwrap_or(u8::MAX));
        }
    }

    /// Has the clients make the branch under `top` too. `thing` is one of the things in it.
    pub fn share_restored_branch(&self, top: ObjectId, scene: Option<SpawnedScene>, thing: &Thing) {
        let session = thing.replica.session().filter(|_| !self.editor.has_spawner(top));
        let Some(session) = session else { return };
        let thing = Rc::downgrade(&thing.replica);
        let mut restored = session.restored.borrow_mut();
        restored.retain(|branch| branch.thing.strong_count() > 0);
        restored.push(RestoredBranch { top, thing, scene, notices: Vec::new() });
    }
}

impl Session {
    /// On the server: tells `peer` of the restored branches that it lacks. Scripts may run.
    pub(super) fn send_restore_notices(&self, peer: PeerId) {
        // The game's visibility filter may load a checkpoint, so the list must not stay borrowed.
        let mut restored = self.restored.take();
        restored.retain_mut(|branch| {
            let Some(thing) = branch.thing.upgrade() else { return false };
            let last_notice = branch.notices.iter().find(|(own, _)| *own == peer);
            if thing.net_id_on(peer).is_none()
                && self.is_due(last_notice.map(|(_, tick)| *tick), NOTICE_PERIOD)
                && self.is_relevant(&thing, peer)
                && let Some(notice) = self.write_restore_notice(branch)
            {
                branch.notices.retain(|(_, tick)| !self.is_due(Some(*tick), NOTICE_PERIOD));
                branch.notices.push((peer, self.now()));
                self.queue_message(peer, Message::BranchRestored(notice));
            }
            true
        });
        restored.extend(self.restored.take());
        self.restored.replace(restored);
    }

    fn write_restore_notice(&self, branch: &RestoredBranch) -> Option<RestoreNotice> {
        let editor = self.tree.editor()?;
        if !self.tree.is_in_tree(branch.top) || editor.is_queued_for_deletion(branch.top) {
            return None;
        }
        let pose = self.tree.pose(branch.top);
        Some(RestoreNotice {
            parent: self.tree.path(self.root()?, self.tree.parent(branch.top)?),
            name: editor.name(branch.top),
            scene: branch.scene.clone().map(|scene| SpawnedScene { pose, ..scene }),
        })
    }

    /// On a client: makes the branch of a notice. It returns `None` early if that cannot be done, or need
    /// not be. Scripts may run.
    pub(super) fn read_restore_notice(&self, notice: RestoreNotice) -> Option<()> {
        let level = Level::under(&self.network.upgrade()?, self.root()?)?;
        let mut names = notice.parent.split('/').filter(|name| *name != ".");
        let parent = names.try_fold(level.root, |parent, name| level.child(parent, name))?;
        let place = Place { parent, name: notice.name };
        if !place.has_plain_name() || level.child(parent, &place.name).is_some() {
            return None;
        }
        match notice.scene {
            Some(scene) if scene.is_valid() => {
                level.editor.add_scene(&scene, parent, Some(&place.name))
            }
            Some(_) => None,
            None => level.editor.bring_back(&place),
        }
        .map(drop)
    }
}
