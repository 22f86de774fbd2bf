//! Acknowledgements: the newest packet that a client has, and a bit field for those before it.

use super::Sequence;
use crate::bits::{BitReader, BitWriter, Malformed};

/// How many packets before the newest an acknowledgement covers.
const WINDOW: u32 = 16;
/// Only this many of the lowest bits of a packet's number are acknowledged. The server knows the rest.
const SEQUENCE_BITS: u32 = 12;

/// The snapshot packets that a client has received and decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Acks {
    pub(super) newest: Sequence,
    /// Bit 0 is set if the packet before the newest is missing, bit 1 for the one before that, and so
    /// on. As a rule few are, so they are sent as a list.
    missing: u32,
}

impl Acks {
    pub(super) fn add(&mut self, sequence: Sequence) {
        if sequence > self.newest {
            let advance = (sequence - self.newest).min(WINDOW + 1);
            let skipped = bit(advance - 1) - 1;
            self.missing = ((self.missing << advance) | skipped) & (bit(WINDOW) - 1);
            self.newest = sequence;
        } else if sequence < self.newest {
            self.missing &= !bit(self.newest - sequence - 1);
        }
    }

    pub(super) fn contains(self, sequence: Sequence) -> bool {
        match self.newest.checked_sub(sequence) {
            Some(0) => true,
            Some(age @ ..=WINDOW) => self.missing & bit(age - 1) == 0,
            _ => false,
        }
    }

    pub(crate) fn write(self, writer: &mut BitWriter) {
        writer.bits(self.newest, SEQUENCE_BITS);
        for position in (0..WINDOW).filter(|position| self.missing & bit(*position) != 0) {
            writer.bit(true);
            writer.bits(position, WINDOW.ilog2());
        }
        writer.bit(false);
    }

    /// `last_sent` is the number of the server's newest packet.
    pub(crate) fn read(reader: &mut BitReader, last_sent: Sequence) -> Result<Self, Malformed> {
        let age = last_sent.wrapping_sub(reader.bits(SEQUENCE_BITS)?) % bit(SEQUENCE_BITS);
        let mut missing = 0;
        while reader.bit()? {
            missing |= bit(reader.bits(WINDOW.ilog2())?);
        }
        Ok(Self { newest: last_sent.wrapping_sub(age), missing })
    }
}

/// The mask of one bit, or zero for a position outside the field.
fn bit(position: u32) -> u32 {
    1_u32.checked_shl(position).unwrap_or_default()
}
