//! `cargo xtask emulate`: runs the Windows build under Wine and the arm64 build under qemu.

mod bits;
mod wine;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use zip::ZipArchive;

pub use self::bits::compare as compare_bits;
use self::wine::Wine;
use crate::backend::Backend;
use crate::cross::{CrossTarget, Toolchain};
use crate::godot::Godot;
use crate::manifest::GodotPlatform;
use crate::workspace::{self, ADDON, DEMO};
use crate::{files, log, package, process, project, tour};

/// Cargo's arguments for the crates that need no engine.
const ENGINE_FREE_CRATES: [&str; 3] = ["--workspace", "--exclude", "ns-godot"];

/// Under Wine, loads the package's DLL and runs the Rust tests.
pub fn windows() -> Result<()> {
    let toolchain = Toolchain::find()?;
    let wine = Wine::find()?;
    let work = tempfile::tempdir()?;
    let platform = GodotPlatform { os: "windows", architecture: "x86_64" };
    wine.load(&unpack_package(work.path(), platform)?)?;
    println!("Wine loaded the package's DLL, and found its entry symbol.");

    let mut cargo = toolchain.cargo(CrossTarget::WindowsX86_64, "test")?;
    wine.set_as_runner(&mut cargo);
    cargo.args(ENGINE_FREE_CRATES).args(["--no-fail-fast", "--"]);
    // These tests of xtask start curl and cargo, which Wine does not have.
    process::run(cargo.args(["--skip", "godot::official::", "--skip", "package::licences::"]))
}

/// Under qemu, plays the demo's tour with the package's library in Debian's arm64 Godot.
pub fn arm64(backends: &[Backend]) -> Result<()> {
    let project = tempfile::tempdir()?;
    let project = project.path();
    let demo = workspace::path(DEMO);
    for file in files::list(&demo)?.iter().filter(|file| !file.starts_with("addons")) {
        files::copy(&demo.join(file), &project.join(file))?;
    }
    unpack_package(project, GodotPlatform { os: "linux", architecture: "arm64" })?;
    // An import's result suits any platform, and this machine's Godot is much faster.
    project::import(&Godot::find()?, project)?;

    let godot = Godot::emulated_arm64()?;
    for backend in backends {
        let lines = tour::run(&godot, project, *backend, [])?;
        let steps = lines.iter().filter(|line| line.starts_with(log::STEP_PASSED)).count();
        println!("The tour passed its {steps} steps on arm64, on {}.", backend.setting());
    }
    Ok(())
}

/// Unpacks the package into `folder`, and returns the path of the library for `platform`.
fn unpack_package(folder: &Path, platform: GodotPlatform) -> Result<PathBuf> {
    if let Ok(zip) = File::open(workspace::path(package::ZIP)) {
        ZipArchive::new(zip)?.extract(folder)?;
    }
    let file = platform.file()?;
    let library = folder.join(ADDON).join(&file);
    ensure!(library.exists(), "no package holds {file}: run `cargo xtask package --all` first");
    Ok(library)
}
