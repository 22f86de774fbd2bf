//! All that a player's machine ever tells the server.

use glam::Vec3;
use ns_core::Variable;
use serde::{Deserialize, Serialize};

use crate::{Target, Text};

/// The most targets with automatic actions that a client can ask about.
pub(crate) const MAX_NEAR: usize = 8;

/// The longest text that a client may send, in bytes: an action's id, or a minigame's move.
const MAX_TEXT: usize = 256;

/// A wish of a user. None of them can finish a run: only time and the server's scripts do that.
/// `T` names a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Request<T = Target> {
    /// Start the action of this id, or the best one if the id is empty. A tap takes the place of
    /// the hold before it. The server's reports quote the ticket.
    Start { target: T, action_id: Text, mash_as_hold: bool, is_tap: bool, ticket: Option<u32> },
    /// The key of a hold came up.
    Release,
    /// One more press of a mash.
    Mash,
    /// Give up the run.
    Cancel,
    /// The prompt now shows this action of this target, or nothing.
    Select(Option<(T, Text)>),
    /// A move in a minigame.
    Data(Variable),
    /// Give up a kept slot.
    Leave { target: T, action_id: Text },
    /// These targets have automatic actions, whose conditions the server is to judge.
    Near(Vec<T>),
    /// The player has put the user to rest or woken it, since the server's `serial`th state.
    Rest { serial: u32, is_resting: bool },
    /// What the player sees of this target. It comes before a start, and while a run lasts.
    Aim { target: T, aim: Aim },
}

/// What a client sees of an actor. The server checks it, and takes none of it on trust.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    /// A point that is visible and within reach, in the actor's own space.
    pub point: Vec3,
    /// The server's tick at which the client shows what others control.
    pub view_tick: f64,
}

impl Aim {
    /// Whether all its numbers are finite.
    pub fn is_finite(&self) -> bool {
        self.point.is_finite() && self.view_tick.is_finite()
    }
}

impl<T> Request<T> {
    /// A plain start.
    pub fn start(target: T, action_id: &str) -> Self {
        let action_id = action_id.into();
        Self::Start { target, action_id, mash_as_hold: false, is_tap: false, ticket: None }
    }

    /// Whether an honest client could have sent it.
    pub fn is_sound(&self) -> bool {
        match self {
            Self::Start { action_id, .. }
            | Self::Leave { action_id, .. }
            | Self::Select(Some((_, action_id))) => action_id.len() <= MAX_TEXT,
            Self::Data(data) => check_data(data).is_ok(),
            Self::Near(targets) => targets.len() <= MAX_NEAR,
            Self::Aim { aim, .. } => aim.is_finite(),
            _ => true,
        }
    }

    /// The same with other names.
    pub fn renamed<U>(self, name: impl Fn(T) -> U) -> Request<U> {
        match self {
            Self::Start { target, action_id, mash_as_hold, is_tap, ticket } => {
                Request::Start { target: name(target), action_id, mash_as_hold, is_tap, ticket }
            }
            Self::Release => Request::Release,
            Self::Mash => Request::Mash,
            Self::Cancel => Request::Cancel,
            Self::Select(selection) => Request::Select(selection.map(|(it, id)| (name(it), id))),
            Self::Data(data) => Request::Data(data),
            Self::Leave { target, action_id } => Request::Leave { target: name(target), action_id },
            Self::Near(all) => Request::Near(all.into_iter().take(MAX_NEAR).map(name).collect()),
            Self::Rest { serial, is_resting } => Request::Rest { serial, is_resting },
            Self::Aim { target, aim } => Request::Aim { target: name(target), aim },
        }
    }
}

/// Why a value cannot be sent to a minigame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DataError {
    #[error("data cannot be {0}: it must be finite")]
    NotFinite(String),
    #[error("data cannot be a text of {0} bytes: the most is {MAX_TEXT}")]
    TooLong(usize),
}

/// Whether a value is fit to hand to a minigame's script.
pub fn check_data(data: &Variable) -> Result<(), DataError> {
    match data {
        Variable::String(text) if text.len() > MAX_TEXT => Err(DataError::TooLong(text.len())),
        _ if !data.is_finite() => Err(DataError::NotFinite(format!("{data:?}"))),
        _ => Ok(()),
    }
}
