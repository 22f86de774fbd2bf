//! Building the release library of every supported platform, on Linux.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{Library, universal};
use crate::cross::{self, Target, Toolchain};
use crate::manifest::Platform;
use crate::{files, process};

pub fn build() -> Result<Vec<Library>> {
    let toolchain = Toolchain::find()?;
    let mut libraries = Vec::new();
    for (target, os, architecture) in [
        (Target::WindowsX86_64, "windows", "x86_64"),
        (Target::LinuxArm64, "linux", "arm64"),
        (Target::LinuxX86_64, "linux", "x86_64"),
    ] {
        let platform = Platform { os, architecture };
        libraries.push(Library { platform, path: build_one(&toolchain, target)? });
    }

    let intel = fs::read(build_one(&toolchain, Target::MacosX86_64)?)?;
    let apple_silicon = build_one(&toolchain, Target::MacosArm64)?;
    let path = apple_silicon.with_extension("universal.dylib");
    files::write(&path, universal::join(&[intel, fs::read(apple_silicon)?])?)?;
    libraries.push(Library { platform: Platform::MACOS_UNIVERSAL, path });
    Ok(libraries)
}

fn build_one(toolchain: &Toolchain, target: Target) -> Result<PathBuf> {
    eprintln!("Building for {}", target.triple());
    let mut cargo = toolchain.cargo(target, "rustc")?;
    cargo.args(["--release", "--locked", "--package", "ns-godot"]);
    let name = match target {
        Target::WindowsX86_64 => "ns_gameplay.dll",
        Target::LinuxArm64 | Target::LinuxX86_64 => "libns_gameplay.so",
        Target::MacosArm64 | Target::MacosX86_64 => {
            cargo.arg("--").args(macos_flags()?);
            "libns_gameplay.dylib"
        }
    };
    process::run(&mut cargo)?;
    Ok(cross::output_folder(target)?.join("release").join(name))
}

fn macos_flags() -> Result<[String; 4]> {
    let file = Platform::MACOS_UNIVERSAL.file()?;
    Ok([
        // The linker drops the debug information, because rustc would do that after the signing.
        "-Cstrip=none".to_owned(),
        "-Clink-args=-S -adhoc_codesign".to_owned(),
        // Room in the header, for tools that change the library when a game is bundled.
        "-Clink-args=-headerpad 0x1000".to_owned(),
        // Otherwise the library's own name would be its path on this machine.
        format!("-Clink-args=-install_name @rpath/{}", file.trim_start_matches("bin/")),
    ])
}
