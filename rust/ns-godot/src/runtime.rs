//! The runtime: the library's only global, which owns all that outlives a single node.
//!
//! Its main part is the [`World`]: the entities, the tick and the network sessions.
//!
//! A system that must find its nodes from anywhere declares one registry type, and asks for it with
//! [`registry`]. The runtime makes the registry on first use. It stores registries by their type, so
//! that it needs to import none of the systems.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use ns_world::World;
use rustc_hash::FxHashMap;

#[derive(Default)]
struct Runtime {
    world: RefCell<Option<Rc<World>>>,
    registries: RefCell<FxHashMap<TypeId, Rc<dyn Any>>>,
}

thread_local! {
    /// Only the main thread adds nodes to the tree, so any other thread finds its runtime empty.
    static RUNTIME: Runtime = Runtime::default();
}

/// The part of the runtime that any thread may use.
static SHARED_REGISTRIES: Mutex<Vec<&'static (dyn Any + Send + Sync)>> = Mutex::new(Vec::new());

/// The world of the running game. There is none in the editor, where nothing is simulated, and none
/// for any thread but the main one.
pub fn world() -> Option<Rc<World>> {
    RUNTIME.with(|runtime| runtime.world.borrow().clone())
}

/// Installs the world when the extension starts, or drops it when the extension ends.
pub fn set_world(world: Option<Rc<World>>) {
    RUNTIME.with(|runtime| runtime.world.replace(world));
}

/// This thread's registry of type `T`.
pub fn registry<T: Default + 'static>() -> Rc<T> {
    RUNTIME.with(|runtime| {
        let known = runtime.registries.borrow().get(&TypeId::of::<T>()).cloned();
        known.and_then(|registry| registry.downcast().ok()).unwrap_or_else(|| {
            let registry = Rc::new(T::default());
            runtime.registries.borrow_mut().insert(TypeId::of::<T>(), registry.clone());
            registry
        })
    })
}

/// The registry of type `T` that all threads share. It lasts as long as the library. Each call takes a lock.
pub fn shared_registry<T: Default + Send + Sync + 'static>() -> &'static T {
    let mut registries = SHARED_REGISTRIES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = registries.iter().find_map(|registry| registry.downcast_ref()) {
        return known;
    }
    let registry: &T = Box::leak(Box::default());
    registries.push(registry);
    registry
}
