//! Shows the sessions' statistics as monitors in the editor's debugger.

use godot::classes::Performance;
use godot::prelude::*;
use ns_core::SERVER;
use ns_net::Session;

use crate::runtime;

type Reading = fn(&Session) -> f32;

const MONITORS: [(&str, Reading); 6] = [
    ("NsNetwork/Round trip (ms)", |session| session.round_trip(SERVER) * 1000.0),
    ("NsNetwork/Sent (bytes a second)", |session| session.statistics().sent.rate),
    ("NsNetwork/Received (bytes a second)", |session| session.statistics().received.rate),
    ("NsNetwork/Corrections", |session| session.statistics().corrections as f32),
    ("NsNetwork/Last replay (ms)", |session| {
        session.statistics().last_replay.1.as_secs_f32() * 1000.0
    }),
    ("NsNetwork/Refused packets", |session| session.statistics().refusals as f32),
];

/// Adds the monitors, unless they are there.
pub(super) fn add() {
    let mut performance = Performance::singleton();
    for (name, read) in MONITORS {
        if !performance.has_custom_monitor(name) {
            performance.add_custom_monitor(name, &Callable::from_fn(name, move |_| greatest(read)));
        }
    }
}

pub(super) fn remove() {
    let mut performance = Performance::singleton();
    for (name, _) in MONITORS {
        if performance.has_custom_monitor(name) {
            performance.remove_custom_monitor(name);
        }
    }
}

/// With several peers in one process, a monitor shows the greatest of their readings.
fn greatest(read: Reading) -> f32 {
    let sessions = runtime::world().map(|world| world.network().sessions()).unwrap_or_default();
    sessions.iter().map(|session| read(session)).fold(0.0, f32::max)
}
