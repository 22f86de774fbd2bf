//! Writes a frame's bytes as their changes from the base's.
//!
//! - The changed bytes are sent in short runs. Each run says how many unchanged bytes come before it.
//! - A state often holds one number in several fields. So a byte that changes just as an equal byte of
//!   the base has done takes only one bit.
//! - If a list in the middle grows, all later bytes move, and would count as changed. So where the length
//!   differs from the base's, each run can change the *shift*: the distance to the bytes of the base that
//!   all further bytes are compared with.

use crate::bits::{BitReader, BitWriter, Malformed, unzigzag, zigzag};

/// Each bit of a packet can add at most this many bytes to the base's length, so that a short packet
/// cannot make the reader allocate much.
const GROWTH_STEP: usize = 8;
/// The expected width of the gap before a run, in bits.
const GAP_WIDTH: u32 = 2;
/// The width of a run's length, in bits.
const RUN_BITS: u32 = 3;
const MAX_RUN: usize = (1 << RUN_BITS) - 1;
/// A shift is judged by how many of this many bytes match.
const SHIFT_WINDOW: usize = 16;
/// A new shift must make this many more bytes match, to be worth its bits.
const MIN_SHIFT_GAIN: usize = 3;
/// A new shift is looked for this far to either side, in bytes.
const SHIFT_REACH: usize = 128;

pub(crate) fn write(bytes: &[u8], base: &[u8], writer: &mut BitWriter) {
    // The length is the base's, with some steps added, and then some bytes cut off.
    let steps = bytes.len().saturating_sub(base.len()).div_ceil(GROWTH_STEP);
    (0..=steps).for_each(|step| writer.bit(step < steps));
    writer.number((base.len() + steps * GROWTH_STEP - bytes.len()) as u32);

    let has_changed = |index: usize, shift: i32| bytes[index] != base_byte(base, index, shift);
    let mut shift = 0;
    // For each value of a byte, what it has last changed to.
    let mut last_changes = [0; 256];
    let mut end = 0;
    while let Some(start) = (end..bytes.len()).find(|index| has_changed(*index, shift)) {
        // A gap is sent as one more than it is, because zero ends the runs.
        writer.golomb((start - end + 1) as u32, GAP_WIDTH);
        if bytes.len() != base.len() {
            let new_shift = better_shift(bytes, base, start, shift).unwrap_or(shift);
            writer.number(zigzag(new_shift - shift));
            shift = new_shift;
        }
        let run = (start..bytes.len()).take(MAX_RUN).take_while(|index| has_changed(*index, shift));
        end = start + run.count();
        writer.bits((end - start) as u32, RUN_BITS);
        for (index, byte) in (start..).zip(&bytes[start..end]) {
            let last_change = &mut last_changes[usize::from(base_byte(base, index, shift))];
            let is_new_change = std::mem::replace(last_change, *byte) != *byte;
            writer.bit(is_new_change);
            if is_new_change {
                writer.bits((*byte).into(), u8::BITS);
            }
        }
    }
    writer.golomb(0, GAP_WIDTH);
}

/// Fills the empty list `bytes`. With a wrong `base`, the reader still ends in the right place.
pub(crate) fn read(
    bytes: &mut Vec<u8>,
    base: &[u8],
    reader: &mut BitReader,
) -> Result<(), Malformed> {
    let mut growth = 0;
    while reader.bit()? {
        growth += GROWTH_STEP;
    }
    let cut = reader.number()? as usize;
    let length = (base.len() + growth).saturating_sub(cut);
    bytes.reserve(length);

    let copy_unchanged = |bytes: &mut Vec<u8>, count: usize, shift: i32| {
        bytes.extend((bytes.len()..length).take(count).map(|index| base_byte(base, index, shift)));
    };
    let mut shift: i32 = 0;
    let mut last_changes = [0; 256];
    while let Some(gap) = reader.golomb(GAP_WIDTH)?.checked_sub(1) {
        copy_unchanged(bytes, gap as usize, shift);
        if growth != cut {
            shift = shift.wrapping_add(unzigzag(reader.number()?));
        }
        for _ in 0..reader.bits(RUN_BITS)? {
            let last_change = &mut last_changes[usize::from(base_byte(base, bytes.len(), shift))];
            let is_new_change = reader.bit()?;
            if is_new_change {
                *last_change = reader.bits(u8::BITS)? as u8;
            }
            bytes.push(*last_change);
        }
    }
    copy_unchanged(bytes, length, shift);
    Ok(())
}

/// The base's byte that corresponds to `index`, or zero if there is none.
fn base_byte(base: &[u8], index: usize, shift: i32) -> u8 {
    base.get(index.wrapping_add_signed(shift as isize)).copied().unwrap_or_default()
}

/// A shift that suits the bytes from `start` on much better than `shift` does, if there is one.
fn better_shift(bytes: &[u8], base: &[u8], start: usize, shift: i32) -> Option<i32> {
    let window: &[u8; SHIFT_WINDOW] = bytes[start..].first_chunk()?;
    let matches = |old: &[u8; SHIFT_WINDOW]| window.iter().zip(old).filter(|(a, b)| a == b).count();
    let present = std::array::from_fn(|offset| base_byte(base, start + offset, shift));
    let needed = Some(matches(&present) + MIN_SHIFT_GAIN).filter(|count| *count <= SHIFT_WINDOW)?;

    // However much the length has changed, the two ends may be alike.
    let as_from_end = (start + base.len()).saturating_sub(bytes.len());
    let (count, found) = (start.saturating_sub(SHIFT_REACH)..start + SHIFT_REACH)
        .chain([as_from_end])
        .filter_map(|index| Some((matches(base.get(index..)?.first_chunk()?), index)))
        .max_by_key(|(count, _)| *count)?;
    (count >= needed).then_some(found as i32 - start as i32)
}
