//! `cargo xtask lint`: checks the format, the lints and the types of all Rust and GDScript.
//!
//! 1. Check the Rust format, and the layers of ns-godot.
//! 2. Run clippy. Meanwhile, check the GDScript format, its lints and its `.uid` files.
//! 3. Compile every script in Godot.

use std::path::{Path, PathBuf};
use std::{env, thread};

use anyhow::{Result, ensure};

use crate::godot::Godot;
use crate::process::RunningProcess;
use crate::workspace::{self, ADDON, DEMO, FIRST_PROJECT, TESTS, cargo};
use crate::{files, gdtoolkit, layers, library, log, process, project};

/// Scripts that the type check skips: those that compile only in their own project, and one that
/// has a deliberate parse error.
const NOT_COMPILED: [&str; 2] = [FIRST_PROJECT, "tests/runner/fixtures/test_parse_error.gd"];

/// A check, with its name.
type Check<'a> = (&'a str, &'a (dyn Fn() -> Result<()> + Sync));

/// Runs every check, whatever the earlier ones find, and returns whether all passed.
pub fn run(fix: bool) -> Result<bool> {
    let check_only: &[&str] = if fix { &[] } else { &["--check"] };
    let rustfmt = || process::run(cargo(&["fmt", "--all"]).args(check_only));
    let mut failed = run_in_order(&[("rustfmt", &rustfmt), ("layers", &layers::check)]);

    // These checks need no Rust build, so they run, and download their tools, while clippy runs.
    let script_checks: [Check; 4] = [
        ("gdformat", &|| run_on_scripts("gdformat", check_only)),
        ("gdlint", &|| run_on_scripts("gdlint", &[])),
        ("uid files", &check_uids),
        ("finding Godot", &|| Godot::find().map(drop)),
    ];
    thread::scope(|scope| {
        let scripts = scope.spawn(|| run_in_order(&script_checks));
        failed.extend(run_in_order(&[("clippy", &clippy)]));
        failed.extend(scripts.join().expect("a check panicked"));
    });
    // The type check imports the projects, which creates missing `.uid` files. So it must come
    // after the check for those files.
    failed.extend(run_in_order(&[("GDScript types", &check_types)]));

    if failed.is_empty() {
        println!("lint passed");
    } else {
        println!("lint FAILED: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
}

/// Runs `checks` one after the other, and returns the names of those that failed.
fn run_in_order<'a>(checks: &[Check<'a>]) -> Vec<&'a str> {
    let mut failed = Vec::new();
    for (name, check) in checks {
        println!("== {name}");
        if let Err(error) = check() {
            println!("{name}: {error:#}");
            failed.push(*name);
        }
    }
    failed
}

/// Runs clippy on all Rust code, and fails on any warning.
///
/// `cargo clippy` shares no work with `cargo build`, so it checks every dependency again. `.ci/run`
/// avoids that by making clippy the compiler. In that case a plain build reports clippy's warnings.
fn clippy() -> Result<()> {
    let is_compiler =
        env::var_os("RUSTC_WORKSPACE_WRAPPER").is_some_and(|it| it == "clippy-driver");
    let verb = if is_compiler { "build" } else { "clippy" };
    let command = cargo(&[verb, "--workspace", "--all-targets", "--color", "never"]);
    let mut cargo = RunningProcess::start(command, workspace::BUILD_LIMIT)?;
    let mut has_warned = false;
    while let Some(line) = cargo.next_line() {
        println!("{line}");
        // Cargo ends each crate's warnings with a line that counts them. Matching only that line
        // ignores cargo's own warnings, such as one about a slow download.
        has_warned |= line.starts_with("warning: `") && line.contains(" generated ");
    }
    ensure!(cargo.finish()?.is_some_and(|status| status.success()), "the code does not compile");
    ensure!(!has_warned, "there are warnings");
    Ok(())
}

/// The source files with one of these extensions, as paths from the top of the checkout.
fn sources(extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for folder in [ADDON, DEMO, TESTS] {
        let files = files::list(&workspace::path(folder))?;
        sources.extend(files.iter().map(|file| Path::new(folder).join(file)));
    }
    sources.retain(|file| files::has_extension(file, extensions) && !project::is_mirrored(file));
    Ok(sources)
}

fn run_on_scripts(tool: &str, arguments: &[&str]) -> Result<()> {
    let mut command = gdtoolkit::tool(tool)?;
    command.current_dir(workspace::path("")).args(arguments);
    process::run(command.args(sources(&["gd"])?))
}

/// Fails if a script, a shader or the `.gdextension` file has no `.uid` file beside it.
fn check_uids() -> Result<()> {
    let missing: Vec<_> = sources(&["gd", "gdextension", "gdshader", "gdshaderinc"])?
        .iter()
        .map(|file| format!("{}.uid", files::with_slashes(file)))
        .filter(|uid| !workspace::path(uid).exists())
        .collect();
    ensure!(
        missing.is_empty(),
        "missing (an import, such as the type check's, makes them: commit them):\n{}",
        missing.join("\n")
    );
    Ok(())
}

/// Compiles every script under its project's settings. The addon's are compiled under the demo's.
fn check_types() -> Result<()> {
    let godot = Godot::find()?;
    library::install()?;
    let mut scripts = sources(&["gd"])?;
    scripts.retain(|script| !NOT_COMPILED.iter().any(|path| script.starts_with(path)));
    let (tests, typed): (Vec<_>, Vec<_>) =
        scripts.into_iter().partition(|script| script.starts_with(TESTS));
    for (name, scripts) in [(DEMO, typed), (TESTS, tests)] {
        let mut command = godot.headless(&project::prepare(&godot, name)?);
        let loader = workspace::path("tests/runner/load_scripts.gd");
        command.arg("--script").arg(loader).arg("--");
        if name == DEMO {
            command.arg("--typed");
        }
        for script in &scripts {
            let inside = script.strip_prefix(name).unwrap_or(script);
            command.arg(format!("res://{}", files::with_slashes(inside)));
        }
        log::run_clean(command)?;
    }
    Ok(())
}
