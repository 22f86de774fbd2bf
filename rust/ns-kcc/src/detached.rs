//! A move on another thread.
//!
//! A character with only stock processors needs no host for its move, only a world. So its core can be
//! handed to another thread, as a [`DetachedCharacter`]. The world there cannot ask the engine, and may
//! find in the middle of the move that it cannot answer. So the move can be undone.

use std::cell::{Cell, RefCell};
use std::mem::take;

use crate::contact::RiderMass;
use crate::step::MoveHost;
use crate::stock::StutterDetector;
use crate::view::RenderState;
use crate::{Character, CharacterCore, CharacterHost, CharacterState, CharacterWorld, Hook};

/// Carries a character's core to another thread and back. Keep it from move to move, for its memory.
#[derive(Default)]
pub struct DetachedCharacter {
    core: Option<Box<CharacterCore>>,
    is_asleep: bool,
    settings_revision: u64,
    list_revision: u64,
    backup: MoveBackup,
}

/// What a move with only stock processors can change, apart from caches.
#[derive(Default)]
struct MoveBackup {
    /// Its processors and its named inputs are left out, since such a move does not change them.
    state: CharacterState,
    event_count: usize,
    rider: Option<RiderMass>,
    render: RenderState,
    stutter_detector: StutterDetector,
}

impl Character {
    /// Returns whether the next move needs nothing of `host` but its world, as long as it touches no
    /// provider. If so, this readies `detached` for that move. Scripts may run.
    pub fn prepare_detaching(
        &self,
        host: &impl CharacterHost,
        detached: &mut DetachedCharacter,
    ) -> bool {
        detached.list_revision = host.list_revision();
        detached.settings_revision = host.settings_revision();
        self.core().has_plan_for(detached.settings_revision) && self.has_only_own_processors(host)
    }

    /// Whether the character has had only stock processors and no sources in its last move, and is neither
    /// seated nor inactive. A character that fails this cannot be detached.
    pub fn is_self_contained(&self) -> bool {
        let core = self.core();
        core.plan.is_some() && core.state.is_solid() && !self.has_sources() && !self.is_busy()
    }

    /// Hands the core to `detached`, unless a script has changed the processors since
    /// [`Self::prepare_detaching`]. Call no other method until [`Self::reattach`].
    pub fn detach(&self, detached: &mut DetachedCharacter) -> bool {
        let can_detach =
            self.is_self_contained() && self.core().has_plan_for(detached.settings_revision);
        if can_detach {
            detached.core = self.core.take();
            detached.is_asleep = self.is_asleep.get();
        }
        can_detach
    }

    /// Takes the core back.
    pub fn reattach(&self, detached: &mut DetachedCharacter) {
        self.core.replace(detached.core.take());
        self.is_asleep.set(detached.is_asleep);
    }

    /// Takes back the move that `detached` has made. Call it after [`Self::reattach`].
    pub fn undo_detached_move(&self, detached: &mut DetachedCharacter) {
        detached.backup.restore(&mut self.core_mut());
    }
}

impl DetachedCharacter {
    /// Makes one move, as [`Character::step`] does. `delta` must be within that method's limits.
    pub fn step(&mut self, world: &dyn CharacterWorld, delta: f32) {
        let Some(core) = &mut self.core else { return };
        self.backup.save(core);
        let character = Character {
            core: RefCell::new(self.core.take()),
            runner: RefCell::default(),
            is_moving: Cell::new(false),
            is_asleep: Cell::new(self.is_asleep),
        };
        let Self { settings_revision, list_revision, .. } = *self;
        let lent = LentCore { character, owner: self };
        lent.character.make_move(&PlanHost { world, settings_revision, list_revision }, delta);
    }

    /// The core, while it is detached.
    pub fn core(&self) -> Option<&CharacterCore> {
        self.core.as_deref()
    }
}

/// Gives the core back when it is dropped, so that not even a panic in a move can lose it.
struct LentCore<'a> {
    character: Character,
    owner: &'a mut DetachedCharacter,
}

impl Drop for LentCore<'_> {
    fn drop(&mut self) {
        self.owner.core = self.character.core.take();
        self.owner.is_asleep = self.character.is_asleep.get();
    }
}

impl MoveBackup {
    fn save(&mut self, core: &mut CharacterCore) {
        // The lists are taken out of the state while it is cloned, so that this allocates nothing.
        let processors = take(&mut core.state.processors);
        let named_inputs = take(&mut core.state.input.named);
        let hits = take(&mut core.state.data.hits);
        let mut saved_hits = take(&mut self.state.data.hits);
        saved_hits.clone_from(&hits);
        self.state = core.state.clone();
        self.state.data.hits = saved_hits;
        core.state.processors = processors;
        core.state.input.named = named_inputs;
        core.state.data.hits = hits;

        self.event_count = core.events.len();
        self.rider = core.rider;
        self.render = core.render.clone();
        self.stutter_detector = core.stutter_detector;
    }

    fn restore(&mut self, core: &mut CharacterCore) {
        let processors = take(&mut core.state.processors);
        let named_inputs = take(&mut core.state.input.named);
        core.state = self.state.clone();
        core.state.processors = processors;
        core.state.input.named = named_inputs;

        core.events.truncate(self.event_count);
        core.rider = self.rider;
        core.render = self.render.clone();
        core.stutter_detector = self.stutter_detector;
        core.rest.forget();
    }
}

/// The host of a character whose processors are all in its plan, and stay as they are.
struct PlanHost<'a> {
    world: &'a dyn CharacterWorld,
    settings_revision: u64,
    list_revision: u64,
}

impl MoveHost for PlanHost<'_> {
    fn world(&self) -> &dyn CharacterWorld {
        self.world
    }

    fn revision_of_settings(&self) -> u64 {
        self.settings_revision
    }

    fn revision_of_list(&self) -> u64 {
        self.list_revision
    }

    fn update_processors(&self, _character: &Character, _has_new_hits: bool) {}

    fn has_sources_or_scripts(&self, _character: &Character) -> bool {
        false
    }

    fn run_unplanned(&self, _character: &Character, _hook: &Hook) {}
}
