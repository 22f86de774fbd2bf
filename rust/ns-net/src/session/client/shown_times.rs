//! Measures at which time this client shows each body, so that the server can be told.

use std::rc::Rc;

use crate::session::{Replica, Session};
use crate::time_keys::{OffsetTracker, TimeKeySender, VIEW};

/// What a client keeps in order to report its view tick and its bodies' offsets from that.
#[derive(Default)]
pub(super) struct ShownTimes {
    pub sender: TimeKeySender,
    view: OffsetTracker,
    /// The bodies that need a new key, each with the error of its last one. The list is kept so that
    /// measuring allocates nothing.
    outdated: Vec<(f64, Rc<Replica>)>,
}

impl Session {
    /// At the end of a client's tick: makes a key for each time that the server would now get wrong.
    /// The keys travel with the next input, which is the first that the player gives on seeing this tick.
    pub(crate) fn measure_shown_times(&self) {
        let client = &mut *self.client.borrow_mut();
        let Some(view_tick) = client.clock.view_tick else { return };
        let now = self.now();
        let ShownTimes { sender, view, outdated } = &mut client.shown_times;

        if view.measure(now, view_tick - f64::from(now)).is_some() && sender.room() > 0 {
            sender.add(VIEW, view.take_key());
        }
        // The server drops a key for a node that it has not confirmed, such as a predicted spawn.
        for body in self.bodies().values().filter(|body| body.server_id.get().is_some()) {
            let offset = f64::from(body.lead.get()) - body.extra_lag.borrow().ticks;
            if let Some(error) = body.time_offset.borrow_mut().measure(now, offset) {
                outdated.push((error, body.clone()));
            }
        }

        // If there is no room for all, the worst go first. The others ask again on the next tick.
        outdated.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (_, body) in outdated.drain(..).take(sender.room()) {
            if let Some(net_id) = body.net_id.get() {
                sender.add(net_id, body.time_offset.borrow_mut().take_key());
            }
        }
    }
}
