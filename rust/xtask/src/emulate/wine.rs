//! Runs Windows programs under Wine, in a Wine prefix of its own in the user's cache.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cross::MINGW;
use crate::{files, manifest, process, workspace};

/// C source of a stand-in for `bcryptprimitives.dll`. Rust's standard library imports this function
/// from that library, which Wine 8 lacks.
const RANDOM_SOURCE: &str = "
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(void *buffer, SIZE_T size) {
    return RtlGenRandom(buffer, size);
}";

/// C source of a program that succeeds if the library in its first argument has the symbol in its
/// second.
const LOADER_SOURCE: &str = "
#include <windows.h>
int main(int count, char **arguments) {
    HMODULE library = LoadLibraryA(arguments[1]);
    return library && GetProcAddress(library, arguments[2]) ? 0 : 1;
}";

pub struct Wine {
    prefix: PathBuf,
}

impl Wine {
    /// Finds Wine, and sets the prefix up if that has not been done.
    pub fn find() -> Result<Self> {
        process::output(Command::new("wine").arg("--version")).context(
            "this needs Wine. On Debian and Ubuntu, run `sudo apt-get install wine wine64`",
        )?;
        let wine = Self { prefix: workspace::cache()?.join("wine") };
        let random_library = wine.prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
        if !random_library.exists() {
            process::run(wine.set_environment(&mut Command::new("wine")).arg("wineboot"))?;
        }
        // In a newer Wine, `wineboot` has just installed the library, and no stand-in is needed.
        if !random_library.exists() {
            compile(RANDOM_SOURCE, &["-shared"], &random_library)?;
        }
        Ok(wine)
    }

    /// Makes `cargo` run the Windows programs that it builds under Wine.
    pub fn set_as_runner(&self, cargo: &mut Command) {
        self.set_environment(cargo).env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    }

    /// Fails unless Windows' loader accepts `library` and finds the extension's entry symbol.
    pub fn load(&self, library: &Path) -> Result<()> {
        let work = tempfile::tempdir()?;
        let loader = work.path().join("load.exe");
        compile(LOADER_SOURCE, &[], &loader)?;
        let mut wine = Command::new("wine");
        self.set_environment(&mut wine).arg(loader).arg(library).arg(manifest::entry_symbol()?);
        process::run(&mut wine).with_context(|| format!("loading {}", library.display()))
    }

    fn set_environment<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("WINEPREFIX", &self.prefix).env("WINEDEBUG", "-all");
        // Wine would offer to download Mono and Gecko, and add entries to the desktop's menu.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=")
    }
}

/// Compiles C for Windows.
fn compile(source: &str, options: &[&str], output: &Path) -> Result<()> {
    let work = tempfile::tempdir()?;
    let file = work.path().join("source.c");
    files::write(&file, source)?;
    process::run(Command::new(MINGW).args(options).arg(file).arg("-o").arg(output))
}
