//! A frame: one state or one input, and its delta compression against a base that both peers have.
//!
//! - Each word is sent as its difference from the base's word, up to the last word that has changed.
//! - The bytes are sent in groups of eight. One bit says whether a group has changed. If it has, one
//!   bit for each byte says whether that byte has, and the changed bytes follow.
//!
//! If a list in the middle of the bytes grows, all later bytes move, and would count as changed. So
//! the writer picks a *split*: the bytes before it are compared with the start of the base, and the
//! bytes after it with the end of the base.

use crate::bits::{BitReader, BitWriter, Malformed};

/// The number of bytes in a group.
const GROUP_SIZE: usize = 8;
/// A list that is used again keeps a capacity of at most this many bytes, so that one large frame from
/// a peer does not hold memory for good.
const MAX_KEPT_CAPACITY: usize = 4096;

/// A state or an input, in the form that travels. The empty frame is the neutral input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Quantised numbers. Put first those that change most often.
    pub words: Vec<i32>,
    /// Anything else. In an input these are the buttons, and the server never skips a change of them.
    pub bytes: Vec<u8>,
}

impl Frame {
    /// The word at `index`, or zero if there is none. A frame from a peer may have any length.
    pub fn word(&self, index: usize) -> i32 {
        self.words.get(index).copied().unwrap_or_default()
    }

    /// `N` words from `index` on, with zeros for those that are missing.
    pub fn words_at<const N: usize>(&self, index: usize) -> [i32; N] {
        std::array::from_fn(|offset| self.word(index + offset))
    }

    /// Writes the frame as its changes from `base`.
    pub(crate) fn write(&self, base: &Self, writer: &mut BitWriter) {
        let is_resized = self.words.len() != base.words.len();
        let last_changed =
            (0..self.words.len()).rfind(|index| self.word(*index) != base.word(*index));
        let word_count =
            if is_resized { self.words.len() } else { last_changed.map_or(0, |index| index + 1) };
        writer.bit(is_resized);
        writer.number(word_count as u32);
        for index in 0..word_count {
            writer.signed(self.words[index].wrapping_sub(base.word(index)));
        }

        let have_bytes_changed = self.bytes != base.bytes;
        writer.bit(have_bytes_changed);
        if have_bytes_changed {
            write_bytes(&self.bytes, &base.bytes, writer);
        }
    }

    /// Becomes the frame that was written. With a wrong `base` the result is wrong, but the reader
    /// still ends in the right place.
    pub(crate) fn read(&mut self, base: &Self, reader: &mut BitReader) -> Result<(), Malformed> {
        let is_resized = reader.bit()?;
        let word_count = reader.list_length(1)?;
        let length = if is_resized { word_count } else { word_count.max(base.words.len()) };
        refill(&mut self.words, (0..length).map(|index| base.word(index)));
        for word in &mut self.words[..word_count] {
            *word = word.wrapping_add(reader.signed()?);
        }

        let have_bytes_changed = reader.bit()?;
        if have_bytes_changed {
            return read_bytes(&mut self.bytes, &base.bytes, reader);
        }
        refill(&mut self.bytes, base.bytes.iter().copied());
        Ok(())
    }
}

fn refill<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    list.clear();
    list.shrink_to(MAX_KEPT_CAPACITY / size_of::<T>());
    list.extend(items);
}

/// The base's byte that corresponds to `index` in a list of `length` bytes, or zero if there is none.
fn base_byte(base: &[u8], length: usize, split: usize, index: usize) -> u8 {
    let index_in_base =
        if index < split { Some(index) } else { (index + base.len()).checked_sub(length) };
    index_in_base.and_then(|index| base.get(index)).copied().unwrap_or_default()
}

/// The split with which the most bytes equal their [`base_byte`]. Of equally good ones it is the last,
/// unless none is better than a split at zero.
fn best_split(bytes: &[u8], base: &[u8]) -> usize {
    let mut best_split = 0;
    let mut best_gain = 0;
    // How many more bytes match with a split after `index` than with a split at zero.
    let mut gain = 0;
    for (index, byte) in bytes.iter().enumerate() {
        let matches_start = base_byte(base, bytes.len(), usize::MAX, index) == *byte;
        let matches_end = base_byte(base, bytes.len(), 0, index) == *byte;
        gain += i32::from(matches_start) - i32::from(matches_end);
        if gain > 0 && gain >= best_gain {
            best_gain = gain;
            best_split = index + 1;
        }
    }
    best_split
}

fn write_bytes(bytes: &[u8], base: &[u8], writer: &mut BitWriter) {
    let split = best_split(bytes, base);
    writer.number(bytes.len() as u32);
    writer.number(split as u32);
    let has_changed = |index: usize| bytes[index] != base_byte(base, bytes.len(), split, index);
    for start in (0..bytes.len()).step_by(GROUP_SIZE) {
        let group = start..bytes.len().min(start + GROUP_SIZE);
        let has_group_changed = group.clone().any(has_changed);
        writer.bit(has_group_changed);
        if !has_group_changed {
            continue;
        }
        for index in group {
            writer.bit(has_changed(index));
            if has_changed(index) {
                writer.bits(bytes[index].into(), u8::BITS);
            }
        }
    }
}

fn read_bytes(bytes: &mut Vec<u8>, base: &[u8], reader: &mut BitReader) -> Result<(), Malformed> {
    let length = reader.list_length(GROUP_SIZE)?;
    let split = reader.number()? as usize;
    refill(bytes, (0..length).map(|index| base_byte(base, length, split, index)));
    for group in bytes.chunks_mut(GROUP_SIZE) {
        let has_group_changed = reader.bit()?;
        if !has_group_changed {
            continue;
        }
        for byte in group {
            let has_changed = reader.bit()?;
            if has_changed {
                *byte = reader.bits(u8::BITS)? as u8;
            }
        }
    }
    Ok(())
}
