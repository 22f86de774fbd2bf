//! What the character controller tells the interaction system about seats.

/// How a character came to change its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeatChange {
    /// In the course of the game.
    Played,
    /// By the loading of a saved state.
    Loaded,
}
