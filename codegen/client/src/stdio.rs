//! A server that runs as a child process, and exchanges one message on each line.

use std::io::{BufRead, BufReader, PipeReader, Read, Write, pipe};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::conversation::Transport;
use crate::{Error, MAX_MESSAGE_LENGTH};

/// How long a server has to exit, after its input ends and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
const MAX_STDERR_BYTES: usize = 2000;
const MAX_UNREAD: usize = 64;

pub(crate) struct Server {
    child: Child,
    input: SyncSender<String>,
    output: Receiver<Result<Value, Error>>,
    /// Receives the end of the server's stderr, once that is closed.
    log: Receiver<String>,
    deadline: Instant,
}

impl Server {
    pub fn start(command: Command, deadline: Instant) -> Result<Self, Error> {
        let program = command.get_program().display().to_string();
        Self::spawn(command, deadline).map_err(|error| {
            Error::new(format!("cannot start {program}: {error}. Check the command after `--`."))
        })
    }

    fn spawn(mut command: Command, deadline: Instant) -> io::Result<Self> {
        let ((its_stdin, mut stdin), (stdout, its_stdout), (stderr, its_stderr)) =
            (pipe()?, pipe()?, pipe()?);
        // Use a separate process group, so that the children of `npx` or of a script can be killed
        // too.
        command.stdin(its_stdin).stdout(its_stdout).stderr(its_stderr).process_group(0);
        let child = command.spawn()?;
        let (input, lines) = mpsc::sync_channel::<String>(MAX_UNREAD);
        let (messages, output) = mpsc::sync_channel(1);
        let (stderr_tail, log) = mpsc::channel();
        thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
        thread::spawn(move || read_messages(stdout, &messages));
        thread::spawn(move || stderr_tail.send(tail(stderr)));
        Ok(Self { child, input, output, log, deadline })
    }

    /// Kills the server's process group, and returns the end of its stderr.
    pub fn end(mut self) -> String {
        drop(self.input);
        let mut log = None;
        for signal in [Signal::TERM, Signal::KILL] {
            log = log.or_else(|| self.log.recv_timeout(GRACE).ok());
            let _already_gone = kill_process_group(Pid::from_child(&self.child), signal);
        }
        // The server itself may have left its process group.
        let _already_gone = self.child.kill().and_then(|()| self.child.wait());
        log.or_else(|| self.log.recv_timeout(GRACE).ok()).unwrap_or_default()
    }
}

impl Transport for Server {
    fn send(&mut self, message: &Value, _revision: Option<&str>) -> Result<(), Error> {
        // If the server has exited or does not read, `receive` reports that.
        let _unread = self.input.try_send(format!("{message}\n"));
        Ok(())
    }

    fn receive(&mut self) -> Result<Value, Error> {
        let left =
            self.deadline.checked_duration_since(Instant::now()).ok_or_else(Error::timeout)?;
        self.output.recv_timeout(left).map_err(|error| match error {
            RecvTimeoutError::Timeout => Error::timeout(),
            RecvTimeoutError::Disconnected => Error::new(
                "the server ended before it answered. Check that the command serves MCP on stdio.",
            ),
        })?
    }
}

/// Skips what is not JSON, since many servers print a banner.
fn read_messages(stdout: PipeReader, messages: &SyncSender<Result<Value, Error>>) -> Option<()> {
    let mut stdout = BufReader::new(stdout);
    loop {
        let mut line = Vec::new();
        match stdout.by_ref().take(MAX_MESSAGE_LENGTH as u64).read_until(b'\n', &mut line).ok()? {
            0 => return None,
            MAX_MESSAGE_LENGTH => return messages.send(Err(Error::too_long())).ok(),
            _ => {}
        }
        if let Ok(message) = serde_json::from_slice(&line) {
            messages.send(Ok(message)).ok()?;
        }
    }
}

fn tail(mut stderr: PipeReader) -> String {
    let (mut kept, mut piece) = (Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = stderr.read(&mut piece) {
        kept.extend_from_slice(&piece[..count]);
        kept.drain(..kept.len().saturating_sub(MAX_STDERR_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}
