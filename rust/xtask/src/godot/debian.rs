//! Downloads Debian's build of Godot, and unpacks it into a private folder.
//!
//! Debian 12 and 13 package only Godot 3. This takes Godot 4, its export templates and the
//! libraries that they link from a later suite, through the mirror that apt already uses.
//! Signatures are checked as usual. It needs no root and changes nothing on the system.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{files, process};

const SUITE: &str = "forky";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
/// The packages to download. Each has a program of the same name in `usr/bin`.
const PROGRAMS: [&str; 3] = ["godot", "godot-template-debug", "godot-template-release"];

/// Returns the editor in `prefix`, unpacking it first if it is not there.
pub fn fetch(prefix: &Path) -> Result<PathBuf> {
    unpack_once(prefix, None)?;
    Ok(prefix.join("usr/bin/godot"))
}

/// Unpacks Godot into `prefix` if it is not there. `foreign_architecture` is Debian's name for
/// another machine's architecture. With one, the programs are not patched, because an emulator will
/// run them.
pub fn unpack_once(prefix: &Path, foreign_architecture: Option<&str>) -> Result<()> {
    let completion_marker = prefix.join(".complete");
    if !completion_marker.exists() {
        let mirror = mirror()?;
        eprintln!("Unpacking Debian's Godot into {}", prefix.display());
        if prefix.exists() {
            fs::remove_dir_all(prefix)?;
        }
        unpack(&mirror, prefix, foreign_architecture)?;
        if foreign_architecture.is_none() {
            use_unpacked_libraries(prefix)?;
        }
        files::write(&completion_marker, "")?;
    }
    Ok(())
}

/// The address of the Debian mirror that apt uses.
fn mirror() -> Result<String> {
    ensure!(Path::new(KEYRING).exists(), "this system is not Debian");
    let sources = process::output(Command::new("apt-get").args([
        "indextargets",
        "--no-release-info",
        "--format",
        "$(REPO_URI)",
    ]))?;
    let mirror = sources.lines().find(|source| source.ends_with("/debian/"));
    Ok(mirror.context("apt lists no Debian mirror")?.to_owned())
}

/// Downloads the packages with a temporary apt configuration, and extracts them into `prefix`.
fn unpack(mirror: &str, prefix: &Path, foreign_architecture: Option<&str>) -> Result<()> {
    let work = tempfile::tempdir()?;
    let work = work.path();
    for folder in ["lists/partial", "cache/archives/partial", "parts"] {
        fs::create_dir_all(work.join(folder))?;
    }
    // With nothing listed as installed, apt fetches every library that Godot needs.
    files::write(&work.join("status"), "")?;
    let source = format!("deb [signed-by={KEYRING}] {mirror} {SUITE} main\n");
    files::write(&work.join("sources.list"), source)?;
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.args(["-qq", "-y", "-oDebug::NoLocking=true", "-oAcquire::Retries=3"]);
        if let Some(name) = foreign_architecture {
            apt.args([
                format!("-oAPT::Architecture={name}"),
                format!("-oAPT::Architectures={name}"),
            ]);
        }
        for (option, path) in [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "parts"),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", "cache"),
        ] {
            apt.arg(format!("-oDir::{option}={}", work.join(path).display()));
        }
        apt
    };
    process::run(apt().arg("update"))?;
    let download = ["install", "--download-only", "--no-install-recommends"];
    process::run(apt().args(download).args(PROGRAMS).arg("patchelf"))?;

    fs::create_dir_all(prefix)?;
    for package in files_in(&work.join("cache/archives"), |name| name.ends_with(".deb"))? {
        process::run(Command::new("dpkg-deb").arg("-x").arg(package).arg(prefix))?;
    }
    Ok(())
}

/// Patches the programs to use the loader and the libraries in `prefix`. A wrapper script would do
/// that too, but then `OS.get_executable_path()` would not be Godot.
fn use_unpacked_libraries(prefix: &Path) -> Result<()> {
    let libraries = prefix.join(format!("usr/lib/{}-linux-gnu", env::consts::ARCH));
    let audio = libraries.join("pulseaudio");
    let loader = files_in(&libraries, |name| name.starts_with("ld-linux"))?
        .pop()
        .context("the packages hold no loader")?;
    let patchelf = |file: &Path| {
        let mut command = Command::new(&loader);
        command.arg("--library-path").arg(&libraries);
        command.arg(prefix.join("usr/bin/patchelf")).arg(file);
        command
    };
    let search_path = env::join_paths([&libraries, &audio])?;
    for program in PROGRAMS {
        let program = prefix.join("usr/bin").join(program);
        process::run(patchelf(&program).arg("--set-interpreter").arg(&loader))?;
        let set_path = ["--force-rpath", "--set-rpath"];
        process::run(patchelf(&program).args(set_path).arg(&search_path))?;
    }
    // A library with a search path of its own would ignore the one set above.
    for folder in [&libraries, &audio].into_iter().filter(|path| path.exists()) {
        for library in files_in(folder, |name| name.contains(".so"))? {
            let own_path = process::output(patchelf(&library).arg("--print-rpath"));
            if own_path.is_ok_and(|path| !path.is_empty()) {
                process::run(patchelf(&library).arg("--remove-rpath"))?;
            }
        }
    }
    Ok(())
}

/// The plain files directly in `folder` whose names `wanted` accepts.
fn files_in(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))? {
        let entry = entry?;
        if entry.file_type()?.is_file() && wanted(&entry.file_name().to_string_lossy()) {
            found.push(entry.path());
        }
    }
    Ok(found)
}
