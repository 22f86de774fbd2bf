//! Focus, actions and timed runs.
