//! The character in small levels, at three tick rates, on boxes and on one mesh.

#![allow(clippy::disallowed_methods, reason = "no test here compares bits between platforms")]

mod air;
mod cost;
mod platforms;
mod random;
mod replay;
mod rig;
mod slopes;
mod stairs;
mod walls;
