//! Calls that come from other threads, such as from a node whose thread group is a sub-thread.
//!
//! The simulation belongs to the main thread. `#[thread_guard]` begins each exported method with one
//! of three checks. On the main thread, each gives a [`Permit`] at once. On another thread:
//!
//! | Check | Is for | Does |
//! |---|---|---|
//! | [`run_or_queue`] | A command | Queues the call. The main thread runs it before the step of the same tick. |
//! | [`run_locked`] | A reading | Runs it under one lock, if the caller is a thread group. The main thread only waits while the groups are processed, so this is safe. Any other thread is refused. |
//! | [`main_thread_only`] | Anything else | Refuses the call, and logs an error once. |
//!
//! A resource, or a node that is outside the tree, belongs to whichever thread is loading or
//! building it. So every call on such an object is permitted.
//!
//! godot-rust binds an object before any check can run, and it can panic if a mutable bind meets
//! another thread's reading. So no exported method of a node may take `&mut self`. Take `&self`, or
//! take `Gd<Self>` if scripts can run meanwhile.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use godot::classes::WorkerThreadPool;
pub use godot::init::is_main_thread;
use godot::prelude::*;

use super::report;
use crate::runtime;

/// How many refusals are remembered, so that each is logged only once.
const MAX_REMEMBERED_REFUSALS: usize = 256;

/// What all threads share.
#[derive(Default)]
struct ThreadRegistry {
    /// Held by the thread group that is running a reading.
    reading_lock: Mutex<()>,
    /// The thread that holds `reading_lock`, and the method that it is running.
    reader: Mutex<Option<(ThreadId, &'static str)>>,
    /// The node that runs queued calls.
    runner: Mutex<Option<InstanceId>>,
    /// The object and the method of each refusal that has been logged, oldest first.
    refusals: Mutex<Vec<(Option<InstanceId>, &'static str)>>,
}

impl ThreadRegistry {
    fn get() -> &'static Self {
        runtime::shared_registry()
    }
}

/// Allows a method to run. The method must hold it while it does.
#[derive(Default)]
pub struct Permit {
    /// The reading lock, if the method needs it.
    guard: Option<MutexGuard<'static, ()>>,
}

impl Drop for Permit {
    fn drop(&mut self) {
        if self.guard.is_some() {
            *lock(&ThreadRegistry::get().reader) = None;
        }
    }
}

/// Names the node whose `_run_queued` method runs queued calls. It must process on the main thread.
pub fn set_runner(node: InstanceId) {
    *lock(&ThreadRegistry::get().runner) = Some(node);
}

/// The check of a command. Off the main thread, the call is queued and gets no permit.
pub fn run_or_queue(
    object: impl FnOnce() -> Option<Gd<Object>>,
    method: &'static str,
    arguments: impl FnOnce() -> Vec<Variant>,
) -> Option<Permit> {
    if is_main_thread() {
        return Some(Permit::default());
    }
    let Some(object) = object().filter(is_simulated) else { return Some(Permit::default()) };
    let call = object.callable(method).bind(&arguments());
    let runner = *lock(&ThreadRegistry::get().runner);
    match runner.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok()) {
        // The runner's thread group takes its queued calls before it processes any node. A plain
        // deferred call would come after the step.
        Some(mut runner) => {
            runner.call_deferred_thread_group("_run_queued", &[call.to_variant()]);
        }
        None => call.call_deferred(&[]),
    }
    None
}

/// The check of a method that touches only the state of its own object.
pub fn run_locked(
    object: impl FnOnce() -> Option<Gd<Object>>,
    method: &'static str,
) -> Option<Permit> {
    // One exported method may call another, which must not wait for the lock again.
    if is_main_thread() || own_reading().is_some() {
        return Some(Permit::default());
    }
    let is_in_thread_group = WorkerThreadPool::singleton().get_caller_group_id() >= 0;
    if !is_in_thread_group {
        return main_thread_only(object, method);
    }
    let registry = ThreadRegistry::get();
    let guard = lock(&registry.reading_lock);
    *lock(&registry.reader) = Some((thread::current().id(), method));
    Some(Permit { guard: Some(guard) })
}

/// The check of a method that has a result, and needs the physics space, other nodes or the network.
pub fn main_thread_only(
    object: impl FnOnce() -> Option<Gd<Object>>,
    method: &'static str,
) -> Option<Permit> {
    if is_main_thread() {
        return Some(Permit::default());
    }
    let object = object();
    if object.as_ref().is_some_and(|object| !is_simulated(object)) {
        return Some(Permit::default());
    }
    log_refusal(object, method);
    None
}

/// Call this before a look-up in a registry that only the main thread has, such as that of the
/// physics spaces. A reading on another thread finds nothing there, and this tells the game why.
pub fn note_main_thread_table() {
    if !is_main_thread()
        && let Some(method) = own_reading()
    {
        log_refusal(None, method);
    }
}

/// The method for which the calling thread holds the reading lock, if it does.
fn own_reading() -> Option<&'static str> {
    let (thread, method) = (*lock(&ThreadRegistry::get().reader))?;
    (thread == thread::current().id()).then_some(method)
}

/// Whether the main thread may be working with `object`.
fn is_simulated(object: &Gd<Object>) -> bool {
    match object.clone().try_cast::<Node>() {
        Ok(node) => node.is_inside_tree(),
        Err(object) => !object.is_class("Resource"),
    }
}

/// Logs that a call was refused, unless that has been logged before.
fn log_refusal(object: Option<Gd<Object>>, method: &'static str) {
    let refusal = (object.as_ref().map(Gd::instance_id), method);
    let mut refusals = lock(&ThreadRegistry::get().refusals);
    if refusals.contains(&refusal) {
        return;
    }
    if refusals.len() == MAX_REMEMBERED_REFUSALS {
        refusals.remove(0);
    }
    refusals.push(refusal);
    // A game's logger may call the addon.
    drop(refusals);
    let message = format!(
        "{method}() works only on the main thread: set the caller's Thread Group to Main Thread, \
         or call it from a deferred function"
    );
    match object {
        Some(object) => report::error(&object, message),
        None => godot::global::push_error(&[format!("NsGameplay: {message}.").to_variant()]),
    }
}

/// Locks `mutex`, even after a panic in another thread. Use it for values that cannot be left half written.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
