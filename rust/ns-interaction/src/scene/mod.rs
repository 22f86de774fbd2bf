//! Users and actors as nodes of a scene tree, which can enter it, leave it and be freed at any
//! time.
//!
//! | Module | Job |
//! |---|---|
//! | [`user`], [`actor`] | What each does as it enters and leaves the tree, and in a tick |
//! | [`events`] | What must happen round each event of the rules |
//! | [`seats`] | Keeps kept slots in line with where characters sit |
//! | [`removals`] | Remembers what the game has removed |
//! | [`levels`] | Saves and loads all actors of a level |
//! | [`checkpoints`] | Saves and loads one actor or user as part of a checkpoint |
//!
//! The module `replication` adds their messages to each other on a network.

mod actor;
mod checkpoints;
mod events;
mod levels;
pub(crate) mod removals;
mod seats;
mod user;

use std::cell::RefCell;
use std::rc::Rc;

use ns_core::{ObjectId, PeerId};
use ns_net::SceneTree;

pub use self::actor::{SceneActor, action_progress, vacate_action};
pub use self::events::dispatch_event;
pub use self::levels::{load_level, save_level};
use self::removals::RemovalLog;
pub use self::removals::{record_exit, removed_nodes};
pub use self::seats::{SeatedCharacter, follow_seat};
pub use self::user::SceneUser;
use crate::replication::PublishQueue;
use crate::{
    Action, ActionKey, ActorId, InteractionGame, RcCell, SmallList, SyncedProperty, Text,
    UserEvent, UserId,
};

/// What all users and actors of one game share.
#[derive(Default)]
pub struct SceneState {
    pub(crate) publish_queue: PublishQueue,
    removals: RefCell<RemovalLog>,
}

/// The kinds of node that the rules tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// The node of a user.
    User,
    /// The node of an actor.
    Actor,
    /// A solid body, a grid, a CSG shape or a viewport.
    Scenery,
    /// Any other node, or one that has been freed.
    Other,
}

/// A game whose users, actors and actions are nodes. Each has its node's id.
///
/// An actor with no action nodes has one *default action*, whose key is the actor's own id. The
/// game's [`InteractionGame::emit`] must call [`dispatch_event`], and its
/// [`InteractionGame::try_leave_seat`] must call [`SceneUser::try_leave_seat`].
///
/// Any id may be that of a freed node. A question about one gets the empty answer.
pub trait InteractionScene: InteractionGame + Sized + 'static {
    /// What the game's users and actors share.
    fn scene_state(&self) -> Rc<SceneState>;

    /// The tree of nodes.
    fn tree(&self) -> &(dyn SceneTree + 'static);
    /// A node's children, in order.
    fn children(&self, node: ObjectId) -> Vec<ObjectId>;
    /// A node's name among its siblings.
    fn node_name(&self, node: ObjectId) -> String;
    /// What kind of node this is.
    fn node_kind(&self, node: ObjectId) -> NodeKind;
    /// Whether `node` is `root` or lies below it.
    fn is_within(&self, node: ObjectId, root: ObjectId) -> bool;
    /// Whether a node is in the tree, and neither it nor an ancestor is queued for deletion.
    fn is_in_play(&self, node: ObjectId) -> bool;
    /// Whether the node itself is queued for deletion.
    fn is_queued_for_deletion(&self, node: ObjectId) -> bool;
    /// Frees a node at the end of the frame.
    fn queue_free(&self, node: ObjectId);
    /// Arranges for a call of [`record_exit`] each time that a node has left the tree.
    fn watch_exits(&self, node: ObjectId);
    /// This machine's id in a node's multiplayer API. `None` if the engine cannot be asked now.
    fn local_peer(&self, node: ObjectId) -> Option<PeerId>;

    /// A user that has entered the tree at least once.
    fn scene_user(&self, user: UserId) -> Option<Rc<SceneUser<Self>>>;
    /// The `controller_peer` of a pawn that has one, or else the pawn's multiplayer authority.
    fn controller_of_pawn(&self, pawn: ObjectId) -> PeerId;
    /// A pawn's character controller, if it has one.
    fn character_of_pawn(&self, pawn: ObjectId) -> Option<Rc<dyn SeatedCharacter>>;
    /// The nodes of a user's ignore list that are in the tree.
    fn ignore_list(&self, user: UserId) -> Vec<ObjectId>;

    /// An actor that has entered the tree at least once.
    fn scene_actor(&self, actor: ActorId) -> Option<Rc<SceneActor<Self>>>;
    /// The actor that a node is, even if it has never been in the tree.
    fn node_as_actor(&self, node: ObjectId) -> Option<Rc<SceneActor<Self>>>;
    /// The object that an actor stands for.
    fn host_of(&self, actor: ActorId) -> Option<ObjectId>;
    /// Whether a node is an actor's host, or belongs to the actor.
    fn is_part_of(&self, node: ObjectId, actor: ActorId) -> bool;
    /// All actions of an actor, even those that are queued for deletion or are outside the tree.
    fn actions_of(&self, actor: ActorId) -> SmallList<(ActionKey, RcCell<Action>)>;
    /// Starts or stops the calls of an actor's [`SceneActor::tick`].
    fn set_ticking(&self, actor: ActorId, is_ticking: bool);
    /// On a client: tells the game's author that the server does not have an actor.
    fn warn_of_unreplicated(&self, actor: ActorId);

    /// Every action that has entered the tree at least once, sorted by key.
    fn all_actions(&self) -> Vec<ActionKey>;
    /// The nodes at which a character would best get out of an action's seat.
    fn exits_of(&self, action: ActionKey) -> Vec<ObjectId>;
    /// The nodes whose scripts handle an action's [`UserEvent::Occupied`].
    fn occupied_listeners(&self, action: ActionKey) -> Vec<ObjectId>;

    /// Reads and encodes a synced property of an actor's host. Scripts may run.
    fn read_property(&self, actor: ActorId, name: &str) -> Option<Vec<u8>>;
    /// Sets a synced property of an actor's host. Scripts may run.
    fn write_property(&self, actor: ActorId, property: &SyncedProperty, only_if_changed: bool);
    /// On a client: gives a user the server's `tags` setting. Scripts may run.
    fn set_tags(&self, user: UserId, tags: &[Text]);
    /// On a client: gives a user the server's `sight_mask` setting. Scripts may run.
    fn set_sight_mask(&self, user: UserId, mask: u32);
    /// On a client: gives a user the server's ignore list. Scripts may run.
    fn set_ignore_list(&self, user: UserId, nodes: &[ObjectId]);
    /// On a client: gives an action the server's `uses` and `cooldown` settings. Scripts may run.
    fn set_limits(&self, action: ActionKey, uses: u32, cooldown: f32);
    /// Tells the game's scripts of an event. Scripts may run.
    fn signal(&self, user: UserId, event: &UserEvent<Self::Run>);

    /// The actor that an action belongs to.
    fn actor_of_action(&self, action: ActionKey) -> Option<Rc<SceneActor<Self>>> {
        let of_default_action = self.scene_actor(ActorId(action.0));
        of_default_action.or_else(|| self.scene_actor(ActorId(self.tree().parent(action.0)?)))
    }
}

/// `root` and all nodes below it in tree order, without the branch under `skipped`.
fn branch(
    game: &impl InteractionScene,
    root: ObjectId,
    skipped: Option<ObjectId>,
) -> Vec<ObjectId> {
    let mut found = Vec::new();
    let mut stack = vec![root];
    while let Some(node) = stack.pop() {
        found.push(node);
        stack.extend(game.children(node).into_iter().rev().filter(|it| Some(*it) != skipped));
    }
    found
}
