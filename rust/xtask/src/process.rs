//! Running other programs.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// How often a program whose output has ended is asked whether it has exited.
const EXIT_POLL: Duration = Duration::from_millis(5);

/// Runs a program on this terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    ensure!(status.success(), "{} failed ({status})", name(command));
    Ok(())
}

/// Returns what a program prints, and fails if it does.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_start(command))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed: {complaint}", name(command));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn name(command: &Command) -> String {
    format!("`{}`", command.get_program().display())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", name(command))
}

/// A running program whose two outputs are read as one, in order. Dropping it ends the program.
pub struct Watched {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
}

impl Watched {
    pub fn start(mut command: Command, limit: Duration) -> Result<Self> {
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null());
        command.stdout(writer.try_clone()?).stderr(writer);
        let child = command.spawn().with_context(|| cannot_start(&command))?;
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in BufReader::new(reader).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line).trim_end().to_owned();
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        let deadline = Instant::now() + limit;
        Ok(Self { child, lines, deadline })
    }

    /// Gives the program this long from now.
    pub fn allow(&mut self, limit: Duration) {
        self.deadline = Instant::now() + limit;
    }

    /// The next line, or `None` when the output or the time has ended.
    pub fn next_line(&mut self) -> Option<String> {
        let left = self.deadline.checked_duration_since(Instant::now())?;
        self.lines.recv_timeout(left).ok()
    }

    /// How the program exited, or `None` if its time ran out first.
    pub fn finish(mut self) -> Result<Option<ExitStatus>> {
        while Instant::now() < self.deadline {
            if let Some(status) = self.child.try_wait()? {
                return Ok(Some(status));
            }
            thread::sleep(EXIT_POLL);
        }
        Ok(None)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        // Both fail only when the program has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
