//! Downloads Godot's official release, and checks it against its published SHA-512 sums.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};
use zip::ZipArchive;

use crate::process;

pub const VERSION: &str = "4.6.3-stable";
pub const RELEASES: &str = "https://github.com/godotengine/godot/releases/download";
const SUMS: &str = "SHA512-SUMS.txt";

/// Returns the editor in `folder`, downloading it from `releases` first if it is not there.
pub fn fetch(releases: &str, folder: &Path) -> Result<PathBuf> {
    let (archive, program) = archive_and_program(OS, ARCH)?;
    if !folder.exists() {
        eprintln!("Downloading {archive} into {}", folder.display());
        let cache = folder.parent().context("the cache needs a folder")?;
        fs::create_dir_all(cache)?;
        let work = tempfile::tempdir_in(cache)?;
        let sums = fs::read_to_string(download(releases, SUMS, work.path())?)?;
        let zip = download(releases, &archive, work.path())?;
        verify(&fs::read(&zip)?, &archive, &sums)?;
        // Unpack beside the final folder and then rename, so that a failure leaves no partial copy.
        let unpacked = work.path().join("unpacked");
        ZipArchive::new(File::open(zip)?)?.extract(&unpacked)?;
        fs::rename(unpacked, folder)?;
    }
    Ok(folder.join(program))
}

/// The release's archive for a platform, and the program inside it.
fn archive_and_program(os: &str, architecture: &str) -> Result<(String, String)> {
    let (archive, program) = match (os, architecture) {
        ("linux", "x86_64") => ("linux.x86_64", "linux.x86_64"),
        ("linux", "aarch64") => ("linux.arm64", "linux.arm64"),
        ("windows", "x86_64") => ("win64.exe", "win64_console.exe"),
        ("windows", "aarch64") => ("windows_arm64.exe", "windows_arm64_console.exe"),
        ("macos", _) => {
            let archive = format!("Godot_v{VERSION}_macos.universal.zip");
            return Ok((archive, "Godot.app/Contents/MacOS/Godot".to_owned()));
        }
        _ => bail!("Godot has no release for {os} on {architecture}"),
    };
    Ok((format!("Godot_v{VERSION}_{archive}.zip"), format!("Godot_v{VERSION}_{program}")))
}

/// Downloads one file of the release into `folder`. It runs curl, which Windows and macOS ship, and
/// which uses the system's proxy and certificates.
fn download(releases: &str, name: &str, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(name);
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--silent", "--show-error"]);
    if cfg!(test) {
        curl.args(["--noproxy", "*"]);
    }
    curl.args(["--retry", "3", "--output"]).arg(&path);
    process::output(curl.arg(format!("{releases}/{VERSION}/{name}")))?;
    Ok(path)
}

/// Fails unless `contents` has the checksum that the text `sums` lists for the file `name`.
fn verify(contents: &[u8], name: &str, sums: &str) -> Result<()> {
    let (published, _) = sums
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(_, file)| file.trim_matches([' ', '*']) == name)
        .with_context(|| format!("{SUMS} does not list {name}"))?;
    let actual = format!("{:x}", Sha512::digest(contents));
    ensure!(actual.eq_ignore_ascii_case(published), "{name} does not match its published checksum");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Cursor, Write};
    use std::net::TcpListener;
    use std::thread;

    use zip::{ZipWriter, write::SimpleFileOptions};

    use super::*;

    /// Serves each file once, in order and behind a redirect as the real site does, then stops.
    fn serve(files: Vec<(String, Vec<u8>)>) -> Result<String> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let address = format!("http://{}", listener.local_addr()?);
        let answer = move |path: &str, head: &str, body: &[u8]| -> Result<()> {
            let (mut stream, _) = listener.accept()?;
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let is_wanted = request[0].starts_with(&format!("GET {path} "));
            let head = if is_wanted { head } else { "404 Not Found" };
            write!(stream, "HTTP/1.0 {head}\r\nContent-Length: {}\r\n\r\n", body.len())?;
            Ok(stream.write_all(body)?)
        };
        thread::spawn(move || {
            files.iter().try_for_each(|(name, contents)| {
                answer(&format!("/{VERSION}/{name}"), "302 Found\r\nLocation: /store", &[])?;
                answer("/store", "200 OK", contents)
            })
        });
        Ok(address)
    }

    /// Serves an archive and a checksum file. `sums` gets the archive's true checksum, and returns
    /// the text of that file.
    fn publish(archive: &str, sums: impl Fn(&str) -> String) -> Result<String> {
        let (_, program) = archive_and_program(OS, ARCH)?;
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(program, SimpleFileOptions::default().unix_permissions(0o755))?;
        zip.write_all(b"editor")?;
        let zip = zip.finish()?.into_inner();
        let sums = sums(&format!("{:x}", Sha512::digest(&zip)));
        serve(vec![(SUMS.to_owned(), sums.into_bytes()), (archive.to_owned(), zip)])
    }

    #[test]
    fn a_release_is_downloaded_once() -> Result<()> {
        let (archive, _) = archive_and_program(OS, ARCH)?;
        let releases = publish(&archive, |sum| format!("00  other.zip\n{sum}  {archive}\n"))?;
        let cache = tempfile::tempdir()?;
        let folder = cache.path().join("godot");
        let program = fetch(&releases, &folder)?;
        assert_eq!(fs::read(&program)?, b"editor");
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            assert_ne!(fs::metadata(&program)?.permissions().mode() & 0o100, 0);
        }
        assert_eq!(fetch(&releases, &folder)?, program);
        Ok(())
    }

    #[test]
    fn a_bad_release_is_refused_and_leaves_nothing() -> Result<()> {
        let (archive, _) = archive_and_program(OS, ARCH)?;
        for (releases, reason) in [
            (publish(&archive, |_| format!("00  {archive}"))?, "does not match"),
            (publish(&archive, |sum| format!("{sum}  other.zip"))?, "does not list"),
            (publish("other.zip", |sum| format!("{sum}  {archive}"))?, "404"),
        ] {
            let cache = tempfile::tempdir()?;
            let error = fetch(&releases, &cache.path().join("godot")).unwrap_err();
            assert!(error.to_string().contains(reason), "{error}");
            assert_eq!(fs::read_dir(cache.path())?.count(), 0);
        }
        Ok(())
    }
}
