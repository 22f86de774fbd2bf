//! Settings that a Godot object shares with the simulation, and the news of their edits.
//!
//! An entity, such as a character or a vehicle, works from its own copy of the settings that it uses.
//!
//! 1. The entity owns one [`EditTracker`], and subscribes it to each of those [`SharedSettings`].
//! 2. An edit raises the revision of every tracker that has subscribed, and of no other.
//! 3. In each tick, the entity reads its one revision to learn whether its copies still hold.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockWriteGuard, Weak};

use godot::builtin::Variant;

/// A count of edits. Any thread may raise it.
#[derive(Clone, Default)]
struct Revision(Arc<AtomicU64>);

impl Revision {
    fn raise(&self) {
        self.0.fetch_add(1, Ordering::Release);
    }
}

/// Counts the edits of all the settings that one entity uses.
#[derive(Default)]
pub struct EditTracker {
    revision: Revision,
    /// The revision at the last call of [`Self::take_edited`].
    seen_revision: Cell<Option<u64>>,
}

impl EditTracker {
    /// A number that rises with each edit.
    pub fn revision(&self) -> u64 {
        self.revision.0.load(Ordering::Acquire)
    }

    /// Whether there has been an edit since the last call. The first call returns true.
    pub fn take_edited(&self) -> bool {
        let revision = Some(self.revision());
        self.seen_revision.replace(revision) != revision
    }

    /// Counts a change that no subscription reports, such as the swap of one resource for another.
    pub fn note_edit(&self) {
        self.revision.raise();
    }

    /// [`Self::note_edit`] as a function that can be connected to a signal.
    pub fn listener(&self) -> impl Fn(&[&Variant]) + Send + Sync + use<> {
        let revision = self.revision.clone();
        move |_| revision.raise()
    }
}

/// Reports the edits of some [`SharedSettings`] to one [`EditTracker`], until it is dropped.
#[must_use]
pub struct Subscription {
    _revision: Arc<Revision>,
}

/// Settings that the simulation can read without binding the Godot object that they belong to.
///
/// They are behind a lock, because a thread that loads a scene may read a resource that the running
/// game is using. A clone refers to the same settings.
#[derive(Clone, Debug, Default)]
pub struct SharedSettings<T>(Arc<RwLock<Contents<T>>>);

#[derive(Debug, Default)]
struct Contents<T> {
    settings: T,
    subscribers: Vec<Weak<Revision>>,
}

impl<T> SharedSettings<T> {
    /// Looks at the settings. `read` must not call a script, since that might set one of them.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.0.read().unwrap_or_else(PoisonError::into_inner).settings)
    }

    /// A copy of the settings.
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.with(T::clone)
    }

    /// Changes the settings, and tells the subscribers. `edit` must not call a script.
    pub fn edit<R>(&self, edit: impl FnOnce(&mut T) -> R) -> R {
        let mut contents = self.write();
        for subscriber in contents.subscribers.iter().filter_map(Weak::upgrade) {
            subscriber.raise();
        }
        edit(&mut contents.settings)
    }

    /// Reports every later edit to `tracker`. Subscribing counts as an edit for that tracker, since
    /// any copy that it has from before may be out of date.
    pub fn subscribe(&self, tracker: &EditTracker) -> Subscription {
        let revision = Arc::new(tracker.revision.clone());
        let subscribers = &mut self.write().subscribers;
        // Ended subscriptions are swept out before the list would grow.
        if subscribers.len() == subscribers.capacity() {
            subscribers.retain(|subscriber| subscriber.strong_count() > 0);
        }
        subscribers.push(Arc::downgrade(&revision));
        tracker.note_edit();
        Subscription { _revision: revision }
    }

    fn write(&self) -> RwLockWriteGuard<'_, Contents<T>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
