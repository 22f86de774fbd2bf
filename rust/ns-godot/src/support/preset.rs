//! Loads and saves preset files at Godot's paths, and logs why if that fails.

use godot::classes::FileAccess;
use godot::classes::file_access::ModeFlags;
use godot::global::Error;
use godot::prelude::*;
use ns_core::preset::{self, MAX_FILE_SIZE, Preset, PresetError};

use super::{files, report};

/// Why a preset was not read or written.
pub struct PresetFailure {
    /// The error code that the script gets.
    pub code: Error,
    /// The message for the log.
    pub message: String,
}

impl PresetFailure {
    /// The file at `path` could be read, but its contents are not a valid preset.
    pub fn of_contents(path: &GString, error: &PresetError) -> Self {
        let message = format!("cannot load the preset \"{path}\": {error}");
        Self { code: Error::ERR_PARSE_ERROR, message }
    }

    /// Logs the failure as one of `object`, and returns its code.
    fn report<T: Inherits<Object>>(self, object: &Gd<T>) -> Error {
        report::error(object, self.message);
        self.code
    }
}

/// Reads a preset for `object`. A failure is logged.
pub fn load<P: Preset, T: Inherits<Object>>(object: &Gd<T>, path: &GString) -> Result<P, Error> {
    let bytes = read_bytes(path).map_err(|failure| failure.report(object))?;
    preset::read(bytes.as_slice())
        .map_err(|error| PresetFailure::of_contents(path, &error).report(object))
}

/// Writes a preset for `object`. A failure is logged, and leaves the old file as it was.
pub fn save<P: Preset, T: Inherits<Object>>(object: &Gd<T>, path: &GString, preset: &P) -> Error {
    let fail = |code: Error, reason: String| {
        let message = format!("cannot save the preset \"{path}\": {reason}");
        PresetFailure { code, message }.report(object)
    };
    let text = match preset::write(preset) {
        Ok(text) => text,
        Err(reason) => return fail(Error::ERR_INVALID_DATA, reason),
    };
    match files::write(path, text.as_bytes()) {
        Ok(()) => Error::OK,
        Err(error) => fail(files::error_code(&error), error.to_string()),
    }
}

/// The contents of the file, unless it is too large to be a preset.
pub fn read_bytes(path: &GString) -> Result<PackedByteArray, PresetFailure> {
    let Some(mut file) = FileAccess::open(path, ModeFlags::READ) else {
        let code = FileAccess::get_open_error();
        let reason = godot::global::error_string(code.ord().into()).to_lower();
        let message = format!("cannot open the preset \"{path}\": {reason}");
        return Err(PresetFailure { code, message });
    };
    let length = file.get_length();
    if length > MAX_FILE_SIZE as u64 {
        return Err(PresetFailure::of_contents(path, &PresetError::TooLarge(length)));
    }
    Ok(file.get_buffer(length as i64))
}
