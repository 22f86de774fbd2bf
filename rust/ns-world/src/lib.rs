//! The world: every simulated thing, the tick that steps them, their predicted history and their rollback.
//!
//! - [`World::tick`] is the whole tick, from top to bottom. Start reading there.
//! - [`Simulated`] is the one trait that a new kind of thing implements. Its [`Entity`] then steps it,
//!   replicates it, predicts it and rolls it back.
//! - [`character`], [`vehicle`] and [`script`] implement that trait. [`BodyFollower`] replicates any other body.
//! - [`mechanism`] moves doors and lifts, and [`carrying`] the bodies that characters hold.
//! - A client rolls back all that it predicts together: see [`group`].
//! - Many characters or vehicles are stepped on several threads: see [`parallel`].
//! - [`checkpoint`] saves and loads all of them in one call.
//! - [`Engine`] is what the tick needs from a physics engine. Godot implements it in a game, and plain
//!   Rust does in this crate's tests.

pub mod carrying;
pub mod character;
pub mod checkpoint;
mod easing;
mod entity;
mod follower;
mod group;
mod interaction;
pub mod mechanism;
mod parallel;
mod rollback;
mod schedule;
pub mod script;
mod simulated;
mod space;
mod tick;
pub mod vehicle;

pub use entity::Entity;
pub use follower::{BodyFollower, FollowerCollider, FollowerNode};
pub use group::{
    Footprint, FootprintKind, GroupBody, GroupCandidate, GroupMembership, Replayed, RigidReplay,
};
pub use parallel::{Job, ParallelStep, StepProgress, ThreadTask, Threads};
pub use rollback::{PredictionCheck, Predictions};
pub use schedule::{Phase, ScheduleHandle, Stepped};
pub use simulated::{Integration, Simulated};
pub use space::WorldSpace;
pub use tick::{Engine, TickMoment, TickStage, World};
