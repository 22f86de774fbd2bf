//! Builds the release library of every supported platform, on Linux.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::{BuiltLibrary, universal};
use crate::cross::{self, CrossTarget, Toolchain};
use crate::manifest::GodotPlatform;
use crate::{files, process};

pub fn build() -> Result<Vec<BuiltLibrary>> {
    let toolchain = Toolchain::find()?;
    let mut libraries = vec![build_for_windows(&toolchain)?];
    libraries.extend(build_for_linux(&toolchain)?);
    libraries.push(build_for_macos(&toolchain)?);
    Ok(libraries)
}

fn build_for_windows(toolchain: &Toolchain) -> Result<BuiltLibrary> {
    build_release("Windows", toolchain.cargo(CrossTarget::WindowsX86_64, "build")?)?;
    Ok(BuiltLibrary {
        platform: GodotPlatform { os: "windows", architecture: "x86_64" },
        path: release_file(CrossTarget::WindowsX86_64, "ns_gameplay.dll")?,
    })
}

fn build_for_linux(toolchain: &Toolchain) -> Result<[BuiltLibrary; 2]> {
    let targets = [CrossTarget::LinuxX86_64, CrossTarget::LinuxArm64];
    build_release("Linux", toolchain.cargo_for_several(&targets, "build")?)?;
    let library = |target, architecture| -> Result<BuiltLibrary> {
        let platform = GodotPlatform { os: "linux", architecture };
        Ok(BuiltLibrary { platform, path: release_file(target, "libns_gameplay.so")? })
    };
    Ok([library(CrossTarget::LinuxX86_64, "x86_64")?, library(CrossTarget::LinuxArm64, "arm64")?])
}

fn build_for_macos(toolchain: &Toolchain) -> Result<BuiltLibrary> {
    let targets = [CrossTarget::MacosX86_64, CrossTarget::MacosArm64];
    let platform = GodotPlatform::MACOS_UNIVERSAL;
    let file = platform.file()?;
    let name = file.trim_start_matches("bin/");
    let flags = [
        // The linker drops the debug information, because rustc would do that after the signing.
        "-Cstrip=none",
        "-Clink-args=-S -adhoc_codesign",
        // Room in the header, for tools that change the library when a game is bundled.
        "-Clink-args=-headerpad 0x1000",
        // Otherwise the library's own name would be its path on this machine.
        &format!("-Clink-args=-install_name @rpath/{name}"),
    ];
    let mut cargo = toolchain.cargo_for_several(&targets, "build")?;
    // Cargo splits this variable at the "unit separator" character.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    build_release("macOS", cargo)?;

    let mut per_architecture = Vec::new();
    for target in targets {
        per_architecture.push(fs::read(release_file(target, "libns_gameplay.dylib")?)?);
    }
    let path = release_file(CrossTarget::MacosArm64, name)?;
    files::write(&path, universal::join(&per_architecture)?)?;
    Ok(BuiltLibrary { platform, path })
}

fn build_release(system: &str, mut cargo: Command) -> Result<()> {
    eprintln!("Building for {system}");
    process::run(cargo.args(["--release", "--locked", "--package", "ns-godot"]))
}

fn release_file(target: CrossTarget, name: &str) -> Result<PathBuf> {
    Ok(cross::output_folder(target)?.join("release").join(name))
}
