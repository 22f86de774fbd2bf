//! Interned strings.
//!
//! Offers and refusals are built anew on every tick, and hold texts. A pool keeps one copy of each
//! text, so making or cloning a [`Text`] that was seen lately allocates nothing.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The pool may grow by this many texts more before the ones that nothing holds are swept out.
const SPARE_CAPACITY: usize = 1024;

/// The texts that have been made.
#[derive(Default)]
struct TextPool {
    texts: HashSet<Arc<str>>,
    /// Twice the number of texts that were in use at the last sweep.
    limit: usize,
}

thread_local! {
    static POOL: RefCell<TextPool> = RefCell::default();
    /// The string in which a text is put together. It is kept so that this allocates nothing.
    static BUFFER: RefCell<String> = RefCell::default();
}

/// A string that shares its memory with each equal one that was made lately on this thread.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(Arc<str>);

impl Text {
    /// The text as a string slice.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        POOL.with_borrow_mut(|TextPool { texts, limit }| {
            if let Some(known) = texts.get(text) {
                return Self(known.clone());
            }
            if texts.len() >= *limit + SPARE_CAPACITY {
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
        let mut buffer = BUFFER.take();
        buffer.clear();
        buffer.extend(letters);
        let text = buffer.as_str().into();
        BUFFER.set(buffer);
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

/// A text from a peer stays out of the pool, so that no peer can fill that.
impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}
