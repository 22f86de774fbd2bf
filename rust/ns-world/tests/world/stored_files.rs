//! Checkpoints and recordings that have been cut or corrupted. The files are the engine tests' kept samples.

use std::io::Cursor;

use ns_core::Envelope;
use ns_net::{RecordingError, RecordingReader};
use ns_world::checkpoint::{Checkpoint, CheckpointError};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const CHECKPOINT: &[u8] = include_bytes!("../../../../tests/cases/saving/samples/checkpoint_1.bin");
const RECORDING: &[u8] = include_bytes!("../../../../tests/cases/saving/samples/recording_1.bin");
const CHECKPOINT_ENVELOPE: Envelope = Envelope::Tagged(b"NSCP");
const HEADER_ENVELOPE: Envelope = Envelope::Tagged(b"NSRC");
const BLOCK_ENVELOPE: Envelope = Envelope::Tagged(b"NSRB");
const TICK_RATE: u32 = 60;

/// For each byte to change: its place, and the bits to flip.
type Damage = Vec<(Index, u8)>;

fn damage() -> impl Strategy<Value = Damage> {
    prop::collection::vec((any::<Index>(), 1..=u8::MAX), 1..4)
}

fn damaged(bytes: &[u8], damage: &Damage) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (place, bits) in damage {
        *place.get_mut(&mut bytes) ^= bits;
    }
    bytes
}

fn payload_of(envelope: Envelope, bytes: &[u8]) -> &[u8] {
    envelope.open(bytes, 1..=1).expect("the sample is whole").1
}

/// The recording's header and its blocks, without their lengths.
fn chunks() -> Vec<Vec<u8>> {
    let mut chunks = Vec::new();
    let mut rest = RECORDING;
    while let Some((length, after)) = rest.split_first_chunk() {
        let (chunk, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        chunks.push(chunk.to_vec());
        rest = after;
    }
    chunks
}

fn joined(chunks: &[Vec<u8>]) -> Vec<u8> {
    let with_length = |chunk: &Vec<u8>| [&(chunk.len() as u32).to_le_bytes()[..], chunk].concat();
    chunks.iter().flat_map(with_length).collect()
}

/// Reads a recording to its end, and returns the last tick that can be played.
fn last_playable_tick(bytes: Vec<u8>) -> Result<u32, RecordingError> {
    let mut reader = RecordingReader::open(Cursor::new(bytes))?;
    reader.seek(u32::MAX);
    Ok(reader.tick())
}

#[test]
fn files_of_a_newer_version_say_so() {
    let checkpoint = CHECKPOINT_ENVELOPE.wrap(2, payload_of(CHECKPOINT_ENVELOPE, CHECKPOINT));
    assert_eq!(Checkpoint::from_bytes(&checkpoint).unwrap_err(), CheckpointError::Newer(2));

    let mut chunks = chunks();
    chunks[0] = HEADER_ENVELOPE.wrap(2, payload_of(HEADER_ENVELOPE, &chunks[0]));
    assert_eq!(last_playable_tick(joined(&chunks)), Err(RecordingError::Newer(2)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_cut_checkpoint_is_refused(length in 1..CHECKPOINT.len()) {
        let error = Checkpoint::from_bytes(&CHECKPOINT[..length]).unwrap_err();
        prop_assert_eq!(error, CheckpointError::Damaged);
    }

    #[test]
    fn a_corrupt_checkpoint_is_refused(damage in damage()) {
        let bytes = damaged(CHECKPOINT, &damage);
        prop_assert_eq!(Checkpoint::from_bytes(&bytes).is_ok(), bytes == CHECKPOINT);
    }

    /// Someone who edits a file can make its checksum right.
    #[test]
    fn an_edited_checkpoint_is_read_or_is_called_damaged(damage in damage()) {
        let payload = damaged(payload_of(CHECKPOINT_ENVELOPE, CHECKPOINT), &damage);
        let result = Checkpoint::from_bytes(&CHECKPOINT_ENVELOPE.wrap(1, &payload));
        let is_expected = matches!(
            result,
            Ok(_) | Err(CheckpointError::Damaged | CheckpointError::UnreadablePart { .. })
        );
        prop_assert!(is_expected);
    }

    #[test]
    fn a_cut_recording_plays_each_whole_second(length in 0..RECORDING.len()) {
        let chunks = chunks();
        let is_whole = |count: &usize| joined(&chunks[..=*count]).len() <= length;
        let whole_seconds = (1..chunks.len()).filter(is_whole).count() as u32;
        let played_ticks = last_playable_tick(RECORDING[..length].to_vec()).map_or(0, |it| it + 1);
        prop_assert_eq!(played_ticks, whole_seconds * TICK_RATE);
    }

    #[test]
    fn a_corrupt_recording_plays_up_to_the_damage(block in 1..4_usize, damage in damage()) {
        let mut chunks = chunks();
        chunks[block] = damaged(&chunks[block], &damage);
        prop_assume!(joined(&chunks) != RECORDING);
        let played_ticks = last_playable_tick(joined(&chunks)).map_or(0, |it| it + 1);
        prop_assert_eq!(played_ticks, (block as u32 - 1) * TICK_RATE);
    }

    #[test]
    fn an_edited_recording_plays_at_least_up_to_the_edit(block in 2..4_usize, damage in damage()) {
        let mut chunks = chunks();
        let payload = damaged(payload_of(BLOCK_ENVELOPE, &chunks[block]), &damage);
        chunks[block] = BLOCK_ENVELOPE.wrap(1, &payload);
        let last_tick = last_playable_tick(joined(&chunks)).unwrap();
        prop_assert!(last_tick + 1 >= (block as u32 - 1) * TICK_RATE);
    }
}
