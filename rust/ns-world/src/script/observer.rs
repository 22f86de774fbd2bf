//! Shows a script on a client that does not predict it, a little in the past.
//!
//! | The view tick is | A property that moves or turns a node | Any other |
//! |---|---|---|
//! | Between two states | Is interpolated, unless it has jumped | Is interpolated, if its type allows |
//! | Past the newest state, because snapshots are lost | Goes on as it did between the last two | Stays |

use ns_collision::MAX_BODY_SPEED;

use super::state::PublicScriptState;
use super::{NumberKind, PredictedScript, PropertyValue, ScriptNode, StateProperty};

impl<N: ScriptNode> PredictedScript<N> {
    /// Gives the node the public state of the view tick. It returns `None` if there is none to show.
    pub(super) fn show_public_state(&self) -> Option<()> {
        let network = &self.entity.network;
        let sample = network.sample()?;
        let is_before_first_state = sample.span == 0.0 && sample.beyond == 0.0;
        if is_before_first_state && self.waits_to_appear() {
            return None;
        }
        let from: PublicScriptState = self.decode(&sample.from)?;
        let to: PublicScriptState = self.decode(&sample.to)?;
        let earlier = network.state_before_newest().filter(|_| sample.beyond > 0.0);
        let earlier = earlier
            .and_then(|(frame, span)| Some((self.decode::<PublicScriptState>(&frame)?, span)));

        let old_pose = self.node.pose();
        self.set_active(!from.is_despawned);
        let declarations = self.declarations();
        for (position, (index, property)) in declarations.public_state().enumerate() {
            let end = to.values.get(position)?;
            let (start, span, fraction) = match &earlier {
                Some((earlier, span)) if property.is_motion => {
                    (earlier.values.get(position)?, *span, 1.0 + sample.beyond / span)
                }
                _ => (from.values.get(position)?, sample.span, sample.fraction),
            };
            let value = if property.has_jumped(start, end, span * network.tick_duration()) {
                if fraction < 1.0 { start.clone() } else { end.clone() }
            } else {
                start.interpolated(end, fraction, property.number_kind)
            };
            self.write_value(index, &value);
        }
        self.node.publish_bodies(None);
        if self.was_owner.take() {
            self.ease_from(old_pose);
        }

        let built_in = &mut *self.built_in.borrow_mut();
        built_in.is_despawned = from.is_despawned;
        built_in.events = from.events;
        Some(())
    }
}

impl StateProperty {
    /// Whether a change in this many seconds is a teleport, whose way must not be shown.
    fn has_jumped(&self, from: &PropertyValue, to: &PropertyValue, seconds: f32) -> bool {
        self.is_motion
            && self.number_kind == NumberKind::Linear
            && from.distance(to) > MAX_BODY_SPEED * seconds
    }
}
