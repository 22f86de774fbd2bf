//! Tests that writing a file replaces it completely, or leaves it as it was.
#![cfg(test)]

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use ns_core::atomic_file::{write, write_with};

/// Creates a file that holds "old", alone in a folder named after `test`, and returns its path.
fn old_file(test: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("atomic_file").join(test);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join("tune.ron");
    fs::write(&path, "old").unwrap();
    path
}

#[track_caller]
fn assert_is_alone_and_holds(path: &Path, text: &str) {
    assert_eq!(fs::read_to_string(path).unwrap(), text);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn the_old_file_stays_until_the_new_one_is_complete() {
    let path = old_file("complete");
    let written = write_with(&path, |file| {
        file.write_all(b"new")?;
        assert_eq!(fs::read_to_string(&path)?, "old");
        Ok(())
    });
    written.unwrap();
    assert_is_alone_and_holds(&path, "new");
}

#[test]
fn a_write_that_fails_part_way_is_returned_and_changes_nothing() {
    let path = old_file("full");
    for target in [path.clone(), path.with_file_name("new.ron")] {
        let written = write_with(&target, |file| {
            file.write_all(b"half of")?;
            Err(ErrorKind::StorageFull.into())
        });
        assert_eq!(written.unwrap_err().kind(), ErrorKind::StorageFull);
        assert_is_alone_and_holds(&path, "old");
    }
}

#[test]
fn a_path_that_is_not_a_writable_file_is_refused() {
    let path = old_file("refused");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let refusal = |target: &Path| write(target, b"new").unwrap_err().kind();
    assert_eq!(refusal(&path), ErrorKind::PermissionDenied);
    assert_eq!(refusal(path.parent().unwrap()), ErrorKind::InvalidInput);
    assert_eq!(refusal(Path::new("")), ErrorKind::InvalidInput);
    assert_eq!(refusal(&path.with_file_name("absent/tune.ron")), ErrorKind::NotFound);
    assert_is_alone_and_holds(&path, "old");
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let path = old_file("link");
    let link = path.with_file_name("link.ron");
    symlink(&path, &link).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    write(&link, b"new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
}
