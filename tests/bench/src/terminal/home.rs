//! A temporary home, and the processes that run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{Result, ensure};

pub const PATIENCE: Duration = Duration::from_secs(30);

/// What bash shows in one of these homes, without the space after it.
pub const PROMPT: &str = "$";

pub struct Home(TempDir);

/// Dropping this asks the process to end, and waits for it.
pub struct Running(pub Child);

impl Home {
    pub fn new() -> Result<Self> {
        let home = Self(tempfile::tempdir()?);
        home.write(".bashrc", &format!("PS1='{PROMPT} '\n"))?;
        // Ubuntu's own bashrc would greet an administrator.
        home.write(".hushlogin", "")?;
        Ok(home)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, text)?;
        Ok(path)
    }

    /// A command that can find none of the user's own servers or settings.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().current_dir(self.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.envs([("HOME", self.path()), ("TMUX_TMPDIR", self.path())]);
        command.envs([("SHELL", "/bin/bash"), ("LANG", "C.UTF-8"), ("TERM", "xterm-256color")]);
        command
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _already_ended = kill_process(Pid::from_child(&self.0), Signal::TERM);
        let _status = self.0.wait();
    }
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !holds()? {
        ensure!(Instant::now() < deadline, "Gave up waiting for {what}.");
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
