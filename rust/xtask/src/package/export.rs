//! Exports the demo with Godot's templates, and plays the exported game.
//!
//! 1. Make a temporary project from the demo and the package's zip.
//! 2. Export it as a player's game and as a dedicated server, and as a debug build if there is a
//!    debug template.
//! 3. Delete the project, and play the game offline.
//! 4. Play it as a client of the exported server.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use crate::godot::Godot;
use crate::log::{self, HANG_LIMIT};
use crate::manifest::GodotPlatform;
use crate::process::RunningProcess;
use crate::workspace::{self, DEMO};
use crate::{files, project};

/// An autoload that plays the game, prints `ok <role>` and quits.
const PROBE: &str = "tests/exported/probe.gd";

pub fn run(godot: &Godot, template: &Path, zip: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let work = work.path();
    let project = &work.join("project");
    create_project(project, zip, template)?;
    project::import(godot, project)?;
    for preset in ["player", "server"] {
        export(godot, project, "--export-release", preset, &work.join(preset))?;
    }
    let has_debug_template = Godot::debug_template(template).is_some();
    if has_debug_template {
        export(godot, project, "--export-debug", "player", &work.join("debug"))?;
    }
    // Deleting the project shows that the exported games read nothing from it.
    fs::remove_dir_all(project)?;

    let start = |preset: &str, arguments: &[&str]| {
        let mut command = Command::new(work.join(preset).join("game"));
        command.env("XDG_DATA_HOME", work).arg("--no-header").args(arguments);
        RunningProcess::start(command, HANG_LIMIT)
    };
    let alone = start("player", &["--headless", "--fixed-fps", "60"])?;
    check_run("player", alone, Vec::new())?;
    if has_debug_template {
        let debug = start("debug", &["--headless", "--fixed-fps", "60"])?;
        check_run("player", debug, Vec::new()).context("in the debug export")?;
    }

    // A dedicated server's export needs no `--headless`.
    let listen = ["--", "--server", "--bind", "127.0.0.1", "--port", "0"];
    let mut server = start("server", &listen)?;
    let mut lines = Vec::new();
    let port = loop {
        let line = server.next_line();
        let line = line.with_context(|| format!("no server came up:\n{}", lines.join("\n")))?;
        match line.strip_prefix(log::LISTENING) {
            Some(port) => break port.to_owned(),
            None => lines.push(line),
        }
    };
    let client = start("player", &["--headless", "--", "--join", "127.0.0.1", "--port", &port])?;
    check_run("client", client, Vec::new())?;
    check_run("server", server, lines)
}

/// Exports the game to `folder`, and checks that it got this platform's library and no other.
fn export(godot: &Godot, project: &Path, mode: &str, preset: &str, folder: &Path) -> Result<()> {
    fs::create_dir(folder)?;
    let mut command = godot.command(project);
    command.args(["--headless", mode, preset]).arg(folder.join("game"));
    log::run_clean(command).with_context(|| format!("running {mode} {preset}"))?;
    let mut libraries = files::list(folder)?;
    libraries.retain(|file| files::has_extension(file, &["so", "dll", "dylib"]));
    let wanted = GodotPlatform::host().file()?;
    let wanted = Path::new(wanted.trim_start_matches("bin/"));
    ensure!(libraries == [wanted], "{mode} {preset} exported the libraries {libraries:?}");
    Ok(())
}

/// Fills `project` with the demo, the addon from `zip`, the [`PROBE`] and two export presets.
fn create_project(project: &Path, zip: &Path, template: &Path) -> Result<()> {
    let demo = workspace::path(DEMO);
    for file in files::list(&demo)?.iter().filter(|file| !file.starts_with("addons")) {
        files::copy(&demo.join(file), &project.join(file))?;
    }
    ZipArchive::new(File::open(zip)?)?.extract(project)?;
    files::copy(&workspace::path(PROBE), &project.join("probe.gd"))?;
    // A release build buffers its output, and the server's port is needed at once.
    let settings = fs::read_to_string(demo.join("project.godot"))?
        + "\n[autoload]\nProbe=\"*res://probe.gd\"\n[application]\nrun/flush_stdout_on_print=true\n";
    files::write(&project.join("project.godot"), settings)?;
    let presets = preset(0, "player", template) + &preset(1, "server", template);
    files::write(&project.join("export_presets.cfg"), presets)
}

/// The text of one export preset. Its include filter is empty on purpose: the addon's `.ron`
/// presets must reach the game as resources, with no help from the user.
fn preset(index: usize, name: &str, template: &Path) -> String {
    let is_server = name == "server";
    format!(
        r#"[preset.{index}]
name="{name}"
platform="Linux"
runnable=false
dedicated_server={is_server}
export_filter="{filter}"
customized_files={{"res://": "strip"}}
include_filter=""
exclude_filter=""
[preset.{index}.options]
custom_template/debug={debug_template:?}
custom_template/release={template:?}
binary_format/architecture="{architecture}"
"#,
        filter = if is_server { "customized" } else { "all_resources" },
        debug_template = Godot::debug_template(template).unwrap_or_default(),
        architecture = GodotPlatform::host().architecture,
    )
}

/// Waits for an exported game to end, and fails unless it printed `ok <role>` and no error. `lines`
/// holds the output that has already been read.
fn check_run(role: &str, mut game: RunningProcess, mut lines: Vec<String>) -> Result<()> {
    while let Some(line) = game.next_line() {
        lines.push(line);
    }
    let is_fault =
        |line: &String| log::is_panic(line) || log::is_error(line) && !is_template_bug(line);
    let passed = lines.contains(&format!("ok {role}")) && !lines.iter().any(is_fault);
    lines.retain(|line| !is_template_bug(line) && !line.contains("at: _disconnect"));
    let fault = log::exit_fault(game.finish()?);
    let log = lines.join("\n");
    ensure!(
        passed && fault.is_none(),
        "the exported {role} failed. {}\n{log}",
        fault.unwrap_or_default()
    );
    Ok(())
}

/// Whether the line is an error that Debian's release template logs without any addon. It appears
/// when the engine disconnects one of its own methods, which have no names in that build. A
/// container with one child is enough to cause it.
fn is_template_bug(line: &str) -> bool {
    line.starts_with("ERROR: Attempt to disconnect a nonexistent connection")
        && line.ends_with("callable: ''.")
}
