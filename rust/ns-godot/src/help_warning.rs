//! Keeps godot-rust from warning, in an exported game, that the library holds the editor's help.
//!
//! The warning is meant for closed code, whose doc comments would help to reverse-engineer it. This
//! addon's help is public and small, so one library serves both the editor and exported games.
//!
//! godot-rust's only switch for the warning is an environment variable, which it reads just before
//! the `Scene` stage. The variable is set for that moment only, so that neither the game nor the
//! programs that it starts see it.

use godot::classes::Os;
use godot::prelude::*;

/// A list of the warnings that godot-rust keeps quiet about, with commas between them.
const VARIABLE: &str = "GDRUST_SUPPRESSED_WARNINGS";
const ADDITION: &str = ",RegisterDocsInExport";

/// Adds the warning to the user's own list, if there is one. Called in the `Core` stage.
pub fn suppress() {
    let os = Os::singleton();
    if !os.has_feature("editor") {
        let users_list = os.get_environment(VARIABLE);
        os.set_environment(VARIABLE, &format!("{users_list}{ADDITION}"));
    }
}

/// Undoes [`suppress`]. Called in the `Scene` stage.
pub fn restore_environment() {
    let os = Os::singleton();
    let list = os.get_environment(VARIABLE).to_string();
    match list.strip_suffix(ADDITION) {
        Some("") => os.unset_environment(VARIABLE),
        Some(users_list) => os.set_environment(VARIABLE, users_list),
        None => {}
    }
}
