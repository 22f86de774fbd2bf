//! Finds the engine tests without starting Godot, which is slow to start.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::files;

/// The folders directly under `root` that hold a test with `filter` in its name. The folder with the
/// most such tests comes first.
///
/// A test's name is its file's path from `root`, without `.gd`, and then its function.
pub fn folders_with_match(root: &Path, filter: &str) -> Result<Vec<String>> {
    let filter = filter.replace(".gd", "");
    let mut counts = BTreeMap::<String, usize>::new();
    for file in files::list(root)? {
        let file_name = file.file_name().unwrap_or_default().to_string_lossy();
        if !file_name.starts_with("test_") || !files::has_extension(&file, &["gd"]) {
            continue;
        }
        let path = files::with_slashes(&file.with_extension(""));
        let (folder, _) = path.split_once('/').unwrap_or_default();
        ensure!(!folder.is_empty(), "{path}.gd must be in a folder under {}", root.display());

        let source = fs::read_to_string(root.join(&file))?;
        let functions = source.lines().filter_map(|line| line.strip_prefix("func test_"));
        let mut names: Vec<_> = functions.map(|rest| format!("{path}/test_{rest}")).collect();
        // A file with no test counts too, so that the runner reports it as a failure.
        names.push(format!("{path}/"));
        let count = names.iter().filter(|name| name.contains(&filter)).count();
        if count > 0 {
            *counts.entry(folder.to_owned()).or_default() += count;
        }
    }
    let mut folders: Vec<_> = counts.keys().cloned().collect();
    folders.sort_by_key(|folder| Reverse(counts[folder]));
    Ok(folders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_folders_with_a_match_are_listed_and_the_fullest_first() -> Result<()> {
        let root = tempfile::tempdir()?;
        let root = root.path();
        files::write(&root.join("a/test_door.gd"), "func test_opens():")?;
        files::write(&root.join("b/deep/test_car.gd"), "func test_opens():\nfunc test_stops():")?;
        files::write(&root.join("c/rig.gd"), "func test_opens():")?;
        files::write(&root.join("d/test_empty.gd"), "")?;
        assert_eq!(folders_with_match(root, "")?, ["b", "a", "d"]);
        assert_eq!(folders_with_match(root, "opens")?, ["a", "b"]);
        assert_eq!(folders_with_match(root, "test_car.gd/test_stops")?, ["b"]);

        files::write(&root.join("test_stray.gd"), "func test_it():")?;
        assert!(folders_with_match(root, "").is_err());
        Ok(())
    }
}
