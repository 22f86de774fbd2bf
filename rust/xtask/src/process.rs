//! Runs other programs, either to their end or line by line with a deadline.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// How often a program whose output has ended is asked whether it has exited.
const EXIT_POLL: Duration = Duration::from_millis(5);

/// Runs a program with its output on this terminal. Returns an error if the program fails.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    ensure!(status.success(), "{} failed ({status})", name(command));
    Ok(())
}

/// Runs a program and returns its standard output. Returns an error if the program fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| cannot_start(command))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed: {stderr}", name(command));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn name(command: &Command) -> String {
    format!("`{}`", command.get_program().display())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", name(command))
}

/// A running program with a deadline. Its standard output and standard error are read as one stream
/// of lines. Dropping this value kills the program.
pub struct RunningProcess {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
}

impl RunningProcess {
    /// Starts a program, with a deadline of `limit` from now.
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

    /// Moves the deadline to `limit` from now.
    pub fn reset_deadline(&mut self, limit: Duration) {
        self.deadline = Instant::now() + limit;
    }

    /// Waits for the next line. Returns `None` when the output ends or the deadline passes.
    pub fn next_line(&mut self) -> Option<String> {
        let left = self.deadline.checked_duration_since(Instant::now())?;
        self.lines.recv_timeout(left).ok()
    }

    /// Waits for the program to exit. Returns `None` if the deadline passes first.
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

impl Drop for RunningProcess {
    fn drop(&mut self) {
        // These calls fail only if the program has already exited.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
