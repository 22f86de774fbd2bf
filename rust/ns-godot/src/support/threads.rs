//! Calls that come from other threads, such as from a node whose thread group is a sub-thread.
//!
//! The simulation belongs to the main thread. `#[thread_guard]` begins each exported method with one
//! of the three checks here, which on the main thread always gives a [`Permit`].
//!
//! - A command is queued, and the main thread runs it before the step of the same tick.
//! - A reading runs under one lock. That is safe in a thread group, because the main thread only
//!   waits while the groups are processed. From any other thread it is refused.
//! - Anything else is refused.
//!
//! A resource, or a node that is outside the tree, belongs to whoever is loading or building it, so
//! every call is permitted there.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use godot::classes::WorkerThreadPool;
use godot::prelude::*;

/// The most refusals that are remembered, so that each is logged only once.
const MAX_REMEMBERED_REFUSALS: usize = 256;

static LOCK: Mutex<()> = Mutex::new(());
static REFUSALS: Mutex<Vec<(Option<InstanceId>, &str)>> = Mutex::new(Vec::new());
/// The instance id of the node that runs queued calls, or zero.
static RUNNER: AtomicI64 = AtomicI64::new(0);

thread_local! {
    /// The method for which this thread holds [`LOCK`]. One exported method may call another.
    static LOCKED_FOR: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Lets a method run, for as long as it lives.
#[derive(Default)]
pub struct Permit(Option<MutexGuard<'static, ()>>);

impl Drop for Permit {
    fn drop(&mut self) {
        if self.0.is_some() {
            LOCKED_FOR.set(None);
        }
    }
}

pub fn is_main_thread() -> bool {
    godot::init::is_main_thread()
}

/// Names the node whose `_run_queued` method runs queued calls. It must be on the main thread.
pub fn set_runner(node: InstanceId) {
    RUNNER.store(node.to_i64(), Ordering::Release);
}

/// The check of a command: off the main thread it is queued, and gets no permit.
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
    let runner = InstanceId::try_from_i64(RUNNER.load(Ordering::Acquire));
    match runner.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok()) {
        // The runner's group takes its calls before it processes any node. A plain deferred call
        // would come after the step.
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
    if is_main_thread() || LOCKED_FOR.get().is_some() {
        return Some(Permit::default());
    }
    let is_in_thread_group = WorkerThreadPool::singleton().get_caller_group_id() >= 0;
    if !is_in_thread_group {
        return main_thread_only(object, method);
    }
    let guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
    LOCKED_FOR.set(Some(method));
    Some(Permit(Some(guard)))
}

/// The check of a method that needs the physics space, other nodes or the network, and has a result.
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
    refuse(object, method);
    None
}

/// Call before a look-up in a table that only the main thread has, such as that of the physics
/// spaces. A reading on another thread finds nothing there, and this tells the game why.
pub fn note_main_thread_table() {
    if let Some(method) = LOCKED_FOR.get() {
        refuse(None, method);
    }
}

fn refuse(object: Option<Gd<Object>>, method: &'static str) {
    if is_new_refusal(object.as_ref().map(Gd::instance_id), method) {
        let message = format!(
            "{method}() works only on the main thread: set the caller's Thread Group to Main Thread, \
             or call it from a deferred function"
        );
        match object {
            Some(object) => super::report::error(&object, message),
            None => godot::global::push_error(&[format!("NsGameplay: {message}.").to_variant()]),
        }
    }
}

/// Whether the main thread may be working with an object.
fn is_simulated(object: &Gd<Object>) -> bool {
    match object.clone().try_cast::<Node>() {
        Ok(node) => node.is_inside_tree(),
        Err(object) => !object.is_class("Resource"),
    }
}

fn is_new_refusal(object: Option<InstanceId>, method: &'static str) -> bool {
    let mut refusals = REFUSALS.lock().unwrap_or_else(PoisonError::into_inner);
    let is_new = !refusals.contains(&(object, method));
    if is_new {
        if refusals.len() == MAX_REMEMBERED_REFUSALS {
            refusals.remove(0);
        }
        refusals.push((object, method));
    }
    is_new
}
