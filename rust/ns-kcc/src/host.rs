//! What a character needs from the game round it.

use glam::Affine3A;
use ns_collision::{AreaGravity, BodyId, BodyKind, Capsule, Motion, Nearby, Query};
use ns_core::{ObjectId, Variables};

use crate::stock::NativeProcessor;
use crate::{BodyImpulse, Closeness, Hook, Hooks, ImpulseTiming, MassProperties, Stage};

/// The physical world. None of these methods may call back into the character.
pub trait CharacterWorld {
    /// As [`ns_collision::Scene::gather`].
    fn gather(&self, query: &Query, nearby: &mut Nearby);

    /// A body's motion on a past tick, or at present.
    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion>;

    /// What moves a body.
    fn kind(&self, body: BodyId) -> Option<BodyKind>;

    /// Whether peers are told how this body moves.
    fn is_replicated(&self, _body: BodyId) -> bool {
        false
    }

    /// The present tick.
    fn tick(&self) -> u64;

    /// The strength of the world's gravity.
    fn gravity(&self) -> f32;

    /// As [`ns_collision::Scene::area_gravity`].
    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity;

    /// Where a provider or a seat is.
    fn pose(&self, id: ObjectId) -> Option<Affine3A>;

    /// The mass of a rigid body, or of a client's copy of one that the server simulates.
    fn mass(&self, body: BodyId) -> Option<f32>;

    /// A rigid body that is simulated on this machine, and its motion with every impulse so far.
    fn rigid_body(&self, body: BodyId) -> Option<(MassProperties, Motion)>;

    /// Applies an impulse to a rigid body.
    fn apply_impulse(&self, body: BodyId, impulse: BodyImpulse, timing: ImpulseTiming);

    /// Has the engine pass a rigid body through the character in its coming step, because the
    /// character solves their contact.
    fn take_over_contact(&self, body: BodyId, closeness: Closeness);
}

/// The start or the end of an interaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum SourceChange {
    Start,
    Stop,
}

/// A stage object's turns in its stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageObjectCall {
    /// Before the processors.
    Before,
    /// After the processors, and before the post-processes.
    Execute,
    /// Last of all.
    After,
}

/// The variables that a processor declares, each with its default.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// What it keeps for each character.
    pub state: Variables,
    /// What it reads from the controller.
    pub inputs: Variables,
    /// The limits of some of those inputs, by name.
    pub input_ranges: Vec<(String, crate::InputRange)>,
    /// The names of the state that other players see.
    pub public: Vec<String>,
}

/// The processors and their providers. A method that says so may run a script, which may call any
/// method of the character.
pub trait CharacterHost: CharacterWorld {
    /// What a game can hand to the processors of a stage.
    type StageObject;

    /// Appends the character's own processors.
    fn own_processors(&self, list: &mut Vec<ObjectId>);

    /// Appends the processors of a provider, or `subject` itself if it is a processor.
    fn processors_of(&self, subject: ObjectId, list: &mut Vec<ObjectId>);

    /// Appends the providers that act on whatever touches `body`.
    fn providers_on(&self, body: BodyId, list: &mut Vec<ObjectId>);

    /// Whether a provider or a modifier is still there.
    fn exists(&self, subject: ObjectId) -> bool;

    /// Whether an interaction may start or stop now. May run a script.
    fn allows(&self, subject: ObjectId, change: SourceChange) -> bool;

    /// What a processor's script declares. May run a script.
    fn declarations(&self, processor: ObjectId) -> Declarations;

    /// Higher goes first. May run a script.
    fn priority(&self, processor: ObjectId) -> f32;

    /// Hands over a processor's native part, if it has one.
    fn with_stock<R>(
        &self,
        processor: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R>;

    /// A number that changes whenever the settings or the script of one of this character's processors do.
    fn edition(&self) -> u64;

    /// A number that changes whenever [`Self::own_processors`] would answer otherwise. When a body's
    /// providers change, the host calls [`ns_collision::Scene::mark_changed`] instead.
    fn lists_edition(&self) -> u64;

    /// The built-in hooks that a processor's script defines, and whether it decides its priority.
    fn scripted_hooks(&self, processor: ObjectId) -> (Hooks, bool);

    /// Whether a processor's script defines a stage that the game has named.
    fn defines(&self, processor: ObjectId, stage: &Stage) -> bool;

    /// Runs a hook of a processor's script.
    fn call(&self, processor: ObjectId, hook: &Hook, object: Option<&Self::StageObject>);

    /// Gives a stage object its turn. May run a script.
    fn call_stage_object(&self, object: &Self::StageObject, stage: &Stage, moment: StageObjectCall);
}
