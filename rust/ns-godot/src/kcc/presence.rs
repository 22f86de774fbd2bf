//! A character's entering and leaving the tree.
//!
//! The character listens to its node's tree signals, and not to notifications. godot-rust binds the node
//! for every notification, twice a tick, and each bind costs a system call.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use godot::classes::{Engine, PhysicsServer3D};
use godot::prelude::*;
use ns_core::ObjectId;
use ns_world::character::CharacterBody;
use rustc_hash::FxHashMap;

use super::node::CharacterSimulation;
use super::{KCC, ragdoll, root_motion};
use crate::runtime;
use crate::stepper::Membership;
use crate::support::threads;
use crate::support::tree::is_running;
use ns_world::TickMoment;

/// The characters and the providers that are in the tree. The runtime owns the one registry.
#[derive(Default)]
pub struct KccRegistry {
    /// The simulation of each `KCC`, by its node. Looking here is much faster than binding the node.
    characters: RefCell<FxHashMap<InstanceId, Weak<CharacterSimulation>>>,
    /// The providers, by the node of the body or area that they belong to.
    pub providers: RefCell<FxHashMap<InstanceId, Vec<ObjectId>>>,
}

/// Connects a new `KCC`'s tree signals. Any thread may call it.
pub fn connect_tree_signals(node: &mut Gd<Node>) {
    if Engine::singleton().is_editor_hint() {
        return;
    }
    let id = node.instance_id();
    let mut connect = |signal: &'static str, handler: fn(&Gd<KCC>)| {
        let call_handler = move |_: &[&Variant]| {
            if let Ok(node) = Gd::try_from_instance_id(id) {
                handler(&node);
            }
        };
        node.connect(signal, &Callable::from_sync_fn(signal, call_handler));
    };
    connect("tree_entered", |node| enter_world(&simulation_of(node)));
    connect("tree_exiting", |node| exit_world(&simulation_of(node)));
    connect("tree_exited", |node| {
        // An earlier handler of this signal may have added the node again.
        if !node.is_inside_tree() {
            runtime::registry::<KccRegistry>().characters.borrow_mut().remove(&node.instance_id());
        }
    });
}

/// A node's simulation. For a node in the tree, only the first call has to bind it.
pub fn simulation_of(node: &Gd<KCC>) -> Rc<CharacterSimulation> {
    if !threads::is_main_thread() {
        return node.bind().simulation();
    }
    let registry = runtime::registry::<KccRegistry>();
    let id = node.instance_id_unchecked();
    if let Some(known) = registry.characters.borrow().get(&id)
        && let Some(simulation) = known.upgrade()
    {
        return simulation;
    }
    let simulation = node.bind().simulation();
    if node.is_inside_tree() && !Engine::singleton().is_editor_hint() {
        registry.characters.borrow_mut().insert(id, Rc::downgrade(&simulation));
        // A script's `_enter_tree` runs before the signal `tree_entered`, and may use the character.
        enter_world(&simulation);
    }
    simulation
}

/// Whether the character is still in the physics space that it entered.
///
/// No signal tells when a viewport is given another world. If that has happened, the character moves to
/// the new space here, and is stepped there from the next tick on.
pub fn check_space(simulation: &CharacterSimulation) -> bool {
    let kcc = &simulation.node;
    let (Some(space), Some(node)) = (kcc.space(), kcc.body()) else { return false };
    let is_same_space = PhysicsServer3D::singleton().body_get_space(kcc.rid) == space.rid()
        || node.get_world_3d().is_some_and(|world| world.get_space() == space.rid());
    if !is_same_space {
        exit_world(simulation);
        if let Some(Ok(node)) = kcc.body().map(|node| node.clone().try_cast()) {
            enter_world(&simulation_of(&node));
        }
    }
    is_same_space
}

fn enter_world(simulation: &Rc<CharacterSimulation>) {
    let kcc = &simulation.node;
    if !kcc.is_in_world()
        && let Some(node) = kcc.body()
    {
        kcc.membership.replace(Membership::join_as_entity(&node.clone().upcast(), simulation));
        kcc.has_entered_tree.set(true);
        follow_animation(simulation);
    }
}

/// Has the character's root motion and its ragdoll updated in each tick, if it has either.
pub fn follow_animation(simulation: &Rc<CharacterSimulation>) {
    let kcc = &simulation.node;
    let is_needed = kcc.is_in_world() && (kcc.root_motion.is_in_use() || kcc.ragdoll.is_in_use());
    let Some(world) = runtime::world().filter(|_| is_needed) else { return };
    let weak = Rc::downgrade(simulation);
    let listener: Rc<dyn Fn()> = Rc::new(move || {
        if let Some(simulation) = weak.upgrade().filter(|it| it.node.body().is_some_and(is_running))
        {
            root_motion::give_input(&simulation);
            ragdoll::update(&simulation);
        }
    });
    world.add_listener(TickMoment::Start, &listener);
    kcc.animation_listener.replace(Some(listener));
}

fn exit_world(simulation: &CharacterSimulation) {
    let host = simulation.host();
    simulation.node.invalidate_body();
    simulation.node.membership.take();
    simulation.entity.exit();
    simulation.leave_world(&host);
}
