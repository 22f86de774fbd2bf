//! Writing files at Godot's paths. Every file that the addon writes goes through [`write`].
//!
//! `FileAccess` is not used, because it empties the old file first, and reports no error that comes
//! when its buffer is flushed.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use godot::classes::{ProjectSettings, ResourceUid};
use godot::global::Error;
use godot::prelude::*;
use ns_core::atomic_file;

/// Replaces the file at `path`, or creates it. After an error the old file is as it was.
pub fn write(path: &GString, bytes: &[u8]) -> io::Result<()> {
    atomic_file::write(&system_path(path), bytes)
}

/// As [`write`], and returns the file, open to have more added.
pub fn begin(path: &GString, bytes: &[u8]) -> io::Result<File> {
    write(path, bytes)?;
    File::options().append(true).open(system_path(path))
}

fn system_path(path: &GString) -> PathBuf {
    let path = ResourceUid::ensure_path(path).replace("\\", "/");
    ProjectSettings::singleton().globalize_path(&path).to_string().into()
}

/// The code that a script gets for a failure of [`write`].
pub fn error_code(error: &io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => Error::ERR_FILE_NOT_FOUND,
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            Error::ERR_FILE_NO_PERMISSION
        }
        ErrorKind::InvalidInput | ErrorKind::InvalidFilename | ErrorKind::NotADirectory => {
            Error::ERR_FILE_BAD_PATH
        }
        _ => Error::ERR_FILE_CANT_WRITE,
    }
}

/// Lets the addon's `files.gd` call [`write`].
#[derive(GodotClass)]
#[class(init, tool, internal, base = RefCounted)]
struct NsFiles;

#[godot_api]
impl NsFiles {
    #[func]
    fn write(path: GString, bytes: PackedByteArray) -> Error {
        match write(&path, bytes.as_slice()) {
            Ok(()) => Error::OK,
            Err(error) => error_code(&error),
        }
    }
}
