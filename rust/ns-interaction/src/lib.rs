//! Focus, actions and timed runs.
//!
//! A [`User`] is given [`Target`]s by its sensors. From them an [`Interactor`] works out what each
//! [`Action`] offers, focuses one [`Actor`], and turns input into [`Request`]s. The machine that
//! decides checks a request and makes it a [`Run`], which ends exactly once. A client
//! predicts its runs, and learns what came of them from the server's [`Report`]s.
//!
//! The game is reached through [`Host`]. Any of its scripts may call back in or remove anything, so
//! no state is borrowed across a call to it, and the rules are checked again after each script.
//!
//! A tick in which nothing changes allocates nothing, while each [`List`] fits its own room.

mod action;
mod focus;
mod host;
mod id;
mod interactor;
mod offer;
mod refusal;
mod report;
mod request;
mod run;
mod saved;
mod seats;
mod settings;
mod sight;
mod text;
mod user;
mod view;
mod viewpoint;

pub use action::{Action, ActionState, Actor, Slot};
pub use focus::{Focus, Targets};
pub use host::{Event, Host, List, Question, Role, Shared, SightLine};
pub use id::{ActionKey, ActorId, ObjectId, PartId, SourceId, Target, UserId};
pub use interactor::{Clock, Interactor};
pub use offer::Offer;
pub use refusal::{Reason, Refusal};
pub use report::{ActionReport, Excuse, Glimpse, Pace, Report, RunReport, Ticket, Verdict};
pub use request::{Aim, DataError, Request, check_data};
pub use run::{Origin, Run, Status};
pub use saved::{LoadError, SavedActor, SavedLevel, stable_names};
pub use seats::{GettingUp, adopt_slots, vacate};
pub use settings::*;
pub use sight::{Obstacle, SightSearch, nearest_shape};
pub use text::Text;
pub use user::{Decree, State, User};
pub use view::{Sighting, ViewLine};
pub use viewpoint::{Camera, Pawn, Viewpoint};
