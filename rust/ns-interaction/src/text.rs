//! Texts that are copied into offers and refusals on every tick, without an allocation.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The pool has room for this many texts that nothing holds, such as those of the last tick.
const SPARE: usize = 1024;

/// The texts that have been made.
#[derive(Default)]
struct Pool {
    texts: HashSet<Arc<str>>,
    /// Twice the number that were in use at the last sweep.
    limit: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
    /// Where a text is put together, kept for its room.
    static SPELLING: RefCell<String> = RefCell::default();
}

/// A string that shares its letters with each equal one that was made lately.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Arc<str>);

impl Text {
    /// The letters.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        POOL.with_borrow_mut(|Pool { texts, limit }| {
            if let Some(known) = texts.get(text) {
                return Self(known.clone());
            }
            if texts.len() >= *limit + SPARE {
                texts.retain(|known| Arc::strong_count(known) > 1);
                *limit = 2 * texts.len();
            }
            let new = Arc::<str>::from(text);
            texts.insert(new.clone());
            Self(new)
        })
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl FromIterator<char> for Text {
    fn from_iter<I: IntoIterator<Item = char>>(letters: I) -> Self {
        let mut spelling = SPELLING.take();
        spelling.clear();
        spelling.extend(letters);
        let text = spelling.as_str().into();
        SPELLING.set(spelling);
        text
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Text {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

/// What a peer sends stays out of the pool.
impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}
