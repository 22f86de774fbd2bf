//! Sparing a character that stands still the work of a move.
//!
//! With stock processors only, a move is a function of the state, the settings and what is near. So a
//! move that has changed nothing will change nothing again, until one of those differs.
//!
//! 1. A *resting* character compares all three with those of its last move, and leaves out the stages.
//! 2. It is *asleep* from then on, until anything borrows it to edit. Only the world is compared then.

use glam::Vec3;
use ns_collision::{AreaGravity, BodyKind};
use ns_core::ObjectId;

use crate::effects::PendingEffects;
use crate::{
    Character, CharacterBodySettings, CharacterCore, CharacterHost, CharacterInput,
    CharacterSettings, MoveData, Orientation,
};

/// All that a move reads of the character, and the numbers that stand for the rest.
#[derive(Default)]
struct Conditions {
    data: MoveData,
    input: CharacterInput,
    processors: Vec<ObjectId>,
    figures: Option<Figures>,
}

#[derive(PartialEq)]
struct Figures {
    settings: CharacterSettings,
    body: CharacterBodySettings,
    orientation: Orientation,
    home_up: Vec3,
    height: Option<f32>,
    takes_input: bool,
    gravity: Gravities,
    editions: Editions,
}

/// The strength of the world's gravity, and what areas make of it.
type Gravities = (f32, AreaGravity);

#[derive(Clone, Copy, PartialEq)]
struct Editions {
    /// Of the processors' settings.
    settings: u64,
    nearby: u64,
}

/// What the last move began with.
#[derive(Default)]
pub(crate) struct Rest {
    conditions: Conditions,
    /// That move changed nothing.
    is_resting: bool,
}

/// What can wake a character that nothing has edited.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sleep {
    delta: f32,
    gravity: Gravities,
    editions: Editions,
    lists_edition: u64,
}

impl Character {
    /// Whether its last move changed nothing, and nothing has edited it since.
    pub fn is_asleep(&self) -> bool {
        self.sleep.get().is_some()
    }

    /// Stands in for a whole move, if the character is asleep and stays so. Returns whether it did.
    pub(crate) fn sleep_on(&self, host: &impl CharacterHost, delta: f32) -> bool {
        // A processor that has been taken off its list may run a script as it is freed.
        let Some(lists_edition) = self.is_asleep().then(|| host.lists_edition()) else {
            return false;
        };
        let Some(sleep) = self.sleep.get() else { return false };
        let core = &mut *self.core_unwoken();
        core.query_cache.forget();
        let feet = core.state.data.target_position;
        let nearby = core.probe(host).surroundings(feet).edition();
        core.query_cache.forget();
        let editions = Editions { settings: host.edition(), nearby };
        let gravity = (host.gravity(), core.area_gravity(host));
        let is_same = sleep == Sleep { delta, gravity, editions, lists_edition };
        if is_same {
            (core.state.tick, core.state.moves) = (host.tick(), core.state.moves.saturating_add(1));
        }
        is_same
    }

    /// Call at the very end of a move that was left out.
    pub(crate) fn fall_asleep(&self, host: &impl CharacterHost) {
        let lists_edition = host.lists_edition();
        let core = self.core();
        let is_settled = core.view.is_settled()
            && !core.state.data.jump_requested
            && core.rewound.is_none()
            && core.events.is_empty();
        let figures = core.rest.conditions.figures.as_ref().filter(|_| is_settled);
        self.sleep.set(figures.map(|&Figures { gravity, editions, .. }| Sleep {
            delta: core.state.data.delta,
            gravity,
            editions,
            lists_edition,
        }));
    }

    /// Calls `make_move`, unless it is known to change nothing. Returns whether it did.
    pub(crate) fn move_unless_resting(
        &self,
        host: &impl CharacterHost,
        make_move: impl FnOnce(),
    ) -> bool {
        let is_still = self.core().is_still() && !self.may_interact(host);
        let Some(figures) = is_still.then(|| self.core_mut().figures(host)).flatten() else {
            self.core_mut().rest.is_resting = false;
            make_move();
            return true;
        };
        let searches = {
            let core = &mut *self.core_mut();
            if core.rest.is_resting && core.matches(&figures) {
                return false;
            }
            core.remember(figures);
            core.query_cache.searches
        };
        make_move();
        let core = &mut *self.core_mut();
        // A move that looked farther afield depends on more than the figures tell.
        core.rest.is_resting = core.query_cache.searches == searches
            && core.is_still()
            && core.scratch.bump == 0.0
            && core.figures(host).is_some_and(|figures| core.matches(&figures));
        true
    }
}

impl CharacterCore {
    fn is_still(&self) -> bool {
        let data = &self.state.data;
        data.real_velocity == Vec3::ZERO
            && data.ground.is_some()
            && !self.state.is_knocked_back
            && self.state.impacts.recent.is_empty()
            && self.state.shift_before_hit == Vec3::ZERO
            && self.state.pending == PendingEffects::default()
    }

    /// `None` near a rigid body, whose mass is not among them, and which a move may push.
    fn figures(&mut self, host: &impl CharacterHost) -> Option<Figures> {
        let feet = self.state.data.target_position;
        let mut probe = self.probe(host);
        let nearby = probe.surroundings(feet);
        let editions = Editions { settings: host.edition(), nearby: nearby.edition() };
        let is_calm = nearby.bodies().all(|body| body.kind != BodyKind::Rigid);
        is_calm.then(|| Figures {
            settings: self.settings.clone(),
            body: self.body,
            orientation: self.state.orientation,
            home_up: self.state.home_up,
            height: self.state.height,
            takes_input: self.takes_input(),
            gravity: (host.gravity(), self.area_gravity(host)),
            editions,
        })
    }

    fn remember(&mut self, figures: Figures) {
        let (state, kept) = (&self.state, &mut self.rest.conditions);
        // The lists keep their memory.
        let mut hits = std::mem::take(&mut kept.data.hits);
        hits.clone_from(&state.data.hits);
        kept.data = MoveData { hits, ..state.data };
        if kept.input != state.input {
            kept.input = state.input.clone();
        }
        kept.processors.clear();
        kept.processors.extend(state.processors.iter().map(|member| member.id));
        kept.figures = Some(figures);
    }

    fn matches(&self, figures: &Figures) -> bool {
        let (state, kept) = (&self.state, &self.rest.conditions);
        kept.figures.as_ref() == Some(figures)
            && kept.data == state.data
            && kept.input == state.input
            && state.processors.iter().map(|member| &member.id).eq(&kept.processors)
    }
}
