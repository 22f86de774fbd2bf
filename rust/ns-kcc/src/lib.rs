//! The character's state, move and stock processors.
