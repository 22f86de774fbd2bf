//! A user as a node: who controls it, and what it does in the tree and in a tick.
//!
//! A *user* is not a person. It is the component that lets its parent, the *pawn*, use things.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use ns_core::{ObjectId, PeerId, SERVER};
use ns_net::{Controller, Network, NetworkHandle, SyncMode};

use super::InteractionScene;
use super::seats::UserSeating;
use crate::interactor::vacate;
use crate::replication::UserReplication;
use crate::{Interactor, NetworkTime, RcCell, Refusal, User, UserEvent, UserId, UserRole};

/// Whose input drives a user, and whether that input is given on this machine.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct UserControl {
    peer: PeerId,
    is_here: bool,
}

/// A user that is a node of a scene.
pub struct SceneUser<G: InteractionScene> {
    /// The id of the user's node. The game sets it as soon as it is known.
    pub id: Cell<UserId>,
    /// The state that the rules work on.
    pub state: RcCell<User<G::Run>>,
    /// The user's tie to its copies on other peers.
    pub network: NetworkHandle,
    /// The user's own `controller_peer`. Call [`Self::update_controller`] after setting it.
    pub controller: Cell<Controller>,
    /// Whether the game carries the user's requests to the server by itself.
    pub has_own_transport: Cell<bool>,
    /// The engine's side: the scene tree, and the way to the scripts.
    pub(crate) game: G,
    pub(crate) replication: UserReplication,
    pub(super) seating: UserSeating,
    pawn: Cell<ObjectId>,
    /// The control that the game was last told of.
    announced_control: Cell<UserControl>,
}

impl<G: InteractionScene + Default> Default for SceneUser<G> {
    fn default() -> Self {
        Self::new(G::default())
    }
}

impl<G: InteractionScene> SceneUser<G> {
    /// A user that is not in the tree yet.
    pub fn new(game: G) -> Self {
        Self {
            id: Cell::default(),
            state: RcCell::default(),
            network: NetworkHandle::default(),
            controller: Cell::default(),
            has_own_transport: Cell::default(),
            game,
            replication: UserReplication::default(),
            seating: UserSeating::default(),
            pawn: Cell::default(),
            announced_control: Cell::default(),
        }
    }

    /// The id of the user's node.
    pub fn id(&self) -> UserId {
        self.id.get()
    }

    /// The parent that the user's node had when it last entered the tree.
    pub fn pawn(&self) -> ObjectId {
        self.pawn.get()
    }

    /// The rules for this user.
    pub fn rules(&self) -> Interactor<'_, G> {
        Interactor { game: &self.game, id: self.id(), user: self.state.clone() }
    }

    /// Call this when the user's node has entered the tree.
    pub fn enter_tree(self: &Rc<Self>, network: &Rc<Network>) {
        let node = self.id().0;
        self.pawn.set(self.game.tree().parent(node).unwrap_or_default());
        self.announced_control.set(self.control());
        let replicated: Weak<Self> = Rc::downgrade(self);
        self.network.enter(network, node, replicated, SyncMode::Messages);
        // The server reports on the user's runs to the client that controls it.
        self.update_reported_client();
        self.rules().enter_world();
    }

    /// Call this when the user's node is leaving the tree.
    pub fn exit_tree(&self) {
        self.network.exit();
        // If the user is still outside the tree at the end of the tick, no answer from the server can
        // reach it. The runs (attempts at an action) that wait for one are then ended.
        self.queue_for_publishing();
        self.rules().exit_world();
        // A pawn that only changes its parent keeps its seats.
        if !self.is_in_play() {
            self.rules().vacate_all();
        }
    }

    /// Call this just before the user's node is freed.
    pub fn before_free(&self) {
        self.rules().forget_server(&Refusal::UserGone);
        self.rules().vacate_all();
    }

    /// Advances the user by one physics tick. `run_sensors` must have the sensors report their
    /// targets, or report none if it is given `false`.
    pub fn tick(&self, delta: f32, run_sensors: impl FnOnce(bool)) {
        self.update_controller();
        // A client may have been told to ignore nodes that it did not have yet.
        self.retry_ignore_list();
        // A request to get up may have come while the physics space could not be searched for an exit.
        self.retry_deferred_release();
        let seats = self.state.borrow().seats.clone();
        for seat in seats {
            if !self.game.is_in_play(seat.0) {
                vacate(&self.game, seat, self.id());
            }
        }
        run_sensors(self.rules().state().senses() && self.announced_control.get().is_here);
        self.rules().tick(self.network.own_time(delta));
    }

    /// Whether the user's node is in the tree and is not about to be freed. The state's `is_in_world`
    /// says only whether [`Self::enter_tree`] has been called since [`Self::exit_tree`].
    pub(crate) fn is_in_play(&self) -> bool {
        self.game.is_in_play(self.id().0)
    }

    /// The peer whose requests count for this user.
    pub fn requesting_peer(&self) -> PeerId {
        let peer = self.controller_peer();
        if peer == Controller::AI.peer() { SERVER } else { peer }
    }

    /// The part that this machine plays for the user.
    pub fn role(&self) -> UserRole {
        UserRole {
            is_server: self.local_peer() == Some(SERVER),
            is_controller: self.control().is_here,
            has_server_copy: self.network.role().is_following(),
        }
    }

    /// This machine's time in the online game that the user is in. `None` offline.
    pub fn network_time(&self) -> Option<NetworkTime> {
        Some(NetworkTime {
            tick: self.network.view_tick()?,
            delta: self.network.tick_duration().into(),
            round_trip: self.network.round_trip(self.requesting_peer()).into(),
        })
    }

    /// Whether a person at this machine controls the user, and so needs a prompt.
    pub fn is_local_player(&self) -> bool {
        let control = self.control();
        control.is_here && control.peer != Controller::AI.peer()
    }

    /// Acts on a change of the user's controller. A change of connection counts too, if it has
    /// brought control to this machine or taken it away. Scripts may run.
    pub fn update_controller(&self) {
        let control = self.control();
        let before = self.announced_control.replace(control);
        if before == control || !self.state.borrow().is_in_world {
            return;
        }
        if before.peer != control.peer {
            self.rules().reset_controller();
            self.update_reported_client();
        }
        self.game.signal(self.id(), &UserEvent::ControllerChanged);
    }

    /// The user's own `controller_peer`, or if that is left at its default, the pawn's.
    fn controller_peer(&self) -> PeerId {
        match self.controller.get() {
            Controller::AUTHORITY => self.game.controller_of_pawn(self.pawn()),
            own => own.peer(),
        }
    }

    fn control(&self) -> UserControl {
        let peer = self.controller_peer();
        let authority = || self.game.tree().authority(self.id().0);
        let input_peer = Controller::new(peer.into()).ok().and_then(|it| it.resolve(authority));
        UserControl { peer, is_here: input_peer.is_some() && input_peer == self.local_peer() }
    }

    /// This machine's id. `None` once the user's node has been freed.
    fn local_peer(&self) -> Option<PeerId> {
        let node = self.id().0;
        let exists = self.game.tree().exists(node);
        exists.then(|| self.network.local_peer(|| self.game.local_peer(node)))
    }
}
