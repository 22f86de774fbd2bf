//! Records a level, and plays that back in a copy of it.
//!
//! A recording is what a spectator would be sent, on every tick and with nothing hidden. A playback is a
//! session whose nodes are all observers, as a client's are. So it simulates nothing, needs no determinism,
//! and shows all that a remote player sees.
//!
//! Each replicated node is a *track*. The recording is cut into *blocks* of a second. Every few seconds a
//! block begins with a *key frame*, which holds the whole level, so that a seek reads only a few blocks.
//!
//! | Module | Job |
//! |---|---|
//! | [`format`] | Says what a block holds, and how it is stored |
//! | [`recorder`] | Turns a running level into blocks |
//! | [`reader`] | Turns blocks into the recorded level at any tick |
//! | [`level_copy`] | Finds the copy's node for each recorded one |
//! | [`playback`] | Keeps the time, and gives those nodes their states |

mod format;
mod level_copy;
mod playback;
mod reader;
mod recorder;

use ns_core::PeerId;

pub use self::format::RecordingError;
pub(super) use self::playback::PlaybackLink;
pub use self::playback::{Playback, PlaybackScope};
pub use self::reader::RecordingReader;
pub use self::recorder::Recorder;
pub(super) use self::recorder::RecorderTap;

/// While a node is recorded, this peer is among its subscribers, and gets its messages.
pub(super) const RECORDER: PeerId = PeerId::MIN;
/// This peer subscribes for a moment, so that a node sends it its whole state for a key frame.
pub(super) const KEY_FRAME: PeerId = PeerId::MIN + 1;
/// The id of this machine within a playback. It controls nothing.
pub(super) const SPECTATOR: PeerId = PeerId::MAX;
