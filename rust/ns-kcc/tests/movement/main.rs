//! The character in small levels, at three tick rates, on boxes and on one mesh.

#![allow(clippy::disallowed_methods, reason = "expected values need not be exact to the bit")]

mod air;
mod cost;
mod platforms;
mod random;
mod replay;
mod rig;
mod seeded_runs;
mod slopes;
mod stairs;
mod threads;
mod walls;
