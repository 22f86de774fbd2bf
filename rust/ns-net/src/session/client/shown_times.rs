//! Measures at which time this client shows each body, so that the server can be told.

use std::rc::Rc;

use crate::session::{Replica, Role, Session};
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
        let whole_gap = client.clock.predicted_tick(now).map_or(0.0, |it| it as f64 - view_tick);
        let ShownTimes { sender, view, outdated } = &mut client.shown_times;

        if view.measure(now, view_tick - f64::from(now)).is_some() && sender.room() > 0 {
            sender.add(VIEW, view.take_key());
        }
        for body in self.bodies().values() {
            let offset = match body.role.get() {
                Role::Owner if body.lead.get() == 0.0 => whole_gap,
                _ if body.lead.get() != 0.0 => body.lead.get().into(),
                _ => -body.extra_lag.borrow().ticks,
            };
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
