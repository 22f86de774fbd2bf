//! Refusals, and the texts that explain them to a game's author and to its players.

use serde::{Deserialize, Serialize};

use crate::{Text, UserState};

/// The kind of a [`Refusal`], for scripts to branch on. They see it as a number, so new ones go at
/// the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is described by the refusals that have it")]
pub enum RefusalReason {
    None,
    Busy,
    Inactive,
    Unavailable,
    OutOfRange,
    Blocked,
    LookedAway,
    Cooldown,
    Spent,
    InUse,
    TooFewUsers,
    Condition,
    TargetGone,
    TargetChanged,
    Interrupted,
    Released,
    TooSlow,
    Cancelled,
    Failed,
    NotAllowed,
    NoAnswer,
}

/// Why something cannot be used, or why a run ended early.
///
/// `Display` gives an explanation for the game's author. [`message`](Self::message) is for the
/// player.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Refusal {
    #[error("the component is busy with \"{0}\"")]
    Busy(Text),
    #[error("the component is {0}")]
    Inactive(UserState),
    #[error("the component is not in the tree")]
    UserGone,
    #[error("the actor is ignored, is the user's own, or is in another world")]
    Ignored,
    #[error("the actor is disabled")]
    ActorDisabled,
    #[error("\"{0}\" is disabled")]
    ActionDisabled(Text),
    #[error("there is no action \"{0}\"")]
    NoSuchAction(Text),
    #[error("\"{0}\" belongs to another part")]
    WrongPart(Text),
    #[error("the user lacks the tag \"{0}\"")]
    MissingTag(Text),
    #[error("the user has the excluded tag \"{0}\"")]
    ExcludedTag(Text),
    #[error("_get_interaction_option did not return true")]
    Withheld,
    #[error("_get_interaction_option disabled the option: \"{0}\"")]
    OptionDisabled(Text),
    #[error("{} m away, reach is {} m", rounded(*.distance), rounded(*.reach))]
    OutOfRange { distance: f32, reach: f32 },
    #[error("blocked by {0}")]
    Blocked(Text),
    #[error("the user is not looking at it")]
    LookedAway,
    #[error("cooling down for another {} s", rounded(*.0))]
    Cooldown(f32),
    #[error("all {0} uses are spent")]
    Spent(u32),
    #[error("all {0} slots are taken")]
    Full(u32),
    #[error("the actor is in use")]
    InUse,
    #[error("the user already holds a slot")]
    AlreadyUsing,
    #[error("{present} of the {needed} users that it needs")]
    TooFewUsers { present: u32, needed: u32 },
    #[error("a condition fails: \"{text}\"")]
    Condition { reason: RefusalReason, text: Text },
    #[error("target gone")]
    TargetGone,
    #[error("the target changed")]
    TargetChanged,
    #[error("the user was interrupted")]
    Interrupted,
    #[error("the key was released")]
    Released,
    #[error("time ran out")]
    TooSlow,
    #[error("cancelled: \"{0}\"")]
    Cancelled(Text),
    #[error("failed: \"{0}\"")]
    Failed(Text),
    #[error("this machine does not decide it")]
    NotAllowed,
    #[error("the server has no copy of the component, or has not said so yet")]
    NoServerCopy,
    #[error("the server did not answer")]
    NoAnswer,
    #[error("the server says \"{text}\"")]
    FromServer { reason: RefusalReason, text: Text },
    #[error("scripts call back into the component without end")]
    TooDeep,
}

/// Rounds metres to the centimetre, or seconds to the hundredth.
fn rounded(number: f32) -> f32 {
    (number * 100.0).round() / 100.0
}

impl Refusal {
    /// Whether the refusal is only a matter of where the user stands or looks.
    pub(crate) fn is_about_placement(&self) -> bool {
        matches!(self, Self::OutOfRange { .. } | Self::Blocked(_) | Self::LookedAway)
    }

    /// The refusal's kind.
    pub fn reason(&self) -> RefusalReason {
        match self {
            Self::Busy(_) => RefusalReason::Busy,
            Self::Inactive(_) | Self::UserGone => RefusalReason::Inactive,
            Self::Ignored
            | Self::ActorDisabled
            | Self::ActionDisabled(_)
            | Self::NoSuchAction(_)
            | Self::WrongPart(_)
            | Self::MissingTag(_)
            | Self::ExcludedTag(_)
            | Self::Withheld
            | Self::OptionDisabled(_) => RefusalReason::Unavailable,
            Self::OutOfRange { .. } => RefusalReason::OutOfRange,
            Self::Blocked(_) => RefusalReason::Blocked,
            Self::LookedAway => RefusalReason::LookedAway,
            Self::Cooldown(_) => RefusalReason::Cooldown,
            Self::Spent(_) => RefusalReason::Spent,
            Self::Full(_) | Self::InUse | Self::AlreadyUsing => RefusalReason::InUse,
            Self::TooFewUsers { .. } => RefusalReason::TooFewUsers,
            Self::Condition { reason, .. } | Self::FromServer { reason, .. } => *reason,
            Self::TargetGone => RefusalReason::TargetGone,
            Self::TargetChanged => RefusalReason::TargetChanged,
            Self::Interrupted => RefusalReason::Interrupted,
            Self::Released => RefusalReason::Released,
            Self::TooSlow => RefusalReason::TooSlow,
            Self::Cancelled(_) => RefusalReason::Cancelled,
            Self::Failed(_) => RefusalReason::Failed,
            Self::NotAllowed | Self::TooDeep => RefusalReason::NotAllowed,
            Self::NoServerCopy | Self::NoAnswer => RefusalReason::NoAnswer,
        }
    }

    /// Whether the refusal follows from an action's replicated state, so that a client can work it
    /// out.
    pub(crate) fn is_known_to_clients(&self) -> bool {
        matches!(self.reason(), RefusalReason::Cooldown | RefusalReason::InUse)
    }

    /// The text for the player: the game's own, or a stock one. Stock texts hold no numbers, so
    /// that each is one key to translate.
    pub fn message(&self) -> Text {
        match self {
            Self::OptionDisabled(text)
            | Self::Condition { text, .. }
            | Self::FromServer { text, .. }
            | Self::Cancelled(text)
            | Self::Failed(text)
                if !text.is_empty() =>
            {
                text.clone()
            }
            _ => self.reason().stock_message().into(),
        }
    }

    /// What a client may know of the refusal: its kind and its text, but not the names and figures
    /// behind it.
    pub(crate) fn for_client(&self) -> Self {
        Self::FromServer { reason: self.reason(), text: self.message() }
    }
}

impl RefusalReason {
    /// The text for the player, where the game has none of its own.
    pub(crate) fn stock_message(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Busy => "Busy",
            Self::Inactive | Self::Unavailable | Self::Condition | Self::NotAllowed => {
                "Not available"
            }
            Self::OutOfRange => "Too far away",
            Self::Blocked => "Out of sight",
            Self::LookedAway => "Looked away",
            Self::Cooldown => "Not ready",
            Self::Spent => "Used up",
            Self::InUse => "In use",
            Self::TooFewUsers => "Needs more help",
            Self::TargetGone => "Target gone",
            Self::TargetChanged => "Target changed",
            Self::Interrupted => "Interrupted",
            Self::Released | Self::Cancelled => "Cancelled",
            Self::TooSlow => "Too slow",
            Self::Failed => "Failed",
            Self::NoAnswer => "No connection",
        }
    }
}
