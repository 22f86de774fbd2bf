//! Finds a Rust toolchain that has the standard library of every target.
//!
//! It uses the user's toolchain if `rustup target add` has installed all of them. Otherwise it
//! installs a private toolchain from conda-forge into the user's cache, which needs micromamba.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::CrossTarget;
use crate::{files, process};

/// The newest Rust for which conda-forge has the standard libraries of Intel macOS and arm64 Linux.
const PRIVATE_VERSION: &str = "1.94.0";

/// Returns the toolchain's folder, which Rust calls its sysroot.
pub fn find(cache: &Path) -> Result<PathBuf> {
    let users_sysroot =
        PathBuf::from(process::output(Command::new("rustc").args(["--print", "sysroot"]))?);
    let missing: Vec<_> = CrossTarget::ALL
        .into_iter()
        .filter(|target| !libraries(&users_sysroot, *target).exists())
        .map(CrossTarget::triple)
        .collect();
    if missing.is_empty() {
        return Ok(users_sysroot);
    }
    let private = cache.join(format!("rust-{PRIVATE_VERSION}"));
    let completion_marker = private.join(".complete");
    if !completion_marker.exists() {
        ensure!(
            process::output(Command::new("micromamba").arg("--version")).is_ok(),
            "Rust lacks the standard libraries of other platforms. Run `rustup target add {}`",
            missing.join(" ")
        );
        install(&private)?;
        build_windows_std(&private).context("compiling Rust's standard library for Windows")?;
        files::write(&completion_marker, "")?;
    }
    Ok(private)
}

/// Where a toolchain keeps the standard library of `target`.
fn libraries(sysroot: &Path, target: CrossTarget) -> PathBuf {
    sysroot.join("lib/rustlib").join(target.triple()).join("lib")
}

/// Installs the private toolchain, with the standard library of every target but Windows.
fn install(sysroot: &Path) -> Result<()> {
    eprintln!("Installing Rust {PRIVATE_VERSION} into {}", sysroot.display());
    if sysroot.exists() {
        fs::remove_dir_all(sysroot)?;
    }
    let mut packages = vec!["rust".to_owned(), "rust-src".to_owned()];
    for target in
        CrossTarget::ALL.into_iter().filter(|target| *target != CrossTarget::WindowsX86_64)
    {
        packages.push(format!("rust-std-{}", target.triple()));
    }
    let mut micromamba = Command::new("micromamba");
    // `--no-deps` leaves out a C compiler, since the system's will do.
    micromamba.args(["create", "--quiet", "--yes", "--no-deps", "--channel", "conda-forge"]);
    micromamba.arg("--prefix").arg(sysroot);
    process::run(micromamba.args(packages.iter().map(|name| format!("{name}={PRIVATE_VERSION}"))))
}

/// conda-forge has no standard library for mingw, so this compiles one: it builds an empty crate
/// with `-Zbuild-std`, and moves that crate's dependencies into the toolchain.
fn build_windows_std(sysroot: &Path) -> Result<()> {
    let triple = CrossTarget::WindowsX86_64.triple();
    let destination = libraries(sysroot, CrossTarget::WindowsX86_64);
    let work = tempfile::tempdir()?;
    let work = work.path();
    files::write(&work.join("Cargo.toml"), "[package]\nname = 'empty'\nedition = '2024'\n")?;
    files::write(&work.join("src/lib.rs"), "")?;
    let rustc = sysroot.join("bin/rustc");

    let mut cargo = Command::new(sysroot.join("bin/cargo"));
    cargo.args(["build", "--release", "--target", triple, "--target-dir", "target"]);
    cargo.arg("-Zbuild-std=std,panic_unwind,panic_abort,test");
    // Link-time optimisation needs the bitcode.
    cargo.env("RUSTFLAGS", "-Cembed-bitcode=yes").env("RUSTC_BOOTSTRAP", "1").env("RUSTC", &rustc);
    process::run(cargo.current_dir(work))?;
    let built = work.join("target").join(triple).join("release/deps");
    for file in files::list(&built)? {
        let is_empty_crate = file.to_string_lossy().starts_with("libempty-");
        if files::has_extension(&file, &["rlib"]) && !is_empty_crate {
            files::copy(&built.join(&file), &destination.join(&file))?;
        }
    }

    // Rust links these two objects at the start and the end of every mingw program.
    for name in ["rsbegin", "rsend"] {
        let source = sysroot.join(format!("lib/rustlib/src/rust/library/rtstartup/{name}.rs"));
        let mut compile = Command::new(&rustc);
        compile.args(["--target", triple, "--emit=obj"]).env("RUSTC_BOOTSTRAP", "1");
        process::run(compile.arg("-o").arg(destination.join(format!("{name}.o"))).arg(source))?;
    }
    Ok(())
}
