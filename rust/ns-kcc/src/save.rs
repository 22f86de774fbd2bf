//! A character's state as bytes.
//!
//! The format is `NKCC`, one byte of version, the state in `postcard` encoding, and a checksum of
//! all that. Ids mean nothing outside one run, so each is replaced by its place in a list of
//! [`Identity`]s that comes first.

use ns_collision::BodyId;
use ns_core::{Envelope, EnvelopeError, ObjectId, Variables};
use serde::{Deserialize, Serialize};

use crate::error::is_position;
use crate::settings::GREATEST_HEIGHT;
use crate::{ActiveProcessor, Character, CharacterError, CharacterHost, CharacterState};

const ENVELOPE: Envelope = Envelope::Tagged(b"NKCC");
const VERSION: u8 = 2;
/// No value of a state that a character can reach is larger, so no move from it can overflow.
const GREATEST: f32 = 1e14;

/// Something that a state refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateReference {
    /// A body that was touched.
    Body(BodyId),
    /// A provider, a modifier or a seat.
    Object(ObjectId),
    /// A processor, and the interaction that brought it.
    Processor(ObjectId, Option<ObjectId>),
}

/// How to find something again. Saved states name each variant by its position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Identity {
    /// The node at this path.
    Node(String),
    /// The resource at this path.
    Resource(String),
    /// A stock processor made in code, as the text of its settings.
    Stock(String),
    /// A processor in a list. It is found again after others have been added, removed or moved.
    Listed {
        /// The path of the provider, or `None` for the character's own list.
        provider: Option<String>,
        /// Its script or class.
        kind: String,
        /// How many of that kind come before it.
        number: u32,
    },
    /// A body with no node of its own, which can be found in this run only.
    Body(u64),
    /// Something that was gone when the state was saved.
    Gone,
}

/// Turns ids into identities and back. An error says what is wrong, for the game's author.
pub trait IdentityResolver {
    /// The identity of something that a state refers to.
    fn identify(&self, named: StateReference) -> Result<Identity, String>;

    /// The body with this identity, if it is there.
    fn find_body(&self, identity: &Identity) -> Option<BodyId>;

    /// The provider, processor or seat with this identity, if it is there. Several stock modifiers
    /// may have the same identity, so `taken` lists what this state has found already.
    fn find(&self, identity: &Identity, taken: &[ObjectId]) -> Result<Option<ObjectId>, String>;
}

impl Character {
    /// The whole state, inputs included.
    pub fn save(&self, names: &impl IdentityResolver) -> Result<Vec<u8>, CharacterError> {
        if self.is_busy() {
            return Err(CharacterError::Busy("save_state"));
        }
        let state = self.core().state.clone();
        Ok(ENVELOPE.wrap(VERSION, &state.encode(Vec::new(), names)?))
    }

    /// Replaces the whole state, with no callback and no event. After an error nothing has changed.
    pub fn load(
        &self,
        bytes: &[u8],
        host: &(impl CharacterHost + IdentityResolver),
    ) -> Result<(), CharacterError> {
        if self.is_busy() {
            return Err(CharacterError::Busy("load_state"));
        }
        let state = self.decode(&unwrap(bytes)?, host)?;
        let (core, now) = (&mut *self.core_mut(), host.tick());
        let moves_made =
            core.rewound.filter(|(tick, _)| *tick == now).map_or(0, |(_, moves)| moves);
        core.rewound = Some((now, moves_made.max(core.state.moves)));
        core.view.jump_to(state.data.target_position);
        core.state = state;
        core.rider = None;
        Ok(())
    }

    /// Puts the processor `new` in the place of the modifier `old`, with no callback and no event.
    /// Returns false, and does nothing, while a move or a stage is running.
    pub fn replace_modifier(&self, old: ObjectId, new: ObjectId) -> bool {
        if self.is_busy() {
            return false;
        }
        let renamed = self.core_mut().state.rename(|named| match named {
            StateReference::Body(BodyId(number)) => Ok(number),
            StateReference::Object(id) | StateReference::Processor(id, _) => {
                Ok(if id == old { new.0 } else { id.0 })
            }
        });
        renamed.is_ok()
    }

    /// The state that [`CharacterState::encode`] wrote, with this run's ids.
    pub(crate) fn decode(
        &self,
        bytes: &[u8],
        host: &(impl CharacterHost + IdentityResolver),
    ) -> Result<CharacterState, CharacterError> {
        let (identities, mut state) =
            match postcard::take_from_bytes::<(Vec<Identity>, CharacterState)>(bytes) {
                Ok((saved, [])) if saved.1.is_sound() => saved,
                _ => return Err(CharacterError::Damaged),
            };
        let mut found: Vec<Option<u64>> = vec![None; identities.len()];
        let mut taken = Vec::new();
        state.rename(|named| {
            let (StateReference::Body(BodyId(at))
            | StateReference::Object(ObjectId(at))
            | StateReference::Processor(ObjectId(at), _)) = named;
            let identity = identities.get(at as usize).ok_or(CharacterError::Damaged)?;
            if let StateReference::Body(_) = named {
                return Ok(host.find_body(identity).unwrap_or_default().0);
            }
            let id = match found[at as usize] {
                Some(id) => id,
                None => {
                    let id = host.find(identity, &taken).map_err(CharacterError::Unresolved)?;
                    taken.extend(id);
                    id.unwrap_or_default().0
                }
            };
            Ok(*found[at as usize].insert(id))
        })?;
        // What has gone since is as if it had been freed just now.
        let mut seen = vec![ObjectId::default()];
        state.processors.retain(|member| {
            let is_kept = !seen.contains(&member.id);
            seen.push(member.id);
            is_kept
        });
        for member in &mut state.processors {
            // Its script may have changed since: it keeps the saved values that it still declares.
            let present = self.core().state.member(member.id).cloned();
            let mut fresh = present
                .filter(|it| is_enough(&it.variables, &member.variables))
                .unwrap_or_else(|| self.new_member(host, member.id, None));
            fresh.variables.copy_values_from(&member.variables);
            *member = ActiveProcessor { source: member.source, ..fresh };
        }
        state.sources.retain(|interaction| interaction.subject != ObjectId::default());

        Ok(state)
    }
}

/// Whether the `saved` values leave nothing of the `present` ones, so that no default is needed.
fn is_enough(present: &Variables, saved: &Variables) -> bool {
    present.iter().map(|(name, _)| name).eq(saved.iter().map(|(name, _)| name))
}

/// What is between the header and the checksum, in the present version of the format.
fn unwrap(bytes: &[u8]) -> Result<Vec<u8>, CharacterError> {
    match ENVELOPE.open(bytes, 1..=VERSION) {
        Ok((1, payload)) => migrate_from_version_1(payload),
        Ok((_, payload)) => Ok(payload.to_vec()),
        Err(EnvelopeError::UnknownVersion { version, is_intact: true }) if version > VERSION => {
            Err(CharacterError::NewerFormat { found: version, known: VERSION })
        }
        Err(_) => Err(CharacterError::Damaged),
    }
}

/// Version 2 has added fields to the end of the state. They take their defaults.
fn migrate_from_version_1(body: &[u8]) -> Result<Vec<u8>, CharacterError> {
    let CharacterState { impacts, is_knocked_back, shift_before_hit, is_turned_by_area, .. } =
        CharacterState::default();
    let added = (impacts, is_knocked_back, shift_before_hit, is_turned_by_area);
    postcard::to_extend(&added, body.to_vec()).map_err(|_| CharacterError::Damaged)
}

impl CharacterState {
    /// Appends the identities and the state to `start`.
    pub(crate) fn encode(
        mut self,
        start: Vec<u8>,
        names: &impl IdentityResolver,
    ) -> Result<Vec<u8>, CharacterError> {
        let (mut seen, mut identities) = (Vec::new(), Vec::new());
        self.rename(|named| {
            // A body's number and an object's come from different counters.
            let key = match named {
                StateReference::Body(BodyId(number)) => (true, number),
                StateReference::Object(ObjectId(number))
                | StateReference::Processor(ObjectId(number), _) => (false, number),
            };
            let known = seen.iter().position(|it| *it == key);
            if known.is_none() {
                identities.push(names.identify(named).map_err(CharacterError::Unsavable)?);
                seen.push(key);
            }
            Ok(known.unwrap_or(seen.len() - 1) as u64)
        })?;
        postcard::to_extend(&(identities, self), start)
            .map_err(|error| CharacterError::Unsavable(error.to_string()))
    }

    /// Replaces every id with what `rename` makes of it.
    fn rename(
        &mut self,
        mut rename: impl FnMut(StateReference) -> Result<u64, CharacterError>,
    ) -> Result<(), CharacterError> {
        let subjects = self.sources.iter_mut().map(|interaction| &mut interaction.subject);
        for id in self.modifiers.iter_mut().chain(subjects).chain(&mut self.seat) {
            *id = ObjectId(rename(StateReference::Object(*id))?);
        }
        for member in &mut self.processors {
            member.id = ObjectId(rename(StateReference::Processor(member.id, member.source))?);
            if let Some(source) = &mut member.source {
                *source = ObjectId(rename(StateReference::Object(*source))?);
            }
        }
        // Bodies come last, since they change most often, and each change moves all that follows.
        let ground = self.data.ground.as_mut().map(|ground| &mut ground.body);
        let carrier = self.carrier.as_mut().map(|carrier| &mut carrier.body);
        let hitters = self.impacts.recent.iter_mut().map(|impact| &mut impact.body);
        for body in hitters
            .chain(ground)
            .chain(carrier)
            .chain(self.data.hits.iter_mut().map(|hit| &mut hit.body))
        {
            *body = BodyId(rename(StateReference::Body(*body))?);
        }
        Ok(())
    }

    /// Whether every number is one that a move can work with.
    fn is_sound(&self) -> bool {
        let Self { input, orientation, data, pending, .. } = self;
        let vectors = [
            input.direction,
            data.input_direction,
            data.gravity,
            data.kinematic_direction,
            data.kinematic_tangent,
            data.kinematic_velocity,
            data.dynamic_velocity,
            data.platform_velocity,
            data.real_velocity,
            data.base_position,
            data.desired_position,
            pending.velocity,
            pending.acceleration,
            pending.delta,
            self.shift_before_hit,
        ];
        let points = data
            .hits
            .iter()
            .flat_map(|hit| [hit.point, hit.normal])
            .chain(data.ground.map(|it| it.point))
            .chain(self.impacts.recent.iter().map(|impact| impact.impulse));
        let numbers = [
            orientation.facing,
            orientation.look.pitch,
            orientation.look.yaw,
            data.delta,
            data.kinematic_speed,
            data.air_time,
            self.event_counts.impact,
            self.impacts.age,
        ];
        let optional = [input.speed, data.input_speed, data.jump_wait];
        let mut numbers = (vectors.into_iter().chain(points).flat_map(|vector| vector.to_array()))
            .chain(numbers)
            .chain(optional.into_iter().chain(pending.written_velocity).flatten());
        numbers.all(|number| number.abs() <= GREATEST)
            && is_position(data.target_position)
            && self.height.is_none_or(|height| (0.0..=GREATEST_HEIGHT).contains(&height))
            && [orientation.up, self.home_up].iter().all(|up| up.is_normalized())
            && orientation.frame.is_normalized()
            && data.ground.is_none_or(|it| it.normal.is_normalized() && it.body_pose.is_finite())
            && self.carrier.is_none_or(|carrier| carrier.pose.is_finite())
            && input.named.iter().all(|(_, value)| value.is_finite())
    }
}
