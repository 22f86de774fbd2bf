//! Lets a vehicle feel the damping of areas, but not the project's default damping.
//!
//! The default stands in for the air, which a vehicle models itself: at 0.1 it would double a car's
//! time from 0 to 100 km/h. The engine has no mode that keeps one and drops the other. So the body
//! combines both, and outside any area's damping a force gives back what the default takes.

use std::collections::VecDeque;

use godot::classes::physics_server_3d::AreaParameter;
use godot::classes::rigid_body_3d::DampMode;
use godot::classes::{PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_vehicle::{DynamicBody, Impulse};

/// Two dampings that differ by less than this differ by rounding only, in 1/s.
const ROUNDING: f32 = 1e-5;
/// How many changes of damping a replay can look back on.
const MAX_LOGGED_CHANGES: usize = 32;

/// The part of the engine's damping that a vehicle does not feel, in 1/s.
#[derive(Clone, Copy, Default)]
pub struct UnfeltDamping {
    linear: f32,
    angular: f32,
    /// The engine's total linear and angular damping, for which these were worked out.
    totals: [f32; 2],
}

impl UnfeltDamping {
    /// For `body`, whose `chassis` has the engine's total damping. The engine is asked again only
    /// when that total has changed.
    pub fn updated(self, body: &Gd<RigidBody3D>, chassis: &DynamicBody) -> Self {
        let totals = [chassis.linear_damp, chassis.angular_damp];
        if totals == self.totals {
            return self;
        }
        let server = PhysicsServer3D::singleton();
        let space = server.body_get_space(body.get_rid());
        let unfelt = |mode: DampMode, from_outside: f32, parameter: AreaParameter| {
            let default: f32 = server.area_get_param(space, parameter).try_to().unwrap_or_default();
            let is_default = mode == DampMode::COMBINE && (from_outside - default).abs() < ROUNDING;
            if is_default { from_outside } else { 0.0 }
        };
        Self {
            totals,
            linear: unfelt(
                body.get_linear_damp_mode(),
                chassis.linear_damp - body.get_linear_damp(),
                AreaParameter::LINEAR_DAMP,
            ),
            angular: unfelt(
                body.get_angular_damp_mode(),
                chassis.angular_damp - body.get_angular_damp(),
                AreaParameter::ANGULAR_DAMP,
            ),
        }
    }

    /// `chassis` without this damping.
    pub fn taken_from(self, chassis: DynamicBody) -> DynamicBody {
        DynamicBody {
            linear_damp: chassis.linear_damp - self.linear,
            angular_damp: chassis.angular_damp - self.angular,
            ..chassis
        }
    }

    /// `impulse`, and the momentum that this damping takes from `chassis` in a tick.
    pub fn given_back(self, chassis: &DynamicBody, impulse: Impulse, delta: f32) -> Impulse {
        let body = &chassis.state;
        let momentum = body.linear * chassis.mass;
        let angular_momentum = chassis.torque_for(body.rotation.inverse() * body.angular);
        Impulse {
            linear: impulse.linear + momentum * (self.linear * delta).min(1.0),
            angular: impulse.angular + angular_momentum * (self.angular * delta).min(1.0),
        }
    }
}

/// The damping that areas gave a predicted body in past ticks. The engine knows only which areas
/// hold the body now, so a replay of a drive into water asks here.
#[derive(Default)]
pub struct DampingLog {
    /// Each change, oldest first: its tick, and the linear and angular damping from then on.
    changes: VecDeque<(u64, [f32; 2])>,
}

impl DampingLog {
    /// Notes the damping with which the engine has just run `tick`. That tick's step had `chassis`,
    /// and left out `unfelt`.
    pub fn record(
        &mut self,
        tick: u64,
        body: &Gd<RigidBody3D>,
        mut chassis: DynamicBody,
        unfelt: UnfeltDamping,
    ) {
        // Jolt works a tick's damping out before the step, and GodotPhysics only after it.
        let state = PhysicsServer3D::singleton().body_get_direct_state(body.get_rid());
        if let Some(state) = state.filter(|it| it.is_class("GodotPhysicsDirectBodyState3D")) {
            chassis.linear_damp = state.get_total_linear_damp() - unfelt.linear;
            chassis.angular_damp = state.get_total_angular_damp() - unfelt.angular;
        }
        let from_areas = [
            chassis.linear_damp - body.get_linear_damp(),
            chassis.angular_damp - body.get_angular_damp(),
        ];
        if self.changes.back().is_none_or(|(_, last)| *last != from_areas) {
            if self.changes.len() == MAX_LOGGED_CHANGES {
                self.changes.pop_front();
            }
            self.changes.push_back((tick, from_areas));
        }
    }

    /// `chassis` with the damping of `tick`, if that is known.
    pub fn recall(&self, tick: u64, body: &Gd<RigidBody3D>, chassis: DynamicBody) -> DynamicBody {
        let change = self.changes.iter().rev().find(|(since, _)| *since <= tick);
        change.map_or(chassis, |(_, [linear, angular])| DynamicBody {
            linear_damp: linear + body.get_linear_damp(),
            angular_damp: angular + body.get_angular_damp(),
            ..chassis
        })
    }
}
