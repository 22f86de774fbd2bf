//! Numbers as bits, the small ones in few.

/// Bytes that no honest peer would have sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a packet was malformed")]
pub struct Malformed;

/// A number's length takes this many bits. The greatest length stands for all 32.
const LENGTH_BITS: u32 = 4;
const WHOLE: u32 = (1 << LENGTH_BITS) - 1;
/// The next length stands for all those up to `LONG_BITS`, which hold a day of ticks.
const LONG: u32 = WHOLE - 1;
const LONG_BITS: u32 = 23;

#[derive(Default)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
    count: usize,
}

impl Writer {
    pub fn bit(&mut self, bit: bool) {
        let at = self.count % 8;
        match self.bytes.last_mut().filter(|_| at > 0) {
            Some(byte) => *byte |= u8::from(bit) << at,
            None => self.bytes.push(bit.into()),
        }
        self.count += 1;
    }

    pub fn bits(&mut self, value: u32, count: u32) {
        (0..count).for_each(|at| self.bit(value >> at & 1 == 1));
    }

    /// Zero takes one bit. Any other number takes its length, and its bits below the highest.
    pub fn number(&mut self, value: u32) {
        self.bit(value != 0);
        let Some(length) = value.checked_ilog2() else { return };
        let (code, count) = match length {
            _ if length < LONG => (length, length),
            _ if length < LONG_BITS => (LONG, LONG_BITS),
            _ => (WHOLE, u32::BITS),
        };
        self.bits(code, LENGTH_BITS);
        self.bits(value, count);
    }

    /// Numbers take turns from zero, as 0, -1, 1, -2, so that a small one of either sign is short.
    pub fn signed(&mut self, value: i32) {
        self.number((value << 1 ^ value >> 31).cast_unsigned());
    }

    /// The number of bits so far.
    pub fn position(&self) -> usize {
        self.count
    }

    /// Forgets all that was written after `position`.
    pub fn rewind(&mut self, position: usize) {
        self.count = position;
        self.bytes.truncate(position.div_ceil(8));
        if let Some(byte) = self.bytes.last_mut().filter(|_| !position.is_multiple_of(8)) {
            *byte &= (1 << (position % 8)) - 1;
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    count: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, count: 0 }
    }

    pub fn bit(&mut self) -> Result<bool, Malformed> {
        let bit = self.bytes.get(self.count / 8).ok_or(Malformed)? >> (self.count % 8) & 1;
        self.count += 1;
        Ok(bit == 1)
    }

    pub fn bits(&mut self, count: u32) -> Result<u32, Malformed> {
        (0..count).try_fold(0, |value, at| Ok(value | u32::from(self.bit()?) << at))
    }

    pub fn number(&mut self) -> Result<u32, Malformed> {
        if !self.bit()? {
            return Ok(0);
        }
        match self.bits(LENGTH_BITS)? {
            WHOLE => self.bits(u32::BITS),
            LONG => self.bits(LONG_BITS),
            length => Ok(1 << length | self.bits(length)?),
        }
    }

    pub fn signed(&mut self) -> Result<i32, Malformed> {
        let number = self.number()?;
        Ok((number >> 1).cast_signed() ^ -(number & 1).cast_signed())
    }

    /// A number of things, of which `per_bit` at most can fit in each bit that is left.
    pub fn count(&mut self, per_bit: usize) -> Result<usize, Malformed> {
        let count = self.number()? as usize;
        let left = self.bytes.len() * 8 - self.count;
        if count <= left * per_bit { Ok(count) } else { Err(Malformed) }
    }
}
