//! The keeper's own side. Its stdin is the first owner's socket, and its stdout is the PTY.

use std::io::{self, BufReader, ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::tree::Tree;
use super::{
    ADOPT, END, Greeting, PROTOCOL, StartRequest, check_protocol, descriptors, receive, send,
};
use crate::pump::{Pump, wait_for};
use crate::shared::Shared;
use crate::store::{Journal, Memory};

/// How long a caller has to say what it wants.
const REQUEST_DEADLINE: Duration = Duration::from_secs(5);
/// A killed owner's connection can close a moment after its successor has started.
const OWNER_EXIT_DEADLINE: Duration = Duration::from_secs(2);
/// How often a keeper without an owner checks that its socket has not been deleted.
const SOCKET_CHECK_INTERVAL: Duration = Duration::from_secs(2);

struct KeeperProcess {
    tree: Tree,
    device: u64,
    /// `None` for a terminal that ends with its owner.
    handover: Option<HandoverFiles>,
    /// The connection that sent [`END`]. Closing it tells the sender that the tree has ended.
    end_requester: Option<UnixStream>,
}

struct HandoverFiles {
    master: OwnedFd,
    memory: OwnedFd,
    listener: UnixListener,
    socket: PathBuf,
}

/// Who has the terminal.
enum Next {
    Owner(UnixStream),
    Keeper,
    Nobody,
}

pub fn keep() -> io::Result<()> {
    let owner = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let fds = descriptors::receive(&owner)?;
    let request: serde_json::Value = receive(BufReader::new(&owner))?;
    let mut role = match KeeperProcess::start(request, fds) {
        Ok(role) => role,
        Err(reason) => return refuse(&owner, &reason),
    };
    // If the owner has already gone, `serve` sees its connection close.
    let _ = role.greet(&owner, &[]);
    let mut next = Next::Owner(owner);
    loop {
        next = match next {
            Next::Owner(owner) => role.serve(owner),
            Next::Keeper => role.pump_without_owner(),
            Next::Nobody => break,
        };
    }
    role.finish();
    Ok(())
}

impl KeeperProcess {
    fn start(request: serde_json::Value, fds: Vec<OwnedFd>) -> Result<Self, String> {
        check_protocol(&request, "the daemon")?;
        let request: StartRequest =
            serde_json::from_value(request).map_err(|error| error.to_string())?;
        let handover = match (&request.socket, <[OwnedFd; 3]>::try_from(fds)) {
            (None, _) => None,
            (Some(socket), Ok([master, memory, listener])) => Some(HandoverFiles {
                master,
                memory,
                listener: listener.into(),
                socket: socket.into(),
            }),
            (Some(_), Err(_)) => return Err("too many files are open".into()),
        };
        let pty = rustix::fs::fstat(io::stdout()).map_err(|error| error.to_string())?;
        let tree = Tree::start(&request).map_err(|error| match error.kind() {
            ErrorKind::NotFound => "it was not found; check the name and PATH".to_owned(),
            _ => error.to_string(),
        })?;
        #[allow(clippy::unnecessary_cast, reason = "its type differs between systems")]
        Ok(Self { tree, device: pty.st_rdev as u64, handover, end_requester: None })
    }

    /// Waits while `owner` reads the PTY, and tells it when the program ends.
    fn serve(&mut self, owner: UnixStream) -> Next {
        let mut has_told_exit = self.tree.exit.is_some();
        loop {
            let (signals, connection) = (self.tree.signals(), owner.as_fd());
            let [has_signal, has_message, has_caller] = match &self.handover {
                Some(it) => wait_for([signals, connection, it.listener.as_fd()], None, None),
                None => {
                    let [has_signal, has_message] = wait_for([signals, connection], None, None);
                    [has_signal, has_message, false]
                }
            };
            if has_signal {
                self.tree.reap();
            }
            let mut is_ending = self.tree.got_sigterm();
            if has_message {
                match read_request(&owner) {
                    None if self.handover.is_some() => return Next::Keeper,
                    _ => is_ending = true,
                }
            } else if has_caller && let Some((caller, request)) = self.accept() {
                let limit = Instant::now() + OWNER_EXIT_DEADLINE;
                if request == END {
                    (self.end_requester, is_ending) = (Some(caller), true);
                } else if !is_readable_by(owner.as_fd(), limit) {
                    let _ = refuse(&caller, "another process has it");
                } else if read_request(&owner).is_some() {
                    is_ending = true;
                } else {
                    return self.hand_to(caller);
                }
            }
            is_ending |= self.handover.is_none() && self.tree.is_empty;
            if is_ending {
                self.finish();
            }
            if let Some(exit) = self.tree.exit.filter(|_| !has_told_exit) {
                has_told_exit = true;
                let _ = send(&owner, &exit);
            }
            if is_ending {
                return Next::Nobody;
            }
        }
    }

    /// Reads the PTY until a new owner comes. A terminal that stays quiet needs no emulator.
    fn pump_without_owner(&mut self) -> Next {
        let mut pump: Option<Pump> = None;
        let mut has_output =
            self.handover.as_ref().is_some_and(HandoverFiles::has_unanswered_output);
        let mut check_at = Instant::now();
        loop {
            let Some(handover) = &self.handover else { return Next::Nobody };
            // If the saved state cannot be read, the program waits for an owner that can read it.
            let is_stuck = has_output && pump.is_none() && {
                pump = handover.recover().ok().map(Pump::new);
                pump.is_none()
            };
            if Instant::now() >= check_at {
                if matches!(handover.socket.try_exists(), Ok(false)) {
                    return Next::Nobody;
                }
                check_at = Instant::now() + SOCKET_CHECK_INTERVAL;
            }
            let (signals, listener) = (self.tree.signals(), handover.listener.as_fd());
            let [has_signal, has_caller] = match &mut pump {
                Some(pump) => {
                    pump.work();
                    pump.wait([signals, listener], Some(check_at))
                }
                None if is_stuck => wait_for([signals, listener], None, Some(check_at)),
                None => {
                    let fds = [signals, listener, handover.master.as_fd()];
                    let [has_signal, has_caller, is_readable] = wait_for(fds, None, Some(check_at));
                    has_output = is_readable;
                    [has_signal, has_caller]
                }
            };
            if has_signal {
                self.tree.reap();
            }
            if self.tree.got_sigterm() {
                return Next::Nobody;
            }
            if has_caller && let Some((caller, request)) = self.accept() {
                if request == END {
                    self.end_requester = Some(caller);
                    return Next::Nobody;
                }
                drop(pump);
                return self.hand_to(caller);
            }
        }
    }

    fn accept(&self) -> Option<(UnixStream, u8)> {
        let (caller, _) = self.handover.as_ref()?.listener.accept().ok()?;
        let has_request = is_readable_by(caller.as_fd(), Instant::now() + REQUEST_DEADLINE);
        let request = has_request.then(|| read_request(&caller))??;
        [ADOPT, END].contains(&request).then_some((caller, request))
    }

    fn hand_to(&self, caller: UnixStream) -> Next {
        let Some(HandoverFiles { master, memory, .. }) = &self.handover else {
            return Next::Nobody;
        };
        match self.greet(&caller, &[master.as_fd(), memory.as_fd()]) {
            Ok(()) => Next::Owner(caller),
            Err(_) => Next::Keeper,
        }
    }

    fn greet(&self, owner: &UnixStream, fds: &[BorrowedFd]) -> io::Result<()> {
        let greeting = Greeting {
            protocol: PROTOCOL,
            keeper_pid: std::process::id(),
            child_pid: self.tree.child,
            device: self.device,
            exit: self.tree.exit,
        };
        descriptors::send(owner, fds)?;
        send(owner, &Ok::<_, String>(greeting))
    }

    fn finish(&mut self) {
        self.tree.end();
        if let Some(handover) = self.handover.take() {
            let _ = std::fs::remove_file(handover.socket);
        }
    }
}

impl HandoverFiles {
    fn has_unanswered_output(&self) -> bool {
        Memory::map(Some(self.memory.as_fd())).is_ok_and(|it| Journal::has_unanswered_output(&it))
    }

    fn recover(&self) -> io::Result<std::sync::Arc<Shared>> {
        Shared::recover(self.master.try_clone()?, Memory::map(Some(self.memory.as_fd()))?)
    }
}

fn refuse(caller: &UnixStream, reason: &str) -> io::Result<()> {
    descriptors::send(caller, &[])?;
    send(caller, &Err::<Greeting, _>(reason))
}

/// `None` if the connection has closed.
fn read_request(mut socket: &UnixStream) -> Option<u8> {
    let mut request = [0];
    socket.read_exact(&mut request).ok().map(|()| request[0])
}

/// A signal ends one wait early, so this waits again.
fn is_readable_by(fd: BorrowedFd, deadline: Instant) -> bool {
    while Instant::now() < deadline {
        if wait_for([fd], None, Some(deadline)) == [true] {
            return true;
        }
    }
    false
}
