//! What other players are told of a character: enough to draw it, animate it and play its sounds.
//!
//! A public frame has two parts:
//!
//! - Its words are a quantised [`PublicCharacterState`], which changes on most ticks.
//! - Its bytes name the carrier, the seat, the sources and the processors with their public variables,
//!   and list the latest impacts. These seldom change, so a snapshot seldom has to send them.
//!
//! To replicate another number or flag, add it to [`PublicCharacterState`], to its `of`, `pack` and
//! `unpack`, and to `take_public_state` in [`super::observer`]. A number that should blend between two
//! snapshots also goes in `interpolate`. Then raise `ns_net::PROTOCOL`.

use glam::{Quat, Vec3};
use ns_core::Variables;
use ns_net::Frame;
use ns_net::quantize::Scale;

use crate::orientation::wrap_angle;
use crate::settings::MAX_HEIGHT;
use crate::{
    ActiveProcessor, Character, CharacterError, CharacterState, EventCounts, Identity,
    IdentityResolver, ImpactLog, LookAngles, StateReference,
};

const POSITION: Scale = Scale(512.0);
const VELOCITY: Scale = Scale(16.0);
const ANGLE: Scale = Scale::angle(12);
const ROTATION: Scale = Scale(4096.0);

/// The words of a public frame, unpacked.
#[derive(Clone, Copy, Debug)]
pub(super) struct PublicCharacterState {
    /// The position of the feet. With a carrier, this and the two yaws are in the carrier's space.
    pub position: Vec3,
    pub look: LookAngles,
    pub facing: f32,
    /// The velocity without the platform's or the seat's part.
    pub own_velocity: Vec3,
    pub platform_velocity: Vec3,
    pub flags: PublicFlags,
    pub event_counts: EventCounts,
    pub height: Option<f32>,
    /// The reference frame of the character's orientation.
    pub frame: Quat,
    /// With a carrier: the position in the world, for a peer that does not have that carrier.
    pub fallback_position: Vec3,
    /// With a carrier: its yaw, for such a peer.
    pub fallback_yaw: f32,
}

/// The flags of a public state, which share one word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PublicFlags {
    pub is_grounded: bool,
    pub is_crouching: bool,
    pub is_on_ledge: bool,
    pub is_crushed: bool,
    pub has_carrier: bool,
    pub is_active: bool,
    pub is_input_enabled: bool,
}

impl PublicFlags {
    fn pack(self) -> i32 {
        i32::from(self.is_grounded)
            | i32::from(self.is_crouching) << 1
            | i32::from(self.is_on_ledge) << 2
            | i32::from(self.is_crushed) << 3
            | i32::from(self.has_carrier) << 4
            | i32::from(self.is_active) << 5
            | i32::from(self.is_input_enabled) << 6
    }

    fn unpack(word: i32) -> Self {
        let bit = |index: u32| (word >> index) & 1 == 1;
        Self {
            is_grounded: bit(0),
            is_crouching: bit(1),
            is_on_ledge: bit(2),
            is_crushed: bit(3),
            has_carrier: bit(4),
            is_active: bit(5),
            is_input_enabled: bit(6),
        }
    }
}

impl PublicCharacterState {
    fn of(state: &CharacterState) -> Self {
        let CharacterState { data, orientation, .. } = state;
        let mut position = data.target_position;
        let mut fallback_position = Vec3::ZERO;
        let mut carrier_yaw = 0.0;
        if let Some(carrier) = state.carrier {
            fallback_position = position;
            position = carrier.pose.inverse().transform_point3(position);
            carrier_yaw = carrier.yaw(orientation.up);
        }
        let is_seated = state.seat.is_some();
        let platform_velocity = if is_seated { data.real_velocity } else { data.platform_velocity };
        let look_yaw = wrap_angle(orientation.look.yaw - carrier_yaw);
        Self {
            position,
            look: LookAngles { yaw: look_yaw, pitch: orientation.look.pitch },
            facing: wrap_angle(orientation.facing - carrier_yaw),
            own_velocity: data.real_velocity - platform_velocity,
            platform_velocity,
            flags: PublicFlags {
                is_grounded: data.ground.is_some(),
                is_crouching: data.is_crouching,
                is_on_ledge: data.is_on_ledge,
                is_crushed: data.is_crushed,
                has_carrier: state.carrier.is_some(),
                is_active: state.is_active,
                is_input_enabled: state.is_input_enabled,
            },
            event_counts: state.event_counts,
            height: state.height,
            frame: orientation.frame,
            fallback_position,
            fallback_yaw: carrier_yaw,
        }
    }

    /// The words that change most often come first. The facing is sent as its difference from the
    /// look's yaw, which is zero in first person.
    fn pack(&self) -> Vec<i32> {
        let [x, y, z] = POSITION.pack_vector(self.position);
        let [velocity_x, velocity_y, velocity_z] = VELOCITY.pack_vector(self.own_velocity);
        let yaw = ANGLE.pack(self.look.yaw);
        let pitch = ANGLE.pack(self.look.pitch);
        let facing_offset = ANGLE.pack(self.facing) - yaw;
        [x, z, velocity_x, velocity_z, yaw, pitch, y, velocity_y, facing_offset]
            .into_iter()
            .chain([self.flags.pack(), VELOCITY.pack(self.event_counts.landing_speed)])
            .chain(self.event_counts.counts().map(i32::from))
            .chain([self.height.map_or(0, |height| POSITION.pack(height))])
            .chain(ROTATION.pack_rotation(self.frame))
            .chain(VELOCITY.pack_vector(self.platform_velocity))
            .chain(POSITION.pack_vector(self.fallback_position))
            .chain([ANGLE.pack(self.fallback_yaw)])
            .collect()
    }

    pub fn unpack(frame: &Frame) -> Self {
        let mut words = WordReader { frame, next: 0 };
        let [x, z, velocity_x, velocity_z, yaw, pitch, y, velocity_y, facing_offset] = words.take();
        let [flags, landing_speed] = words.take();
        let [jumps, take_offs, landings, crushes, teleports] = words.take().map(|word| word as u8);
        let [height] = words.take();
        let reference_frame = words.take();
        let platform_velocity = words.take();
        let fallback_position = words.take();
        let [fallback_yaw] = words.take();

        let height = POSITION.unpack(height).min(MAX_HEIGHT);
        Self {
            position: POSITION.unpack_vector([x, y, z]),
            look: LookAngles { yaw: ANGLE.unpack(yaw), pitch: ANGLE.unpack(pitch) },
            facing: ANGLE.unpack(facing_offset.wrapping_add(yaw)),
            own_velocity: VELOCITY.unpack_vector([velocity_x, velocity_y, velocity_z]),
            platform_velocity: VELOCITY.unpack_vector(platform_velocity),
            flags: PublicFlags::unpack(flags),
            event_counts: EventCounts {
                jumps,
                take_offs,
                landings,
                crushes,
                teleports,
                landing_speed: VELOCITY.unpack(landing_speed),
                forced_turns: 0,
            },
            height: (height > 0.0).then_some(height),
            frame: ROTATION.unpack_rotation(reference_frame),
            fallback_position: POSITION.unpack_vector(fallback_position),
            fallback_yaw: ANGLE.unpack(fallback_yaw),
        }
    }
}

/// Reads a frame's words in order. Words past the frame's end are zero.
struct WordReader<'a> {
    frame: &'a Frame,
    next: usize,
}

impl WordReader<'_> {
    fn take<const N: usize>(&mut self) -> [i32; N] {
        let words = self.frame.words_at(self.next);
        self.next += N;
        words
    }
}

impl Character {
    /// Encodes what every client is told of the character.
    pub fn pack_public(&self, resolver: &impl IdentityResolver) -> Result<Frame, CharacterError> {
        let state = &self.core().state;
        let carrier = match state.carrier {
            Some(carrier) => resolver.identify(StateReference::Body(carrier.body)).ok(),
            None => None,
        };
        let carrier_bytes =
            postcard::to_stdvec(&carrier.unwrap_or(Identity::Gone)).unwrap_or_default();
        // The lists are sent as an otherwise empty state, which reuses the saved format.
        let lists = CharacterState {
            seat: state.seat,
            modifiers: state.modifiers.clone(),
            sources: state.sources.clone(),
            processors: state.processors.iter().map(without_private_variables).collect(),
            // The age would change the bytes on every tick.
            impacts: ImpactLog { age: 0.0, ..state.impacts.clone() },
            ..CharacterState::default()
        };
        let bytes = lists.encode(carrier_bytes, resolver)?;
        Ok(Frame { words: PublicCharacterState::of(state).pack(), bytes })
    }
}

/// Splits a public frame's bytes into the identity of the carrier and the encoded lists.
pub(super) fn split_bytes(frame: &Frame) -> Result<(Identity, &[u8]), CharacterError> {
    postcard::take_from_bytes(&frame.bytes).map_err(|_| CharacterError::Damaged)
}

fn without_private_variables(processor: &ActiveProcessor) -> ActiveProcessor {
    let mut variables = Variables::default();
    for (name, value) in processor.variables.iter() {
        if processor.public_names.iter().any(|public_name| public_name == name) {
            variables.declare(name, value.clone());
        }
    }
    ActiveProcessor { variables, ..processor.clone() }
}
