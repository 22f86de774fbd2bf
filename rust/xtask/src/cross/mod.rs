//! Builds for every supported platform from Linux.
//!
//! | Target | Linked by | Why |
//! |---|---|---|
//! | Linux | Zig, through cargo-zigbuild | It can link against an old glibc. |
//! | Windows | The system's mingw-w64 | Zig would export more symbols than a DLL can hold. |
//! | macOS | Rust's own lld | It signs both architectures, and needs no Apple SDK. |

mod rust;
mod zig;

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};

/// The oldest glibc that the Linux builds run on: that of Debian 10 and RHEL 8.
pub const GLIBC: (u32, u32) = (2, 28);
/// The oldest macOS that the builds run on, which is the first for Apple silicon.
const MACOS: &str = "11.0";
pub const MINGW: &str = "x86_64-w64-mingw32-gcc";

/// A platform to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrossTarget {
    WindowsX86_64,
    LinuxArm64,
    LinuxX86_64,
    MacosArm64,
    MacosX86_64,
}

impl CrossTarget {
    pub const ALL: [Self; 5] = [
        Self::WindowsX86_64,
        Self::LinuxArm64,
        Self::LinuxX86_64,
        Self::MacosArm64,
        Self::MacosX86_64,
    ];

    /// Rust's name for the platform.
    pub fn triple(self) -> &'static str {
        match self {
            Self::WindowsX86_64 => "x86_64-pc-windows-gnu",
            Self::LinuxArm64 => "aarch64-unknown-linux-gnu",
            Self::LinuxX86_64 => "x86_64-unknown-linux-gnu",
            Self::MacosArm64 => "aarch64-apple-darwin",
            Self::MacosX86_64 => "x86_64-apple-darwin",
        }
    }
}

/// A Rust installation with the standard library of every [`CrossTarget`], and the linkers.
pub struct Toolchain {
    rust: PathBuf,
    zig: zig::Zig,
}

impl Toolchain {
    /// Finds the tools. What is missing is installed into the user's cache, or else the error
    /// names the command that installs it.
    pub fn find() -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "building for other platforms needs Linux");
        process::output(Command::new(MINGW).arg("--version")).context(
            "building for Windows needs mingw-w64. On Debian and Ubuntu, run \
             `sudo apt-get install gcc-mingw-w64-x86-64-posix`",
        )?;
        let cache = workspace::cache()?;
        Ok(Self { rust: rust::find(&cache)?, zig: zig::Zig::find(&cache)? })
    }

    /// `cargo <subcommand>` for `target`, in the checkout. The subcommand is `build`, `rustc`, `run`
    /// or `test`. What it builds goes below [`output_folder`].
    pub fn cargo(&self, target: CrossTarget, subcommand: &str) -> Result<Command> {
        self.cargo_for_several(&[target], subcommand)
    }

    /// Like [`Self::cargo`], for several targets of one operating system, which cargo builds in
    /// parallel.
    pub fn cargo_for_several(&self, targets: &[CrossTarget], subcommand: &str) -> Result<Command> {
        let cargo = self.rust.join("bin/cargo");
        let zigbuild = self.zig.programs().join("cargo-zigbuild");
        let is_for_linux =
            matches!(targets, [CrossTarget::LinuxArm64 | CrossTarget::LinuxX86_64, ..]);
        let mut command = Command::new(if is_for_linux { &zigbuild } else { &cargo });
        command.arg(subcommand);
        for target in targets {
            let triple = target.triple();
            match target {
                CrossTarget::LinuxArm64 | CrossTarget::LinuxX86_64 => {
                    let (major, minor) = GLIBC;
                    command.args(["--target", &format!("{triple}.{major}.{minor}")]);
                }
                CrossTarget::WindowsX86_64 => {
                    command.args(["--target", triple]);
                }
                CrossTarget::MacosArm64 | CrossTarget::MacosX86_64 => {
                    command.args(["--target", triple]);
                    command.arg("--config").arg(format!("target.{triple}.linker='rust-lld'"));
                    command.env("SDKROOT", self.zig.macos_sdk());
                    command.env("MACOSX_DEPLOYMENT_TARGET", MACOS);
                }
            }
        }
        let mut path = vec![self.rust.join("bin"), self.zig.programs()];
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        command.env("PATH", env::join_paths(path)?).env("CARGO", cargo);
        command.env("CARGO_TARGET_DIR", target_folder()?).current_dir(workspace::path(""));
        Ok(command)
    }
}

/// The folder that holds the `debug` and `release` folders of `target`.
pub fn output_folder(target: CrossTarget) -> Result<PathBuf> {
    Ok(target_folder()?.join(target.triple()))
}

/// The target folder of cross builds. Cargo locks a target folder while it builds, so a separate
/// one keeps these long builds from blocking others.
fn target_folder() -> Result<PathBuf> {
    Ok(workspace::target()?.join("cross"))
}
