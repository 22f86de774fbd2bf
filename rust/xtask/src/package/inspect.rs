//! Checks, without loading it, that a library will load on a player's machine.
//!
//! It must be for the right system and architecture, export the entry symbol, and need only
//! libraries that come with the system. A universal macOS library must also be signed.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::{Dyn, ElfFile64};
use object::read::macho::{FatArch, MachOFatFile32, MachOFile64};
use object::{Architecture, BinaryFormat, File, Object, elf, macho};

use crate::manifest::{self, GodotPlatform};

/// How the names of each system's own libraries begin, in lower case. Visual C++'s runtime and
/// mingw's are not among them.
const LINUX_LIBRARIES: &[&str] = &[
    "ld-linux",
    "libc.so",
    "libdl.so",
    "libgcc_s.so",
    "libm.so",
    "libpthread.so",
    "librt.so",
    "libutil.so",
];
const MACOS_LIBRARIES: &[&str] = &["/usr/lib/", "/system/library/"];
const WINDOWS_LIBRARIES: &[&str] = &[
    "advapi32.dll",
    "api-ms-win-",
    "bcrypt.dll",
    "bcryptprimitives.dll",
    "dbghelp.dll",
    "kernel32.dll",
    "msvcrt.dll",
    "ntdll.dll",
    "userenv.dll",
    "ws2_32.dll",
];

/// Checks `library` for `platform`, and returns the names of the system libraries that it needs.
pub fn check(library: &[u8], platform: GodotPlatform) -> Result<Vec<String>> {
    let needed = match platform.architecture {
        "x86_64" => check_single_architecture(library, platform.os, Architecture::X86_64)?,
        "arm64" => check_single_architecture(library, platform.os, Architecture::Aarch64)?,
        "universal" => check_universal(library)?,
        other => bail!("the architecture {other} is not supported"),
    };
    Ok(needed.into_iter().collect())
}

fn check_universal(library: &[u8]) -> Result<BTreeSet<String>> {
    let parts = MachOFatFile32::parse(library).context("it is not a universal library")?.arches();
    let mut needed = BTreeSet::new();
    for architecture in [Architecture::X86_64, Architecture::Aarch64] {
        let part = parts.iter().find(|part| part.architecture() == architecture);
        let part = part.with_context(|| format!("it has no part for {architecture:?}"))?;
        let part = part.data(library)?;
        needed.extend(check_single_architecture(part, "macos", architecture)?);
        ensure!(is_signed(&MachOFile64::parse(part)?)?, "its {architecture:?} part is not signed");
    }
    Ok(needed)
}

fn check_single_architecture(
    library: &[u8],
    os: &str,
    architecture: Architecture,
) -> Result<BTreeSet<String>> {
    let (format, system_libraries) = match os {
        "linux" => (BinaryFormat::Elf, LINUX_LIBRARIES),
        "macos" => (BinaryFormat::MachO, MACOS_LIBRARIES),
        "windows" => (BinaryFormat::Pe, WINDOWS_LIBRARIES),
        other => bail!("the system {other} is not supported"),
    };
    let file = File::parse(library).context("it is not a library")?;
    ensure!(file.format() == format, "it is not for {os}");
    let found = file.architecture();
    ensure!(found == architecture, "it is for {found:?}, not for {architecture:?}");

    let needed = needed_libraries(&file)?;
    check_dependencies(&needed, system_libraries)?;

    // On macOS, every C function's symbol begins with an underscore.
    let prefix = if format == BinaryFormat::MachO { "_" } else { "" };
    let entry = format!("{prefix}{}", manifest::entry_symbol()?);
    let is_exported = file.exports()?.iter().any(|export| export.name() == entry.as_bytes());
    ensure!(is_exported, "it does not export {entry}");
    Ok(needed)
}

fn check_dependencies(needed: &BTreeSet<String>, system_libraries: &[&str]) -> Result<()> {
    for name in needed {
        let comes_with_system =
            system_libraries.iter().any(|it| name.to_lowercase().starts_with(it));
        ensure!(comes_with_system, "it needs {name}, which a player's system may not have");
    }
    Ok(())
}

fn needed_libraries(file: &File) -> Result<BTreeSet<String>> {
    let names = match file {
        File::Elf64(file) => needed_on_linux(file)?,
        File::MachO64(file) => needed_on_macos(file)?,
        // Windows names a library with each function that is imported.
        _ => file.imports()?.iter().map(|import| import.library()).collect(),
    };
    Ok(names.into_iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
}

fn needed_on_linux<'a>(file: &ElfFile64<'a>) -> Result<Vec<&'a [u8]>> {
    let endian = file.endian();
    let sections = file.elf_section_table();
    let dynamic = sections.dynamic(endian, file.data())?;
    let (entries, strings) = dynamic.context("it is not a shared library")?;
    let strings = sections.strings(endian, file.data(), strings)?;
    let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(elf::DT_NEEDED));
    Ok(needed.map(|entry| entry.string(endian, strings)).collect::<Result<_, _>>()?)
}

fn needed_on_macos<'a>(file: &MachOFile64<'a>) -> Result<Vec<&'a [u8]>> {
    let mut names = Vec::new();
    for command in file.macho_load_commands()? {
        let command = command?;
        if let Some(library) = command.dylib()? {
            names.push(command.string(file.endian(), library.dylib.name)?);
        }
    }
    Ok(names)
}

fn is_signed(file: &MachOFile64) -> Result<bool> {
    let mut commands = file.macho_load_commands()?.flatten();
    Ok(commands.any(|command| command.cmd() == macho::LC_CODE_SIGNATURE))
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;

    fn fault(bytes: &[u8], platform: GodotPlatform) -> String {
        check(bytes, platform).unwrap_err().to_string()
    }

    /// The test program stands in for a library that is right in all but its entry symbol.
    #[test]
    fn a_file_is_refused_for_its_first_fault() -> Result<()> {
        let program = fs::read(env::current_exe()?)?;
        let host = GodotPlatform::host();
        let os = if host.os == "linux" { "windows" } else { "linux" };
        let architecture = if host.architecture == "arm64" { "x86_64" } else { "arm64" };
        assert_eq!(fault(b"some text", host), "it is not a library");
        assert_eq!(
            fault(&program, GodotPlatform::MACOS_UNIVERSAL),
            "it is not a universal library"
        );
        assert_eq!(fault(&program, GodotPlatform { os, ..host }), format!("it is not for {os}"));
        assert!(fault(&program, GodotPlatform { architecture, ..host }).contains(", not for "));
        assert!(fault(&program, host).starts_with("it does not export"));
        Ok(())
    }

    #[test]
    fn the_libraries_that_a_program_needs_are_found() -> Result<()> {
        let program = fs::read(env::current_exe()?)?;
        let needed = needed_libraries(&File::parse(program.as_slice())?)?;
        let basic = ["libc.so.6", "kernel32.dll", "/usr/lib/libsystem.b.dylib"];
        assert!(needed.iter().any(|name| basic.contains(&&*name.to_lowercase())), "{needed:?}");
        Ok(())
    }

    #[test]
    fn a_compilers_runtime_is_not_a_system_library() {
        let is_allowed =
            |name: &str, system| check_dependencies(&[name.to_owned()].into(), system).is_ok();
        assert!(is_allowed("KERNEL32.dll", WINDOWS_LIBRARIES));
        assert!(!is_allowed("VCRUNTIME140.dll", WINDOWS_LIBRARIES));
        assert!(!is_allowed("libwinpthread-1.dll", WINDOWS_LIBRARIES));
        assert!(!is_allowed("libstdc++.so.6", LINUX_LIBRARIES));
        assert!(!is_allowed("/opt/homebrew/lib/libiconv.2.dylib", MACOS_LIBRARIES));
    }
}
