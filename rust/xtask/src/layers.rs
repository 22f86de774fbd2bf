//! Checks that ns-godot's modules import in one direction, and that the runtime is its only global.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::{files, workspace};

const SOURCE: &str = "rust/ns-godot/src";

/// The library's top-level modules. Each may import only those that come before it.
const LAYERS: [&str; 19] = [
    "runtime",
    "help_warning",
    "support",
    "editor",
    "mirror",
    "stepper",
    "surface",
    "network",
    "kcc",
    "vehicle",
    "interaction",
    "predicted",
    "carrying",
    "mechanism",
    "saving",
    "preset_loader",
    "test_hooks",
    "entry",
    "lib",
];

pub fn check() -> Result<()> {
    let folder = workspace::path(SOURCE);
    let mut faults = Vec::new();
    for file in files::list(&folder)? {
        let source = fs::read_to_string(folder.join(&file))?;
        for fault in faults_of(&file, &source)? {
            faults.push(format!("{SOURCE}/{}: {fault}", files::with_slashes(&file)));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// Returns a message for each import of a higher layer, and each misplaced `static`, in one source
/// file. `file` is a path from the library's `src` folder.
fn faults_of(file: &Path, source: &str) -> Result<Vec<String>> {
    let module = files::with_slashes(&file.with_extension(""));
    let module = module.split('/').next().unwrap_or_default();
    let layer = LAYERS.iter().position(|layer| *layer == module);
    let layer =
        layer.with_context(|| format!("add the module {module} to LAYERS in {}", file!()))?;

    let mut faults = Vec::new();
    for line in source.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        for higher in &LAYERS[layer + 1..] {
            if imported_modules(line).any(|imported| imported == *higher) {
                faults.push(format!("{module} imports {higher}, which is a higher layer"));
            }
        }
        let is_global = line.split_whitespace().take(2).any(|word| word == "static");
        if is_global && module != "runtime" {
            faults.push("a static belongs in one of the runtime's registries".to_owned());
        }
    }
    Ok(faults)
}

/// The top-level modules that a line names, as in `crate::a::b` or `crate::{a, b}`.
fn imported_modules(line: &str) -> impl Iterator<Item = &str> {
    line.split("crate::").skip(1).flat_map(|path| {
        let paths = match path.strip_prefix('{') {
            Some(list) => list.split(',').collect(),
            None => vec![path],
        };
        paths.into_iter().filter_map(|path| {
            path.trim().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upward_import_and_a_static_are_faults() {
        let count = |file, source| faults_of(Path::new(file), source).unwrap().len();
        assert_eq!(count("kcc/body.rs", "use crate::{mirror, network};"), 0);
        assert_eq!(count("mirror/mod.rs", "use crate::{runtime, stepper, kcc::KCC};"), 2);
        assert_eq!(count("kcc/body.rs", "    crate::interaction::publish();"), 1);
        assert_eq!(count("kcc/body.rs", "pub static COUNT: u32 = 0;"), 1);
        assert_eq!(count("runtime.rs", "static RUNTIME: Runtime;"), 0);
    }
}
