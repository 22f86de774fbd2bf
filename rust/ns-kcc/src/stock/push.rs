//! Pushing the rigid bodies that the character walks into.
//!
//! Each body gets just the impulse that brings its touched point to the character's speed, so nothing
//! is flung. All bodies together get no more than the greatest force allows.

use ns_core::range;

use super::NativeProcessor;
use crate::motion::horizontal;
use crate::{CharacterHit, HitKind, Hook, ImpulseTiming, MoveContext};

processor_table! {
    /// How a character pushes rigid bodies.
    pub struct Push as push_table, priority -200.0 {
        /// The hardest that the character pushes. A crate moves if this is more than its weight times its friction.
        max_force: f32 = 300.0, range(0.0, 1e7, "N").slider(2000.0);
    }
    hooks [EndMove]
}

impl NativeProcessor for Push {
    fn run(&self, _: &Hook, context: &mut MoveContext) {
        let data = context.data();
        let is_pushable = |hit: &CharacterHit| {
            let is_ground = data.ground.is_some_and(|ground| ground.body == hit.body);
            matches!(hit.kind, HitKind::Wall | HitKind::Slope) && !is_ground
        };
        let mut impulse_left = self.max_force * data.delta;
        for (index, hit) in data.hits.iter().enumerate() {
            // A body that is touched in several places is pushed at the first.
            let is_on_same_body =
                |other: &CharacterHit| other.body == hit.body && is_pushable(other);
            if is_pushable(hit) && !data.hits[..index].iter().any(is_on_same_body) {
                impulse_left -= push(context, hit, impulse_left);
            }
        }
    }
}

/// Pushes the body of `hit`, if that is a rigid body. Returns the size of the impulse.
fn push(context: &MoveContext, hit: &CharacterHit, max_impulse: f32) -> f32 {
    let Some(body) = context.rigid_body(hit.body) else { return 0.0 };
    // Only the character's own effort counts. A throw or a fall against a body is a collision.
    let effort = context.core.scratch.effort_velocity;
    let velocity = effort + context.data().platform_velocity;
    let direction = -horizontal(hit.normal, context.up()).normalize_or_zero();
    let closing_speed = (velocity - body.velocity_at(hit.point)).dot(direction);
    let impulse = (closing_speed / body.inverse_mass_along(hit.point, direction)).min(max_impulse);
    let is_pushing = impulse > 0.0 && closing_speed > 0.0 && effort.dot(direction) > 0.0;
    if !is_pushing {
        return 0.0;
    }
    let body_impulse = body.impulse_at(hit.point, direction * impulse);
    context.push_body(hit.body, body_impulse, ImpulseTiming::BeforeStep);
    impulse
}
