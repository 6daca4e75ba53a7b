//! The real `b7` binary in a temporary home.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use specsmith_testing::{Client, Finished, Home, Outcome, Process, run};

/// A user whose shell is bash, with the prompt `$ `. Its daemon starts on first use, on a free
/// port, and stops on drop.
pub struct B7 {
    home: Home,
}

impl B7 {
    pub fn new() -> Self {
        let home = Home::new().env("B7_LISTEN", "127.0.0.1:0").env("SHELL", bash());
        home.write(".bashrc", "PS1='$ '\n");
        // Ubuntu's own bashrc would greet an administrator.
        home.write(".hushlogin", "");
        Self { home }
    }

    /// Sets a variable for every later command.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.home = std::mem::take(&mut self.home).env(name, value);
        self
    }

    /// The user's home, where commands start.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// A file in the daemon's default folder.
    pub fn state(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(".buster7").join(name)
    }

    pub fn command(&self) -> Command {
        self.home.command(env!("CARGO_BIN_EXE_b7"))
    }

    /// Runs `b7` with these arguments to its end.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Finished {
        run(self.command().args(arguments))
    }

    /// A client of `b7 mcp`.
    #[track_caller]
    pub fn mcp(&self) -> Client {
        Client::stdio(self.command().arg("mcp"))
    }

    /// Starts `b7 serve`, and gives it with its address once it listens.
    #[track_caller]
    pub fn serve(&self, arguments: &[&str]) -> (Process, String) {
        let daemon = Process::spawn(self.command().arg("serve").args(arguments));
        let address = daemon.read_line().rsplit(' ').next().unwrap().to_owned();
        (daemon, address)
    }
}

impl Drop for B7 {
    fn drop(&mut self) {
        let _ = self.command().arg("stop").env_remove("B7_SERVER").stdout(Stdio::null()).status();
    }
}

/// Asserts that a call failed with this code, and gives the message.
#[track_caller]
pub fn refusal(outcome: Outcome, code: &str) -> String {
    let error = &outcome.refused().json()["error"];
    assert_eq!(error["code"], code, "{error}");
    error["message"].as_str().unwrap().to_owned()
}

fn bash() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join("bash"));
    candidates.find(|file| file.is_file()).expect("bash is on PATH")
}
