//! Runs the tests that need the editor.
//!
//! 1. Make a temporary project with the addon, the tests, and a plugin that starts the runner.
//! 2. Start the editor once on an empty project, so that it caches its help.
//! 3. Start the editor on the temporary project, and read the runner's output.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::engine::TestRun;
use super::tally::Outcome;
use crate::manifest::GodotPlatform;
use crate::workspace::{self, ADDON, TESTS};
use crate::{files, log, project};

/// The folder under `tests` that holds the editor's tests.
pub const CASES: &str = "in_editor";
const PLUGIN: &str = r#"[plugin]
name="Tests"
description=""
author=""
version=""
script="editor.gd"
"#;
const PROJECT: &str = r#"config_version=5
[editor_plugins]
enabled=PackedStringArray("res://runner/plugin.cfg")
"#;

pub fn run(run: TestRun, library: &Path, report: impl FnMut(Outcome)) -> Result<()> {
    let work = tempfile::tempdir()?;
    let project = &work.path().join("project");
    let home = work.path().join("home");
    let cache = home.join("cache");
    let tests = workspace::path(TESTS);
    fs::create_dir_all(&cache)?;
    files::mirror(&workspace::path(ADDON), &project.join(ADDON))?;
    files::copy(library, &project.join(ADDON).join(GodotPlatform::host().file()?))?;
    files::mirror(&tests.join(CASES), &project.join("cases").join(CASES))?;
    for file in ["runner.gd", "ns_test.gd", "error_log.gd", "peers.gd", "editor.gd"] {
        files::copy(&tests.join("runner").join(file), &project.join("runner").join(file))?;
    }
    files::copy(&tests.join("support/api.gd"), &project.join("support/api.gd"))?;
    files::write(&project.join("runner/plugin.cfg"), PLUGIN)?;
    files::write(&project.join("project.godot"), PROJECT)?;
    project::list_extension(project)?;

    let in_own_home = |mut command: Command| {
        // The editor writes its settings, which must not be the user's own.
        for variable in ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"] {
            command.env(variable, &home);
        }
        command.env("XDG_CACHE_HOME", &cache).env("LOCALAPPDATA", &cache);
        command
    };
    // Godot shows an extension's help only once it has cached its own, which an earlier start does.
    let empty = work.path().join("empty");
    files::write(&empty.join("project.godot"), "config_version=5\n")?;
    let mut first_start = in_own_home(run.godot.headless(&empty));
    first_start.arg("--import");
    log::run_clean(first_start)?;

    let mut command = in_own_home(run.godot.headless(project));
    command.arg("--editor");
    TestRun { project, ..run }.execute_command(command, report)
}
