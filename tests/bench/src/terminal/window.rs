//! A program on a bare PTY of 120×40, whose output is read and not drawn.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use super::home::{Home, PATIENCE, Running};
use crate::Result;

pub struct Window {
    pub program: Running,
    keyboard: File,
    output: Receiver<Vec<u8>>,
}

impl Window {
    pub fn open(home: &Home, program: &Path, arguments: &[&str]) -> Result<Self> {
        let (mut master, program) = start(home, program, arguments)?;
        let (keyboard, (sender, output)) = (master.try_clone()?, mpsc::channel());
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = master.read(&mut buffer) {
                let _unwanted = sender.send(buffer[..length].to_vec());
            }
        });
        Ok(Self { program, keyboard, output })
    }

    pub fn press(&mut self, key: &str) -> Result<()> {
        Ok(self.keyboard.write_all(key.as_bytes())?)
    }

    /// Reads up to `text`.
    pub fn wait_for(&mut self, text: &str) -> Result<()> {
        let (deadline, mut seen) = (Instant::now() + PATIENCE, Vec::new());
        loop {
            let from = seen.len().saturating_sub(text.len());
            let read = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            seen.extend(read.map_err(|error| format!("{text} was never shown: {error}"))?);
            if seen[from..].windows(text.len()).any(|bytes| bytes == text.as_bytes()) {
                return Ok(());
            }
        }
    }
}

/// How many bytes `cat` puts through a PTY whose reader does nothing with them.
pub fn discard(home: &Home, file: &Path) -> Result<usize> {
    let (mut master, _cat) = start(home, Path::new("cat"), &[&file.to_string_lossy()])?;
    let (mut buffer, mut total) = (vec![0; 64 << 10], 0);
    while let Ok(length @ 1..) = master.read(&mut buffer) {
        total += length;
    }
    Ok(total)
}

fn start(home: &Home, program: &Path, arguments: &[&str]) -> Result<(File, Running)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::unlockpt(&master)?;
    tcsetwinsize(&master, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 })?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    let mut command = home.command("setsid");
    command.arg("--ctty").arg(program).args(arguments);
    command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);
    Ok((master.into(), Running(command.spawn()?)))
}
