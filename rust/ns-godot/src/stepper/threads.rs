//! Lends the world the threads of Godot's `WorkerThreadPool`.
//!
//! Jolt runs its own jobs on that pool too, and never while the world is stepped. So the two share one
//! set of threads, and do not compete for the processor.

use std::cell::RefCell;

use godot::classes::{Os, ProjectSettings, WorkerThreadPool};
use godot::prelude::*;
use ns_world::{ThreadTask, Threads};

use super::GodotEngine;
use crate::runtime;

/// The project setting that limits the threads of a step, the main one included.
const MAX_THREADS_SETTING: &str = "ns_gameplay/simulation/max_threads";
/// The most groups of tasks that may wait in the pool.
const MAX_WAITING_GROUPS: usize = 8;

/// The pool's groups of tasks that have been started. The pool frees one only when it is waited for.
#[derive(Default)]
struct StartedGroups(RefCell<Vec<i64>>);

impl Threads for GodotEngine {
    fn start(&self, task: ThreadTask, max_count: usize) {
        let mut pool = WorkerThreadPool::singleton();
        let started = runtime::registry::<StartedGroups>();
        let mut groups = started.0.borrow_mut();
        let is_finished =
            |group: &mut i64| WorkerThreadPool::singleton().is_group_task_completed(*group);
        for group in groups.extract_if(.., is_finished) {
            pool.wait_for_group_task_completion(group);
        }

        // While the pool has not even got round to the tasks of earlier ticks, more would only pile up.
        let count = max_count.min(max_threads() - 1);
        if count > 0 && groups.len() < MAX_WAITING_GROUPS {
            let call = Callable::from_sync_fn("step_islands", move |_| task());
            let count = count as i32;
            groups.push(
                pool.add_group_task_ex(&call, count).tasks_needed(count).high_priority(true).done(),
            );
        }
    }
}

/// Adds the project setting, so that the editor lists it.
pub fn add_thread_setting() {
    let mut settings = ProjectSettings::singleton();
    if !settings.has_setting(MAX_THREADS_SETTING) {
        settings.set_setting(MAX_THREADS_SETTING, &0.to_variant());
    }
    settings.set_initial_value(MAX_THREADS_SETTING, &0.to_variant());
    let info: VarDictionary = vdict! {
        "name" => MAX_THREADS_SETTING,
        "type" => VariantType::INT.ord(),
        "hint" => godot::register::info::PropertyHint::RANGE.ord(),
        "hint_string" => "0,64,1,or_greater",
    };
    settings.add_property_info(&info);
}

/// Waits for the tasks that are still in the pool. Call it before the library is unloaded.
pub fn wait_for_threads() {
    for group in runtime::registry::<StartedGroups>().0.take() {
        WorkerThreadPool::singleton().wait_for_group_task_completion(group);
    }
}

/// The setting, or the number of processors if that is zero.
fn max_threads() -> usize {
    let setting = ProjectSettings::singleton().get_setting_with_override(MAX_THREADS_SETTING);
    let chosen = setting.try_to_relaxed::<i64>().ok().filter(|count| *count > 0);
    let count = chosen.unwrap_or_else(|| Os::singleton().get_processor_count().into());
    usize::try_from(count).unwrap_or(1).max(1)
}
