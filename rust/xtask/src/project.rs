//! Getting a Godot project ready to run: the addon copied in, and its files imported.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::godot::Godot;
use crate::workspace::{self, ADDON};
use crate::{files, library, log};

/// Brings one of the checkout's projects up to date with the addon, and returns its path.
pub fn prepare(godot: &Godot, name: &str) -> Result<PathBuf> {
    let project = workspace::path(name);
    let (addon, copy) = (workspace::path(ADDON), project.join(ADDON));
    files::mirror(&addon, &copy)?;
    let stamp = project.join(".godot/xtask_import");
    if fs::read_to_string(&stamp).ok() != Some(fingerprint(&project)?) {
        eprintln!("Importing {name}");
        let imported = import(godot, &project);
        keep_sidecars(&copy, &addon)?;
        imported?;
        files::write(&stamp, fingerprint(&project)?)?;
    }
    Ok(project)
}

/// Imports a project's files, and fails if that logs an error or a warning.
pub fn import(godot: &Godot, project: &Path) -> Result<Vec<String>> {
    // Godot aborts at exit if it first learns of an extension during a headless import.
    let list = project.join(".godot/extension_list.cfg");
    files::write(&list, format!("res://{ADDON}/{}\n", library::MANIFEST))?;
    let mut command = godot.command(project);
    command.args(["--headless", "--import"]);
    log::run_clean(command).with_context(|| format!("importing {}", project.display()))
}

/// Copies the `.uid` and `.import` files that an import made in `copy` to beside their sources,
/// where they can be committed.
pub fn keep_sidecars(copy: &Path, source: &Path) -> Result<()> {
    for file in files::list(copy)? {
        let kept = source.join(&file);
        let is_sidecar = files::has_extension(&file, &["uid", "import"]);
        if is_sidecar && !kept.exists() && kept.with_extension("").exists() {
            files::copy(&copy.join(&file), &kept)?;
        }
    }
    Ok(())
}

/// A hash of all that an import reads. The library and the bodies of scripts are read afresh by
/// every run, so editing them costs no import.
fn fingerprint(project: &Path) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files::list(project)? {
        file.hash(&mut hasher);
        let path = project.join(&file);
        if files::has_extension(&file, &["gd"]) {
            fs::read_to_string(path)?
                .lines()
                .filter(|line| {
                    ["class_name", "extends", "@"]
                        .iter()
                        .any(|word| line.starts_with(word))
                })
                .for_each(|line| line.hash(&mut hasher));
        } else if !file.starts_with(Path::new(ADDON).join("bin")) {
            fs::read(path)?.hash(&mut hasher);
        }
    }
    Ok(hasher.finish().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_an_import_reads_calls_for_one() -> Result<()> {
        let project = tempfile::tempdir()?;
        let after_writing = |file: &str, text: &str| {
            files::write(&project.path().join(file), text)?;
            fingerprint(project.path())
        };
        let first = after_writing("door.gd", "extends Node\nvar open")?;
        assert_eq!(first, after_writing("door.gd", "extends Node\nvar shut")?);
        let named = after_writing("door.gd", "class_name Door\nextends Node")?;
        assert_ne!(first, named);
        assert_ne!(named, after_writing("door.tscn", "")?);
        Ok(())
    }
}
