//! One state or one input, and its coding as the changes from another.
//!
//! The words go as differences from the base's, up to the last that has changed. The bytes go in
//! groups: a bit says whether a group has changed, and then one for each byte whether that has.

use crate::bits::{Malformed, Reader, Writer};

/// This many unchanged bytes take one bit.
const GROUP: usize = 8;
/// A list that is used again keeps at most this many bytes of room, so that a peer's large frames do
/// not hold memory for good.
const KEPT_ROOM: usize = 4096;

/// A state or an input, in the form that travels.
///
/// The empty frame is the neutral input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Quantised numbers, each sent as its difference. Put first those that change most often.
    pub words: Vec<i32>,
    /// Anything else. In an input, these are the buttons: the server never skips a change of them.
    pub bytes: Vec<u8>,
}

impl Frame {
    /// The word at `index`, or zero: a frame from a peer may be of any length.
    pub fn word(&self, index: usize) -> i32 {
        self.words.get(index).copied().unwrap_or_default()
    }

    /// `N` words from `index` on, with zeros for those that are missing.
    pub fn words_at<const N: usize>(&self, index: usize) -> [i32; N] {
        std::array::from_fn(|at| self.word(index + at))
    }

    /// Becomes equal to `other`, in the room that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        refill(&mut self.words, other.words.iter().copied());
        refill(&mut self.bytes, other.bytes.iter().copied());
    }

    pub(crate) fn write(&self, base: &Self, writer: &mut Writer) {
        let is_resized = self.words.len() != base.words.len();
        let differs = |at: &usize| self.words[*at] != base.word(*at);
        let changed = (0..self.words.len()).rfind(differs).map_or(0, |last| last + 1);
        let count = if is_resized { self.words.len() } else { changed };
        writer.bit(is_resized);
        writer.number(count as u32);
        (0..count).for_each(|at| writer.signed(self.words[at].wrapping_sub(base.word(at))));

        writer.bit(self.bytes != base.bytes);
        if self.bytes != base.bytes {
            write_bytes(&self.bytes, &base.bytes, writer);
        }
    }

    /// Becomes the frame that was written. With a wrong `base` the result is wrong, but the reader
    /// still ends in the right place.
    pub(crate) fn read(&mut self, base: &Self, reader: &mut Reader) -> Result<(), Malformed> {
        let (is_resized, count) = (reader.bit()?, reader.count(1)?);
        let length = if is_resized { count } else { count.max(base.words.len()) };
        refill(&mut self.words, (0..length).map(|at| base.word(at)));
        for word in &mut self.words[..count] {
            *word = word.wrapping_add(reader.signed()?);
        }
        if reader.bit()? {
            return read_bytes(&mut self.bytes, &base.bytes, reader);
        }
        refill(&mut self.bytes, base.bytes.iter().copied());
        Ok(())
    }
}

fn refill<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    list.clear();
    list.shrink_to(KEPT_ROOM / size_of::<T>());
    list.extend(items);
}

/// What is expected at `at` among `length` bytes. From `split` on, the ends are lined up in place of
/// the starts, so that a list which grows in the middle does not change all that follows it.
fn expected(base: &[u8], length: usize, split: usize, at: usize) -> u8 {
    let at = if at < split { Some(at) } else { (at + base.len()).checked_sub(length) };
    at.and_then(|at| base.get(at)).copied().unwrap_or_default()
}

/// The split with which the most bytes are as [`expected`].
fn best_split(bytes: &[u8], base: &[u8]) -> usize {
    let matches = |split, at| i32::from(expected(base, bytes.len(), split, at) == bytes[at]);
    let gains = (0..bytes.len()).scan(0, |gain, at| {
        *gain += matches(usize::MAX, at) - matches(0, at);
        Some((*gain, at + 1))
    });
    gains.max().filter(|(gain, _)| *gain > 0).map_or(0, |(_, split)| split)
}

fn write_bytes(bytes: &[u8], base: &[u8], writer: &mut Writer) {
    let split = best_split(bytes, base);
    writer.number(bytes.len() as u32);
    writer.number(split as u32);
    let differs = |at: usize| bytes[at] != expected(base, bytes.len(), split, at);
    for start in (0..bytes.len()).step_by(GROUP) {
        let group = start..bytes.len().min(start + GROUP);
        let is_changed = group.clone().any(differs);
        writer.bit(is_changed);
        for at in group.filter(|_| is_changed) {
            writer.bit(differs(at));
            if differs(at) {
                writer.bits(bytes[at].into(), u8::BITS);
            }
        }
    }
}

fn read_bytes(bytes: &mut Vec<u8>, base: &[u8], reader: &mut Reader) -> Result<(), Malformed> {
    let (length, split) = (reader.count(GROUP)?, reader.number()? as usize);
    refill(bytes, (0..length).map(|at| expected(base, length, split, at)));
    for group in bytes.chunks_mut(GROUP) {
        if reader.bit()? {
            for byte in group {
                if reader.bit()? {
                    *byte = reader.bits(u8::BITS)? as u8;
                }
            }
        }
    }
    Ok(())
}
