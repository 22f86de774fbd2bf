//! Pushing rigid bodies.

use ns_core::range;

use super::{FollowUp, NativeProcessor};
use crate::motion::level;
use crate::{CharacterHit, HitKind, Hook, Hooks, ImpulseTiming, MoveContext, Stage};

processor_table! {
    /// How a character pushes rigid bodies.
    pub struct Push as push_table, priority -200.0 {
        /// The hardest that the character pushes. A crate moves if this is more than its weight times its friction.
        max_force: f32 = 300.0, range(0.0, 1e7, "N").slider(2000.0);
    }
}

impl NativeProcessor for Push {
    fn hooks(&self) -> Hooks {
        Hooks::stages([Stage::EndMove])
    }

    fn run(&self, _: &Hook, character: &mut MoveContext) -> FollowUp {
        if character.core.is_replaying() {
            return FollowUp::Nothing;
        }
        let data = &character.core.state.data;
        // A throw or a fall against a body is a collision, and no effort of the character's.
        let effort = character.core.scratch.effort;
        let velocity = effort + data.platform_velocity;
        let mut impulse_left = self.max_force * data.delta;
        let is_pushed = |hit: &CharacterHit| {
            matches!(hit.kind, HitKind::Wall | HitKind::Slope)
                && data.ground.is_none_or(|it| it.body != hit.body)
        };
        for (at, hit) in data.hits.iter().enumerate().filter(|(_, hit)| is_pushed(hit)) {
            let is_repeat = data.hits[..at].iter().any(|it| it.body == hit.body && is_pushed(it));
            let Some(body) = character.rigid_body(hit.body).filter(|_| !is_repeat) else {
                continue;
            };
            // Just enough to bring the touched point to the character's speed, so nothing is flung.
            let direction = -level(hit.normal, character.up()).normalize_or_zero();
            let closing_speed = (velocity - body.velocity_at(hit.point)).dot(direction);
            let inverse_mass = body.inverse_mass_along(hit.point, direction);
            let impulse = (closing_speed / inverse_mass).min(impulse_left);
            if impulse > 0.0 && closing_speed > 0.0 && effort.dot(direction) > 0.0 {
                let push = body.impulse_at(hit.point, direction * impulse);
                character.push_body(hit.body, push, ImpulseTiming::BeforeStep);
                impulse_left -= impulse;
            }
        }
        FollowUp::Nothing
    }
}
