//! The runtime: the library's only global, which owns all that outlives a single node.
//!
//! A system that must find its nodes from anywhere declares one registry type, and asks for it with
//! [`registry`]. The runtime makes the registry on first use. It stores registries by their type, so
//! that it needs to import none of the systems.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Default)]
struct Runtime {
    registries: RefCell<Vec<Rc<dyn Any>>>,
}

thread_local! {
    /// Only the main thread adds nodes to the tree, so any other thread finds its runtime empty.
    static RUNTIME: Runtime = Runtime::default();
}

/// The part of the runtime that any thread may use.
static SHARED_REGISTRIES: Mutex<Vec<Arc<dyn Any + Send + Sync>>> = Mutex::new(Vec::new());

/// This thread's registry of type `T`.
pub fn registry<T: Default + 'static>() -> Rc<T> {
    RUNTIME.with(|runtime| {
        let known = runtime.registries.borrow().iter().find(|it| it.is::<T>()).cloned();
        known.and_then(|registry| registry.downcast().ok()).unwrap_or_else(|| {
            let registry = Rc::new(T::default());
            runtime.registries.borrow_mut().push(registry.clone());
            registry
        })
    })
}

/// The registry of type `T` that all threads share. Each call takes a lock.
pub fn shared_registry<T: Default + Send + Sync + 'static>() -> Arc<T> {
    let mut registries = SHARED_REGISTRIES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = registries.iter().find(|it| it.is::<T>()).cloned();
    known.and_then(|registry| registry.downcast().ok()).unwrap_or_else(|| {
        let registry = Arc::new(T::default());
        registries.push(registry.clone());
        registry
    })
}
