//! A kinematic character whose movement is a stack of processors.
//!
//! A [`Character`] holds [`CharacterSettings`] and a [`CharacterState`]. [`Character::step`] makes one
//! *move*: processors choose the velocity, stage by stage, and the capsule is then swept through the
//! world. Everything outside the character comes through a [`CharacterHost`]: the geometry, the
//! processors and their scripts.
//!
//! Scripts run in the middle of a move, and call back into the character. So its methods take `&self`,
//! and borrow the state for one native call at a time, never while a script runs.
//!
//! | To see | Read |
//! |---|---|
//! | The order of one move | `step`, then `sweep` |
//! | Collide and slide, the ground probe and depenetration | `motion` |
//! | Walking, jumping, stairs and platforms, and how to add a stock processor | [`stock`] |
//! | Ladders, swimming, mantles and knock-downs | `traversal` |
//! | Stages, zones and modifiers | `processing` |
//! | A move on another thread | `detached` |
//! | Collisions with rigid bodies | `contact` |
//! | What is saved, and what is sent to other peers | `state`, `save` and `network` |

mod carriers;
mod character;
mod contact;
mod context;
mod data;
mod detached;
mod effects;
mod error;
mod events;
mod fast_bodies;
mod hits;
mod host;
mod input;
mod input_range;
mod load;
mod motion;
mod network;
mod orientation;
mod preset;
mod processing;
mod rest;
mod save;
mod seat;
mod settings;
mod state;
mod step;
pub mod stock;
mod sweep;
mod traversal;
mod velocity;
mod view;

pub use carriers::CharacterCarrier;
pub use character::{Character, CharacterCore};
pub use contact::{CharacterImpact, Closeness, ImpactLog, ImpulseTiming};
pub use context::MoveContext;
pub use data::{CharacterGround, MoveData};
pub use detached::DetachedCharacter;
pub use effects::ExternalEffect;
pub use error::{CharacterError, check_number, check_position, check_vector};
pub use events::{CharacterEvent, EventCounts};
pub use hits::{CharacterHit, HitKind};
pub use host::{
    CharacterHost, CharacterWorld, Declarations, IdList, ProcessorScriptInfo, SourceChange,
};
pub use input::{CharacterInput, CharacterRequests};
pub use input_range::{InputRange, InputRangeError};
pub use load::CarriedLoad;
pub use network::{BeforeRollback, ReckonedCharacter, RecordedLists};
pub use orientation::{LookAngles, Orientation, Turning};
pub use preset::{CharacterPreset, ExistingProcessor, LoadedProcessor};
pub use processing::{CallStatus, Hook, Hooks, TraceEntry};
pub use save::{Identity, IdentityResolver, StateReference};
pub use settings::{CharacterBodySettings, CharacterSettings, FacingMode, RenderMode};
pub use state::{ActiveProcessor, CharacterState, ProcessorSource};
pub use step::{MAX_MOVE_TIME, MIN_MOVE_TIME};
pub use traversal::{MAX_MOTION_KEYS, MotionKey, MovementMode, Traversal};
