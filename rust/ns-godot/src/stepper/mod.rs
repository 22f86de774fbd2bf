//! Drives the world's tick from Godot's main loop, and keeps what each physics space shares.
//!
//! The addon's nodes are stepped from outside, by one hidden [`node`]. A script that extends a class
//! would replace that class's own `_physics_process`, and input must act in its tick whatever the
//! order of the tree.

mod collision_class;
mod contacts;
mod engine;
mod node;
mod space;
mod threads;

use std::rc::{Rc, Weak};

use godot::prelude::*;
use ns_world::{Entity, Phase, ScheduleHandle, Simulated, Stepped};

pub use self::contacts::{ContactPair, SolvedContacts, apply_impulse};
pub use self::engine::GodotEngine;
pub use self::node::ensure_running;
pub use self::space::Space;
pub use self::threads::{add_thread_setting, wait_for_threads};
use crate::runtime;
use crate::support::ids::object_id;
use crate::support::tree::is_running;

/// A node's part in the tick and in a physics space. Drop it when the node exits the 3D world.
pub struct Membership {
    space: Rc<Space>,
    /// It is `None` for a [`Simulated`] thing, whose entity holds its own.
    _schedule_handle: Option<ScheduleHandle>,
}

impl Membership {
    /// Steps `member` on each tick in which `node` can process.
    ///
    /// Returns `None` in the editor, where nothing simulates, and for a node outside any world.
    pub fn join(node: &Gd<Node3D>, phase: Phase, member: Weak<dyn Stepped>) -> Option<Self> {
        let handle = schedule(node, phase, member)?;
        ensure_running();
        Some(Self { space: Space::of(node)?, _schedule_handle: Some(handle) })
    }

    /// As [`Self::join`], for a thing that is also replicated and predicted. Call [`Entity::exit`]
    /// when the result is dropped.
    pub fn join_as_entity<T: Simulated>(node: &Gd<Node3D>, thing: &Rc<T>) -> Option<Self> {
        let world = runtime::world()?;
        let space = Space::of(node)?;
        ensure_running();
        Entity::enter(thing, &world, object_id(node), running_check(node));
        Some(Self { space, _schedule_handle: None })
    }

    /// The physics space that the node is in.
    pub fn space(&self) -> &Rc<Space> {
        &self.space
    }
}

/// Steps `member` on each tick in which `node` can process, for a node that has a [`Membership`] already.
pub fn schedule(
    node: &Gd<Node3D>,
    phase: Phase,
    member: Weak<dyn Stepped>,
) -> Option<ScheduleHandle> {
    let world = runtime::world()?;
    node.is_inside_tree().then(|| world.add_member(phase, member, running_check(node)))
}

fn running_check(node: &Gd<Node3D>) -> Box<dyn Fn() -> bool> {
    let node = node.clone();
    Box::new(move || is_running(&node))
}
