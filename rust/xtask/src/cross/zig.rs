//! Installs Zig and cargo-zigbuild into a Python virtual environment in the user's cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{files, process, python};

const ZIG_VERSION: &str = "0.17.1";
const ZIGBUILD_VERSION: &str = "0.24.1";

pub struct Zig {
    environment: PathBuf,
}

impl Zig {
    /// Finds the tools in `cache`, installing them first if they are not there.
    pub fn find(cache: &Path) -> Result<Self> {
        let zig = Self { environment: cache.join(format!("zig-{ZIG_VERSION}-{ZIGBUILD_VERSION}")) };
        let completion_marker = zig.environment.join(".complete");
        if !completion_marker.exists() {
            let ziglang = format!("ziglang=={ZIG_VERSION}");
            let zigbuild = format!("cargo-zigbuild=={ZIGBUILD_VERSION}");
            python::install(&zig.environment, &[&ziglang, &zigbuild])
                .context("installing Zig, which needs Python 3 with venv")?;
            zig.write_macos_sdk()?;
            files::write(&completion_marker, "")?;
        }
        Ok(zig)
    }

    /// The folder of `cargo-zigbuild`, and of the Python through which that finds Zig.
    pub fn programs(&self) -> PathBuf {
        python::programs(&self.environment)
    }

    /// A stand-in for Apple's SDK, with all that a linker needs for a library that is only Rust.
    pub fn macos_sdk(&self) -> PathBuf {
        self.environment.join("MacOSX.sdk")
    }

    /// Writes the stand-in SDK, from the list of the symbols of macOS's libSystem that Zig ships.
    fn write_macos_sdk(&self) -> Result<()> {
        let mut python = Command::new(self.programs().join("python"));
        let folder =
            process::output(python.args(["-c", "import ziglang; print(*ziglang.__path__)"]))?;
        let symbols = fs::read_to_string(Path::new(&folder).join("lib/libc/darwin/libSystem.tbd"))?;
        // lld does not know the architecture `arm64e.x1`, and needs plain `arm64` to be listed.
        let symbols = symbols.replace("arm64e.x1-", "arm64-");
        // Rust asks for these four libraries. libSystem has every symbol that the addon uses.
        for name in ["System", "c", "m", "iconv"] {
            files::write(&self.macos_sdk().join(format!("usr/lib/lib{name}.tbd")), &symbols)?;
        }
        Ok(())
    }
}
