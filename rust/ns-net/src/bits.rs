//! Writes numbers as a stream of bits, in which small numbers take few.
//!
//! Bits fill each byte from its lowest. A number is coded much as in Elias delta coding:
//!
//! 1. One bit says whether the number is zero. If it is, nothing follows.
//! 2. Four bits give the length code, which is the position of the number's highest set bit.
//! 3. The bits below that one follow. The two greatest length codes stand for fixed widths instead.
//!
//! A number whose width is roughly known is shorter in an exponential Golomb code: see
//! [`BitWriter::golomb`].

/// Bytes that no honest peer would have sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a packet was malformed")]
pub struct Malformed;

/// The width of a length code, in bits.
const LENGTH_CODE_BITS: u32 = 4;
/// The length code of a number that is written with all 32 bits.
const FULL_WIDTH_CODE: u32 = (1 << LENGTH_CODE_BITS) - 1;
/// The length code of a number that is written with [`WIDE_BITS`] bits.
const WIDE_CODE: u32 = FULL_WIDTH_CODE - 1;
/// This many bits hold the number of ticks in a day.
const WIDE_BITS: u32 = 23;

#[derive(Default)]
pub(crate) struct BitWriter {
    pub bytes: Vec<u8>,
    /// How many bits have been written.
    pub position: usize,
}

impl BitWriter {
    pub fn bit(&mut self, bit: bool) {
        self.bits(bit.into(), 1);
    }

    /// Writes the lowest `count` bits of `value`. `count` is at most 32.
    pub fn bits(&mut self, value: u32, count: u32) {
        let first_byte = self.position / 8;
        let mut pending = (u64::from(value) & low_bits(count)) << (self.position % 8);
        self.position += count as usize;
        self.bytes.resize(self.position.div_ceil(8), 0);
        for byte in &mut self.bytes[first_byte..] {
            *byte |= pending as u8;
            pending >>= 8;
        }
    }

    pub fn number(&mut self, value: u32) {
        self.bit(value != 0);
        if let Some((length_code, width)) = length_code_and_width(value) {
            self.bits(length_code, LENGTH_CODE_BITS);
            self.bits(value, width);
        }
    }

    /// Writes a number that is expected to fit in `width` bits, which is less than 32. If it does, it
    /// takes one bit more. It takes two more each time that it doubles.
    pub fn golomb(&mut self, value: u32, width: u32) {
        let high_part = u64::from(value >> width) + 1;
        let extra_width = high_part.ilog2();
        self.bits(0, extra_width);
        self.bit(true);
        self.bits(high_part as u32, extra_width);
        self.bits(value, width);
    }

    /// Says that another item of a list follows. That takes one bit, or two if the item `is_unusual`.
    pub fn announce_item(&mut self, is_unusual: bool) {
        if is_unusual {
            self.bit(false);
        }
        self.bit(true);
    }

    /// Says that no more items follow.
    pub fn end_list(&mut self) {
        self.bits(0, 2);
    }

    /// Forgets all that was written after `position`.
    pub fn truncate(&mut self, position: usize) {
        self.position = position;
        self.bytes.truncate(position.div_ceil(8));
        let bits_in_last_byte = position % 8;
        if bits_in_last_byte > 0
            && let Some(last_byte) = self.bytes.last_mut()
        {
            *last_byte &= low_bits(bits_in_last_byte as u32) as u8;
        }
    }
}

/// Reads what a [`BitWriter`] has written. Each method is the reverse of the writer's of that name.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    /// How many bits have been read.
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// A reader that goes on where another has stopped, after [`Self::bits_read`].
    pub fn from_bit(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    pub fn bits_read(&self) -> usize {
        self.position
    }

    /// How many bytes have been read, wholly or in part.
    pub fn bytes_read(&self) -> usize {
        self.position.div_ceil(8)
    }

    pub fn bit(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    pub fn bits(&mut self, count: u32) -> Result<u32, Malformed> {
        let end = self.position + count as usize;
        let bytes = self.bytes.get(self.position / 8..end.div_ceil(8)).ok_or(Malformed)?;
        let joined = bytes.iter().rev().fold(0, |higher, byte| (higher << 8) | u64::from(*byte));
        let value = (joined >> (self.position % 8)) & low_bits(count);
        self.position = end;
        Ok(value as u32)
    }

    pub fn number(&mut self) -> Result<u32, Malformed> {
        if !self.bit()? {
            return Ok(0);
        }
        match self.bits(LENGTH_CODE_BITS)? {
            FULL_WIDTH_CODE => self.bits(u32::BITS),
            WIDE_CODE => self.bits(WIDE_BITS),
            highest_bit => Ok((1 << highest_bit) | self.bits(highest_bit)?),
        }
    }

    pub fn golomb(&mut self, width: u32) -> Result<u32, Malformed> {
        let mut extra_width = 0;
        while !self.bit()? {
            extra_width += 1;
            if extra_width > u32::BITS {
                return Err(Malformed);
            }
        }
        let high_part = low_bits(extra_width) + u64::from(self.bits(extra_width)?);
        u32::try_from(high_part << width | u64::from(self.bits(width)?)).map_err(|_| Malformed)
    }

    /// Whether the next item of a list is unusual, or `None` at the list's end.
    pub fn next_item(&mut self) -> Result<Option<bool>, Malformed> {
        Ok(if self.bit()? { Some(false) } else { self.bit()?.then_some(true) })
    }

    /// Reads the length of a list, each of whose items takes a bit or more. A length that cannot fit is
    /// malformed, so a short packet cannot make the reader allocate much.
    pub fn list_length(&mut self) -> Result<usize, Malformed> {
        let length = self.number()? as usize;
        let remaining_bits = self.bytes.len() * 8 - self.position;
        if length <= remaining_bits { Ok(length) } else { Err(Malformed) }
    }
}

/// Numbers the integers in the order 0, -1, 1, -2, so that a small one of either sign is short.
pub(crate) fn zigzag(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)).cast_unsigned()
}

/// The reverse of [`zigzag`].
pub(crate) fn unzigzag(number: u32) -> i32 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}

/// How many bits [`BitWriter::number`] takes.
pub(crate) fn number_size(value: u32) -> u32 {
    1 + length_code_and_width(value).map_or(0, |(_, width)| LENGTH_CODE_BITS + width)
}

/// How many bits [`BitWriter::golomb`] takes.
pub(crate) fn golomb_size(value: u32, width: u32) -> u32 {
    2 * (u64::from(value >> width) + 1).ilog2() + 1 + width
}

/// A number's length code, and how many bits follow that. Zero has none.
fn length_code_and_width(value: u32) -> Option<(u32, u32)> {
    Some(match value.checked_ilog2()? {
        highest_bit @ ..WIDE_CODE => (highest_bit, highest_bit),
        WIDE_CODE..WIDE_BITS => (WIDE_CODE, WIDE_BITS),
        _ => (FULL_WIDTH_CODE, u32::BITS),
    })
}

/// A mask of the lowest `count` bits.
fn low_bits(count: u32) -> u64 {
    (1 << count) - 1
}
