//! The contacts that characters have taken over from the engine for its coming step.
//!
//! A character solves its contacts with rigid bodies itself, so the engine must not. The one way to
//! tell it so, with the character still on its layers for rays and areas, is a collision exception.
//! These exceptions exist only during the engine's step, so a game neither sees them nor has its own
//! disturbed by them. In each tick:
//!
//! 1. Each character's move names the rigid bodies whose contacts it takes over.
//! 2. Just before the engine's step, those pairs get collision exceptions.
//! 3. Just after it, the exceptions are removed, and the impulses that waited for the step are applied.
//! 4. The rigid bodies emit `body_entered` and `body_exited`, as the engine would have made them.

use godot::classes::{PhysicsBody3D, PhysicsServer3D, RigidBody3D};
use godot::prelude::*;
use ns_collision::Impulse;
use ns_kcc::Closeness;

use crate::mirror::{SpaceMirror, body_id};
use crate::support::convert::ToEngine;

/// A character and a rigid body near it.
#[derive(Clone, Copy, PartialEq)]
pub struct ContactPair {
    pub character: InstanceId,
    pub body: Rid,
    /// The rigid body's node, if it has one.
    pub body_node: Option<InstanceId>,
}

impl ContactPair {
    /// Emits the body's signal as the engine would, if the body monitors its contacts. Scripts may run.
    pub fn emit(&self, signal: &str) {
        if let Some(Ok(mut body)) = self.body_node.map(Gd::<RigidBody3D>::try_from_instance_id)
            && body.is_contact_monitor_enabled()
            && body.get_max_contacts_reported() > 0
            && let Some(character) = self.character()
        {
            body.emit_signal(signal, &[character.to_variant()]);
        }
    }

    fn character(&self) -> Option<Gd<PhysicsBody3D>> {
        Gd::try_from_instance_id(self.character).ok()
    }
}

/// The contacts that the characters of one physics space solve themselves.
#[derive(Default)]
pub struct SolvedContacts {
    /// The pairs that need an exception in the coming step.
    pub(super) pending: Vec<ContactPair>,
    /// The pairs that have an exception now.
    excepted: Vec<ContactPair>,
    /// The pairs that touch in this tick.
    touching: Vec<ContactPair>,
    /// The pairs that touched in the tick before.
    touched_last_tick: Vec<ContactPair>,
    /// The impulses that act when the step is over.
    late_impulses: Vec<(Rid, Impulse)>,
}

impl SolvedContacts {
    /// Step 1.
    pub fn take_over(&mut self, pair: ContactPair, closeness: Closeness) {
        self.pending.push(pair);
        if closeness == Closeness::Touching && !self.touching.contains(&pair) {
            self.touching.push(pair);
        }
    }

    /// Whether a character touched `body` in the last tick, and so may push it in this one.
    pub fn is_touched(&self, body: Rid) -> bool {
        self.touched_last_tick.iter().any(|pair| pair.body == body)
    }

    /// Keeps an impulse until the engine's step is over.
    pub fn apply_after_step(&mut self, body: Rid, impulse: Impulse) {
        self.late_impulses.push((body, impulse));
    }

    /// Step 2. Call it as late as possible before the engine's step.
    pub fn add_exceptions(&mut self, collision: &mut SpaceMirror) {
        // The game may have excepted a pair since the move. GodotPhysics would merge that exception
        // with ours, and it would be removed with ours.
        self.pending.retain(|pair| {
            let character = pair.character().map(|it| body_id(it.get_rid()));
            character.is_some_and(|it| !collision.has_exception_now(it, body_id(pair.body)))
        });
        let mut server = PhysicsServer3D::singleton();
        for pair in self.pending.drain(..) {
            if let Some(character) = pair.character() {
                server.body_add_collision_exception(character.get_rid(), pair.body);
                self.excepted.push(pair);
            }
        }
    }

    /// Step 3. Call it as soon as possible after the engine's step.
    pub fn remove_exceptions(&mut self) {
        for pair in self.excepted.drain(..) {
            if let Some(character) = pair.character() {
                PhysicsServer3D::singleton()
                    .body_remove_collision_exception(character.get_rid(), pair.body);
            }
        }
    }

    /// Step 3. Call it after the engine's step, at a time when the physics server can be queried.
    pub fn apply_late_impulses(&mut self) {
        for (body, impulse) in self.late_impulses.drain(..) {
            apply_impulse(body, impulse);
        }
    }

    /// Step 4: ends a tick, and returns the signal's name for each contact that has begun or ended in it.
    pub fn take_signals(&mut self) -> Vec<(ContactPair, &'static str)> {
        let ended = self.touched_last_tick.iter().filter(|pair| !self.touching.contains(pair));
        let begun = self.touching.iter().filter(|pair| !self.touched_last_tick.contains(pair));
        let mut signals: Vec<_> = ended.map(|pair| (*pair, "body_exited")).collect();
        signals.extend(begun.map(|pair| (*pair, "body_entered")));
        std::mem::swap(&mut self.touched_last_tick, &mut self.touching);
        self.touching.clear();
        signals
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
