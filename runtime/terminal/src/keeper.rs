//! A keeper is this binary run again. It starts a terminal's program, adopts the program's orphans,
//! and ends them all when told to. This file is the owner's side, and `role` is the keeper's.
//!
//! The owner starts it with an [`StartRequest`], or connects to its socket and sends [`ADOPT`]. Either
//! way the keeper answers with a [`Greeting`] or an error, and later with the program's [`Exit`].
//! Each message is JSON. An order or an answer follows one byte, which may carry descriptors.

pub mod descriptors;
mod role;
mod tree;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, waitpid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Exit, Launch, process};

/// A process started with this set to `1` outlives the terminal it was started in.
pub const DAEMON_VARIABLE: &str = "SPECSMITH_DAEMON";
/// The version of these messages, of the shared memory's layout and of its checkpoints.
const PROTOCOL: u32 = 1;
/// Asks a keeper for its terminal.
pub const ADOPT: u8 = b'A';
/// Asks a keeper to end its tree and exit. It means the same in every version of the protocol.
pub const END: u8 = b'E';
const KEEPER_FLAG: &str = "--keep-terminal";
const START_DEADLINE: Duration = Duration::from_secs(30);

/// Call this first in `main`, before any thread starts. In a keeper it never returns.
pub fn run_keeper_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|flag| flag == KEEPER_FLAG) {
        std::process::exit(i32::from(role::keep().is_err()));
    }
}

/// What a new keeper is to run. It goes over the socket, because as arguments `ps` would show it
/// and `pkill -f` would match the keeper.
#[derive(Serialize, Deserialize)]
struct StartRequest {
    protocol: u32,
    program: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    /// The soft limit on open files that the owner began with.
    open_files: Option<u64>,
    /// The path of the listener, for a terminal that outlives its owner.
    socket: Option<OsString>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Greeting {
    protocol: u32,
    pub keeper_pid: u32,
    pub child_pid: u32,
    /// The device number of the program's end of the PTY.
    pub device: u64,
    /// Set if the program had already ended.
    pub exit: Option<Exit>,
}

/// What a keeper needs to go on without its owner.
pub struct HandoverFiles<'a> {
    pub master: BorrowedFd<'a>,
    pub memory: BorrowedFd<'a>,
    pub listener: &'a UnixListener,
    pub socket: &'a Path,
}

/// The owner's connection to a keeper.
pub struct Keeper {
    pub greeting: Greeting,
    pub socket: UnixStream,
    is_reaped: AtomicBool,
}

impl Keeper {
    pub fn start(
        launch: &Launch,
        pty: OwnedFd,
        handover: Option<HandoverFiles>,
    ) -> Result<Self, Error> {
        if !launch.cwd.is_dir() {
            return Err(Error::NoFolder(launch.cwd.clone()));
        }
        let failed = |reason: String| Error::Spawn { program: launch.program.clone(), reason };
        let open_files = descriptors::raise_limit();
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(START_DEADLINE))?;
        let mut process = Command::new(process::own_binary()?)
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg(KEEPER_FLAG)
            .env_clear()
            // If the owner itself runs in one of our terminals, this keeps the keeper alive when
            // that terminal ends.
            .envs(handover.as_ref().map(|_| (DAEMON_VARIABLE, "1")))
            .current_dir(&launch.cwd)
            .stdin(OwnedFd::from(theirs))
            .stdout(pty)
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| failed(error.to_string()))?;

        let request = StartRequest {
            protocol: PROTOCOL,
            program: launch.program.clone(),
            args: launch.args.clone(),
            env: launch.child_environment(),
            open_files,
            socket: handover.as_ref().map(|handover| handover.socket.into()),
        };
        let fds = handover.iter().flat_map(|it| [it.master, it.memory, it.listener.as_fd()]);
        let answer = descriptors::send(&socket, &fds.collect::<Vec<_>>())
            .and_then(|()| send(&socket, &request))
            .and_then(|()| receive_answer(&socket));
        match answer.unwrap_or_else(|error| Err(format!("its keeper did not answer ({error})"))) {
            Ok((greeting, _)) => Ok(Self { greeting, socket, is_reaped: false.into() }),
            Err(reason) => {
                process.kill()?;
                process.wait()?;
                Err(failed(reason))
            }
        }
    }

    /// Reads the answer to [`ADOPT`]. Also gives the PTY and the shared memory.
    pub fn adopt(socket: UnixStream) -> io::Result<(Self, [OwnedFd; 2])> {
        let (greeting, fds) = receive_answer(&socket)?.map_err(io::Error::other)?;
        let fds = fds.try_into().map_err(|_| io::Error::other("too many files are open"))?;
        Ok((Self { greeting, socket, is_reaped: false.into() }, fds))
    }

    /// How the program ended, or nothing once the keeper has gone.
    pub fn read_exit(&self) -> Option<Exit> {
        receive(&self.socket).ok()
    }

    /// Tells the keeper to end the tree.
    pub fn request_end(&self) {
        // It fails only if the keeper has already gone.
        let _ = (&self.socket).write_all(&[END]);
    }

    /// The keeper treats this like the death of its owner.
    pub fn disconnect(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    /// Waits for the keeper to exit, if it is our child. An adopted keeper can be our child too, if
    /// this process started it and then called `exec`.
    pub fn reap(&self) {
        if !self.is_reaped.swap(true, SeqCst)
            && let Some(pid) = Pid::from_raw(self.greeting.keeper_pid.cast_signed())
        {
            let _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        }
    }

    /// Ends a program whose keeper was killed.
    pub fn kill_orphan(&self) -> Exit {
        if let Some(group) = Pid::from_raw(self.greeting.child_pid.cast_signed()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        Exit::KILLED
    }
}

fn receive_answer(socket: &UnixStream) -> io::Result<Result<(Greeting, Vec<OwnedFd>), String>> {
    let fds = descriptors::receive(socket)?;
    let greeting = receive::<Result<serde_json::Value, String>>(socket)?;
    Ok(greeting.and_then(|greeting| {
        check_protocol(&greeting, "its keeper")?;
        Ok((serde_json::from_value(greeting).map_err(|error| error.to_string())?, fds))
    }))
}

/// Call before parsing the rest of a message, which another version may lay out differently.
fn check_protocol(message: &serde_json::Value, sender: &str) -> Result<(), String> {
    match &message["protocol"] {
        theirs if *theirs == PROTOCOL => Ok(()),
        theirs => Err(format!(
            "{sender} is of another release, which speaks protocol {theirs} and not {PROTOCOL}"
        )),
    }
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&serde_json::to_vec(message)?)
}

/// Reads one message and no further, so that `poll` still sees the next.
fn receive<T: DeserializeOwned>(socket: impl Read) -> io::Result<T> {
    Ok(T::deserialize(&mut serde_json::Deserializer::from_reader(socket))?)
}
