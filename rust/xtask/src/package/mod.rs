//! `cargo xtask package`: the zip that a user gets, and the proof that it runs in a new project.

mod export;
mod glibc;
mod licences;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::backend::Backend;
use crate::godot::Godot;
use crate::library::{self, Slot};
use crate::workspace::{self, ADDON, FIRST_PROJECT};
use crate::{files, log, project};

/// The class that `ns-godot` has only in development builds.
const TEST_HOOK: &[u8] = b"NsTestPanic";
pub const NO_TEMPLATE: &str = "The demo was not exported: that needs Linux, and Godot's release \
                               template beside the editor or in GODOT4_TEMPLATE.";

/// With `portable`, a library that older systems cannot load is an error and not a warning.
pub fn run(portable: bool) -> Result<()> {
    let godot = Godot::find()?;
    let work = tempfile::tempdir()?;
    let mut libraries = Vec::new();
    for slot in [Slot::Editor, Slot::Export] {
        let kept = work.path().join(slot.file()?);
        files::copy(&library::build_optimised(slot)?, &kept)?;
        let bytes = fs::read(&kept)?;
        let has_hook = bytes.windows(TEST_HOOK.len()).any(|bytes| bytes == TEST_HOOK);
        ensure!(!has_hook, "the library has the tests' panic hook: turn debug assertions off");
        if cfg!(target_os = "linux") {
            match glibc::check(&bytes) {
                Ok(needed) => println!("{} needs {needed}.", slot.file()?),
                Err(error) if portable => return Err(error),
                Err(error) => eprintln!("warning: {error}"),
            }
        }
        libraries.push((slot, kept));
    }
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &libraries)?;
    prove(&godot, &zip, &Backend::ALL)?;
    match godot.release_template() {
        Some(template) => {
            export::prove(&godot, &template, &zip, false)?;
            println!("The exported demo ran alone, as a dedicated server and as its client.");
        }
        None => println!("{NO_TEMPLATE}"),
    }
    let name = format!("dist/ns_gameplay-{}.zip", env!("CARGO_PKG_VERSION"));
    files::copy(&zip, &workspace::path(&name))?;
    println!("Wrote {name}, which ran {FIRST_PROJECT} with a clean log.");
    Ok(())
}

/// The same zip and proof, with the development library alone.
pub fn rehearse(godot: &Godot, library: &Path, backends: &[Backend]) -> Result<()> {
    let work = tempfile::tempdir()?;
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &[(Slot::Editor, library.to_owned())])?;
    prove(godot, &zip, backends)
}

/// The export and its runs, with the development library in both slots.
pub fn rehearse_export(godot: &Godot, library: &Path, template: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let zip = work.path().join("addon.zip");
    write_zip(&zip, &[Slot::Editor, Slot::Export].map(|slot| (slot, library.to_owned())))?;
    export::prove(godot, template, &zip, true)
}

fn write_zip(path: &Path, libraries: &[(Slot, PathBuf)]) -> Result<()> {
    let addon = workspace::path(ADDON);
    let mut entries = vec![("LICENSE".to_owned(), workspace::path("LICENSE"))];
    for file in files::list(&addon)? {
        if !file.starts_with("bin") {
            entries.push((files::with_slashes(&file), addon.join(file)));
        }
    }
    for (slot, library) in libraries {
        entries.push((slot.file()?, library.clone()));
    }
    let mut zip = ZipWriter::new(File::create(path)?);
    for (name, source) in entries {
        zip.start_file(format!("{ADDON}/{name}"), SimpleFileOptions::default())?;
        zip.write_all(&fs::read(source)?)?;
    }
    zip.start_file(format!("{ADDON}/THIRD_PARTY_LICENSES.txt"), SimpleFileOptions::default())?;
    zip.write_all(licences::notice()?.as_bytes())?;
    zip.finish()?;
    Ok(())
}

/// Unpacks the zip into an empty project outside the checkout, and runs a new user's scene there.
fn prove(godot: &Godot, zip: &Path, backends: &[Backend]) -> Result<()> {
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

    let play = || {
        backends.iter().try_for_each(|backend| {
            let engine = format!("[physics]\n3d/physics_engine=\"{}\"\n", backend.setting());
            files::write(&project.join("override.cfg"), engine)?;
            let mut command = godot.headless(project);
            command.arg("res://main.tscn");
            let place = format!("{FIRST_PROJECT} on {}", backend.setting());
            let log = log::run_clean(command).context(place.clone())?;
            ensure!(log.is_empty(), "{place} printed:\n{}", log.join("\n"));
            Ok(())
        })
    };
    play()?;
    // The editor loads only its own slot, so the release library takes its turn there.
    let addon = project.join(ADDON);
    let release = addon.join(Slot::Export.file()?);
    if release.exists() {
        fs::rename(release, addon.join(Slot::Editor.file()?))?;
        play()?;
    }
    Ok(())
}
