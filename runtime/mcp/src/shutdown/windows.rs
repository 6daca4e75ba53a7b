//! Ctrl-C and Ctrl-Break.

use std::io;

use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

/// The exit code of a process that either key ends.
const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    /// Catches the keys from now on. Any runtime can then wait for them.
    pub fn catch() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) -> i32 {
        tokio::select! {
            _ = self.0.recv() => STATUS_CONTROL_C_EXIT,
            _ = self.1.recv() => STATUS_CONTROL_C_EXIT,
        }
    }
}

pub fn die_by(code: i32) -> ! {
    std::process::exit(code)
}
