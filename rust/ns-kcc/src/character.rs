//! [`Character`], which a host holds, and [`CharacterCore`], the data inside it.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::sync::Arc;

use ns_collision::{AreaGravity, Capsule};
use smallvec::SmallVec;

use crate::contact::RiderMass;
use crate::context::MoveScratch;
use crate::motion::{QueryCache, Slide};
use crate::processing::{StagePlan, StageRunner, Trace};
use crate::rest::RestDetector;
use crate::seat::PoseLog;
use crate::stock::StutterDetector;
use crate::view::RenderState;
use crate::{
    CharacterBodySettings, CharacterEvent, CharacterSettings, CharacterState, CharacterWorld, Hook,
};

const IS_ATTACHED: &str = "no script runs while a character is detached";

/// A character.
///
/// Some of its methods run scripts, and those scripts may call any of its methods again. So the
/// methods take `&self`, and borrow the [`CharacterCore`] only between scripts.
pub struct Character {
    /// It is `None` only while a [`DetachedCharacter`](crate::DetachedCharacter) has it.
    pub(crate) core: RefCell<Option<Box<CharacterCore>>>,
    pub(crate) runner: RefCell<StageRunner>,
    pub(crate) is_moving: Cell<bool>,
    pub(crate) is_asleep: Cell<bool>,
}

impl Default for Character {
    fn default() -> Self {
        Self {
            core: RefCell::new(Some(Box::default())),
            runner: RefCell::default(),
            is_moving: Cell::default(),
            is_asleep: Cell::default(),
        }
    }
}

impl Character {
    /// Borrows the settings and the state to read them. Drop the borrow before a script runs.
    #[inline]
    pub fn core(&self) -> Ref<'_, CharacterCore> {
        Ref::map(self.core.borrow(), |core| core.as_deref().expect(IS_ATTACHED))
    }

    /// Borrows the settings and the state to change them, which wakes the character. Drop the borrow
    /// before a script runs.
    #[inline]
    pub fn core_mut(&self) -> RefMut<'_, CharacterCore> {
        self.is_asleep.set(false);
        self.core_mut_without_waking()
    }

    /// Like [`Self::core_mut`], for a change that no move depends on.
    #[inline]
    pub(crate) fn core_mut_without_waking(&self) -> RefMut<'_, CharacterCore> {
        RefMut::map(self.core.borrow_mut(), |core| core.as_deref_mut().expect(IS_ATTACHED))
    }

    /// Removes and returns the events since the last call.
    pub fn take_events(&self) -> SmallVec<[CharacterEvent; 4]> {
        self.core_mut_without_waking().events.drain(..).collect()
    }

    /// Whether a move, a stage or a processor's callback is running.
    pub fn is_busy(&self) -> bool {
        self.is_moving.get() || !self.runner.borrow().is_idle()
    }
}

/// A character's settings, state and caches. None of its methods runs a script.
#[derive(Default)]
pub struct CharacterCore {
    /// The character's own settings.
    pub settings: CharacterSettings,
    /// The settings of its body in the physics engine.
    pub body: CharacterBodySettings,
    /// Whether neither a player nor an AI controls the character. Its inputs are neutral then.
    pub has_no_controller: bool,
    /// Everything that is saved and rolled back.
    pub state: CharacterState,
    /// The events that the host has not taken yet.
    pub events: Vec<CharacterEvent>,

    /// The replay that is going on, after a load or a rollback.
    pub(crate) replay: Option<ReplayWindow>,
    /// During a move that is a replay: the past tick that it repeats.
    pub(crate) replayed_tick: Option<u64>,
    /// The stages, worked out in advance. It is `None` if the character has a source or a script.
    pub(crate) plan: Option<Arc<StagePlan>>,
    /// While the character has a source: the plan to go back to. So crossing a zone allocates nothing.
    pub(crate) suspended_plan: Option<Arc<StagePlan>>,
    pub(crate) trace: Trace,
    pub(crate) query_cache: QueryCache,
    pub(crate) scratch: MoveScratch,
    /// The slide of the latest substep. It is apart from `scratch` because it is too large to clear
    /// on every move.
    pub(crate) last_slide: Slide,
    /// The character's mass as the rigid body under it feels it.
    pub(crate) rider: Option<RiderMass>,
    pub(crate) rest: RestDetector,
    pub(crate) render: RenderState,
    pub(crate) pose_log: PoseLog,
    pub(crate) stutter_detector: StutterDetector,
}

/// Says which moves are replays, after an older state has been restored.
#[derive(Clone, Copy)]
pub(crate) struct ReplayWindow {
    /// The tick on which the state was restored. No move on a later tick is a replay.
    pub tick: u64,
    /// The replay ends when the character's move count is back at this number.
    pub end_move: u64,
}

impl CharacterCore {
    /// The capsule's present height, which a crouch makes less than the setting.
    pub fn height(&self) -> f32 {
        self.state.height.unwrap_or(self.settings.height).max(2.0 * self.settings.radius)
    }

    /// Whether a processor's script wants to run in each drawn frame.
    pub fn has_frame_callback(&self) -> bool {
        self.plan.is_none() && self.state.has_hook(&Hook::Interpolate)
    }

    /// Whether the running move is a replay of one that has been made before.
    pub fn is_replaying(&self) -> bool {
        self.replayed_tick.is_some()
    }

    /// The gravity of the areas that the capsule is in.
    pub(crate) fn area_gravity(&self, world: &dyn CharacterWorld) -> AreaGravity {
        world.area_gravity(self.capsule(), self.body.layer, self.replayed_tick)
    }

    /// The capsule, where it is now.
    pub fn capsule(&self) -> Capsule {
        let feet = self.state.data.target_position;
        Capsule::standing(feet, self.state.orientation.up, self.settings.radius, self.height())
    }

    /// Counts an event in the state. Unless this is a replay, it is also queued for the host.
    pub(crate) fn emit(&mut self, event: CharacterEvent) {
        self.state.event_counts.add(event);
        if !self.is_replaying() {
            self.events.push(event);
        }
    }
}
