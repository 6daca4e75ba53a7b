//! Runs the user's `git`, within a deadline. Every call blocks.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use specsmith_mcp::{Error, Result};

use crate::api::ErrorCode;
use crate::{budget, origin};

const QUESTION_DEADLINE: Duration = Duration::from_secs(15);
/// A checkout may be large, and may download files.
const CHANGE_DEADLINE: Duration = Duration::from_secs(600);
/// How long git has to undo its work once it is told to stop.
const GRACE: Duration = Duration::from_secs(5);
const MOST_OUTPUT_BYTES: u64 = 4 << 20;
pub const MEND: &str = "Mend that and try again.";

/// One run of git.
pub struct Git<'a> {
    folder: &'a Path,
    command: Command,
    settings: usize,
    deadline: Duration,
}

impl<'a> Git<'a> {
    /// For a change that the user asked for: their hooks and filters run as they would by hand.
    pub fn change(folder: &'a Path) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            if name.as_bytes().starts_with(b"GIT_") || name == "B7_TOKEN" {
                command.env_remove(name);
            }
        }
        command.arg("-C").arg(folder).stdin(Stdio::null()).process_group(0);
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        // A folder whose own repository is broken must not pass for part of one above it.
        command.envs(folder.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        // An fsmonitor would leave a daemon of its own behind.
        Self { folder, command, settings: 0, deadline: CHANGE_DEADLINE }.set("core.fsmonitor", "")
    }

    /// For reading: runs no hook and fetches nothing.
    pub fn question(folder: &'a Path) -> Self {
        let mut git = Self::change(folder).set("core.hooksPath", "/dev/null");
        git.command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        Self { deadline: QUESTION_DEADLINE, ..git }
    }

    /// For a question that compares files, which git would first pass through their filters.
    pub fn without_filters(mut self) -> Result<Self> {
        let list = ["config", "--list", "--name-only", "-z"];
        let of_filter = |key: &[u8]| key.starts_with(b"filter.").then(|| key.to_vec());
        for key in Self::question(self.folder).records(&list, of_filter)? {
            self = self.set(OsStr::from_bytes(&key), "");
        }
        Ok(self)
    }

    /// Unlike `-c`, variables can carry a key that holds `=`.
    fn set(mut self, key: impl AsRef<OsStr>, value: &str) -> Self {
        let index = self.settings;
        self.settings += 1;
        self.command
            .env(format!("GIT_CONFIG_KEY_{index}"), key)
            .env(format!("GIT_CONFIG_VALUE_{index}"), value)
            .env("GIT_CONFIG_COUNT", self.settings.to_string());
        self
    }

    /// What git prints. Its failure is an error, in its own words.
    pub fn run(self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        Ok(contents(self.output(arguments)?)?)
    }

    /// What `pick` takes from the records that git ends with NUL, however many there are.
    pub fn records<T>(
        self,
        arguments: &[&str],
        pick: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut picked = Vec::new();
        for record in BufReader::new(self.output(arguments)?).split(0) {
            picked.extend(pick(&record?));
        }
        Ok(picked)
    }

    fn output(self, arguments: &[impl AsRef<OsStr>]) -> Result<File> {
        let folder = self.folder;
        self.outcome(arguments)?.map_err(|refusal| refusal.advising(folder, MEND))
    }

    /// The line that git prints, or `None` if it answers no.
    pub fn answer(self, arguments: &[&str]) -> Result<Option<String>> {
        let folder = self.folder;
        match self.outcome(arguments)? {
            Ok(file) => Ok(Some(String::from_utf8_lossy(&contents(file)?).trim_end().to_owned())),
            Err(refusal) if refusal.status.code() == Some(1) => Ok(None),
            Err(refusal) => Err(refusal.advising(folder, MEND)),
        }
    }

    /// What git prints, or why it ran and failed.
    pub fn outcome(mut self, arguments: &[impl AsRef<OsStr>]) -> Result<Result<File, Refusal>> {
        self.command.args(arguments);
        let (folder, seconds) = (self.folder, self.deadline.as_secs());
        self.capture().map_err(|error| {
            let problem = match error.kind() {
                io::ErrorKind::TimedOut => format!(
                    "it was stopped after {seconds} s. Run it there by hand to see what holds it."
                ),
                _ => format!("{error}. Check that git is on the daemon's PATH."),
            };
            failure(folder, &problem)
        })
    }

    /// Files take the output, because a hook's background job would hold a pipe open.
    fn capture(mut self) -> io::Result<Result<File, Refusal>> {
        let (mut stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        Ok(match self.wait()? {
            status if status.success() => Ok(stdout.rewind().map(|()| stdout)?),
            status => Err(Refusal { status, complaint: contents(stderr)? }),
        })
    }

    fn wait(mut self) -> io::Result<ExitStatus> {
        let mut child = self.command.spawn()?;
        let group = Pid::from_child(&child);
        let (sender, ended) = mpsc::channel();
        std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
        ended.recv_timeout(self.deadline).unwrap_or_else(|_| {
            let _ = kill_process_group(group, Signal::TERM);
            if ended.recv_timeout(GRACE).is_err() {
                let _ = kill_process_group(group, Signal::KILL);
            }
            Err(io::ErrorKind::TimedOut.into())
        })
    }
}

pub struct Refusal {
    status: ExitStatus,
    complaint: Vec<u8>,
}

impl Refusal {
    pub fn advising(&self, folder: &Path, next_step: &str) -> Error {
        let complaint = String::from_utf8_lossy(&self.complaint);
        failure(folder, &format!("{}\n{next_step}", budget::tail(complaint.trim(), 2000)))
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn failure(folder: &Path, problem: &str) -> Error {
    ErrorCode::GitFailed.error(format!("git failed in {}: {problem}", origin::shown(folder)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_is_stopped_at_its_deadline() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git { deadline: Duration::from_millis(50), ..Git::question(folder.path()) };
        let error = git.set("alias.hang", "!sleep 999").run(&["hang"]).unwrap_err();
        assert!(error.message().contains("it was stopped after"), "{error}");
    }
}
