//! Saving and loading a character's state as bytes.
//!
//! The bytes are an [`Envelope`] with the tag `NKCC`. Its payload is a list of [`Identity`]s and then
//! the state, both in `postcard` encoding.
//!
//! A state refers to bodies, nodes and resources by ids, which mean nothing outside one run of the
//! game. So saving replaces each id with the index of an identity, such as a node's path. Loading
//! looks each identity up again. Network frames use the same encoding, without the envelope.

use ns_collision::BodyId;
use ns_core::{Envelope, EnvelopeError, ObjectId, Variables};
use serde::{Deserialize, Serialize};

use crate::character::ReplayWindow;
use crate::error::is_valid_position;
use crate::settings::MAX_HEIGHT;
use crate::{ActiveProcessor, Character, CharacterError, CharacterHost, CharacterState};

const ENVELOPE: Envelope = Envelope::Tagged(b"NKCC");
const VERSION: u8 = 2;
/// A state with a larger number than this is refused. No character can reach such a state, and a move
/// from it could overflow.
const MAX_NUMBER: f32 = 1e14;

/// Something outside the character that its state refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateReference {
    /// A body that the character has touched.
    Body(BodyId),
    /// A provider, a modifier or a seat.
    Object(ObjectId),
    /// A processor, and the provider or modifier that brought it.
    Processor(ObjectId, Option<ObjectId>),
}

impl StateReference {
    /// The number in the reference's id.
    fn number(self) -> u64 {
        match self {
            Self::Body(body) => body.0,
            Self::Object(id) | Self::Processor(id, _) => id.0,
        }
    }

    /// Bodies and objects are numbered separately, so one number may stand for one of each.
    fn is_body(self) -> bool {
        matches!(self, Self::Body(_))
    }
}

/// How to find something again in another run, or on another peer. Saved states store each variant by
/// its position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Identity {
    /// The node at this path.
    Node(String),
    /// The resource at this path.
    Resource(String),
    /// A stock processor that was made in code, as the text of its settings.
    Stock(String),
    /// A processor in a list. It is found again even after others have been added, removed or moved.
    Listed {
        /// The path of the provider whose list it is in, or `None` for the character's own list.
        provider: Option<String>,
        /// The processor's script or class.
        kind: String,
        /// How many processors of that kind come before it in the list.
        number: u32,
    },
    /// A body with no node of its own, which can be found in this run only.
    Body(u64),
    /// Something that was already gone when the state was saved.
    Gone,
}

/// Turns ids into identities and back. Each error is a message for the game's author.
pub trait IdentityResolver {
    /// The identity of something that a state refers to.
    fn identify(&self, reference: StateReference) -> Result<Identity, String>;

    /// The body with this identity, if it exists.
    fn find_body(&self, identity: &Identity) -> Option<BodyId>;

    /// The provider, processor or seat with this identity, if it exists. Several stock modifiers may
    /// have the same identity, so `taken` lists the objects that this state has found already.
    fn find_object(
        &self,
        identity: &Identity,
        taken: &[ObjectId],
    ) -> Result<Option<ObjectId>, String>;
}

impl Character {
    /// The whole state as bytes, with the inputs.
    pub fn save(&self, resolver: &impl IdentityResolver) -> Result<Vec<u8>, CharacterError> {
        if self.is_busy() {
            return Err(CharacterError::Busy("save_state"));
        }
        let state = self.core().state.clone();
        Ok(ENVELOPE.wrap(VERSION, &state.encode(Vec::new(), resolver)?))
    }

    /// Checks that `bytes` are a state that [`Self::load`] can read.
    pub fn check_saved(bytes: &[u8]) -> Result<(), CharacterError> {
        let (identities, mut state) = read_payload(&open(bytes)?)?;
        let is_listed = |reference: StateReference| reference.number() < identities.len() as u64;
        state.map_references(|it| if is_listed(it) { Ok(0) } else { Err(CharacterError::Damaged) })
    }

    /// Replaces the whole state, with no callback and no event. After an error nothing has changed.
    pub fn load(&self, bytes: &[u8], host: &impl CharacterHost) -> Result<(), CharacterError> {
        if self.is_busy() {
            return Err(CharacterError::Busy("load_state"));
        }
        let state = self.decode(&open(bytes)?, host)?;
        let core = &mut *self.core_mut();

        // Until this tick ends, each move up to the latest one that has been made is a replay.
        let tick = host.tick();
        let end_move = match core.replay {
            Some(replay) if replay.tick == tick => replay.end_move.max(core.state.move_count),
            _ => core.state.move_count,
        };
        core.replay = Some(ReplayWindow { tick, end_move });
        core.render.snap_to(state.data.target_position);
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
        let result = self.core_mut().state.map_references(|reference| {
            let is_old = !reference.is_body() && reference.number() == old.0;
            Ok(if is_old { new.0 } else { reference.number() })
        });
        result.is_ok()
    }

    /// Reads what [`CharacterState::encode`] wrote, and gives the state this run's ids.
    pub(crate) fn decode(
        &self,
        bytes: &[u8],
        host: &impl CharacterHost,
    ) -> Result<CharacterState, CharacterError> {
        let (identities, mut state) = read_payload(bytes)?;
        state.resolve_identities(&identities, host)?;
        state.remove_missing_objects();
        for processor in &mut state.processors {
            *processor = self.restore_processor(processor, host);
        }
        Ok(state)
    }

    /// A full entry for a saved processor, of which only the id, the source and the variables were
    /// stored. Its script may have changed since, so it keeps only the values that it still declares.
    fn restore_processor(
        &self,
        saved: &ActiveProcessor,
        host: &impl CharacterHost,
    ) -> ActiveProcessor {
        let is_alike =
            |present: &&ActiveProcessor| have_same_names(&present.variables, &saved.variables);
        // If every value will be overwritten, the script need not be asked for its defaults.
        let present = self.core().state.processor(saved.id).filter(is_alike).cloned();
        let mut restored =
            present.unwrap_or_else(|| self.new_active_processor(host, saved.id, None));
        restored.variables.copy_values_from(&saved.variables);
        restored.source = saved.source;
        restored
    }
}

/// The payload of a saved state, in the newest version of the format.
fn open(bytes: &[u8]) -> Result<Vec<u8>, CharacterError> {
    match ENVELOPE.open(bytes, 1..=VERSION) {
        Ok((1, payload)) => migrate_from_version_1(payload),
        Ok((_, payload)) => Ok(payload.to_vec()),
        Err(EnvelopeError::UnknownVersion { version, is_intact: true }) if version > VERSION => {
            Err(CharacterError::NewerFormat { found: version, known: VERSION })
        }
        Err(_) => Err(CharacterError::Damaged),
    }
}

/// Reads what [`CharacterState::encode`] wrote. The state's ids are still indices into the identities.
fn read_payload(payload: &[u8]) -> Result<(Vec<Identity>, CharacterState), CharacterError> {
    match postcard::take_from_bytes::<(Vec<Identity>, CharacterState)>(payload) {
        Ok(((identities, state), [])) if state.is_valid() => Ok((identities, state)),
        _ => Err(CharacterError::Damaged),
    }
}

fn have_same_names(a: &Variables, b: &Variables) -> bool {
    a.iter().map(|(name, _)| name).eq(b.iter().map(|(name, _)| name))
}

/// Version 2 has added fields to the end of the state. This appends their defaults.
fn migrate_from_version_1(payload: &[u8]) -> Result<Vec<u8>, CharacterError> {
    let new = CharacterState::default();
    let added = (
        new.impacts,
        new.is_knocked_back,
        new.shift_before_hit,
        new.is_turned_by_area,
        new.traversal,
        new.load,
        new.throw_count,
    );
    postcard::to_extend(&added, payload.to_vec()).map_err(|_| CharacterError::Damaged)
}

impl CharacterState {
    /// Appends the list of identities and the state to `prefix`.
    pub(crate) fn encode(
        mut self,
        prefix: Vec<u8>,
        resolver: &impl IdentityResolver,
    ) -> Result<Vec<u8>, CharacterError> {
        let mut identities = Vec::new();
        // What each of the identities stands for.
        let mut keys = Vec::new();
        self.map_references(|reference| {
            let key = (reference.is_body(), reference.number());
            if let Some(index) = keys.iter().position(|known| *known == key) {
                return Ok(index as u64);
            }
            identities.push(resolver.identify(reference).map_err(CharacterError::Unsavable)?);
            keys.push(key);
            Ok(keys.len() as u64 - 1)
        })?;
        postcard::to_extend(&(identities, self), prefix)
            .map_err(|error| CharacterError::Unsavable(error.to_string()))
    }

    /// Replaces each index into `identities` with an id. Whatever no longer exists gets the id zero.
    fn resolve_identities(
        &mut self,
        identities: &[Identity],
        resolver: &impl IdentityResolver,
    ) -> Result<(), CharacterError> {
        let mut resolved: Vec<Option<ObjectId>> = vec![None; identities.len()];
        let mut taken = Vec::new();
        self.map_references(|reference| {
            let index = reference.number() as usize;
            let identity = identities.get(index).ok_or(CharacterError::Damaged)?;
            if reference.is_body() {
                return Ok(resolver.find_body(identity).unwrap_or_default().0);
            }
            if let Some(id) = resolved[index] {
                return Ok(id.0);
            }
            let found =
                resolver.find_object(identity, &taken).map_err(CharacterError::Unresolved)?;
            taken.extend(found);
            let id = found.unwrap_or_default();
            resolved[index] = Some(id);
            Ok(id.0)
        })
    }

    /// Drops the processors and sources that no longer exist, as if they had just been freed. It also
    /// drops any processor that is listed twice.
    fn remove_missing_objects(&mut self) {
        let missing = ObjectId::default();
        let mut seen = Vec::new();
        self.processors.retain(|processor| {
            let is_kept = processor.id != missing && !seen.contains(&processor.id);
            seen.push(processor.id);
            is_kept
        });
        self.sources.retain(|source| source.id != missing);
        self.load.take_if(|load| load.node == missing);
    }

    /// Replaces the number in every id with the one that `map` returns for it.
    fn map_references(
        &mut self,
        mut map: impl FnMut(StateReference) -> Result<u64, CharacterError>,
    ) -> Result<(), CharacterError> {
        let sources = self.sources.iter_mut().map(|source| &mut source.id);
        let load = self.load.as_mut().map(|load| &mut load.node);
        for id in self.modifiers.iter_mut().chain(sources).chain(&mut self.seat).chain(load) {
            id.0 = map(StateReference::Object(*id))?;
        }
        for processor in &mut self.processors {
            processor.id.0 = map(StateReference::Processor(processor.id, processor.source))?;
            if let Some(source) = &mut processor.source {
                source.0 = map(StateReference::Object(*source))?;
            }
        }
        // Bodies come last because they change most often. A change shifts all later identities, and
        // a snapshot would have to send those again.
        let impacts = self.impacts.recent.iter_mut().map(|impact| &mut impact.body);
        let ground = self.data.ground.as_mut().map(|ground| &mut ground.body);
        let carrier = self.carrier.as_mut().map(|carrier| &mut carrier.body);
        let hits = self.data.hits.iter_mut().map(|hit| &mut hit.body);
        let anchor = &mut self.traversal.anchor;
        for body in impacts.chain(anchor).chain(ground).chain(carrier).chain(hits) {
            body.0 = map(StateReference::Body(*body))?;
        }
        Ok(())
    }

    /// Whether a move can work with every value of a decoded state.
    fn is_valid(&self) -> bool {
        let is_valid_ground = self
            .data
            .ground
            .is_none_or(|ground| ground.normal.is_normalized() && ground.body_pose.is_finite());
        self.has_only_bounded_numbers()
            && is_valid_position(self.data.target_position)
            && self.height.is_none_or(|height| (0.0..=MAX_HEIGHT).contains(&height))
            && self.home_up.is_normalized()
            && self.orientation.up.is_normalized()
            && self.orientation.frame.is_normalized()
            && is_valid_ground
            && self.traversal.is_valid(MAX_NUMBER)
            && self.load.is_none_or(|load| (0.0..=1.0).contains(&load.speed_factor))
            && self.carrier.is_none_or(|carrier| carrier.pose.is_finite())
            && self.input.named.iter().all(|(_, value)| value.is_finite())
    }

    fn has_only_bounded_numbers(&self) -> bool {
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
            pending.displacement,
            self.shift_before_hit,
        ];
        let numbers = [
            orientation.facing,
            orientation.look.pitch,
            orientation.look.yaw,
            data.delta,
            data.kinematic_speed,
            data.air_time,
            self.event_counts.landing_speed,
            self.impacts.age,
        ];
        let optional_numbers = [input.speed, data.input_speed, data.buffered_jump_age];
        let is_bounded = |number: f32| number.abs() <= MAX_NUMBER;
        let mut vectors = vectors
            .into_iter()
            .chain(data.hits.iter().flat_map(|hit| [hit.point, hit.normal]))
            .chain(data.ground.map(|ground| ground.point))
            .chain(self.impacts.recent.iter().map(|impact| impact.impulse));
        vectors.all(|vector| vector.to_array().into_iter().all(is_bounded))
            && numbers.into_iter().all(is_bounded)
            && optional_numbers.into_iter().flatten().all(is_bounded)
            && pending.written_velocity.into_iter().flatten().all(is_bounded)
    }
}
