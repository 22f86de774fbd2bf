//! The character, as its host holds it.

use std::cell::{Cell, Ref, RefCell, RefMut};

use ns_collision::{AreaGravity, BodyId, Capsule};
use ns_core::ObjectId;
use smallvec::SmallVec;

use crate::contact::RiderMass;
use crate::motion::{QueryCache, Slide};
use crate::moving::MoveScratch;
use crate::poses::PoseLog;
use crate::processing::StageRunner;
use crate::rest::{Rest, Sleep};
use crate::stock::StutterDetector;
use crate::view::RenderState;
use crate::{
    CharacterBodySettings, CharacterImpact, CharacterSettings, CharacterState, CharacterWorld,
};

/// Something that a move did. A replay reports none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CharacterEvent {
    /// It jumped.
    Jumped,
    /// It came to ground, at this speed into the surface.
    Landed(f32),
    /// It lost the ground, in any way but a teleport.
    LeftGround,
    /// A provider or a modifier began to act on it.
    SourceStarted(ObjectId),
    /// A provider or a modifier ceased to.
    SourceStopped(ObjectId),
    /// It was caught in a space that is too small for it.
    Crushed,
    /// A rigid body ran into it.
    HitBy(CharacterImpact),
    /// It was put somewhere.
    Teleported,
    /// The body that it rides moves in jerks, as one does that is moved outside the physics tick.
    PlatformStutters(BodyId),
}

/// The part of a character that native code works on. No method of it runs a script.
pub struct CharacterCore {
    /// The character's own settings.
    pub settings: CharacterSettings,
    /// Those of its body in the engine.
    pub body: CharacterBodySettings,
    /// Whether anything controls it. If not, its inputs are neutral.
    pub is_controlled: bool,
    /// All that is saved.
    pub state: CharacterState,
    /// What has happened since the host last emptied this list.
    pub events: Vec<CharacterEvent>,
    /// The past tick that this move repeats.
    pub(crate) replayed_tick: Option<u64>,
    /// The tick on which a state was last loaded, and how many moves had been made by then.
    pub(crate) rewound: Option<(u64, u64)>,
    pub(crate) query_cache: QueryCache,
    pub(crate) scratch: MoveScratch,
    /// How the latest part of the sweep went. It is too large to clear with the trail.
    pub(crate) slide: Slide,
    pub(crate) rider: Option<RiderMass>,
    pub(crate) rest: Rest,
    pub(crate) view: RenderState,
    pub(crate) poses: PoseLog,
    pub(crate) stutter_detector: StutterDetector,
}

impl CharacterCore {
    /// The capsule's height at present.
    pub fn height(&self) -> f32 {
        self.state.height.unwrap_or(self.settings.height).max(2.0 * self.settings.radius)
    }

    /// What the areas round the character make of its gravity.
    pub(crate) fn area_gravity(&self, world: &dyn CharacterWorld) -> AreaGravity {
        let feet = self.state.data.target_position;
        let up = self.state.orientation.up;
        let capsule = Capsule::standing(feet, up, self.settings.radius, self.height());
        world.area_gravity(capsule, self.body.layer, self.replayed_tick)
    }

    /// Whether this move has been made before.
    pub fn is_replaying(&self) -> bool {
        self.replayed_tick.is_some()
    }

    pub(crate) fn emit(&mut self, event: CharacterEvent) {
        self.state.event_counts.add(event);
        if !self.is_replaying() {
            self.events.push(event);
        }
    }
}

impl Default for CharacterCore {
    fn default() -> Self {
        Self {
            settings: CharacterSettings::default(),
            body: CharacterBodySettings::default(),
            is_controlled: true,
            state: CharacterState::default(),
            events: Vec::new(),
            replayed_tick: None,
            rewound: None,
            query_cache: QueryCache::default(),
            scratch: MoveScratch::default(),
            slide: Slide::default(),
            rider: None,
            rest: Rest::default(),
            view: RenderState::default(),
            poses: PoseLog::default(),
            stutter_detector: StutterDetector::default(),
        }
    }
}

/// A character. Its methods may be called from the scripts that they run.
#[derive(Default)]
pub struct Character {
    core: RefCell<CharacterCore>,
    pub(crate) processing: RefCell<StageRunner>,
    pub(crate) is_moving: Cell<bool>,
    /// Lent to the host to fill, and kept so that a move allocates nothing.
    pub(crate) spare_list: Cell<Vec<ObjectId>>,
    pub(crate) sleep: Cell<Option<Sleep>>,
}

impl Character {
    /// Settings and state, to read. Let go before a script runs.
    pub fn core(&self) -> Ref<'_, CharacterCore> {
        self.core.borrow()
    }

    /// Settings and state, to change, which wakes the character. Let go before a script runs.
    pub fn core_mut(&self) -> RefMut<'_, CharacterCore> {
        self.sleep.set(None);
        self.core_unwoken()
    }

    /// The same, for what no move depends on.
    pub(crate) fn core_unwoken(&self) -> RefMut<'_, CharacterCore> {
        self.core.borrow_mut()
    }

    /// What has happened since the last call.
    pub fn take_events(&self) -> SmallVec<[CharacterEvent; 4]> {
        self.core_unwoken().events.drain(..).collect()
    }

    /// Whether a move, a stage or a processor's callback is under way.
    pub fn is_busy(&self) -> bool {
        self.is_moving.get() || !self.processing.borrow().is_idle()
    }
}
