//! `cargo xtask package`: writes the zip that a user gets, and tests it.
//!
//! 1. Build the release libraries, and check that players' systems can load them.
//! 2. Zip them with the addon's files and the licences.
//! 3. Run a new user's project with the zip, on both physics backends.
//! 4. Export the demo with the zip, and play it.
//! 5. Copy the zip to `dist`.

mod all_platforms;
mod export;
mod glibc;
mod inspect;
mod licences;
mod universal;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::manifest::{self, GodotPlatform};
use crate::workspace::{self, ADDON, FIRST_PROJECT};
use crate::{files, library, log, project};

/// Where the package goes, from the top of the checkout.
pub const ZIP: &str = concat!("dist/ns_gameplay-", env!("CARGO_PKG_VERSION"), ".zip");
/// The class that `ns-godot` has only in development builds.
const TEST_HOOK: &[u8] = b"NsTestPanic";
pub const NO_TEMPLATE: &str = "The demo was not exported: that needs Linux, and Godot's release \
                               template beside the editor or in GODOT4_TEMPLATE.";

/// A built library, and the platform that it is for.
struct BuiltLibrary {
    platform: GodotPlatform,
    path: PathBuf,
}

impl BuiltLibrary {
    fn for_host(path: &Path) -> Self {
        Self { platform: GodotPlatform::host(), path: path.to_owned() }
    }
}

/// Packages this machine's library, or with `for_all_platforms` those of every supported platform.
pub fn run(for_all_platforms: bool) -> Result<()> {
    let godot = Godot::find()?;
    let libraries = if for_all_platforms {
        all_platforms::build()?
    } else {
        vec![BuiltLibrary::for_host(&library::build_optimised()?)]
    };
    for library in &libraries {
        let file = library.platform.file()?;
        check_release(library, for_all_platforms).with_context(|| format!("checking {file}"))?;
    }
    let work = tempfile::tempdir()?;
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &libraries)?;
    run_first_project(&godot, &zip, &Backend::ALL)?;
    match godot.release_template() {
        Some(template) => {
            export::run(&godot, &template, &zip)?;
            println!("The exported demo ran alone, as a dedicated server and as its client.");
        }
        None => println!("{NO_TEMPLATE}"),
    }
    files::copy(&zip, &workspace::path(ZIP))?;
    println!("Wrote {ZIP}, which ran {FIRST_PROJECT} with a clean log.");
    Ok(())
}

/// Checks a library that players will get, and prints what it needs. With `must_be_portable`, a
/// library that older Linux systems cannot load is an error and not a warning.
fn check_release(library: &BuiltLibrary, must_be_portable: bool) -> Result<()> {
    let bytes = fs::read(&library.path)?;
    let has_hook = bytes.windows(TEST_HOOK.len()).any(|bytes| bytes == TEST_HOOK);
    ensure!(!has_hook, "it has the tests' panic hook: turn debug assertions off");
    let mut needs = inspect::check(&bytes, library.platform)?;
    if library.platform.os == "linux" {
        match glibc::check(&bytes) {
            Ok(version) => needs.push(version),
            Err(error) if must_be_portable => return Err(error),
            Err(error) => eprintln!("warning: {error}. `cargo xtask package --all` avoids that."),
        }
    }
    let megabytes = bytes.len() as f64 / 1e6;
    println!("{} ({megabytes:.1} MB) needs {}.", library.platform.file()?, needs.join(", "));
    Ok(())
}

/// The test `package/first_project`: zips the development library, and runs a new user's project
/// with it.
pub fn test_first_project(godot: &Godot, library: &Path, backends: &[Backend]) -> Result<()> {
    inspect::check(&fs::read(library)?, GodotPlatform::host()).context("checking the library")?;
    let work = tempfile::tempdir()?;
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &[BuiltLibrary::for_host(library)])?;
    run_first_project(godot, &zip, backends)
}

/// The test `package/exported_demo`: zips the development library, and exports and plays the demo
/// with it.
pub fn test_export(godot: &Godot, library: &Path, template: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &[BuiltLibrary::for_host(library)])?;
    export::run(godot, template, &zip)
}

fn write_zip(path: &Path, libraries: &[BuiltLibrary]) -> Result<()> {
    let mut zip = ZipWriter::new(File::create(path)?);
    let mut add = |name: &str, contents: &[u8]| -> Result<()> {
        zip.start_file(format!("{ADDON}/{name}"), SimpleFileOptions::default())?;
        Ok(zip.write_all(contents)?)
    };
    let addon = workspace::path(ADDON);
    for file in files::list(&addon)? {
        if !file.starts_with("bin") && file != Path::new(manifest::FILE) {
            add(&files::with_slashes(&file), &fs::read(addon.join(&file))?)?;
        }
    }
    for library in libraries {
        add(&library.platform.file()?, &fs::read(&library.path)?)?;
    }
    let platforms: Vec<_> = libraries.iter().map(|library| library.platform).collect();
    add(manifest::FILE, manifest::with_only(&platforms)?.as_bytes())?;
    add("LICENSE", &fs::read(workspace::path("LICENSE"))?)?;
    add("THIRD_PARTY_LICENSES.txt", licences::notice()?.as_bytes())?;
    zip.finish()?;
    Ok(())
}

/// Unpacks the zip into an empty project outside the checkout, and runs a new user's scene there.
fn run_first_project(godot: &Godot, zip: &Path, backends: &[Backend]) -> Result<()> {
    let project = tempfile::tempdir()?;
    let project = project.path();
    files::write(&project.join("project.godot"), "config_version=5\n")?;
    ZipArchive::new(File::open(zip)?)?.extract(project)?;
    let source = workspace::path(FIRST_PROJECT);
    for file in files::list(&source)? {
        files::copy(&source.join(&file), &project.join(&file))?;
    }
    project::import(godot, project)?;
    project::keep_sidecars(project, &source)?;

    for backend in backends {
        let engine = format!("[physics]\n3d/physics_engine=\"{}\"\n", backend.setting());
        files::write(&project.join("override.cfg"), engine)?;
        let mut command = godot.headless(project);
        command.arg("res://main.tscn");
        let place = format!("{FIRST_PROJECT} on {}", backend.setting());
        let log = log::run_clean(command).context(place.clone())?;
        ensure!(log.is_empty(), "{place} printed:\n{}", log.join("\n"));
    }
    Ok(())
}
