//! Carries requests to the server, and what came of them to the clients, as reliable mail.
//!
//! What the game hears of as a signal is mailed as it happens, behind the state that led to it, so a
//! client's signals come in the server's order. All else goes in [`publish`], once a tick.
//!
//! An actor is looked at when something has touched it. Nothing tells of a change to a script's
//! variable, so those with synced properties also take turns, a fixed number on each tick.

mod actor;
mod names;
mod user;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use ns_net::Tick;
use serde::Serialize;

pub use self::actor::ActorNetwork;
pub use self::user::UserNetwork;
use super::registry;
use crate::network;
use ns_net::NetworkHandle;

/// How many actors have their turn on one tick.
const TURNS: usize = 16;
/// A round of turns takes at least this many ticks, so that a value which never rests is sent seldom.
const SHORTEST_ROUND: u32 = 6;

/// Nodes, by their numbers.
type Roll = RefCell<BTreeSet<u64>>;

thread_local! {
    /// The components of which clients have copies, and those that have just left the tree.
    static USERS: Roll = Roll::default();
    /// The actors that may have changed in this tick.
    static TOUCHED: Roll = Roll::default();
    /// The actors that take turns.
    static WATCHED: Roll = Roll::default();
    /// Whose turn is next, while a round is under way.
    static NEXT_TURN: Cell<Option<u64>> = const { Cell::new(None) };
    static ROUND_BEGAN: Cell<Tick> = const { Cell::new(0) };
}

/// Mails all that has changed. To be called when every user and actor has been stepped.
pub fn publish() {
    let mut from = 0;
    while let Some(number) = USERS.with_borrow(|users| users.range(from..).next().copied()) {
        from = number + 1;
        if !registry::user(number).is_some_and(|user| user.publish()) {
            USERS.with_borrow_mut(|users| users.remove(&number));
        }
    }
    take_turns();
    for number in TOUCHED.take() {
        if !registry::actor(number).is_some_and(|actor| actor.publish()) {
            WATCHED.with_borrow_mut(|watched| watched.remove(&number));
        }
    }
}

fn take_turns() {
    if NEXT_TURN.get().is_none() {
        if network::now().wrapping_sub(ROUND_BEGAN.get()) < SHORTEST_ROUND {
            return;
        }
        ROUND_BEGAN.set(network::now());
    }
    WATCHED.with_borrow(|watched| {
        let mut due = watched.range(NEXT_TURN.get().unwrap_or_default()..).copied();
        TOUCHED.with_borrow_mut(|touched| touched.extend(due.by_ref().take(TURNS)));
        NEXT_TURN.set(due.next());
    });
}

fn post(link: &NetworkHandle, peers: impl IntoIterator<Item = i32>, mail: &impl Serialize) {
    // Writing plain data to a growing list cannot fail.
    let bytes = postcard::to_stdvec(mail).unwrap_or_default();
    for peer in peers {
        link.send(peer, bytes.clone());
    }
}
