//! Resting and sleeping, which spare a character that stands still the work of a move.
//!
//! With only stock processors, a move is a function of the state, the settings and the geometry
//! nearby. So if a move has changed nothing, the next will change nothing either, until one of those
//! three differs. There are two levels:
//!
//! 1. A *resting* character compares all three with those of its last move. If they are the same, it
//!    leaves out the stages.
//! 2. A resting character then falls *asleep*. It no longer compares its own state and settings,
//!    because any edit of them goes through [`Character::core_mut`], which wakes it.

use glam::Vec3;
use ns_collision::{Aabb, AreaGravity, BodyKind, Nearby};
use ns_core::ObjectId;

use crate::effects::PendingEffects;
use crate::step::MoveHost;
use crate::{
    Character, CharacterBodySettings, CharacterCore, CharacterHost, CharacterInput,
    CharacterSettings, CharacterState, MoveData, Orientation, Traversal,
};

/// Remembers what the last move began with, to tell whether the next one would repeat it.
#[derive(Default)]
pub(crate) struct RestDetector {
    /// Whether that move changed nothing.
    is_resting: bool,
    data: MoveData,
    input: CharacterInput,
    processors: Vec<ObjectId>,
    conditions: Option<MoveConditions>,
    /// The host's [`crate::CharacterHost::list_revision`] when the character fell asleep.
    list_revision: u64,
    /// Where its moves look besides round the capsule, measured from the feet. On an edge, for example,
    /// they look for ground below.
    watched_bounds: Option<Aabb>,
}

impl RestDetector {
    /// Makes the next move a whole one.
    pub fn forget(&mut self) {
        self.is_resting = false;
    }
}

/// The values that a move depends on and that can be copied without allocating.
#[derive(PartialEq)]
struct MoveConditions {
    settings: CharacterSettings,
    body: CharacterBodySettings,
    orientation: Orientation,
    home_up: Vec3,
    height: Option<f32>,
    takes_input: bool,
    outside: OutsideConditions,
}

/// The values outside the character that a move depends on.
#[derive(Clone, Copy, PartialEq)]
struct OutsideConditions {
    world_gravity: f32,
    area_gravity: AreaGravity,
    /// A number that changes with the processors' settings.
    settings_revision: u64,
    /// A number that changes with the geometry near the capsule.
    nearby_revision: u64,
}

impl Character {
    /// Whether the character's last move changed nothing, and nothing has edited it since.
    pub fn is_asleep(&self) -> bool {
        self.is_asleep.get()
    }

    /// If the character is asleep and nothing round it has changed, counts a move without making it.
    /// Returns whether it did that. Otherwise the character is awake from now on.
    pub fn sleep_on(&self, host: &impl CharacterHost, delta: f32) -> bool {
        let is_asleep = !self.is_busy() && self.stay_asleep(host, delta);
        self.is_asleep.set(is_asleep);
        is_asleep
    }

    pub(crate) fn stay_asleep(&self, host: &impl MoveHost, delta: f32) -> bool {
        // Reading the revision may free a processor that was taken off its list. That one's script may
        // wake the character.
        let list_revision = self.is_asleep().then(|| host.revision_of_list());
        if !self.is_asleep() {
            return false;
        }

        let core = &mut *self.core_mut_without_waking();
        core.query_cache.invalidate();
        let outside = core.outside_conditions(host);
        core.query_cache.invalidate();
        let last_outside = core.rest.conditions.as_ref().map(|conditions| conditions.outside);
        let is_unchanged = delta == core.state.data.delta
            && list_revision == Some(core.rest.list_revision)
            && last_outside == Some(outside);
        if !is_unchanged {
            return false;
        }
        core.state.tick = host.world().tick();
        core.state.move_count = core.state.move_count.saturating_add(1);
        true
    }

    /// Puts a resting character to sleep at the end of its move, unless it has something to finish.
    pub(crate) fn try_fall_asleep(&self, host: &impl MoveHost) {
        let list_revision = host.revision_of_list();
        let core = &mut *self.core_mut();
        core.rest.list_revision = list_revision;
        let is_finished = core.render.is_settled()
            && !core.state.data.jump_requested
            && core.replay.is_none()
            && core.events.is_empty();
        self.is_asleep.set(is_finished);
    }

    /// Runs the stages of a move, unless they are known to change nothing. Returns whether they ran.
    pub(crate) fn move_unless_resting(&self, host: &impl MoveHost) -> bool {
        let may_rest = self.core().is_still() && !host.has_sources_or_scripts(self);
        let conditions = if may_rest { self.core_mut().move_conditions(host) } else { None };
        let Some(conditions) = conditions else {
            self.core_mut().rest.is_resting = false;
            self.core_mut().rest.watched_bounds = None;
            self.run_stages(host);
            return true;
        };
        if self.core().rest.is_resting && self.core().repeats_last_move(&conditions) {
            return false;
        }

        // Make the move, and see whether it changes anything.
        self.core_mut().remember_start_of_move(conditions);
        let searches_before = self.core().query_cache.search_count;
        self.run_stages(host);
        let core = &mut *self.core_mut();
        // A move that searched the world again has seen geometry that the conditions do not cover.
        let has_searched_again = core.query_cache.search_count != searches_before;
        if has_searched_again {
            core.watch_last_search();
        }
        core.rest.is_resting = !has_searched_again
            && core.is_still()
            && core.scratch.stair_offset == 0.0
            && core.move_conditions(host).is_some_and(|after| core.repeats_last_move(&after));
        true
    }
}

impl CharacterCore {
    /// Whether the character stands still on the ground, with nothing pending.
    ///
    /// Every field of the state is named here, so that a new one cannot be forgotten. A field that changes
    /// while the character stands, as a timer does, must keep it from resting, or the field would stop.
    fn is_still(&self) -> bool {
        let CharacterState {
            data,
            pending,
            impacts,
            is_knocked_back,
            shift_before_hit,
            traversal,
            load,
            // These go on while the character rests.
            move_count: _,
            tick: _,
            // `repeats_last_move` compares these.
            is_input_enabled: _,
            input: _,
            orientation: _,
            home_up: _,
            height: _,
            processors: _,
            // A character that is inactive, or has any of the others, does not try to rest.
            is_active: _,
            seat: _,
            modifiers: _,
            sources: _,
            // These change only when something that is compared does.
            carrier: _,
            event_counts: _,
            throw_count: _,
            is_turned_by_area: _,
        } = &self.state;
        data.real_velocity == Vec3::ZERO
            && data.ground.is_some()
            && !is_knocked_back
            && *traversal == Traversal::default()
            && load.is_none()
            && impacts.recent.is_empty()
            && *shift_before_hit == Vec3::ZERO
            && *pending == PendingEffects::default()
    }

    /// Returns `None` near a rigid body, where a character cannot rest. A move may push that body, and
    /// depends on its mass.
    fn move_conditions(&mut self, host: &impl MoveHost) -> Option<MoveConditions> {
        let is_rigid = |nearby: &Nearby| nearby.bodies().any(|body| body.kind == BodyKind::Rigid);
        if self.with_watched_geometry(host, is_rigid) {
            return None;
        }
        Some(MoveConditions {
            settings: self.settings.clone(),
            body: self.body,
            orientation: self.state.orientation,
            home_up: self.state.home_up,
            height: self.state.height,
            takes_input: self.takes_input(),
            outside: self.outside_conditions(host),
        })
    }

    fn outside_conditions(&mut self, host: &impl MoveHost) -> OutsideConditions {
        OutsideConditions {
            nearby_revision: self.with_watched_geometry(host, Nearby::revision),
            settings_revision: host.revision_of_settings(),
            world_gravity: host.world().gravity(),
            area_gravity: self.area_gravity(host.world()),
        }
    }

    /// Visits all the geometry that a move from here depends on.
    fn with_watched_geometry<R>(&mut self, host: &impl MoveHost, visit: fn(&Nearby) -> R) -> R {
        let feet = self.state.data.target_position;
        let bounds = self.rest.watched_bounds;
        visit(self.probe(host.world()).nearby_with(feet, bounds))
    }

    /// Makes the conditions of the next moves cover the place that this one has searched last.
    fn watch_last_search(&mut self) {
        let Some(searched) = self.query_cache.searched_bounds() else { return };
        let mut bounds = searched.translated(-self.state.data.target_position);
        if let Some(watched) = self.rest.watched_bounds {
            bounds.take_point(watched.mins);
            bounds.take_point(watched.maxs);
        }
        self.rest.watched_bounds = Some(bounds);
    }

    /// Copies what this move begins with. The lists reuse their memory, so a steady tick allocates
    /// nothing.
    fn remember_start_of_move(&mut self, conditions: MoveConditions) {
        let state = &self.state;
        let rest = &mut self.rest;
        let mut hits = std::mem::take(&mut rest.data.hits);
        hits.clone_from(&state.data.hits);
        rest.data = MoveData { hits, ..state.data };
        if rest.input != state.input {
            rest.input = state.input.clone();
        }
        rest.processors.clear();
        rest.processors.extend(state.processor_ids());
        rest.conditions = Some(conditions);
    }

    /// Whether a move from the present state would begin exactly as the remembered move did.
    fn repeats_last_move(&self, conditions: &MoveConditions) -> bool {
        let rest = &self.rest;
        rest.conditions.as_ref() == Some(conditions)
            && rest.data == self.state.data
            && rest.input == self.state.input
            && self.state.processor_ids().eq(rest.processors.iter().copied())
    }
}
