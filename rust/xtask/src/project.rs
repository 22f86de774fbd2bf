//! Gets a Godot project ready to run.
//!
//! 1. Copy the shared folders, such as the addon, into the project.
//! 2. Import the project, if anything that an import reads has changed.
//! 3. Copy the sidecar files (`.uid` and `.import`) that the import created back to the shared
//!    folders.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::godot::Godot;
use crate::manifest::GodotPlatform;
use crate::workspace::{self, ADDON, DEMO, TESTS};
use crate::{files, library, log, manifest};

/// Whether a path, given from the top of the checkout, is in a project's copy of the addon. A
/// symbolic link would not work on every system. `.gitignore` lists the copies.
pub fn is_mirrored(path: &Path) -> bool {
    [DEMO, TESTS].iter().any(|project| path.starts_with(Path::new(project).join(ADDON)))
}

/// Brings one of the checkout's projects up to date, and returns its path.
pub fn prepare(godot: &Godot, name: &str) -> Result<PathBuf> {
    let project = workspace::path(name);
    let addon = workspace::path(ADDON);
    let copy = project.join(ADDON);
    files::mirror(&addon, &copy)?;
    let hash_file = project.join(".godot/xtask_import");
    if fs::read_to_string(&hash_file).ok() != Some(import_hash(&project)?) {
        eprintln!("Importing {name}");
        let imported = import(godot, &project);
        keep_sidecars(&copy, &addon)?;
        imported?;
        files::write(&hash_file, import_hash(&project)?)?;
    }
    Ok(project)
}

/// Makes a copy of the tests' project in the target folder, with the release library, and returns
/// its path.
pub fn prepare_optimised(godot: &Godot, folder: &str) -> Result<PathBuf> {
    let project = workspace::target()?.join(folder);
    files::mirror(&workspace::path(TESTS), &project)?;
    files::mirror(&workspace::path(ADDON), &project.join(ADDON))?;
    let installed = project.join(ADDON).join(GodotPlatform::host().file()?);
    files::copy(&library::build_optimised()?, &installed)?;
    files::write(&project.join("first_project/.gdignore"), "")?;
    import(godot, &project)?;
    Ok(project)
}

/// Imports a project's files, and fails if that logs an error or a warning.
pub fn import(godot: &Godot, project: &Path) -> Result<()> {
    let mut command = godot.command(project);
    command.args(["--headless", "--import"]);
    log::run_clean(command).map(drop).with_context(|| format!("importing {}", project.display()))
}

/// Makes the editor load the extension as it starts, before any plugin that needs its classes.
pub fn list_extension(project: &Path) -> Result<()> {
    let list = project.join(".godot/extension_list.cfg");
    files::write(&list, format!("res://{ADDON}/{}\n", manifest::FILE))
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

/// A hash of everything that an import reads. It leaves out the library and the bodies of scripts,
/// which Godot reads afresh on every run, so that editing them causes no import.
fn import_hash(project: &Path) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files::list(project)? {
        file.hash(&mut hasher);
        let path = project.join(&file);
        if files::has_extension(&file, &["gd"]) {
            for line in fs::read_to_string(path)?.lines() {
                if ["class_name", "extends", "@"].iter().any(|word| line.starts_with(word)) {
                    line.hash(&mut hasher);
                }
            }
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
    fn new_sidecars_go_back_to_their_sources_and_replace_none() -> Result<()> {
        let work = tempfile::tempdir()?;
        let source = &work.path().join("source");
        let copy = &work.path().join("copy");
        for file in ["new.gd", "old.gd", "old.gd.uid"] {
            files::write(&source.join(file), "source")?;
        }
        for file in ["new.gd.uid", "old.gd.uid", "gone.gd", "gone.gd.uid"] {
            files::write(&copy.join(file), "imported")?;
        }
        keep_sidecars(copy, source)?;
        let kept = ["new.gd", "new.gd.uid", "old.gd", "old.gd.uid"];
        assert_eq!(files::list(source)?, kept.map(Path::new));
        assert_eq!(fs::read_to_string(source.join("old.gd.uid"))?, "source");
        Ok(())
    }

    #[test]
    fn only_what_an_import_reads_calls_for_one() -> Result<()> {
        let project = tempfile::tempdir()?;
        let after_writing = |file: &str, text: &str| {
            files::write(&project.path().join(file), text)?;
            import_hash(project.path())
        };
        let first = after_writing("door.gd", "extends Node\nvar open")?;
        assert_eq!(first, after_writing("door.gd", "extends Node\nvar shut")?);
        let named = after_writing("door.gd", "class_name Door\nextends Node")?;
        assert_ne!(first, named);
        assert_ne!(named, after_writing("door.tscn", "")?);
        Ok(())
    }
}
