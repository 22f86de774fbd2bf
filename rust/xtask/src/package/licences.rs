//! Writes the licence notice for the crates that are linked into the library, on any platform.
//!
//! It lists the crates with `cargo tree`, checks that each licence is allowed, and reads each
//! licence's text from the crate's source. Crates with the same text share one copy of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};

const APACHE: &str = include_str!("standard/Apache-2.0.txt");
/// Licence texts by name, for a crate that is published without its own copy.
const STANDARD_TEXTS: [(&str, &str); 2] =
    [("Apache-2.0", APACHE), ("MPL-2.0", include_str!("standard/MPL-2.0.txt"))];
/// The licences that let a closed-source game ship the library with this notice and no other duty.
const ALLOWED: [&str; 8] =
    ["MIT", "Apache-2.0", "MPL-2.0", "Zlib", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Unicode-3.0"];
const PREFACE: &str = "The libraries in bin/ hold the following, unmodified. Ship this file with a \
                       game.\nEach crate's source code is at its address.\n\n";

/// Code that a compiler or a linker adds to a library.
struct LinkedRuntime {
    name: &'static str,
    licence: &'static str,
    address: &'static str,
    text: &'static str,
}

const RUNTIMES: [LinkedRuntime; 3] = [
    LinkedRuntime {
        name: "The Rust standard library",
        licence: "MIT OR Apache-2.0",
        address: "https://github.com/rust-lang/rust",
        text: APACHE,
    },
    LinkedRuntime {
        name: "The mingw-w64 runtime (in a Windows library that was built on Linux)",
        licence: "ZPL-2.1",
        address: "https://www.mingw-w64.org",
        text: include_str!("standard/mingw-w64.txt"),
    },
    LinkedRuntime {
        name: "The Zig runtime (in a Linux library that was linked by Zig)",
        licence: "MIT",
        address: "https://ziglang.org",
        text: include_str!("standard/Zig.txt"),
    },
];

/// The text of the package's `THIRD_PARTY_LICENSES.txt`.
pub fn notice() -> Result<String> {
    let mut tree = workspace::cargo(&["tree", "--locked", "-p", "ns-godot", "--target", "all"]);
    tree.args(["--edges", "normal,no-proc-macro", "--prefix", "none", "--format", "{p}|{l}|{r}|"]);
    let listing = process::output(&mut tree)?;
    let crates: BTreeSet<_> = listing.lines().filter_map(parse_tree_line).collect();

    let mut notice = PREFACE.to_owned();
    let mut texts = BTreeMap::<String, Vec<&str>>::new();
    for LinkedRuntime { name, licence, address, text } in RUNTIMES {
        notice += &format!("{name}: {licence}, {address}\n");
        texts.entry(text.trim().to_owned()).or_default().push(name);
    }
    for [name, version, licence, address] in crates {
        ensure!(is_allowed(licence), "{name} has the licence \"{licence}\", which needs a look");
        notice += &format!("{name} {version}: {licence}, {address}\n");
        for text in texts_of(name, version, licence)? {
            texts.entry(text.replace('\r', "").trim().to_owned()).or_default().push(name);
        }
    }
    for (text, users) in texts {
        notice += &format!("\n{}\n{}\n\n{text}\n", "=".repeat(80), users.join(", "));
    }
    Ok(notice)
}

/// Reads a crate's name, version, licence and address from a line of `cargo tree`. Returns `None`
/// for the workspace's own crates, which have a path after the version.
fn parse_tree_line(line: &str) -> Option<[&str; 4]> {
    let mut fields = line.split('|');
    let (name, version) = fields.next()?.split_once(" v")?;
    if version.contains(' ') {
        return None;
    }
    let licence = fields.next()?;
    let address = fields.next()?;
    Some([name, version, licence, address])
}

/// Whether each `AND` part of an SPDX licence expression offers an [`ALLOWED`] licence.
fn is_allowed(expression: &str) -> bool {
    expression.split(" AND ").all(|choices| {
        let mut choices = choices.split(['/', ' ', '(', ')']);
        choices.any(|licence| ALLOWED.contains(&licence))
    })
}

/// The licence and notice files of a crate, or the standard text of its licence if it has none.
fn texts_of(name: &str, version: &str, licence: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(source_of(name, version)?)? {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().to_uppercase();
        let is_notice = ["LICEN", "COPY", "NOTICE"].iter().any(|start| file.starts_with(start));
        if is_notice && entry.file_type()?.is_file() {
            paths.push(entry.path());
        }
    }
    if paths.is_empty() {
        let standard = STANDARD_TEXTS.iter().find(|(known, _)| licence.contains(known));
        let (_, text) = standard.with_context(|| format!("{name} comes with no licence text"))?;
        return Ok(vec![(*text).to_owned()]);
    }
    Ok(paths.iter().map(fs::read_to_string).collect::<Result<_, _>>()?)
}

/// The folder of a crate's source in cargo's cache. Running `cargo tree` has unpacked it there.
fn source_of(name: &str, version: &str) -> Result<PathBuf> {
    let home = match env::var_os("CARGO_HOME") {
        Some(home) => PathBuf::from(home),
        None => env::home_dir().context("no home folder")?.join(".cargo"),
    };
    let registries = fs::read_dir(home.join("registry/src"))?.flatten();
    let mut folders = registries.map(|registry| registry.path().join(format!("{name}-{version}")));
    folders.find(|folder| folder.exists()).with_context(|| format!("cargo's cache lacks {name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_allowed_choice_is_needed_for_each_part() {
        assert!(is_allowed("MIT/Apache-2.0") && is_allowed("GPL-3.0 OR MIT"));
        assert!(is_allowed("(MIT OR Apache-2.0) AND Unicode-3.0"));
        assert!(!is_allowed("MIT AND GPL-3.0") && !is_allowed(""));
    }

    #[test]
    fn the_notice_has_what_is_linked_and_not_the_tools() -> Result<()> {
        let notice = notice()?;
        for part in ["\nrapier3d ", "\ngodot-core ", "Mozilla Public License Version 2.0", "Zope"] {
            assert!(notice.contains(part), "{part}");
        }
        for part in ["\nproptest ", "\nclap ", "\nns-kcc "] {
            assert!(!notice.contains(part), "{part}");
        }
        Ok(())
    }
}
