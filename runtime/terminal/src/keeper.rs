//! A keeper is this binary run again. It starts a terminal's program, adopts the program's
//! orphans, and ends them all when its owner's socket closes, even if the owner was killed.
//!
//! They speak JSON: an [`Order`] in, then the pid or an error out, then an [`Exit`].

pub mod descriptors;
mod role;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Exit, Launch, process};

/// A process started with this set to `1` outlives the terminal it was started in.
pub const DAEMON_VARIABLE: &str = "SPECSMITH_DAEMON";
const KEEPER_FLAG: &str = "--keep-terminal";
const START_DEADLINE: Duration = Duration::from_secs(30);

/// Call this first in `main`, before any thread starts. In a keeper it never returns.
pub fn run_keeper_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|flag| flag == KEEPER_FLAG) {
        std::process::exit(i32::from(role::keep().is_err()));
    }
}

/// Not passed as arguments, where `ps` would show it and `pkill -f` would match the keeper.
#[derive(Serialize, Deserialize)]
struct Order {
    program: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    /// The soft limit on open files that the owner began with.
    open_files: Option<u64>,
}

/// The owner's end.
pub struct Keeper {
    pub own_pid: u32,
    pub child_pid: u32,
    pub socket: UnixStream,
    process: Mutex<Child>,
}

impl Keeper {
    pub fn start(launch: &Launch, pty: OwnedFd) -> Result<Self, Error> {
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
            .current_dir(&launch.cwd)
            .stdin(OwnedFd::from(theirs))
            .stdout(pty)
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| failed(error.to_string()))?;

        let order = Order {
            program: launch.program.clone(),
            args: launch.args.clone(),
            env: launch.child_environment(),
            open_files,
        };
        let answer = send(&socket, &order).and_then(|()| receive::<Result<u32, String>>(&socket));
        match answer.unwrap_or_else(|error| Err(format!("its keeper did not answer ({error})"))) {
            Ok(child_pid) => {
                Ok(Self { own_pid: process.id(), child_pid, socket, process: process.into() })
            }
            Err(reason) => {
                process.kill()?;
                process.wait()?;
                Err(failed(reason))
            }
        }
    }

    /// How the program ended, or nothing once the keeper has gone.
    pub fn read_exit(&self) -> Option<Exit> {
        receive(&self.socket).ok()
    }

    /// Tells the keeper to end the tree.
    pub fn dismiss(&self) {
        // It fails only if the keeper has already gone.
        let _ = self.socket.shutdown(Shutdown::Write);
    }

    pub fn reap(&self) {
        self.dismiss();
        let _ = self.process.lock().wait();
    }

    /// Ends a program whose keeper was killed.
    pub fn kill_orphan(&self) -> Exit {
        if let Some(group) = Pid::from_raw(self.child_pid.cast_signed()) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        Exit::KILLED
    }
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&serde_json::to_vec(message)?)
}

/// Reads one message and no further, so that `poll` still sees the next.
fn receive<T: DeserializeOwned>(socket: impl Read) -> io::Result<T> {
    Ok(T::deserialize(&mut serde_json::Deserializer::from_reader(socket))?)
}
