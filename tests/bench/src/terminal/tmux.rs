//! A tmux server of the benchmark's own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use super::home::{Home, PATIENCE, PROMPT, wait_until};
use super::output::LAST_LINE;
use crate::{Result, ensure};

pub struct Tmux {
    socket: PathBuf,
    home: Home,
}

impl Tmux {
    /// It has one session, `t0`.
    pub fn start(history_lines: usize) -> Result<Self> {
        let home = Home::new()?;
        let settings = format!(
            "set -g history-limit {history_lines}\nset -g status off\nset -g default-command 'exec bash'\n"
        );
        home.write(".tmux.conf", &settings)?;
        let tmux = Self { socket: home.path().join("socket"), home };
        tmux.open("t0")?;
        Ok(tmux)
    }

    pub fn open(&self, session: &str) -> Result<()> {
        self.ask(&["new-session", "-d", "-s", session, "-x", "120", "-y", "40"])?;
        // This is timed, so it asks again without a pause.
        let deadline = Instant::now() + PATIENCE;
        while self.screen(session)?.trim() != PROMPT {
            ensure!(Instant::now() < deadline, "Gave up waiting for a prompt in tmux.");
        }
        Ok(())
    }

    pub fn close(&self, session: &str) -> Result<()> {
        self.ask(&["kill-session", "-t", session]).map(drop)
    }

    pub fn pid(&self) -> Result<u32> {
        Ok(self.ask(&["display-message", "-p", "#{pid}"])?.trim().parse()?)
    }

    pub fn cat(&self, session: &str, file: &Path) -> Result<()> {
        let (file, socket) = (file.display(), self.socket.display());
        let line = format!("cat '{file}'; tmux -S '{socket}' wait-for -S shown");
        self.ask(&["send-keys", "-t", session, &line, "Enter", ";", "wait-for", "shown"])?;
        wait_until("the last line in tmux", || Ok(self.screen(session)?.contains(LAST_LINE)))
    }

    pub fn screen(&self, session: &str) -> Result<String> {
        self.ask(&["capture-pane", "-p", "-t", session])
    }

    /// libtmux-mcp, tied to this server.
    pub fn mcp_server(&self, program: &Path) -> Command {
        let mut command = self.home.command(program);
        command.env("LIBTMUX_SOCKET_PATH", &self.socket).env("FASTMCP_CHECK_FOR_UPDATES", "off");
        command
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let mut command = self.home.command("tmux");
        let output = command.arg("-S").arg(&self.socket).args(arguments).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "tmux {arguments:?} failed: {complaint}");
        Ok(String::from_utf8(output.stdout)?)
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _already_ended = self.ask(&["kill-server"]);
    }
}
