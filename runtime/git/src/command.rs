//! Runs the user's `git`, within a deadline.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Error, Result};

const READ_DEADLINE: Duration = Duration::from_secs(15);
/// A checkout may be large, and may download files.
const CHANGE_DEADLINE: Duration = Duration::from_secs(600);
/// How long git has to undo its work once it is told to stop.
const GRACE: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// How much of the end of git's error output an error quotes.
const MAX_STDERR_BYTES: usize = 2000;
pub const MAX_PATHS_IN_COMMAND: usize = 200;
pub const RETRY_ADVICE: &str = "Fix that and try again.";

static SECRET: OnceLock<&str> = OnceLock::new();

/// Removes the variable that holds this program's token from git's environment, so that a
/// repository's hooks cannot read it.
pub fn withhold_variable(name: &'static str) {
    SECRET.get_or_init(|| name);
}

/// One run of git.
pub struct Git<'a> {
    folder: &'a Path,
    command: Command,
    settings: usize,
    deadline: Duration,
    /// The exit code 1 means that there are differences, and is no failure.
    may_differ: bool,
}

impl<'a> Git<'a> {
    /// For a change that the user asked for: their hooks and filters run as they would by hand.
    pub fn mutating(folder: &'a Path) -> Self {
        let mut command = Command::new("git");
        for (name, _) in std::env::vars_os() {
            if name.as_bytes().starts_with(b"GIT_")
                || SECRET.get().is_some_and(|secret| name == *secret)
            {
                command.env_remove(name);
            }
        }
        command.arg("-C").arg(folder).stdin(Stdio::null()).process_group(0);
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0");
        // If the folder's own repository is broken, git must not fall back to a repository above
        // it.
        command.envs(folder.parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        // An fsmonitor would leave a daemon of its own behind.
        Self { folder, command, settings: 0, deadline: CHANGE_DEADLINE, may_differ: false }
            .set("core.fsmonitor", "")
    }

    /// For reading: runs no hook and fetches nothing.
    pub fn read_only(folder: &'a Path) -> Self {
        let mut git = Self::mutating(folder).set("core.hooksPath", "/dev/null");
        git.command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        Self { deadline: READ_DEADLINE, ..git }
    }

    pub fn with_stdin(mut self, input: File) -> Self {
        self.command.stdin(input);
        self
    }

    /// For `git diff --no-index`.
    pub fn differing(self) -> Self {
        Self { may_differ: true, ..self }
    }

    /// Sets a config value through environment variables. Unlike `-c`, they allow a key that
    /// contains `=`.
    pub fn set(mut self, key: impl AsRef<OsStr>, value: &str) -> Self {
        let index = self.settings;
        self.settings += 1;
        self.command
            .env(format!("GIT_CONFIG_KEY_{index}"), key)
            .env(format!("GIT_CONFIG_VALUE_{index}"), value)
            .env("GIT_CONFIG_COUNT", self.settings.to_string());
        self
    }

    /// Runs git and returns its output. If git fails, the error quotes git's message.
    pub fn run(self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        Ok(contents(self.output(arguments)?)?)
    }

    /// Runs git and filters its NUL-terminated records through `pick`. The output has no size
    /// limit.
    pub fn records<T>(
        self,
        arguments: &[impl AsRef<OsStr>],
        mut pick: impl FnMut(&[u8]) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut picked = Vec::new();
        for record in BufReader::new(self.output(arguments)?).split(0) {
            picked.extend(pick(&record?));
        }
        Ok(picked)
    }

    /// What git prints, in a temporary file.
    pub fn output(self, arguments: &[impl AsRef<OsStr>]) -> Result<File> {
        let folder = self.folder;
        self.outcome(arguments)?.map_err(|failure| failure.with_advice(folder, RETRY_ADVICE))
    }

    /// Runs git and returns the line that it prints, or `None` if it exits with code 1.
    pub fn answer(self, arguments: &[&str]) -> Result<Option<String>> {
        let folder = self.folder;
        match self.outcome(arguments)? {
            Ok(file) => Ok(Some(String::from_utf8_lossy(&contents(file)?).trim_end().to_owned())),
            Err(failure) if failure.status.code() == Some(1) => Ok(None),
            Err(failure) => Err(failure.with_advice(folder, RETRY_ADVICE)),
        }
    }

    /// What git prints, or why it ran and failed.
    pub fn outcome(mut self, arguments: &[impl AsRef<OsStr>]) -> Result<Result<File, ExitFailure>> {
        self.command.args(arguments);
        let (folder, seconds) = (self.folder, self.deadline.as_secs());
        self.capture().map_err(|error| {
            let problem = match error.kind() {
                io::ErrorKind::TimedOut => format!(
                    "it was stopped after {seconds} s. Run it there by hand to see what holds it."
                ),
                _ => format!("{error}. Check that git is on the daemon's PATH."),
            };
            Error::failed_in(folder, &problem)
        })
    }

    /// The output goes to files instead of pipes, because a hook's background job would hold a pipe
    /// open.
    fn capture(mut self) -> io::Result<Result<File, ExitFailure>> {
        let (mut stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        self.command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let may_differ = self.may_differ;
        Ok(match self.wait()? {
            status if status.success() || may_differ && status.code() == Some(1) => {
                Ok(stdout.rewind().map(|()| stdout)?)
            }
            status => Err(ExitFailure { status, stderr: contents(stderr)? }),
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

pub struct ExitFailure {
    status: ExitStatus,
    stderr: Vec<u8>,
}

impl ExitFailure {
    pub fn with_advice(&self, folder: &Path, next_step: &str) -> Error {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let stderr = stderr.trim();
        let start = stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_STDERR_BYTES));
        Error::failed_in(folder, &format!("{}\n{next_step}", &stderr[start..]))
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_is_stopped_at_its_deadline() {
        let folder = tempfile::tempdir().unwrap();
        let git = Git { deadline: Duration::from_millis(50), ..Git::read_only(folder.path()) };
        let error = git.set("alias.hang", "!sleep 999").run(&["hang"]).unwrap_err();
        assert!(error.to_string().contains("it was stopped after"), "{error}");
    }
}
