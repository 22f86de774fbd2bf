//! Tells a game's author of calls that have no effect on a client. [`Caller`] says when it need not.

use godot::prelude::*;
use ns_net::Caller;

use crate::runtime;
use crate::support::report::Once;

/// Runs `emit`, which emits a signal that the server emits too.
pub fn as_on_every_peer(emit: impl FnOnce()) {
    match runtime::world() {
        Some(world) => world.network().call_as(Caller::EveryPeer, emit),
        None => emit(),
    }
}

/// Warns once that `call` has changed nothing that lasts. `advice` says what to use instead.
pub fn warn_of_server_call<T: Inherits<Object>>(
    once: &Once,
    node: &Gd<T>,
    call: &str,
    advice: &str,
) {
    if caller() == Caller::Game {
        warn(once, node, call, advice);
    }
}

/// As [`warn_of_server_call`], but also in the addon's step. Use it for a change that is noticed only
/// then, and for a call that starts a run, which a handler of the focus makes on the client alone.
pub fn warn_even_in_step<T: Inherits<Object>>(once: &Once, node: &Gd<T>, call: &str, advice: &str) {
    if matches!(caller(), Caller::Game | Caller::Step) {
        warn(once, node, call, advice);
    }
}

fn caller() -> Caller {
    runtime::world().map(|world| world.network().caller.get()).unwrap_or_default()
}

fn warn<T: Inherits<Object>>(once: &Once, node: &Gd<T>, call: &str, advice: &str) {
    let kind = format!("{call} on a client");
    once.warning(&kind, node, format_args!("{call} has no effect on a client: {advice}"));
}
