//! The files that a checkpoint or a recording may load. Either can come from another player, and loading a
//! scene or a resource runs its scripts.

use std::cell::RefCell;

use godot::classes::ResourceUid;
use godot::prelude::*;

use crate::runtime;

/// The patterns that the game has passed to `NsWorld.allow()`. They outlive the engine, so they are no `GString`s.
#[derive(Default)]
struct AllowedFiles(RefCell<Vec<String>>);

/// Allows the files that match `pattern`. The error says why that is no pattern.
pub fn allow_files(pattern: &GString) -> Result<(), &'static str> {
    let pattern = ResourceUid::ensure_path(pattern).to_string();
    if !pattern.starts_with("res://") && !pattern.starts_with("user://") {
        return Err("it must begin with res:// or user://");
    }
    let allowed = runtime::registry::<AllowedFiles>();
    let mut patterns = allowed.0.borrow_mut();
    if !patterns.contains(&pattern) {
        patterns.push(pattern);
    }
    Ok(())
}

/// Whether the game has allowed a file. A path that could lead out of an allowed folder never is.
pub fn is_allowed_file(file: &str) -> bool {
    let is_plain = ["..", "::", "\0"].iter().all(|part| !file.contains(part));
    let matches = |pattern: &String| GString::from(file).match_glob(pattern);
    is_plain && runtime::registry::<AllowedFiles>().0.borrow().iter().any(matches)
}
