//! The protocol, with no engine.

mod decoding;
mod input_buffer;
mod inputs;
mod reliable;
mod snapshots;
mod timing;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const DELTA: f32 = 1.0 / 60.0;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

fn frame(words: &[i32]) -> ns_net::Frame {
    ns_net::Frame { words: words.to_vec(), ..Default::default() }
}

/// Frames whose numbers are small as often as not, as real ones are.
fn any_frame() -> impl Strategy<Value = ns_net::Frame> {
    let word = prop_oneof![Just(0), -300..300, any::<i32>()];
    let byte = prop_oneof![Just(0), any::<u8>()];
    (
        prop::collection::vec(word, 0..12),
        prop::collection::vec(byte, 0..40),
        prop::sample::select(&ns_net::Layout::ALL),
    )
        .prop_map(|(words, bytes, layout)| ns_net::Frame { words, bytes, layout })
}
