//! What other players are told of a character: enough to draw it, animate it and play its sounds.
//!
//! A public frame has two parts:
//!
//! - Its words are a quantised [`PublicCharacterState`], which changes on most ticks.
//! - Its bytes name the carrier, the seat, the sources and the processors with their public variables,
//!   and list the latest impacts. These seldom change, so a snapshot seldom has to send them.
//!
//! To show other players another number or flag:
//!
//! 1. Make it a field of [`CharacterState`], by the steps that are listed there.
//! 2. Add it to `pack_words`, and to [`PublicCharacterState`] and its `unpack`, at the same place in both.
//!    A number needs a [`Scale`], which says how finely it is sent.
//! 3. Add it to `take_public_state` in [`super::observer`]. A number that should blend between two
//!    snapshots also goes in `interpolate`.

use glam::{Quat, Vec3};
use ns_core::Variables;
use ns_net::quantize::Scale;
use ns_net::{Frame, Layout};

use crate::orientation::wrap_angle;
use crate::settings::MAX_HEIGHT;
use crate::{
    ActiveProcessor, Character, CharacterCarrier, CharacterError, CharacterHost, CharacterState,
    EventCounts, Identity, IdentityResolver, ImpactLog, LookAngles, MovementMode, StateReference,
};

const POSITION: Scale = Layout::WALKER_POSITION;
const VELOCITY: Scale = Layout::WALKER_VELOCITY;
const ANGLE: Scale = Layout::WALKER_ANGLE;
const ROTATION: Scale = Scale(4096.0);
/// The index of the word that holds the flags.
const FLAGS_WORD: usize = 9;
/// The flag that says whether the capsule collides.
const SOLID_BIT: u32 = 7;
/// The movement mode is in the flags from this bit on.
const MODE_SHIFT: u32 = 8;

/// The words of a public frame, unpacked into world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct PublicCharacterState {
    /// The position of the feet.
    pub position: Vec3,
    pub look: LookAngles,
    pub facing: f32,
    /// The reference frame of the character's orientation.
    pub frame: Quat,
    /// The velocity without the platform's or the seat's part.
    pub own_velocity: Vec3,
    pub platform_velocity: Vec3,
    /// The character's carrier, if this machine has it too, at the pose that it has here now.
    pub carrier: Option<CharacterCarrier>,
    pub event_counts: EventCounts,
    pub height: Option<f32>,
    pub mode: MovementMode,
    pub is_grounded: bool,
    pub is_crouching: bool,
    pub is_on_ledge: bool,
    pub is_crushed: bool,
    pub is_active: bool,
    pub is_input_enabled: bool,
}

/// Quantises what observers see of a state. The first words are those of [`Layout::Walker`].
///
/// With a carrier, the position and the two yaws are in the carrier's space. The last words then hold
/// the position in the world and the carrier's yaw, for a peer that does not have that carrier.
fn pack_words(state: &CharacterState, carrier: Option<CharacterCarrier>) -> Vec<i32> {
    let CharacterState { data, orientation, event_counts, .. } = state;
    let mut position = data.target_position;
    let mut fallback_position = Vec3::ZERO;
    let mut carrier_yaw = 0.0;
    if let Some(carrier) = carrier {
        fallback_position = position;
        position = carrier.pose.inverse().transform_point3(position);
        carrier_yaw = carrier.yaw(orientation.up);
    }
    let is_seated = state.seat.is_some();
    let platform_velocity = if is_seated { data.real_velocity } else { data.platform_velocity };

    let [x, y, z] = POSITION.pack_vector(position);
    let [velocity_x, velocity_y, velocity_z] =
        VELOCITY.pack_vector(data.real_velocity - platform_velocity);
    let yaw = ANGLE.pack(wrap_angle(orientation.look.yaw - carrier_yaw));
    let pitch = ANGLE.pack(orientation.look.pitch);
    // In first person, the facing's difference from the look's yaw is always zero.
    let facing_offset = ANGLE.pack(wrap_angle(orientation.facing - carrier_yaw)) - yaw;
    let flags = i32::from(data.ground.is_some())
        | i32::from(data.is_crouching) << 1
        | i32::from(data.is_on_ledge) << 2
        | i32::from(data.is_crushed) << 3
        | i32::from(carrier.is_some()) << 4
        | i32::from(state.is_active) << 5
        | i32::from(state.is_input_enabled) << 6
        | i32::from(state.is_solid()) << SOLID_BIT
        | (state.traversal.mode as i32) << MODE_SHIFT;
    [yaw, pitch, velocity_x, velocity_z, x, z, velocity_y, y, facing_offset]
        .into_iter()
        .chain([flags, VELOCITY.pack(event_counts.landing_speed)])
        .chain(event_counts.counts.map(i32::from))
        .chain([state.height.map_or(0, |height| POSITION.pack(height))])
        .chain(ROTATION.pack_rotation(orientation.frame))
        .chain(VELOCITY.pack_vector(platform_velocity))
        .chain(POSITION.pack_vector(fallback_position))
        .chain([ANGLE.pack(carrier_yaw)])
        .collect()
}

impl PublicCharacterState {
    /// Reads what [`pack_words`] wrote. It is converted to world space by where this machine has the
    /// character's carrier now.
    pub fn unpack(frame: &Frame, host: &impl CharacterHost) -> Self {
        let words = &mut frame.words.iter();
        let [yaw, pitch, velocity_x, velocity_z, x, z, velocity_y, y, facing_offset] = take(words);
        let [flags, landing_speed] = take(words);
        let counts = take(words).map(|word| word as u8);
        let [height] = take(words);
        let reference_frame = ROTATION.unpack_rotation(take(words));
        let platform_velocity = VELOCITY.unpack_vector(take(words));
        let fallback_position = POSITION.unpack_vector(take(words));
        let [fallback_yaw] = take(words);
        let flag = |bit: u32| (flags >> bit) & 1 == 1;
        let has_carrier = flag(4);

        let local_position = POSITION.unpack_vector([x, y, z]);
        let mut position = if has_carrier { fallback_position } else { local_position };
        let mut carrier_yaw = ANGLE.unpack(fallback_yaw);
        let carrier = if has_carrier { find_carrier(frame, host) } else { None };
        if let Some(carrier) = carrier
            && carrier.pose.transform_point3(local_position).is_finite()
        {
            position = carrier.pose.transform_point3(local_position);
            carrier_yaw = carrier.yaw(reference_frame * Vec3::Y);
        }

        let landing_speed = VELOCITY.unpack(landing_speed);
        Self {
            position,
            look: LookAngles { yaw: ANGLE.unpack(yaw) + carrier_yaw, pitch: ANGLE.unpack(pitch) },
            facing: ANGLE.unpack(facing_offset.wrapping_add(yaw)) + carrier_yaw,
            frame: reference_frame,
            own_velocity: VELOCITY.unpack_vector([velocity_x, velocity_y, velocity_z]),
            platform_velocity,
            carrier,
            event_counts: EventCounts { counts, landing_speed, forced_turns: 0 },
            height: (height > 0).then(|| POSITION.unpack(height).min(MAX_HEIGHT)),
            mode: MovementMode::ALL
                .get((flags >> MODE_SHIFT) as usize)
                .copied()
                .unwrap_or_default(),
            is_grounded: flag(0),
            is_crouching: flag(1),
            is_on_ledge: flag(2),
            is_crushed: flag(3),
            is_active: flag(5),
            is_input_enabled: flag(6),
        }
    }
}

/// Whether the character of a public frame is active and has no seat.
pub(super) fn is_solid(frame: &Frame) -> bool {
    (frame.word(FLAGS_WORD) >> SOLID_BIT) & 1 == 1
}

/// Takes the next `N` words of a frame. Words past its end are zero.
fn take<const N: usize>(words: &mut std::slice::Iter<i32>) -> [i32; N] {
    std::array::from_fn(|_| words.next().copied().unwrap_or_default())
}

/// The carrier that a public frame names, at the pose that it has on this machine now.
fn find_carrier(frame: &Frame, host: &impl CharacterHost) -> Option<CharacterCarrier> {
    let (identity, _) = split_bytes(frame).ok()?;
    let body = host.find_body(&identity)?;
    Some(CharacterCarrier { body, pose: host.motion(body, None)?.pose })
}

impl Character {
    /// Encodes what every client is told of the character.
    pub fn pack_public(&self, resolver: &impl IdentityResolver) -> Result<Frame, CharacterError> {
        let state = &self.core().state;
        let carrier =
            state.carrier.and_then(|it| resolver.identify(StateReference::Body(it.body)).ok());
        let bytes = pack_lists(state, carrier.unwrap_or(Identity::Gone), resolver)?;
        Ok(Frame { words: pack_words(state, state.carrier), bytes, layout: Layout::Walker })
    }

    /// As [`Self::pack_public`], for a recording. That has every tick of every body, so the position needs
    /// no carrier.
    pub fn pack_recorded(
        &self,
        resolver: &impl IdentityResolver,
        lists: &mut RecordedLists,
    ) -> Result<Frame, CharacterError> {
        let state = &self.core().state;
        let has_public_variables =
            state.processors.iter().any(|processor| !processor.declared.public_names.is_empty());
        if has_public_variables || !lists.summary.iter().copied().eq(summary_of_lists(state)) {
            lists.bytes = pack_lists(state, Identity::Gone, resolver)?;
            lists.summary = summary_of_lists(state).collect();
        }
        let bytes = lists.bytes.clone();
        Ok(Frame { words: pack_words(state, None), bytes, layout: Layout::Walker })
    }
}

/// The bytes of the last recorded frame. They take far longer to encode than its words, and seldom change.
#[derive(Default)]
pub struct RecordedLists {
    summary: Vec<u64>,
    bytes: Vec<u8>,
}

/// Numbers that change whenever [`pack_lists`] would give other bytes, unless only a variable has changed.
fn summary_of_lists(state: &CharacterState) -> impl Iterator<Item = u64> {
    let impacts = &state.impacts;
    let impulses =
        impacts.recent.iter().map(|impact| impact.impulse.length_squared().to_bits().into());
    let counts = [
        state.modifiers.len(),
        state.sources.len(),
        impacts.count.into(),
        state.throw_count.into(),
    ];
    let ids = (state.modifiers.iter().copied())
        .chain(state.source_ids())
        .chain(state.processor_ids())
        .chain([state.seat, state.load.map(|load| load.node)].map(Option::unwrap_or_default));
    counts.into_iter().map(|count| count as u64).chain(ids.map(|id| id.0)).chain(impulses)
}

/// The bytes of a public frame.
fn pack_lists(
    state: &CharacterState,
    carrier: Identity,
    resolver: &impl IdentityResolver,
) -> Result<Vec<u8>, CharacterError> {
    // The lists are sent as an otherwise empty state, which reuses the saved format.
    let lists = CharacterState {
        seat: state.seat,
        load: state.load,
        throw_count: state.throw_count,
        modifiers: state.modifiers.clone(),
        sources: state.sources.clone(),
        processors: state.processors.iter().map(without_private_variables).collect(),
        // The age would change the bytes on every tick.
        impacts: ImpactLog { age: 0.0, ..state.impacts.clone() },
        ..CharacterState::default()
    };
    lists.encode(postcard::to_stdvec(&carrier).unwrap_or_default(), resolver)
}

/// Splits a public frame's bytes into the identity of the carrier and the encoded lists.
pub(super) fn split_bytes(frame: &Frame) -> Result<(Identity, &[u8]), CharacterError> {
    postcard::take_from_bytes(&frame.bytes).map_err(|_| CharacterError::Damaged)
}

fn without_private_variables(processor: &ActiveProcessor) -> ActiveProcessor {
    let mut variables = Variables::default();
    for (name, value) in processor.variables.iter() {
        if processor.declared.public_names.iter().any(|public_name| public_name == name) {
            variables.declare(name, value.clone());
        }
    }
    ActiveProcessor { variables, ..processor.clone() }
}
