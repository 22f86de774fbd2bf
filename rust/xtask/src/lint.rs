//! `cargo xtask lint`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::godot::Godot;
use crate::workspace::{self, ADDON, DEMO, FIRST_PROJECT, TESTS, cargo};
use crate::{files, gdtoolkit, layers, library, log, process, project};

/// Scripts that compile only in a project of their own, or on purpose not at all.
const NOT_COMPILED: [&str; 2] = [FIRST_PROJECT, "tests/runner/fixtures/test_parse_error.gd"];

/// Runs every check, whatever the earlier ones find, and returns whether all passed.
pub fn run(fix: bool) -> Result<bool> {
    let check_only: &[&str] = if fix { &[] } else { &["--check"] };
    let rustfmt = || process::run(cargo(&["fmt", "--all"]).args(check_only));
    let clippy = || {
        let mut clippy = cargo(&["clippy", "--workspace", "--all-targets"]);
        process::run(clippy.args(["--", "-D", "warnings"]))
    };
    // The check for `.uid` files comes before the type check, whose import makes them.
    let checks: [(&str, &dyn Fn() -> Result<()>); 7] = [
        ("rustfmt", &rustfmt),
        ("gdformat", &|| run_on_scripts("gdformat", check_only)),
        ("gdlint", &|| run_on_scripts("gdlint", &[])),
        ("uid files", &check_uids),
        ("layers", &layers::check),
        ("clippy", &clippy),
        ("GDScript types", &check_types),
    ];
    let mut failed = Vec::new();
    for (name, check) in checks {
        println!("== {name}");
        if let Err(error) = check() {
            println!("{error:#}");
            failed.push(name);
        }
    }
    if failed.is_empty() {
        println!("lint passed");
    } else {
        println!("lint FAILED: {}", failed.join(", "));
    }
    Ok(failed.is_empty())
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
