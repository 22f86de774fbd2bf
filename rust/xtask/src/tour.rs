//! Runs the demo's scripted tour and checks its output. The tour prints `ok <step>` or `FAILED
//! <step>: <reason>` for each step.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::log;
use crate::process::RunningProcess;

const SCENE: &str = "tour/tour.tscn";
const MAIN: &str = "demo/main.tscn";
/// Command lines that the demo must refuse, each with a part of the expected error message.
const BAD_COMMAND_LINES: [(&[&str], &str); 3] = [
    (&["--host", "--port", "70000"], "--port needs a whole number"),
    (&["--host", "--server"], "Only one of"),
    (&["--server", "--bind"], "give an IP address"),
];

/// Plays the tour headless, and returns what it printed.
pub fn run(
    godot: &Godot,
    demo: &Path,
    backend: Backend,
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<Vec<String>> {
    ensure!(demo.join(SCENE).exists(), "the demo has no {SCENE}");
    let home = tempfile::tempdir()?;
    let mut command = backend.command(godot, demo, &format!("res://{SCENE}"), home.path());
    command.args(arguments);
    check_steps(log::run_clean(command)?)
}

/// Plays the demo between processes on 127.0.0.1, in real time.
///
/// 1. A client joins a dedicated server, and then a host, over a bad link.
/// 2. A host and a client play the heist together, over a bad link.
/// 3. The demo starts a server of its own and joins it.
/// 4. The demo is given each of the [`BAD_COMMAND_LINES`].
pub fn run_online(godot: &Godot, demo: &Path) -> Result<()> {
    let game = |scene: &str, arguments: &[&str]| {
        let mut command = godot.command(demo);
        command.args(["--headless", scene, "--"]).args(arguments);
        command
    };
    // `legs` names the parts of the tour to play.
    let play = |legs: &str, arguments: &[&str]| {
        let mut command = game(SCENE, arguments);
        command.env("NS_TOUR", legs);
        check_steps(log::run_clean(command)?).with_context(|| format!("playing the legs {legs}"))
    };
    let games =
        [(MAIN, "--server", "Guest"), (MAIN, "--host", "Visitor"), (SCENE, "--host", "Heist")];
    for (scene, mode, legs) in games {
        let mut command = game(scene, &[mode, "--port", "0"]);
        // A host that plays the tour quits by itself, when that is over.
        command.args((scene == MAIN).then_some("--until-empty")).env("NS_TOUR", legs);
        let mut server = RunningProcess::start(command, log::HANG_LIMIT)?;
        let first = server.next_line().unwrap_or_default();
        let port = first.strip_prefix(log::LISTENING);
        let port = port.with_context(|| format!("{mode} began with \"{first}\""))?;
        play(legs, &["--join", "127.0.0.1", "--port", port, "--delay", "100", "--loss", "3"])?;
        log::finish_clean(server).with_context(|| format!("running with {mode}"))?;
    }
    // The demo's own server writes to the same pipe. So its log is checked too, and this call
    // returns only when that server has quit.
    play("OwnServer", &["--port", "0"])?;
    for (arguments, message) in BAD_COMMAND_LINES {
        let ended = match log::run_clean(game(MAIN, arguments)) {
            Ok(_) => String::new(),
            Err(error) => error.to_string(),
        };
        ensure!(ended.contains(message), "{arguments:?} should be refused, but: {ended}");
    }
    Ok(())
}

/// Returns a tour's output, or an error if a step failed or none ran.
fn check_steps(lines: Vec<String>) -> Result<Vec<String>> {
    let printed = |word| lines.iter().any(|line| line.starts_with(word));
    ensure!(
        printed(log::STEP_PASSED) && !printed("FAILED "),
        "the tour failed a step, or took none:\n{}",
        lines.join("\n")
    );
    Ok(lines)
}
