//! Carries requests to the server, and what came of them to the clients, as reliable messages.
//!
//! What a game hears of as a signal is sent as it happens: see `scene::events`. All else is sent by
//! [`publish_changes`], once a tick:
//!
//! 1. Each [user](user) that a client has a copy of sends what has changed in it.
//! 2. Nothing tells of a change to a script's variable. So the actors that have synced properties
//!    are *polled* in turn, a fixed number on each tick.
//! 3. Each [actor](actor) that was polled or has been marked as changed sends what has changed in
//!    it.

mod actor;
mod user;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use ns_core::{PeerId, Tick};
use ns_net::NetworkHandle;
use serde::{Deserialize, Serialize};

pub(crate) use self::actor::ActorReplication;
pub(crate) use self::user::UserReplication;
use crate::{ActorId, InteractionScene, PartId, Target, UserId};

/// How many actors are polled on one tick.
const POLLS_PER_TICK: usize = 16;
/// A round of polls takes at least this many ticks, so that a value which changes all the time is
/// not sent on each of them.
const MIN_TICKS_PER_ROUND: Tick = 6;

/// The users and actors that [`publish_changes`] must look at.
#[derive(Default)]
pub(crate) struct PublishQueue {
    /// The users that clients have copies of, and those that have just left the tree.
    users: RefCell<BTreeSet<UserId>>,
    /// The actors that may have changed in this tick.
    changed_actors: RefCell<BTreeSet<ActorId>>,
    /// The actors that can change with nobody telling of it.
    polled_actors: RefCell<BTreeSet<ActorId>>,
    /// The actor that is polled next, while a round is under way.
    next_polled: Cell<Option<ActorId>>,
    round_start: Cell<Tick>,
}

/// Sends the clients all that has changed. Call it when every user and actor has had its tick.
/// Scripts may run.
pub fn publish_changes(game: &impl InteractionScene) {
    let state = game.scene_state();
    let queue = &state.publish_queue;

    // Scripts may add and remove users meanwhile, so the set is searched anew for each.
    let first_from = |start| queue.users.borrow().range((start, Bound::Unbounded)).next().copied();
    let mut start = Bound::Unbounded;
    while let Some(id) = first_from(start) {
        start = Bound::Excluded(id);
        let has_subscribers = game.scene_user(id).is_some_and(|user| user.publish());
        if !has_subscribers {
            queue.users.borrow_mut().remove(&id);
        }
    }

    queue.poll_next_actors(game.tree().tick());
    for id in queue.changed_actors.take() {
        let needs_polling = game.scene_actor(id).is_some_and(|actor| actor.publish());
        if !needs_polling {
            queue.polled_actors.borrow_mut().remove(&id);
        }
    }
}

impl PublishQueue {
    /// Marks as changed the actors whose turn it is.
    fn poll_next_actors(&self, now: Tick) {
        if self.next_polled.get().is_none() {
            if now.wrapping_sub(self.round_start.get()) < MIN_TICKS_PER_ROUND {
                return;
            }
            self.round_start.set(now);
        }
        let polled = self.polled_actors.borrow();
        let mut remaining = polled.range(self.next_polled.get().unwrap_or_default()..).copied();
        self.changed_actors.borrow_mut().extend(remaining.by_ref().take(POLLS_PER_TICK));
        self.next_polled.set(remaining.next());
    }
}

/// A target on the wire. It goes by names, since a node has another id on each peer. The default names nothing.
#[derive(Default, Serialize, Deserialize)]
struct TargetName {
    actor: String,
    part: Option<String>,
}

impl TargetName {
    fn of(network: &NetworkHandle, target: Target) -> Option<Self> {
        let part = target.part.and_then(|part| network.name_of(part.0));
        Some(Self { actor: network.name_of(target.actor.0)?, part })
    }

    /// The target on this machine. If the part is not one of the actor's here, the target is the
    /// whole actor: the engine gives a nameless shape another name on each peer.
    fn find(&self, game: &impl InteractionScene, network: &NetworkHandle) -> Option<Target> {
        let actor = ActorId(network.find(&self.actor)?);
        let part = self.part.as_ref().and_then(|name| network.find(name));
        let part = part.filter(|part| game.is_part_of(*part, actor));
        Some(Target { actor, part: part.map(PartId) })
    }
}

/// On the server: a list of names for each client, which is empty unless it has been set.
#[derive(Default)]
struct NamesByPeer(RefCell<BTreeMap<PeerId, Vec<String>>>);

impl NamesByPeer {
    /// Sets a client's list, and returns whether that has changed it.
    fn set(&self, peer: PeerId, names: &[String]) -> bool {
        let mut lists = self.0.borrow_mut();
        let before =
            if names.is_empty() { lists.remove(&peer) } else { lists.insert(peer, names.to_vec()) };
        before.unwrap_or_default() != names
    }
}

/// Sends a message to a node's copies on some peers. Scripts may run.
fn send(
    network: &NetworkHandle,
    peers: impl IntoIterator<Item = PeerId>,
    message: &impl Serialize,
) {
    // Writing plain data to a growing list cannot fail.
    let bytes = postcard::to_stdvec(message).unwrap_or_default();
    for peer in peers {
        network.send(peer, bytes.clone());
    }
}

/// The clients that have a copy of a node, except for one.
fn other_subscribers(network: &NetworkHandle, except: PeerId) -> Vec<PeerId> {
    let mut peers = network.subscribers();
    peers.retain(|peer| *peer != except);
    peers
}
