//! All that a player's machine ever tells the server.

use ns_settings::Variable;
use serde::{Deserialize, Serialize};

use crate::{ActorId, Target};

/// The longest text that a minigame may send, in bytes.
const MAX_TEXT: usize = 256;

/// A wish of a user. None of them can finish a run: only time and the server's scripts do that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Request {
    /// Start the action of this id, or the best one if the id is empty.
    Start { target: Target, action_id: String, mash_as_hold: bool },
    /// The key of a hold came up.
    Release,
    /// One more press of a mash.
    Mash,
    /// Give up the run.
    Cancel,
    /// The prompt now shows this action of this target, or nothing.
    Select(Option<(Target, String)>),
    /// A move in a minigame.
    Data(Variable),
    /// Give up a kept slot.
    Leave { actor: ActorId, action_id: String },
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
