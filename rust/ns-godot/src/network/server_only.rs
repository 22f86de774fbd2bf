//! Tells a game's author of calls that have no effect on a client.
//!
//! A handler of a signal that fires on every peer may make such calls freely, because the same
//! handler makes them on the server.

use std::cell::Cell;

use godot::prelude::*;

use crate::support::report::Once;

/// What has called the script that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    Game,
    /// Something that happens on every peer, such as `vacated` or a change of a synced property.
    EveryPeer,
    /// The addon's step, which brings signals such as `landed`, and those of a player's focus.
    Step,
}

thread_local! {
    static CALLER: Cell<Caller> = const { Cell::new(Caller::Game) };
}

/// Sets who calls scripts from now on, and returns who did before.
pub(super) fn set_caller(caller: Caller) -> Caller {
    CALLER.replace(caller)
}

/// Runs `emit`, which emits a signal that the server emits too.
pub fn as_on_every_peer(emit: impl FnOnce()) {
    let caller = set_caller(Caller::EveryPeer);
    emit();
    set_caller(caller);
}

/// Warns once that `call` has changed nothing that lasts. `advice` says what to use instead.
pub fn warn_of_server_call<T: Inherits<Object>>(
    once: &Once,
    node: &Gd<T>,
    call: &str,
    advice: &str,
) {
    if CALLER.get() == Caller::Game {
        warn(once, node, call, advice);
    }
}

/// The same for what is noticed only in the step, and for a call that starts a run, which a handler
/// of the focus would make on the client alone.
pub fn warn_even_in_step<T: Inherits<Object>>(once: &Once, node: &Gd<T>, call: &str, advice: &str) {
    if CALLER.get() != Caller::EveryPeer {
        warn(once, node, call, advice);
    }
}

fn warn<T: Inherits<Object>>(once: &Once, node: &Gd<T>, call: &str, advice: &str) {
    let kind = format!("{call} on a client");
    once.warning(&kind, node, format_args!("{call} has no effect on a client: {advice}"));
}
