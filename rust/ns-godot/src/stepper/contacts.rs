//! The contacts that characters have taken over from the engine for its coming step.
//!
//! A character solves its contacts with rigid bodies itself, so the engine must not. The one way to
//! tell it so, with the character still on its layers for rays and areas, is a collision exception.
//! These exceptions exist only during the engine's step, so a game neither sees them nor has its own
//! disturbed by them.

use godot::classes::{PhysicsBody3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::Impulse;
use ns_kcc::Closeness;

use crate::mirror::{SpaceMirror, body_id};
use crate::support::convert::ToEngine;

/// A character and a rigid body near it.
#[derive(Clone, Copy, PartialEq)]
pub struct Pair {
    pub character: InstanceId,
    pub body: Rid,
    /// The rigid body's node, if it has one.
    pub body_node: Option<InstanceId>,
}

#[derive(Default)]
pub struct Contacts {
    /// The pairs that are to be excepted in the coming step.
    wanted: Vec<Pair>,
    /// The pairs that are excepted now.
    excepted: Vec<Pair>,
    /// The pairs that touch in this tick.
    touching: Vec<Pair>,
    /// The pairs that touched in the tick before.
    touched: Vec<Pair>,
    /// The impulses that act when the step is over.
    late_impulses: Vec<(Rid, Impulse)>,
}

impl Contacts {
    pub fn take_over(&mut self, pair: Pair, closeness: Closeness) {
        self.wanted.push(pair);
        if closeness == Closeness::Touching && !self.touching.contains(&pair) {
            self.touching.push(pair);
        }
    }

    /// Whether a character touched `body` in the last tick, and so may push it in this one.
    pub fn is_touched(&self, body: Rid) -> bool {
        self.touched.iter().any(|pair| pair.body == body)
    }

    pub fn apply_after_step(&mut self, body: Rid, impulse: Impulse) {
        self.late_impulses.push((body, impulse));
    }

    /// Whether [`Self::add_exceptions`] has anything to do.
    pub fn has_pairs(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Call as late as possible before the engine's step.
    pub fn add_exceptions(&mut self, collision: &mut SpaceMirror) {
        // The game may have excepted a pair since the move. GodotPhysics would merge that exception
        // with ours, and it would be removed with ours.
        self.wanted.retain(|pair| {
            let character = character_of(pair).map(|it| body_id(it.get_rid()));
            character.is_some_and(|it| !collision.has_exception_now(it, body_id(pair.body)))
        });
        let mut server = PhysicsServer3D::singleton();
        for pair in self.wanted.drain(..) {
            if let Some(character) = character_of(&pair) {
                server.body_add_collision_exception(character.get_rid(), pair.body);
                self.excepted.push(pair);
            }
        }
    }

    /// Call as soon as possible after the engine's step.
    pub fn remove_exceptions(&mut self) {
        for pair in self.excepted.drain(..) {
            if let Some(character) = character_of(&pair) {
                PhysicsServer3D::singleton()
                    .body_remove_collision_exception(character.get_rid(), pair.body);
            }
        }
    }

    /// Call after the engine's step, at a time when the engine answers.
    pub fn apply_late_impulses(&mut self) {
        for (body, impulse) in self.late_impulses.drain(..) {
            apply_impulse(body, impulse);
        }
    }

    /// Ends a tick, and returns the contacts that have begun or ended in it.
    pub fn take_reports(&mut self) -> Vec<Report> {
        let ended = self.touched.iter().filter(|pair| !self.touching.contains(pair));
        let begun = self.touching.iter().filter(|pair| !self.touched.contains(pair));
        let reports = ended
            .map(|&pair| Report { pair, signal: "body_exited" })
            .chain(begun.map(|&pair| Report { pair, signal: "body_entered" }))
            .collect();
        std::mem::swap(&mut self.touched, &mut self.touching);
        self.touching.clear();
        reports
    }
}

/// A contact that has begun or ended.
pub struct Report {
    pair: Pair,
    signal: &'static str,
}

impl Report {
    /// Emits the signal that the engine would, if the body monitors its contacts. It may run scripts.
    pub fn emit(&self) {
        if let Some((mut body, character)) = monitor_of(&self.pair).zip(character_of(&self.pair)) {
            body.emit_signal(self.signal, &[character.to_variant()]);
        }
    }
}

/// Applies an impulse to a body, unless that has been freed.
pub fn apply_impulse(body: Rid, impulse: Impulse) {
    if let Some(mut state) = PhysicsServer3D::singleton().body_get_direct_state(body) {
        state.set_sleep_state(false);
        state.apply_central_impulse_ex().impulse(impulse.linear.to_engine()).done();
        state.apply_torque_impulse(impulse.angular.to_engine());
    }
}

fn character_of(pair: &Pair) -> Option<Gd<PhysicsBody3D>> {
    Gd::try_from_instance_id(pair.character).ok()
}

/// The pair's rigid body, if it monitors its contacts.
fn monitor_of(pair: &Pair) -> Option<Gd<RigidBody3D>> {
    let body = Gd::<RigidBody3D>::try_from_instance_id(pair.body_node?).ok()?;
    (body.is_contact_monitor_enabled() && body.get_max_contacts_reported() > 0).then_some(body)
}
