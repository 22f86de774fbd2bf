//! Threads for work that would not fit in a frame.

use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};

/// The threads that build and free the trees of large meshes.
#[derive(Default)]
pub struct Workers {
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Workers {
    /// Runs `work` on a new thread. On a platform without threads, `work` is dropped and never runs.
    pub(super) fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let mut threads = self.threads.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|thread| !thread.is_finished());
        if let Ok(thread) = Builder::new().name("ns-collision".to_owned()).spawn(work) {
            threads.push(thread);
        }
    }

    /// Waits until every thread has finished. Call it before this library is unloaded.
    pub fn wait(&self) {
        let mut threads = self.threads.lock().unwrap_or_else(PoisonError::into_inner);
        for thread in threads.drain(..) {
            // If a thread failed, its mesh is searched without a tree, which gives the same answers.
            thread.join().ok();
        }
    }
}
