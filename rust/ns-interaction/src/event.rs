//! The events that the rules tell a game of.

use ns_core::Variable;

use crate::{ActionKey, ActorId, Offer, Request, UserState};

/// Something that has happened to one user. `R` is the game's handle to a run.
///
/// Most of these become signals, whose handlers may call back into the rules.
#[derive(Clone, Debug, PartialEq)]
pub enum UserEvent<R> {
    /// The user's state changed.
    StateChanged(UserState),
    /// The user's controller changed, or control came to this machine or left it.
    ControllerChanged,
    /// The actor became one of the user's targets.
    Entered(ActorId),
    /// The actor is no longer one of the user's targets.
    Exited(ActorId),
    /// Tells the actor that it gained the user's focus.
    Focused(ActorId),
    /// Tells the actor that it lost the user's focus.
    Unfocused(ActorId),
    /// Tells the user that its focus moved.
    FocusChanged(Option<ActorId>),
    /// The prompt's list of offers reads differently.
    OffersChanged(Vec<Offer>),
    /// The prompt's selected offer reads differently.
    SelectionChanged(Option<Offer>),
    /// The interact key went down.
    Pressed,
    /// The interact key came up.
    Released,
    /// On a client: a request that must be carried to the server.
    Request(Request),
    /// A run passed its checks.
    Started(R),
    /// The player made a move in the minigame of a manual run.
    Data(R, Variable),
    /// An action succeeded. This comes once, however many users worked on it.
    Interacted(R),
    /// Follows [`Self::Interacted`], once the clients have been told.
    Performed(R),
    /// On a client: the server reports that an action succeeded.
    PerformedOnServer(ActionKey),
    /// The user now keeps a slot of the action.
    Occupied(ActionKey),
    /// The user no longer keeps a slot of the action.
    Vacated(ActionKey),
    /// The user has no room to get out of the action's seat.
    ReleaseRefused(ActionKey),
    /// The action's last use is gone.
    Spent(ActorId, ActionKey),
    /// A run has ended. Each run has this exactly once.
    Finished(R),
    /// An action of this actor may have started a timer, which needs ticks. The game must run no
    /// script for this event.
    TimerStarted(ActorId),
    /// Scripts called back into the rules without end, and were cut off.
    TooDeep,
}
