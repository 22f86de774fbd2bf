//! Work that would not fit in a frame.

use std::sync::{Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};

static WORKERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Runs `work` on a thread of its own. Where there are no threads, it is dropped unrun.
pub(super) fn spawn(work: impl FnOnce() + Send + 'static) {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    workers.retain(|worker| !worker.is_finished());
    workers.extend(Builder::new().name("ns-collision".to_owned()).spawn(work));
}

/// Waits for every mesh that is being indexed or dropped. Call it before unloading this code.
pub fn finish_background_work() {
    let workers = std::mem::take(&mut *WORKERS.lock().unwrap_or_else(PoisonError::into_inner));
    for worker in workers {
        // A worker that failed leaves its mesh to be scanned, which gives the same answers.
        worker.join().ok();
    }
}
