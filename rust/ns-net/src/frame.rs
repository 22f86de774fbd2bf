//! A frame: one state or one input, and its delta compression against a base that both peers have.
//!
//! - Each word is sent as its error: its difference from what the frame's [`Layout`] predicts. The errors
//!   go in pairs, up to the last that is not zero.
//! - The frames of one packet tend to be alike. So an error is coded for the width that the same word
//!   has had in the frames before it, unless plain numbers are shorter for this frame.
//! - The bytes are sent by [`byte_changes`], if any has changed.

use crate::bits::{BitReader, BitWriter, Malformed, golomb_size, number_size, unzigzag, zigzag};
use crate::{Layout, byte_changes};

/// The bits of a layout's number.
const LAYOUT_BITS: u32 = Layout::ALL.len().ilog2();
/// About how many more bits of flags a frame of plain numbers needs.
const PLAIN_FLAGS: u32 = 5;
/// The words from this index on share one expected width.
const LAST_OWN_WIDTH: usize = 95;
/// An expected width is the mean of about this many errors.
const WIDTH_MEMORY: u32 = 16;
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
    /// What the words mean, as far as that helps to compress them.
    pub layout: Layout,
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
}

/// What a frame is predicted from. Both peers must have the same.
#[derive(Clone, Copy)]
pub(crate) struct Base<'a> {
    pub frame: &'a Frame,
    /// How much older that frame is, in seconds.
    pub seconds: f32,
    /// In a row of frames that are a tick apart: the one before `frame`.
    pub previous: Option<&'a Frame>,
}

impl<'a> Base<'a> {
    /// A base that is `seconds` older than the frame that it predicts.
    pub fn new(frame: &'a Frame, seconds: f32) -> Self {
        Self { frame, seconds, previous: None }
    }
}

/// The mean width of one word's recent errors, in bits.
#[derive(Clone, Copy, Default)]
struct MeanWidth {
    sum: u32,
    count: u32,
}

impl MeanWidth {
    fn get(self) -> u32 {
        (self.sum / self.count.max(1)).min(u32::BITS - 1)
    }

    /// A frame of plain numbers is unlike those before it, so it starts the mean again.
    fn add(&mut self, error: u32, is_plain: bool) {
        if is_plain {
            *self = Self::default();
        } else if self.count == WIDTH_MEMORY {
            *self = Self { sum: self.sum / 2, count: self.count / 2 };
        }
        self.sum += u32::BITS - error.leading_zeros();
        self.count += 1;
    }
}

/// Writes or reads the frames of one packet.
pub(crate) struct FrameCoder {
    widths: [MeanWidth; LAST_OWN_WIDTH + 1],
    /// How many errors the last frame of plain numbers had. Later frames are padded to as many.
    usual_count: usize,
    /// The errors of the frame that is being written. The list is kept so that writing allocates nothing.
    errors: Vec<u32>,
}

impl Default for FrameCoder {
    fn default() -> Self {
        Self { widths: [MeanWidth::default(); _], usual_count: 0, errors: Vec::new() }
    }
}

impl FrameCoder {
    /// Forgets the frames so far, as the writer must for each new packet.
    pub fn reset(&mut self) {
        self.widths.fill(MeanWidth::default());
        self.usual_count = 0;
    }

    /// Expects the next frames' errors to be smaller by `factor` than those so far.
    pub fn expect_smaller_errors(&mut self, factor: u32) {
        let bits = factor.max(1).ilog2();
        for width in self.widths.iter_mut().take(self.usual_count) {
            width.sum = width.sum.saturating_sub(bits * width.count);
        }
    }

    /// Writes `frame` as its changes from `base`.
    pub fn write(&mut self, frame: &Frame, base: Base, writer: &mut BitWriter) {
        let is_reshaped =
            frame.words.len() != base.frame.words.len() || frame.layout != base.frame.layout;
        let have_bytes_changed = frame.bytes != base.frame.bytes;

        // 1. Find the errors. A new length is followed by all of them, which bounds it for the reader.
        let Self { widths, usual_count, errors } = self;
        let error_of = |(index, word): (usize, &i32)| {
            zigzag(word.wrapping_sub(frame.layout.predict(&frame.words[..index], base)))
        };
        errors.clear();
        errors.extend(frame.words.iter().enumerate().map(error_of));
        while !is_reshaped && errors.pop_if(|error| *error == 0).is_some() {}
        errors.resize(errors.len().next_multiple_of(2), 0);

        // 2. Choose their code.
        let plain_size: u32 = errors.iter().copied().map(number_size).sum();
        let count = errors.len();
        errors.resize(count.max(*usual_count), 0);
        let adapted_size: u32 = (errors.iter().enumerate())
            .map(|(index, error)| golomb_size(*error, widths[index.min(LAST_OWN_WIDTH)].get()))
            .sum();
        let is_unlike_others =
            (*usual_count == 0 && count > 0) || plain_size + PLAIN_FLAGS < adapted_size;
        let is_plain = is_reshaped || have_bytes_changed || is_unlike_others;
        if is_plain {
            errors.truncate(count);
            *usual_count = count;
        }

        // 3. Write the flags, of which the most common set takes one bit.
        let is_usual = !is_plain && errors.len() == *usual_count;
        writer.bit(is_usual);
        if !is_usual {
            writer.bit(is_plain);
        }
        if is_plain {
            writer.bit(is_reshaped);
            writer.bit(have_bytes_changed);
        }
        if is_reshaped {
            writer.bits(frame.layout as u32, LAYOUT_BITS);
            writer.number(frame.words.len() as u32);
        }

        // 4. Write the errors. Unless the frame is usual, a set bit comes before each pair that is not
        // expected, and a clear bit ends them.
        for (index, error) in errors.iter().copied().enumerate() {
            if index.is_multiple_of(2) && (is_plain || index >= *usual_count) {
                writer.bit(true);
            }
            let width = &mut widths[index.min(LAST_OWN_WIDTH)];
            if is_plain {
                writer.number(error)
            } else {
                writer.golomb(error, width.get())
            }
            width.add(error, is_plain);
        }
        if !is_usual {
            writer.bit(false);
        }

        if have_bytes_changed {
            byte_changes::write(&frame.bytes, &base.frame.bytes, writer);
        }
    }

    /// Makes `frame` the one that was written. With a wrong `base` the result is wrong, but the reader
    /// still ends in the right place.
    pub fn read(
        &mut self,
        frame: &mut Frame,
        base: Base,
        reader: &mut BitReader,
    ) -> Result<(), Malformed> {
        let is_usual = reader.bit()?;
        let is_plain = !is_usual && reader.bit()?;
        let is_reshaped = is_plain && reader.bit()?;
        let have_bytes_changed = is_plain && reader.bit()?;
        frame.layout = if is_reshaped {
            Layout::ALL[reader.bits(LAYOUT_BITS)? as usize]
        } else {
            base.frame.layout
        };
        let length = if is_reshaped { reader.list_length()? } else { base.frame.words.len() };

        // The words hold their errors at first.
        emptied(&mut frame.words).resize(length, 0);
        let mut index: usize = 0;
        let expected_count = if is_plain { 0 } else { self.usual_count };
        while index < expected_count || !index.is_multiple_of(2) || !is_usual && reader.bit()? {
            let width = &mut self.widths[index.min(LAST_OWN_WIDTH)];
            let error = if is_plain { reader.number()? } else { reader.golomb(width.get())? };
            width.add(error, is_plain);
            if let Some(word) = frame.words.get_mut(index) {
                *word = unzigzag(error);
            }
            index += 1;
        }
        if is_plain {
            self.usual_count = index;
        }
        if is_reshaped && index < length {
            return Err(Malformed);
        }
        for index in 0..length {
            let predicted = frame.layout.predict(&frame.words[..index], base);
            frame.words[index] = frame.words[index].wrapping_add(predicted);
        }

        if have_bytes_changed {
            return byte_changes::read(emptied(&mut frame.bytes), &base.frame.bytes, reader);
        }
        emptied(&mut frame.bytes).extend(&base.frame.bytes);
        Ok(())
    }
}

/// Empties a list that is used again.
fn emptied<T>(list: &mut Vec<T>) -> &mut Vec<T> {
    list.clear();
    list.shrink_to(MAX_KEPT_CAPACITY / size_of::<T>());
    list
}
