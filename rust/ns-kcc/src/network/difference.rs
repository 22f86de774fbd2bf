//! Comparing a predicted state with the server's, to decide whether the client must replay.
//!
//! Peers that have the same level agree to the bit. So the tolerances here only have to cover the
//! rounding of a platform's pose.

use glam::Vec3;
use ns_net::Difference;

use crate::orientation::wrap_angle;
use crate::{ActiveProcessor, CharacterState};

/// In metres.
const POSITION_TOLERANCE: f32 = 5e-4;
/// In m/s.
const VELOCITY_TOLERANCE: f32 = 0.01;
/// In radians.
const ANGLE_TOLERANCE: f32 = 0.01;
/// For the numbers and vectors among a script's variables.
const VARIABLE_TOLERANCE: f32 = 1e-4;

impl CharacterState {
    /// The first thing that would make the next moves of two states differ. Causes are checked before
    /// their effects, so that the name tells the game's author what went wrong.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let in_control = first_unequal([
            ("active", self.is_active == other.is_active),
            ("input_enabled", self.is_input_enabled == other.is_input_enabled),
            ("seat", self.seat == other.seat),
            ("carried", self.load == other.load),
            ("movement_mode", self.traversal.mode == other.traversal.mode),
            ("modifiers", self.modifiers == other.modifiers),
        ]);
        let counts = |state: &Self| (state.event_counts.counts, state.impacts.count);
        let in_events = first_unequal([
            ("traversal", self.traversal.is_near(&other.traversal)),
            ("knock-back", self.is_knocked_back == other.is_knocked_back),
            ("events", counts(self) == counts(other)),
            ("look", self.event_counts.forced_turns == other.event_counts.forced_turns),
        ]);
        in_control
            .or_else(|| self.difference_in_motion(other))
            .or_else(|| self.difference_in_processors(other))
            .or(in_events)
    }

    fn difference_in_motion(&self, other: &Self) -> Option<Difference> {
        // A seated character is wherever each peer has its seat.
        if self.seat.is_some() {
            return None;
        }
        let distance = |value: fn(&Self) -> Vec3| value(self).distance(value(other));
        let pending_push = |state: &Self| {
            state.pending.velocity + state.pending.acceleration + state.pending.displacement
        };
        let facing_angle = wrap_angle(self.orientation.facing - other.orientation.facing).abs();
        let measures = [
            ("position", distance(|it| it.data.target_position), POSITION_TOLERANCE),
            ("dynamic_velocity", distance(|it| it.data.dynamic_velocity), VELOCITY_TOLERANCE),
            ("kinematic_velocity", distance(|it| it.data.kinematic_velocity), VELOCITY_TOLERANCE),
            ("up_direction", distance(|it| it.orientation.up), ANGLE_TOLERANCE),
            ("external push", distance(pending_push), VELOCITY_TOLERANCE),
            ("facing", facing_angle, ANGLE_TOLERANCE),
        ];
        for (name, amount, tolerance) in measures {
            if let Some(difference) = Difference::above(name, amount, tolerance) {
                return Some(difference);
            }
        }
        Difference::unless("is_grounded", self.data.ground.is_some() == other.data.ground.is_some())
    }

    fn difference_in_processors(&self, other: &Self) -> Option<Difference> {
        let in_lists = first_unequal([
            ("height", self.height == other.height),
            ("interactions", self.sources == other.sources),
            ("processors", self.processor_ids().eq(other.processor_ids())),
        ]);
        let in_variables = |(own, other): (&ActiveProcessor, &ActiveProcessor)| {
            let (name, amount) =
                own.variables.first_difference(&other.variables, VARIABLE_TOLERANCE)?;
            Some(Difference { field: name.to_owned(), amount })
        };
        in_lists.or_else(|| self.processors.iter().zip(&other.processors).find_map(in_variables))
    }
}

/// Takes the names of some values, each with whether it is equal in both states.
fn first_unequal<const N: usize>(values: [(&str, bool); N]) -> Option<Difference> {
    values.into_iter().find_map(|(name, is_equal)| Difference::unless(name, is_equal))
}
