//! The envelope round every saved state: a format version before the payload, and a checksum after it.
//!
//! | Envelope | Bytes | The checksum covers |
//! |---|---|---|
//! | [`Envelope::Tagged`] | tag, version, payload, checksum | the tag, the version and the payload |
//! | [`Envelope::Salted`] | version, payload, checksum | the salt and the payload |
//!
//! The version is one byte. The checksum is the 32-bit FNV-1a hash, in little-endian order. Users
//! keep these bytes in their saved games, so neither layout may change.

use std::ops::RangeInclusive;

/// The envelope of one kind of saved state. Its tag or salt keeps other kinds from passing for it.
#[derive(Clone, Copy, Debug)]
pub enum Envelope {
    /// The bytes begin with this tag.
    Tagged(&'static [u8]),
    /// This text goes into the checksum, and is not stored.
    Salted(&'static str),
}

/// Why an envelope could not be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnvelopeError {
    /// The bytes have been changed, or are those of another kind of state.
    Damaged,
    /// The version is not one that the caller reads.
    UnknownVersion {
        /// The version that the bytes state.
        version: u8,
        /// Whether the checksum is right. If it is not, the version itself may be the damage.
        is_intact: bool,
    },
}

impl Envelope {
    /// The bytes to store for `payload`.
    pub fn wrap(self, version: u8, payload: &[u8]) -> Vec<u8> {
        [self.tag(), &[version], payload, &self.checksum(version, payload)].concat()
    }

    /// Checks stored bytes, and returns their version and their payload.
    pub fn open(
        self,
        bytes: &[u8],
        known_versions: RangeInclusive<u8>,
    ) -> Result<(u8, &[u8]), EnvelopeError> {
        let (contents, checksum) = bytes.split_last_chunk().ok_or(EnvelopeError::Damaged)?;
        let Some(&[version, ref payload @ ..]) = contents.strip_prefix(self.tag()) else {
            return Err(EnvelopeError::Damaged);
        };
        let is_intact = *checksum == self.checksum(version, payload);
        if !known_versions.contains(&version) {
            return Err(EnvelopeError::UnknownVersion { version, is_intact });
        }
        if is_intact { Ok((version, payload)) } else { Err(EnvelopeError::Damaged) }
    }

    /// Whether `bytes` begin with the tag, or with as much of it as they are long.
    pub fn may_begin(self, bytes: &[u8]) -> bool {
        !bytes.is_empty() && bytes.iter().zip(self.tag()).all(|(byte, own)| byte == own)
    }

    fn tag(self) -> &'static [u8] {
        match self {
            Self::Tagged(tag) => tag,
            Self::Salted(_) => &[],
        }
    }

    fn checksum(self, version: u8, payload: &[u8]) -> [u8; 4] {
        let hash = match self {
            Self::Tagged(tag) => fnv1a(&[tag, &[version], payload]),
            Self::Salted(salt) => fnv1a(&[salt.as_bytes(), payload]),
        };
        hash.to_le_bytes()
    }
}

/// The 32-bit FNV-1a hash of `parts`, taken one after another. A change of any one byte changes it.
fn fnv1a(parts: &[&[u8]]) -> u32 {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    let bytes = parts.iter().copied().flatten();
    bytes.fold(OFFSET_BASIS, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(PRIME))
}
