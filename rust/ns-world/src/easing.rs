//! Applies [`Ease`] to rigid bodies.

use ns_core::Ease;
use ns_vehicle::BodyState;

/// No gap closes more slowly than this, in m/s.
const MIN_CLOSING_SPEED: f32 = 0.2;
/// A gap that is wider than this plus a second's drive is shown as a jump, in metres.
const MAX_GAP: f32 = 5.0;
/// A body that is this far from where its velocity led has jumped there, in metres.
pub(crate) const JUMP_DISTANCE: f32 = 2.0;

/// The gap from `actual` to `drawn`, with the time constant `time`. `None` means that the body jumps.
pub(crate) fn gap_between(drawn: &BodyState, actual: &BodyState, time: f32) -> Option<Ease> {
    let position = drawn.position - actual.position;
    let rotation = (drawn.rotation * actual.rotation.inverse()).normalize();
    let max_gap = MAX_GAP + drawn.linear.length().max(actual.linear.length());
    (time > 0.0 && position.length() <= max_gap).then_some(Ease { position, rotation, time })
}

/// As [`gap_between`], for a body whose driver has just got in or out.
pub(crate) fn hand_over_gap(drawn: &BodyState, actual: &BodyState, time: f32) -> Option<Ease> {
    Some(gap_between(drawn, actual, time)?.for_hand_over(drawn.linear.length()))
}

/// What is left of `gap` after `delta` seconds.
pub(crate) fn faded(gap: Option<Ease>, delta: f32) -> Option<Ease> {
    gap?.faded(delta, MIN_CLOSING_SPEED)
}

/// Where a body that belongs at `state` is drawn, with this `gap`.
pub(crate) fn eased(state: &BodyState, gap: Option<Ease>) -> BodyState {
    let Some(gap) = gap else { return *state };
    let rotation = (gap.rotation * state.rotation).normalize();
    BodyState { position: state.position + gap.position, rotation, ..*state }
}

/// Whether a body that was drawn at `last` one tick of `delta` seconds ago has jumped to `next`.
pub(crate) fn has_jumped(last: &BodyState, next: &BodyState, delta: f32) -> bool {
    last.extrapolated(delta).position.distance(next.position) > JUMP_DISTANCE
}
