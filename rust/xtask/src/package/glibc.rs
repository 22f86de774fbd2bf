//! Checks which glibc a Linux library needs. A system can load the library only if its glibc is at
//! least as new as the newest symbol version that the library uses.

use anyhow::{Context, Result, ensure};

use crate::cross::GLIBC as OLDEST_SUPPORTED;

/// Says which glibc `library` needs, and fails if that is newer than the oldest supported.
pub fn check(library: &[u8]) -> Result<String> {
    let (major, minor) = needed(library).context("the library names no version of glibc")?;
    ensure!(
        (major, minor) <= OLDEST_SUPPORTED,
        "the library needs glibc {major}.{minor}, so a game with it will not start on {}.{}",
        OLDEST_SUPPORTED.0,
        OLDEST_SUPPORTED.1
    );
    Ok(format!("glibc {major}.{minor}"))
}

/// The newest glibc version that `library` names. The versions are strings such as `GLIBC_2.28` in
/// its string table.
fn needed(library: &[u8]) -> Option<(u32, u32)> {
    let version = |text: &[u8]| {
        let mut numbers = str::from_utf8(text.strip_prefix(b"GLIBC_")?).ok()?.split('.');
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    };
    library.split(|byte| *byte == 0).filter_map(version).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_version_counts_as_a_number() {
        let strings = b"\0GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.9\0GLIBC_PRIVATE\0GCC_4.2.0\0";
        assert_eq!(needed(strings), Some((2, 34)));
    }

    #[test]
    fn a_library_that_is_too_new_or_names_no_version_fails() {
        assert!(check(b"\0GLIBC_2.28\0").is_ok());
        assert!(check(b"\0GLIBC_2.17\0GLIBC_2.29\0").is_err());
        assert!(check(b"MZ").is_err());
    }
}
