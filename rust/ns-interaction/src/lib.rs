//! Focus, actions and timed runs.
//!
//! | Term | Meaning |
//! |---|---|
//! | [`User`] | Someone who uses things. Its body is the *pawn*. |
//! | [`Actor`] | A thing that can be used. The object that it stands for is its *host*. |
//! | [`Action`] | One way to use an actor. A user holds one of its *slots* while using it. |
//! | [`Target`] | An actor, or a part of one, that a user's sensor has found. |
//! | [`Offer`] | What one action offers one user now: a line of the prompt. Scripts call it an option. |
//! | Verdict | The server's word on whether an offer is allowed, which it sends to the user's client. |
//! | [`Run`] | One attempt at an action. It ends exactly once. |
//!
//! The crate has two layers:
//!
//! 1. An [`Interactor`] applies the rules to one user. It scans the targets, focuses one actor, and
//!    turns input into runs. On a client it predicts them. It reaches the game through
//!    [`InteractionGame`].
//! 2. [`SceneUser`] and [`SceneActor`] make users and actors nodes of a scene tree. They add seats,
//!    saving and replication, and reach the game through [`InteractionScene`].
//!
//! A [`ViewQuery`] finds the target that a player looks at, through a [`Tracer`].
//!
//! Any of the game's scripts may call back into the rules or remove anything. So no state is
//! borrowed while a script runs, and the checks are repeated after each script.
//!
//! A tick in which nothing changes allocates nothing, as long as no [`SmallList`] overflows.

mod action;
mod aim_assist;
mod event;
mod focus;
mod game;
mod id;
mod interactor;
mod offer;
mod refusal;
mod replication;
mod report;
mod request;
mod run;
mod saved;
mod scene;
mod settings;
mod sight;
mod tracer;
mod user;
mod view_line;
mod viewpoint;

pub use action::{Action, ActionSlot, ActionState, Actor};
pub use aim_assist::{TraceTimer, ViewQuery};
pub use event::UserEvent;
pub use focus::{Focus, Targets};
pub use game::{InteractionGame, RcCell, SightLine, SmallList, UserRole};
pub use id::{ActionKey, ActorId, PartId, SensorId, Target, UserId};
pub use interactor::{Interactor, LeaveSeatResult, NetworkTime};
pub use ns_core::Text;
pub use offer::Offer;
pub use refusal::{Refusal, RefusalReason};
pub use replication::publish_changes;
pub use report::{
    ActionReport, ProgressSample, PublicRun, RunId, RunReport, TargetVerdict, UserReport,
};
pub use request::{Aim, DataError, Request, StartOptions, check_data};
pub use run::{Run, RunOrigin, RunStatus};
pub use saved::{SavedActor, SavedLevel, SavedStateError, SavedUser, SyncedProperty, stable_names};
pub use scene::{
    InteractionScene, NodeKind, SceneActor, SceneState, SceneUser, SeatedCharacter,
    action_progress, dispatch_event, follow_seat, load_level, record_exit, removed_nodes,
    save_level, vacate_action,
};
pub use settings::*;
pub use sight::{Obstacle, SightSearch, nearest_shape};
pub use tracer::{TraceHit, Tracer, find_obstacle};
pub use user::{User, UserState};
pub use view_line::{ViewLine, ViewOffset};
pub use viewpoint::{Pawn, PawnCamera, Viewpoint};
