//! Lists, copies and mirrors files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The files under `folder`, relative to it and sorted, without hidden ones such as `.godot`.
///
/// On Windows the editor loads a copy of the library, `~<name>.dll`, which cannot be removed while
/// the editor is open. That counts as hidden too.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))? {
        let entry = entry?;
        let name = PathBuf::from(entry.file_name());
        if name.to_string_lossy().starts_with(['.', '~']) {
            continue;
        }
        if entry.path().is_dir() {
            files.extend(list(&entry.path())?.iter().map(|file| name.join(file)));
        } else {
            files.push(name);
        }
    }
    files.sort();
    Ok(files)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}

/// A relative path as Godot and zip files write it.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Writes a file, and creates its folder if that is missing.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    fs::write(path, contents).with_context(|| format!("writing {}", path.display()))
}

/// Copies a file and its modification time. Does nothing if `to` already has the same size and
/// time.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let size_and_time =
        |path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?)));
    let (size, time) =
        size_and_time(from).with_context(|| format!("reading {}", from.display()))?;
    if size_and_time(to).is_ok_and(|existing| existing == (size, time)) {
        return Ok(());
    }
    create_parent(to)?;
    let replace = || {
        // Writing into a library would crash a Godot that has it loaded.
        if to.exists() {
            fs::remove_file(to)?;
        }
        fs::copy(from, to)?;
        File::options().write(true).open(to)?.set_modified(time)
    };
    replace().with_context(|| format!("writing {}", to.display()))
}

/// Makes the folder `to` hold the files of `from` and no others. A missing `from` counts as an
/// empty folder, because Git does not store empty folders.
pub fn mirror(from: &Path, to: &Path) -> Result<()> {
    let wanted = if from.exists() { list(from)? } else { Vec::new() };
    fs::create_dir_all(to)?;
    for file in list(to)? {
        if !wanted.contains(&file) {
            fs::remove_file(to.join(file))?;
        }
    }
    for file in &wanted {
        copy(&from.join(file), &to.join(file))?;
    }
    Ok(())
}

fn create_parent(path: &Path) -> Result<()> {
    let parent = path.parent().context("a file needs a folder")?;
    fs::create_dir_all(parent).with_context(|| format!("creating {}", parent.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_follows_edits_and_removals() -> Result<()> {
        let work = tempfile::tempdir()?;
        let from = &work.path().join("from");
        let to = &work.path().join("to");
        write(&from.join("deep/kept.gd"), "old")?;
        write(&from.join("gone.gd"), "")?;
        mirror(from, to)?;
        write(&from.join("deep/kept.gd"), "newer")?;
        fs::remove_file(from.join("gone.gd"))?;
        mirror(from, to)?;
        assert_eq!(list(to)?, [Path::new("deep/kept.gd")]);
        assert_eq!(fs::read_to_string(to.join("deep/kept.gd"))?, "newer");
        Ok(())
    }

    #[test]
    fn a_mirror_leaves_the_editors_copy_of_a_library_alone() -> Result<()> {
        let from = tempfile::tempdir()?;
        let to = tempfile::tempdir()?;
        let loaded = to.path().join("bin/~library.dll");
        write(&loaded, "")?;
        mirror(from.path(), to.path())?;
        assert!(loaded.exists());
        Ok(())
    }
}
