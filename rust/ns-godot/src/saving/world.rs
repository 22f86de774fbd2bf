//! The class `NsWorld`.

use std::cell::RefCell;

use godot::classes::FileAccess;
use godot::classes::file_access::ModeFlags;
use godot::global::{Error, push_error, push_warning};
use godot::prelude::*;
use ns_net::level::Level;
use ns_world::checkpoint::{self, Checkpoint, CheckpointError};

use super::level_under;
use crate::support::files;
use crate::{interaction, network, runtime};

/// A warning lists at most this many of the things that a load could not match.
const MAX_LOGGED_LINES: usize = 8;

/// Saves and loads a whole game in one call.
///
/// A checkpoint holds everything of the addon's under one node: characters, vehicles with their trailers, bodies that have an [NsNetworkBody], actors, seats, runs in progress, and the state of each [NsPredicted]. It loads into the running level or into a fresh copy. Nodes that have been freed come back, and scenes that have been spawned since are removed.
///
/// Online, save and load on the server. A load reaches every client.
/// ```gdscript
/// extends Node3D  # The level's root.
///
/// func _ready() -> void:
///     NsWorld.allow("res://enemies/*.tscn")  # The scenes that scripts spawn.
///
/// func quick_save() -> void:
///     NsWorld.save_file(self, "user://quick.save")
///
/// func quick_load() -> void:
///     NsWorld.load_file(self, "user://quick.save")
/// ```
#[derive(GodotClass)]
#[class(no_init, base = Object)]
pub struct NsWorld;

/// What the last save or load has had to say.
#[derive(Default)]
struct LastReport(RefCell<Vec<String>>);

/// Why a call has done nothing.
struct Refusal {
    code: Error,
    reason: String,
}

impl Refusal {
    fn new(code: Error, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string() }
    }
}

impl From<CheckpointError> for Refusal {
    fn from(error: CheckpointError) -> Self {
        let code = match error {
            CheckpointError::NoCheckpoint | CheckpointError::Newer(_) => {
                Error::ERR_FILE_UNRECOGNIZED
            }
            CheckpointError::TooLarge => Error::ERR_OUT_OF_MEMORY,
            CheckpointError::Damaged | CheckpointError::UnreadablePart { .. } => {
                Error::ERR_FILE_CORRUPT
            }
        };
        Self::new(code, error)
    }
}

#[ns_macros::thread_guard]
#[godot_api]
impl NsWorld {
    /// A checkpoint of everything of the addon's under `root`. If that cannot be saved, this logs the reason and returns an empty array.
    #[func]
    fn save(root: Variant) -> PackedByteArray {
        let mut bytes = Vec::new();
        run_and_report("save", || save(&root).map(|saved| bytes = saved).map(|()| Vec::new()));
        bytes.into()
    }

    /// Restores what [method save] returned, and returns true. What the level no longer has, or has gained in the editor since, is left out with a warning.
    ///
    /// A checkpoint that is damaged, cut off, too large or from a newer version changes nothing. The reason is logged, and the result is false.
    #[func]
    fn load(root: Variant, bytes: PackedByteArray) -> bool {
        run_and_report("load", || load(&root, bytes.as_slice())) == Error::OK
    }

    /// Writes what [method save] returns to a file. If that fails, the old file is as it was.
    #[func]
    fn save_file(root: Variant, path: GString) -> Error {
        run_and_report(&format!("save \"{path}\""), || {
            let written = files::write(&path, &save(&root)?);
            written.map_err(|error| Refusal::new(files::error_code(&error), error))?;
            Ok(Vec::new())
        })
    }

    /// As [method load], from a file.
    #[func]
    fn load_file(root: Variant, path: GString) -> Error {
        run_and_report(&format!("load \"{path}\""), || {
            let Some(mut file) = FileAccess::open(&path, ModeFlags::READ) else {
                let code = FileAccess::get_open_error();
                return Err(Refusal::new(code, godot::global::error_string(code.ord().into())));
            };
            let size = file.get_length();
            if size > checkpoint::MAX_SIZE as u64 {
                return Err(CheckpointError::TooLarge.into());
            }
            load(&root, file.get_buffer(size.cast_signed()).as_slice())
        })
    }

    /// Lets checkpoints and recordings instantiate the scenes, and load the processors, whose paths match `pattern`. A [code]*[/code] in it stands for any text. They can load no other file, since they may come from anyone. Call this on every peer, for each scene with the addon's nodes that a script spawns.
    #[func]
    fn allow(pattern: GString) {
        if let Err(reason) = network::allow_files(&pattern) {
            push_error(&[format!("NsWorld: cannot allow \"{pattern}\": {reason}.").to_variant()]);
        }
    }

    /// What the last save or load has had to say: the reason why it was refused, or one line for each node that it could not match. It is empty if all went well.
    #[func]
    fn get_last_report() -> PackedStringArray {
        runtime::registry::<LastReport>().0.borrow().iter().map(GString::from).collect()
    }
}

fn save(root: &Variant) -> Result<Vec<u8>, Refusal> {
    checkpoint::save(&own_level(root)?, &interaction::removed_nodes())
        .map_err(|reason| Refusal::new(Error::ERR_INVALID_DATA, reason))
}

fn load(root: &Variant, bytes: &[u8]) -> Result<Vec<String>, Refusal> {
    let checkpoint = Checkpoint::from_bytes(bytes)?;
    Ok(checkpoint::load(&own_level(root)?, &checkpoint))
}

/// The level under `root`, if this machine decides what happens there.
fn own_level(root: &Variant) -> Result<Level, Refusal> {
    let level = level_under(root.try_to().ok())
        .map_err(|reason| Refusal::new(Error::ERR_INVALID_PARAMETER, reason))?;
    let reason = "the level follows a server or a recording. Online, call this on the server";
    level.has_authority().then_some(level).ok_or(Refusal::new(Error::ERR_UNAUTHORIZED, reason))
}

/// Runs `work`, and keeps and logs its report. `verb` says what it does.
fn run_and_report(verb: &str, work: impl FnOnce() -> Result<Vec<String>, Refusal>) -> Error {
    let result = work();
    let report = match &result {
        Ok(lines) => lines.clone(),
        Err(refusal) => vec![refusal.reason.clone()],
    };
    runtime::registry::<LastReport>().0.replace(report);
    match result {
        Ok(lines) if lines.is_empty() => {}
        Ok(lines) => {
            let shown = lines[..lines.len().min(MAX_LOGGED_LINES)].join("; ");
            let count = lines.len();
            let message = format!(
                "NsWorld: {count} node(s) do not match the checkpoint, and the rest is loaded: {shown}. \
                 NsWorld.get_last_report() lists them all."
            );
            push_warning(&[message.to_variant()]);
        }
        Err(Refusal { code, reason }) => {
            push_error(&[format!("NsWorld: cannot {verb}: {reason}.").to_variant()]);
            return code;
        }
    }
    Error::OK
}
