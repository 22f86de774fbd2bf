//! Pushing rigid bodies.

use ns_settings::range;

use super::{Sequel, Stock};
use crate::motion::level;
use crate::{Hit, HitKind, Hook, Hooks, Move, Stage};

processor_table! {
    /// How a character pushes rigid bodies.
    pub struct Push as push_table, priority -200.0 {
        /// The hardest that the character pushes. A crate moves if this is more than its weight times its friction.
        max_force: f32 = 300.0, range(0.0, 1e7, "N").slider(2000.0);
    }
}

impl Stock for Push {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::EndMove])
    }

    fn run(&self, _: &Hook, character: &mut Move) -> Sequel {
        if character.core.is_replaying() {
            return Sequel::Nothing;
        }
        let (data, world) = (&character.core.state.data, character.world);
        let velocity = character.core.trail.velocity + data.platform_velocity;
        let mut impulse_left = self.max_force * data.delta;
        let is_pushed = |hit: &Hit| {
            matches!(hit.kind, HitKind::Wall | HitKind::Slope)
                && data.ground.is_none_or(|it| it.body != hit.body)
        };
        for (at, hit) in data.hits.iter().enumerate().filter(|(_, hit)| is_pushed(hit)) {
            let is_repeat = data.hits[..at].iter().any(|it| it.body == hit.body && is_pushed(it));
            let Some(body) = world.mass(hit.body).filter(|_| !is_repeat) else { continue };
            let Some(motion) = world.motion(hit.body, None) else { continue };
            // Just enough to bring the touched point to the character's speed, so nothing is flung.
            let direction = -level(hit.normal, character.up()).normalize_or_zero();
            let closing_speed = (velocity - motion.velocity_at(hit.point)).dot(direction);
            let lever = (hit.point - body.center).cross(direction);
            let yielding = body.mass.recip() + lever.dot(body.inverse_inertia * lever);
            let impulse = (closing_speed / yielding).min(impulse_left);
            if impulse > 0.0 && closing_speed > 0.0 && velocity.dot(direction) > 0.0 {
                world.push(hit.body, direction * impulse, hit.point);
                impulse_left -= impulse;
            }
        }
        Sequel::Nothing
    }
}
