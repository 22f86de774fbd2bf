//! The figures, as monitors in the editor's debugger.

use godot::classes::Performance;
use godot::prelude::*;

use super::SERVER;
use super::hub::{self, Hub};

type Reading = fn(&Hub) -> f32;

const MONITORS: [(&str, Reading); 5] = [
    ("NsNetwork/Round trip (ms)", |hub| hub.round_trip(SERVER) * 1000.0),
    ("NsNetwork/Sent (bytes a second)", |hub| hub.figures.borrow().sent.rate()),
    ("NsNetwork/Received (bytes a second)", |hub| hub.figures.borrow().received.rate()),
    ("NsNetwork/Corrections", |hub| hub.figures.borrow().corrections as f32),
    ("NsNetwork/Refused packets", |hub| hub.figures.borrow().refusals as f32),
];

/// Adds the monitors, unless they are there. With several peers in a process, each shows the greatest.
pub(super) fn add() {
    let mut performance = Performance::singleton();
    for (name, read) in MONITORS {
        if !performance.has_custom_monitor(name) {
            let greatest =
                move |_: &[&Variant]| hub::all().iter().map(|hub| read(hub)).fold(0.0, f32::max);
            performance.add_custom_monitor(name, &Callable::from_fn(name, greatest));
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
