//! The requests that a client sends the server.

use glam::Vec3;
use ns_core::Variable;
use serde::{Deserialize, Serialize};

use crate::{Target, Text};

/// The most targets with automatic actions that a client can ask about.
pub(crate) const MAX_AUTOMATIC_TARGETS: usize = 8;

/// The longest text that a client may send, in bytes: an action's id, or a minigame's move.
const MAX_TEXT_LENGTH: usize = 256;

/// Something that a player asks for. No request can complete a run: only time and the server's
/// scripts do that.
///
/// `T` is a [`Target`] on one machine, and a target's name on the wire.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Request<T = Target> {
    /// Starts the action with this id, or the best one if the id is empty.
    Start { target: T, action_id: Text, options: StartOptions },
    /// The key of a hold came up.
    Release,
    /// One more press of a mash.
    Mash,
    /// Gives up the run.
    Cancel,
    /// The prompt's selection is now this action of this target, or nothing.
    Select(Option<(T, Text)>),
    /// A move in a minigame.
    Data(Variable),
    /// Gives up a kept slot.
    Leave { target: T, action_id: Text },
    /// Asks for verdicts on the conditions of these targets' automatic actions.
    AutomaticTargets(Vec<T>),
    /// The client has put the user to rest, as for a menu, or has woken it. `serial` is that of the
    /// last mode that the client had from the server.
    Rest { serial: u32, is_resting: bool },
    /// What the player sees of this target. It comes before a start, and while a run lasts.
    Aim { target: T, aim: Aim },
}

/// How an action is to be started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StartOptions {
    /// If the action is a mash, it runs as a hold.
    pub mash_as_hold: bool,
    /// The run takes the place of a hold that was released early.
    pub is_tap: bool,
    /// The number that a client has given the run. The server's reports quote it.
    pub run_number: Option<u32>,
}

/// What a client sees of an actor. The server checks it, and takes none of it on trust.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    /// A point that is visible and within reach, in the actor's own space.
    pub point: Vec3,
    /// The server's tick at which the client shows what others control.
    pub view_tick: f64,
}

impl<T> Request<T> {
    /// Whether an honest client could have sent this request.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Start { action_id, .. }
            | Self::Leave { action_id, .. }
            | Self::Select(Some((_, action_id))) => action_id.len() <= MAX_TEXT_LENGTH,
            Self::Data(data) => check_data(data).is_ok(),
            Self::AutomaticTargets(targets) => targets.len() <= MAX_AUTOMATIC_TARGETS,
            Self::Aim { aim, .. } => aim.point.is_finite() && aim.view_tick.is_finite(),
            _ => true,
        }
    }

    /// Converts each target, to or from its name on the wire.
    pub(crate) fn map_targets<U>(self, convert: impl Fn(T) -> U) -> Request<U> {
        match self {
            Self::Start { target, action_id, options } => {
                Request::Start { target: convert(target), action_id, options }
            }
            Self::Release => Request::Release,
            Self::Mash => Request::Mash,
            Self::Cancel => Request::Cancel,
            Self::Select(selection) => {
                Request::Select(selection.map(|(target, action_id)| (convert(target), action_id)))
            }
            Self::Data(data) => Request::Data(data),
            Self::Leave { target, action_id } => {
                Request::Leave { target: convert(target), action_id }
            }
            Self::AutomaticTargets(targets) => {
                Request::AutomaticTargets(targets.into_iter().map(convert).collect())
            }
            Self::Rest { serial, is_resting } => Request::Rest { serial, is_resting },
            Self::Aim { target, aim } => Request::Aim { target: convert(target), aim },
        }
    }
}

/// Why a value cannot be sent to a minigame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DataError {
    #[error("data cannot be {0}: it must be finite")]
    NotFinite(String),
    #[error("data cannot be a text of {0} bytes: the most is {MAX_TEXT_LENGTH}")]
    TooLong(usize),
}

/// Checks that a value is fit to hand to a minigame's script.
pub fn check_data(data: &Variable) -> Result<(), DataError> {
    match data {
        Variable::String(text) if text.len() > MAX_TEXT_LENGTH => {
            Err(DataError::TooLong(text.len()))
        }
        _ if !data.is_finite() => Err(DataError::NotFinite(format!("{data:?}"))),
        _ => Ok(()),
    }
}
