//! Lets a vehicle feel the damping of areas, but not the project's default damping.
//!
//! The default stands in for the air, which a vehicle models itself: at 0.1 it would double a car's
//! time from 0 to 100 km/h. The engine has no mode that keeps one and drops the other. So the body
//! combines both, and outside any area's damping a force gives back what the default takes.

use ns_collision::Impulse;
use ns_core::History;
use ns_vehicle::{Damping, DynamicBody};

use super::EngineBody;

/// How many changes of damping a replay can look back on.
const MAX_RECORDED_CHANGES: usize = 32;

/// Keeps track of one body's damping, now and in past ticks.
#[derive(Default)]
pub(super) struct DampingTracker {
    /// The part of the engine's damping that the vehicle does not feel.
    ignored: Damping,
    /// The engine's total damping, for which `ignored` was worked out.
    total: Damping,
    /// The damping that areas gave the body, from each tick on which it changed. The engine knows only
    /// which areas hold the body now, so a replay of a drive into water asks here.
    from_areas: History<Damping>,
}

impl DampingTracker {
    /// The `total` damping without the project's default, if the body `models_the_air`. The engine is
    /// asked again only when the total has changed.
    pub fn felt(
        &mut self,
        total: Damping,
        engine: &(impl EngineBody + ?Sized),
        models_the_air: bool,
    ) -> Damping {
        if !models_the_air {
            self.total = Damping::default();
            self.ignored = Damping::default();
        } else if total != self.total {
            self.total = total;
            self.ignored = engine.default_damping(total);
        }
        total - self.ignored
    }

    /// Adds to `impulse` the momentum that the ignored damping will take from `chassis` in this tick.
    pub fn compensate(&self, chassis: &DynamicBody, impulse: Impulse, delta: f32) -> Impulse {
        let state = &chassis.state;
        let momentum = state.linear * chassis.mass;
        let angular_momentum = chassis.torque_for(state.rotation.inverse() * state.angular);
        Impulse {
            linear: impulse.linear + momentum * (self.ignored.linear * delta).min(1.0),
            angular: impulse.angular + angular_momentum * (self.ignored.angular * delta).min(1.0),
        }
    }

    /// Remembers the damping with which the engine has just run `tick`, whose step `expected` one.
    pub fn record(&mut self, tick: u64, engine: &(impl EngineBody + ?Sized), expected: Damping) {
        let felt = engine.late_damping().map_or(expected, |total| total - self.ignored);
        let from_areas = felt - engine.own_damping();
        if self.from_areas.newest().is_none_or(|(_, last)| *last != from_areas) {
            self.from_areas.push(tick, from_areas, MAX_RECORDED_CHANGES);
        }
    }

    /// Gives `chassis` the damping of the past `tick`, if that has been recorded.
    pub fn recall(
        &self,
        tick: u64,
        engine: &(impl EngineBody + ?Sized),
        chassis: &mut DynamicBody,
    ) {
        if let Some((_, from_areas)) = self.from_areas.back_from(tick).next() {
            let own = engine.own_damping();
            chassis.damping.linear = from_areas.linear + own.linear;
            chassis.damping.angular = from_areas.angular + own.angular;
        }
    }
}
