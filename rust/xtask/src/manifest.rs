//! Reads the addon's `.gdextension` file, which tells Godot the library of each platform.

use std::env::consts::{ARCH, OS};
use std::fs;

use anyhow::{Context, Result};

use crate::workspace::{self, ADDON};

pub const FILE: &str = "ns_gameplay.gdextension";

/// An operating system and an architecture, as Godot names them.
#[derive(Clone, Copy, Debug)]
pub struct GodotPlatform {
    pub os: &'static str,
    pub architecture: &'static str,
}

impl GodotPlatform {
    /// Intel and Apple silicon Macs, which share one universal library.
    pub const MACOS_UNIVERSAL: Self = Self { os: "macos", architecture: "universal" };

    /// The platform of this machine.
    pub fn host() -> Self {
        Self { os: OS, architecture: if ARCH == "aarch64" { "arm64" } else { ARCH } }
    }

    /// The path of the platform's library, relative to the addon's folder.
    pub fn file(self) -> Result<String> {
        let key = self.key();
        let file = value(&read()?, &key).map(str::to_owned);
        file.with_context(|| format!("{FILE} lists no library for {key}"))
    }

    /// The feature tags by which Godot chooses the platform's library.
    fn key(self) -> String {
        match self.architecture {
            "universal" => self.os.to_owned(),
            architecture => format!("{}.{architecture}", self.os),
        }
    }
}

/// The name of the function that Godot calls to initialise the library.
pub fn entry_symbol() -> Result<String> {
    let symbol = value(&read()?, "entry_symbol").map(str::to_owned);
    symbol.with_context(|| format!("{FILE} names no entry symbol"))
}

/// The text of the `.gdextension` file, listing only the libraries of `platforms`.
pub fn with_only(platforms: &[GodotPlatform]) -> Result<String> {
    let mut text = String::new();
    let mut section = "";
    let manifest = read()?;
    for line in manifest.lines() {
        if line.starts_with('[') {
            section = line;
        }
        let is_library = section == "[libraries]" && line.contains('=');
        let is_wanted = platforms.iter().any(|platform| value(line, &platform.key()).is_some());
        if is_wanted || !is_library {
            text += line;
            text.push('\n');
        }
    }
    Ok(text)
}

fn read() -> Result<String> {
    fs::read_to_string(workspace::path(ADDON).join(FILE)).with_context(|| format!("reading {FILE}"))
}

/// The value of the first `key = "value"` line of `text`, without its quotes.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut entries = text.lines().filter_map(|line| line.split_once('='));
    let (_, value) = entries.find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_names_its_own_libraries_only_and_keeps_the_rest() -> Result<()> {
        let windows = GodotPlatform { os: "windows", architecture: "x86_64" };
        let text = with_only(&[windows, GodotPlatform::MACOS_UNIVERSAL])?;
        let libraries: Vec<_> = text.lines().filter(|line| line.contains("\"bin/")).collect();
        assert_eq!(
            libraries,
            [
                r#"windows.x86_64 = "bin/ns_gameplay.windows.x86_64.dll""#,
                r#"macos = "bin/libns_gameplay.macos.universal.dylib""#,
            ]
        );
        assert_eq!(value(&text, "entry_symbol"), Some("gdext_rust_init"));
        assert_eq!(value(&text, "KCC"), Some("icons/kcc.svg"));
        Ok(())
    }
}
