//! `cargo xtask lint`, which checks the format, the lints and the types of all Rust and GDScript.

use std::path::{Path, PathBuf};
use std::{env, thread};

use anyhow::{Result, ensure};

use crate::godot::Godot;
use crate::process::Watched;
use crate::workspace::{self, ADDON, DEMO, FIRST_PROJECT, TESTS, cargo};
use crate::{files, gdtoolkit, layers, library, log, process, project};

/// Scripts that compile only in a project of their own, or on purpose not at all.
const NOT_COMPILED: [&str; 2] = [FIRST_PROJECT, "tests/runner/fixtures/test_parse_error.gd"];

/// A check, with its name.
type Check<'a> = (&'a str, &'a (dyn Fn() -> Result<()> + Sync));

/// Runs every check, whatever the earlier ones find, and returns whether all passed.
pub fn run(fix: bool) -> Result<bool> {
    let check_only: &[&str] = if fix { &[] } else { &["--check"] };
    let rustfmt = || process::run(cargo(&["fmt", "--all"]).args(check_only));
    let mut failed = run_in_order(&[("rustfmt", &rustfmt), ("layers", &layers::check)]);

    // These need no build, so they and their downloads run beside it.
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
    // This comes after the check for `.uid` files, because its import makes them.
    failed.extend(run_in_order(&[("GDScript types", &check_types)]));

    if failed.is_empty() {
        println!("lint passed");
    } else {
        println!("lint FAILED: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
}

/// Returns the names of the checks that have failed.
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
/// `cargo clippy` checks every dependency again, apart from the build. That is not needed where
/// clippy is already the compiler, as `.ci/run` makes it: the build's own warnings are then clippy's.
fn clippy() -> Result<()> {
    let is_compiler =
        env::var_os("RUSTC_WORKSPACE_WRAPPER").is_some_and(|it| it == "clippy-driver");
    let verb = if is_compiler { "build" } else { "clippy" };
    let command = cargo(&[verb, "--workspace", "--all-targets", "--color", "never"]);
    let mut cargo = Watched::start(command, workspace::BUILD_LIMIT)?;
    let mut has_warned = false;
    while let Some(line) = cargo.next_line() {
        println!("{line}");
        // Cargo ends the warnings of each crate with a count. Its own, as of a slow download, have none.
        has_warned |= line.starts_with("warning: `") && line.contains(" generated ");
    }
    ensure!(cargo.finish()?.is_some_and(|status| status.success()), "the code does not compile");
    ensure!(!has_warned, "there are warnings");
    Ok(())
}

/// The source files of these kinds, from the top of the checkout.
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
