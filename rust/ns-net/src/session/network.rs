//! The network: every session in this process, and the nodes that are on their way in or out of one.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ns_core::ObjectId;

use super::recording::PlaybackLink;
use super::replica::Replica;
use super::{SceneTree, Session, SessionEvent};
use crate::level::AuthoredNodes;

/// What has called the script that is running.
///
/// A client warns of a call that has no effect there. But a handler of a signal that fires on every
/// peer may make such calls freely, because the same handler makes them on the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caller {
    /// The game's own code, such as its `_physics_process`.
    #[default]
    Game,
    /// Something that happens on every peer, such as `vacated` or a change of a synced property.
    EveryPeer,
    /// The addon's step, which emits signals such as `landed` and those of a player's focus.
    Step,
    /// The tick of a predicted script, whether live or replayed.
    PredictedScript,
}

/// Owns one [`Session`] for each multiplayer API. A game has one as a rule, and a test has several.
pub struct Network {
    /// The tree that the nodes are in.
    pub tree: Rc<dyn SceneTree>,
    /// The list is copied on write, so that scripts can add a session during a loop over it.
    sessions: RefCell<Rc<Vec<Rc<Session>>>>,
    /// The nodes that have entered or left the tree since the last step. They are not filed at once,
    /// because a reparented node does both, and a new one may yet be renamed.
    pub(super) changed: RefCell<Vec<Rc<Replica>>>,
    /// What has called the script that is running.
    pub caller: Cell<Caller>,
    /// Whether it is between [`Self::exchange_packets`] and [`Self::send_messages`].
    pub(super) is_in_tick: Cell<bool>,
    pub(crate) authored: RefCell<AuthoredNodes>,
}

impl Network {
    /// A network with no sessions yet.
    pub fn new(tree: Rc<dyn SceneTree>) -> Rc<Self> {
        Rc::new(Self {
            tree,
            sessions: RefCell::default(),
            changed: RefCell::default(),
            caller: Cell::default(),
            is_in_tick: Cell::default(),
            authored: RefCell::default(),
        })
    }

    /// Every session, oldest first.
    pub fn sessions(&self) -> Rc<Vec<Rc<Session>>> {
        self.sessions.borrow().clone()
    }

    /// Whether any session has a connection.
    pub fn is_online(&self) -> bool {
        self.sessions.borrow().iter().any(|session| session.connection.get().is_some())
    }

    /// The session of a node that is in the tree. It is made on first use. Scripts may run.
    pub fn session_of(self: &Rc<Self>, node: ObjectId) -> Option<Rc<Session>> {
        let api = self.tree.multiplayer_of(node)?;
        let known = self.sessions.borrow().iter().find(|session| session.api == api).cloned();
        if let Some(session) = known {
            if session.root().is_none() {
                session.root.set(self.tree.multiplayer_root(node));
            }
            return Some(session);
        }
        let open_multiplayer = |session| self.tree.open_multiplayer(api, session);
        let session = Session::new(self, api, self.tree.multiplayer_root(node), open_multiplayer);
        Rc::make_mut(&mut self.sessions.borrow_mut()).push(session.clone());
        session.update_connection();
        Some(session)
    }

    /// The session that lists a node: that of a playback above it, or else that of its multiplayer API.
    pub(crate) fn session_for(self: &Rc<Self>, node: ObjectId) -> Option<Rc<Session>> {
        self.playback_above(node).or_else(|| self.session_of(node))
    }

    /// The root of the copy that a node is part of, if a recording is played there.
    pub fn played_root_above(&self, node: ObjectId) -> Option<ObjectId> {
        self.playback_above(node)?.played_root()
    }

    fn playback_above(&self, node: ObjectId) -> Option<Rc<Session>> {
        let is_above = |session: &&Rc<Session>| {
            session.played_root().is_some_and(|root| self.tree.ancestry(node).any(|it| it == root))
        };
        self.sessions().iter().find(is_above).cloned()
    }

    /// Opens the session of a playback, and moves the nodes under `root` there. Scripts may run.
    pub(super) fn add_playback(
        self: &Rc<Self>,
        root: ObjectId,
        link: PlaybackLink,
        live_session: &Session,
    ) -> Rc<Session> {
        // An earlier playback may have just been closed there, and still have those nodes.
        for session in self.sessions().iter().filter(|session| session.playback_link().is_some()) {
            self.changed.borrow_mut().extend(session.replicas().values().cloned());
        }
        self.changed.borrow_mut().extend(live_session.replicas().values().cloned());
        // No multiplayer API has the id of a node.
        let session = Session::new(self, root, root, |_| Box::new(link));
        Rc::make_mut(&mut self.sessions.borrow_mut()).push(session.clone());
        session.update_connection();
        self.file_changed_nodes();
        session
    }

    /// Runs `work`, and counts the scripts that it runs as called by `caller`.
    pub fn call_as<R>(&self, caller: Caller, work: impl FnOnce() -> R) -> R {
        let outer = self.caller.replace(caller);
        let result = work();
        self.caller.set(outer);
        result
    }

    /// Notices connections that have begun or ended, and APIs that have been freed. Scripts may run.
    pub(crate) fn update_connections(&self) {
        for session in self.sessions().iter() {
            let has_ended = !session.multiplayer.exists();
            if has_ended {
                Rc::make_mut(&mut self.sessions.borrow_mut()).retain(|it| !Rc::ptr_eq(it, session));
            }
            session.update_connection();
            if has_ended {
                session.notify(SessionEvent::Ended);
                self.changed.borrow_mut().extend(session.replicas().values().cloned());
            }
        }
    }

    /// Makes each server send its snapshots, and each peer read its packets. Scripts may run.
    pub fn exchange_packets(&self) {
        self.update_connections();
        for session in self.sessions().iter() {
            session.exchange_packets();
        }
        self.is_in_tick.set(true);
    }

    /// Files the nodes that have come or gone, and has each client send its inputs. From here until
    /// [`Self::send_messages`], scripts count as called by the step. Scripts may run.
    pub fn send_inputs(self: &Rc<Self>) {
        // A script may have connected in this tick.
        self.update_connections();
        self.caller.set(Caller::Step);
        for session in self.sessions().iter() {
            session.update_set_aside_branches();
        }
        self.file_changed_nodes();
        for session in self.sessions().iter() {
            session.send_inputs();
        }
    }

    /// Ends a tick, and sends its reliable messages. Scripts may run.
    pub fn send_messages(&self) {
        self.is_in_tick.set(false);
        self.caller.set(Caller::Game);
        for session in self.sessions().iter() {
            session.measure_shown_times();
            session.flush_messages();
        }
    }

    /// Ends every session, so that each lets go of the engine's objects while the engine still runs.
    pub fn shut_down(&self) {
        self.changed.take();
        self.sessions.take();
    }

    /// Moves each node that has entered or left the tree to its session. Scripts may run.
    pub(crate) fn file_changed_nodes(self: &Rc<Self>) {
        let changed = self.changed.take();
        let present_session = |replica: &Replica| {
            let node = replica.node_in_tree()?;
            replica.is_present.get().then(|| self.session_for(node))?
        };
        // The nodes that leave go first, because a level that is loaded again has the same paths.
        for replica in &changed {
            if let Some(old) = replica.session()
                && !present_session(replica).is_some_and(|new| Rc::ptr_eq(&old, &new))
            {
                old.remove_replica(replica);
            }
        }
        for replica in &changed {
            if let Some(session) = present_session(replica) {
                session.add_replica(replica);
            }
        }
    }
}
