//! The two traits through which a character reaches the game round it.
//!
//! In a game, `ns-godot` implements them with the engine and GDScript. The tests implement them with a
//! collision scene and closures.

use glam::Affine3A;
use ns_collision::{
    AreaGravity, BodyId, BodyKind, Capsule, Impulse, MassProperties, Motion, Nearby, Query,
};
use ns_core::{ObjectId, Variables};
use smallvec::SmallVec;

use crate::stock::NativeProcessor;
use crate::{Closeness, Hook, Hooks, IdentityResolver, ImpulseTiming, InputRange};

/// A list of processors or providers. It allocates only if it is unusually long.
pub type IdList = SmallVec<[ObjectId; 32]>;

/// The physical world. None of these methods may call back into the character.
pub trait CharacterWorld {
    /// Readies the world for a move whose searches stay within `margin` of `query`. It is called
    /// before the move, so that the move itself need only read the collision scene.
    fn prepare(&self, _query: Query, _margin: f32) {}

    /// Replaces the contents of `nearby` with the geometry that `query` selects.
    fn gather(&self, query: &Query, nearby: &mut Nearby);

    /// A body's pose and velocity on a past tick, or at present if `tick` is `None`.
    fn motion(&self, body: BodyId, tick: Option<u64>) -> Option<Motion>;

    /// Whether a body is static, kinematic, rigid, a character or a trigger.
    fn kind(&self, body: BodyId) -> Option<BodyKind>;

    /// Whether the server tells its clients how this body moves.
    fn is_replicated(&self, body: BodyId) -> bool;

    /// The present tick.
    fn tick(&self) -> u64;

    /// The strength of the world's default gravity, in m/s².
    fn gravity(&self) -> f32;

    /// The gravity of the areas that overlap `capsule` and whose masks hold `layer`.
    fn area_gravity(&self, capsule: Capsule, layer: u32, tick: Option<u64>) -> AreaGravity;

    /// The present pose of a provider or a seat, or `None` if it is not in the world.
    fn pose(&self, id: ObjectId) -> Option<Affine3A>;

    /// The mass of a rigid body, or of a client's copy of one that the server simulates.
    fn mass(&self, body: BodyId) -> Option<f32>;

    /// A rigid body that is simulated on this machine. Its motion includes every impulse so far.
    fn rigid_body(&self, body: BodyId) -> Option<(MassProperties, Motion)>;

    /// Applies an impulse to a rigid body.
    fn apply_impulse(&self, body: BodyId, impulse: Impulse, timing: ImpulseTiming);

    /// Applies an impulse to a rigid body that is being replayed together with the character. It does
    /// nothing to any other body.
    fn apply_replayed_impulse(&self, _body: BodyId, _impulse: Impulse, _timing: ImpulseTiming) {}

    /// Tells the engine to let a rigid body pass through the character in its coming step, because the
    /// character solves their contact.
    fn take_over_contact(&self, body: BodyId, closeness: Closeness);
}

/// The processors, their scripts and their providers.
///
/// Some of these methods may run a script, and say so. That script may call any method of the
/// character.
pub trait CharacterHost: CharacterWorld + IdentityResolver {
    /// The type of the value that a game can pass to the processors of a stage.
    type StageObject;

    /// The character's own processors.
    fn own_processors(&self) -> IdList;

    /// A provider's processors. If `source` is itself a processor, the list holds that.
    fn processors_of(&self, source: ObjectId) -> IdList;

    /// The providers that act on any character that touches `body`.
    fn providers_on(&self, body: BodyId) -> IdList;

    /// Whether a provider or a modifier has not been freed.
    fn exists(&self, source: ObjectId) -> bool;

    /// Whether a provider or a modifier may start or stop acting now. It may run a script.
    fn allows(&self, source: ObjectId, change: SourceChange) -> bool;

    /// The variables and inputs that a processor's script declares. It may run a script.
    fn declarations(&self, processor: ObjectId) -> Declarations;

    /// Runs the method of a processor's script that returns its priority. A faulty answer gives `None`.
    fn scripted_priority(&self, processor: ObjectId) -> Option<f32>;

    /// Calls `visit` with a processor's native part. Returns `None` if the processor is unknown.
    fn with_native<R>(
        &self,
        processor: ObjectId,
        visit: impl FnOnce(&dyn NativeProcessor) -> R,
    ) -> Option<R>;

    /// A number that changes whenever the settings or the script of one of this character's processors do.
    fn settings_revision(&self) -> u64;

    /// A number that changes whenever the answer of [`Self::own_processors`] does. When a body's
    /// providers change, the host calls [`ns_collision::Scene::mark_changed`] instead.
    fn list_revision(&self) -> u64;

    /// Which methods a processor's script defines.
    fn script_info(&self, processor: ObjectId) -> ProcessorScriptInfo;

    /// Whether a processor's script defines a stage that the game has named.
    fn defines_stage(&self, processor: ObjectId, name: &str) -> bool;

    /// Runs one hook of a processor's script, with the stage's object if there is one.
    fn call_script_hook(
        &self,
        processor: ObjectId,
        hook: &Hook,
        object: Option<&Self::StageObject>,
    );

    /// Runs a stage object's method for the hook `name`, if it has that method.
    fn call_stage_object(
        &self,
        object: &Self::StageObject,
        name: &str,
        argument: Option<&Self::StageObject>,
    );
}

/// What is about to happen to a provider or a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceChange {
    /// It is about to start acting on the character.
    Start,
    /// It is about to stop.
    Stop,
}

/// Which methods a processor's script defines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProcessorScriptInfo {
    /// The built-in hooks that the script defines.
    pub hooks: Hooks,
    /// Whether the script has a method that returns the processor's priority.
    pub decides_priority: bool,
}

/// The variables and inputs that a processor declares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declarations {
    /// The variables that it keeps for each character, with their first values.
    pub state: Variables,
    /// The inputs that it reads from the controller, with their defaults.
    pub inputs: Variables,
    /// The limits of some of those inputs, by name.
    pub input_ranges: Vec<(String, InputRange)>,
    /// The names of the state variables that other players see.
    pub public_names: Vec<String>,
}
