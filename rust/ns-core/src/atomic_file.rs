//! Writing a file so that a failure never damages the old one.
//!
//! 1. The bytes go to a temporary file in the same folder.
//! 2. That file is flushed to the disk, which is when a full disk or a quota may first show.
//! 3. It is renamed over the old file. The operating system does that in one step, so a reader, or
//!    the game after a crash, finds either the whole old file or the whole new one.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// Replaces the file at `path` with `bytes`, or creates it. After an error nothing has changed.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

/// The same as [`write`], with the contents that `fill` writes.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A symbolic link stays a link: it is the file behind it that is replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let permissions = permissions_to_keep(&target)?;
    let (temporary, file) = create_beside(&target)?;
    let result =
        fill_and_flush(file, permissions, fill).and_then(|()| fs::rename(&temporary, &target));
    if result.is_err() {
        // The first error is the one to report, whether or not this works.
        fs::remove_file(&temporary).ok();
    }
    result
}

/// The permissions of the old file, if there is one. A rename would replace even a file that is
/// read-only, or a device, so those are refused here.
fn permissions_to_keep(target: &Path) -> io::Result<Option<Permissions>> {
    let metadata = match fs::metadata(target) {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error),
    };
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    Ok(Some(metadata.permissions()))
}

/// Creates a file that no other thread or process uses. Its name starts with a dot, so that
/// Godot's editor ignores it.
fn create_beside(target: &Path) -> io::Result<(PathBuf, File)> {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
    if target.file_name().is_none() {
        return Err(io::Error::new(ErrorKind::InvalidInput, "the path names no file"));
    }
    loop {
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        let name = format!(".ns_gameplay.{}.{number}.tmp", std::process::id());
        let path = target.with_file_name(name);
        match File::create_new(&path) {
            // An earlier process with the same id was killed and left this file. Try the next number.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (path, file)),
        }
    }
}

/// Fills the file, waits until it is on the disk, and closes it.
fn fill_and_flush(
    mut file: File,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    if let Some(permissions) = permissions {
        // Some file systems, such as that of a memory card, have no permissions to set.
        file.set_permissions(permissions).ok();
    }
    fill(&mut file)?;
    file.sync_all()
}
