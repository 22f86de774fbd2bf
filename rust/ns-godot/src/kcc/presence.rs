//! A character's coming into a world and leaving it.
//!
//! It listens to its node's signals, and not to notifications: godot-rust binds the node for each of
//! those, twice a tick, and every bind costs a system call.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::{Engine, PhysicsServer3D};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::KCC;
use super::simulation::CharacterSimulation;

use crate::stepper::Membership;
use crate::support::threads;

thread_local! {
    /// The characters that are in the tree.
    static PRESENT: RefCell<FxHashMap<InstanceId, Weak<CharacterSimulation>>> = RefCell::default();
}

/// Makes a new node report when it enters and leaves the tree. Any thread may call it.
pub fn listen(node: &mut Gd<Node>) {
    if Engine::singleton().is_editor_hint() {
        return;
    }
    let id = node.instance_id();
    let mut on = |signal: &'static str, act: fn(&Gd<KCC>)| {
        let tell = move |_: &[&Variant]| Gd::try_from_instance_id(id).iter().for_each(act);
        node.connect(signal, &Callable::from_sync_fn(signal, tell));
    };
    on("tree_entered", |node| simulation_of(node).enter_world());
    on("tree_exiting", |node| simulation_of(node).exit_world());
    on("tree_exited", |node| {
        if !node.is_inside_tree() {
            PRESENT.with_borrow_mut(|all| all.remove(&node.instance_id()));
        }
    });
}

/// A node's simulation. In the tree it is found without a bind.
pub fn simulation_of(node: &Gd<KCC>) -> Rc<CharacterSimulation> {
    if !threads::is_main_thread() {
        return node.bind().simulation();
    }
    let id = node.instance_id_unchecked();
    PRESENT.with_borrow(|all| all.get(&id)?.upgrade()).unwrap_or_else(|| {
        let simulation = node.bind().simulation();
        if node.is_inside_tree() && !Engine::singleton().is_editor_hint() {
            PRESENT.with_borrow_mut(|all| all.insert(id, Rc::downgrade(&simulation)));
            // A script's `_enter_tree` comes before the signal.
            simulation.enter_world();
        }
        simulation
    })
}

impl CharacterSimulation {
    fn enter_world(self: &Rc<Self>) {
        let Some(node) = self.body.node().filter(|_| self.membership.borrow().is_none()) else {
            return;
        };
        self.membership.replace(Membership::join_as_entity(&node.upcast(), self));
        self.body.is_newly_placed.set(true);
    }

    /// Ends the touches of a character that leaves the tree, as an area would.
    fn exit_world(&self) {
        let host = self.host();
        self.membership.take();
        self.entity.exit();
        if let Some(space) = &host.space {
            space.collision().note_character_stopped(self.character.core().body.id);
        }
        if self.decides() {
            self.character.leave_zones(&host);
        }
        if !self.character.is_busy() {
            self.emit_events(&host);
        }
    }

    /// Follows a viewport that has been given another world, of which no signal tells. Returns whether
    /// the character is still in its space.
    pub fn stays_in_space(&self) -> bool {
        let Some(space) = self.host().space else { return false };
        let Some(node) = self.body.seen() else { return false };
        let is_here = PhysicsServer3D::singleton().body_get_space(self.body.rid) == space.rid()
            || node.get_world_3d().is_some_and(|world| world.get_space() == space.rid());
        if !is_here {
            self.exit_world();
            if let Some(Ok(node)) = self.body.node().map(Gd::try_cast) {
                simulation_of(&node).enter_world();
            }
        }
        is_here
    }
}
