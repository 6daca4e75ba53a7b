//! Ensures that a home has only one daemon. A held `flock` is the only sign that the daemon is
//! running, so a crash cannot leave a stale marker.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::UnixListener;

use crate::home::{cannot, make_private};
use crate::{Home, started_on_demand};

pub(crate) const LOCK: &str = "daemon.lock";
const HOME_POLL_INTERVAL: Duration = Duration::from_secs(2);

/// The right to be a home's daemon. Drop it last: clients take that to mean the daemon is gone.
#[derive(Debug)]
pub struct Instance {
    socket: PathBuf,
    claimed: Claimed,
    _lock: File,
}

/// Identifies the lock file by path and inode, to detect that it was deleted or replaced.
#[derive(Clone, Debug)]
struct Claimed {
    path: PathBuf,
    inode: u64,
}

impl Instance {
    /// Becomes the home's daemon, or returns `None` if it already has one. A process that was
    /// started on demand also starts a new session here, so that it outlives its parent's terminal.
    pub fn claim(home: &Home) -> io::Result<Option<Self>> {
        if started_on_demand() {
            // Fails only for a process that already leads its own group.
            let _ = rustix::process::setsid();
        }
        let path = home.path().join(LOCK);
        let lock = home.open(&path)?;
        while !acquired(lock.try_lock()).map_err(cannot("lock", &path))? {
            if Self::is_running(home)? {
                return Ok(None);
            }
            // The lock was held only briefly, by a client calling `is_running`.
            std::thread::sleep(Duration::from_millis(1));
        }
        let claimed = Claimed { path, inode: lock.metadata()?.ino() };
        Ok(Some(Self { socket: home.socket_path(), claimed, _lock: lock }))
    }

    /// Whether some process holds the home's lock.
    pub fn is_running(home: &Home) -> io::Result<bool> {
        let path = home.path().join(LOCK);
        match File::open(&path).and_then(|lock| acquired(lock.try_lock_shared())) {
            Ok(free) => Ok(!free),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(cannot("check", &path)(error)),
        }
    }

    /// Resolves if this daemon was started on demand and its home is deleted, after which no
    /// command could find the daemon to stop it.
    pub fn abandoned(&self) -> impl Future<Output = ()> + Send + use<> {
        let deleted = self.home_deleted();
        async move { if started_on_demand() { deleted.await } else { std::future::pending().await } }
    }

    /// Resolves once the home is deleted, however this daemon was started.
    pub fn home_deleted(&self) -> impl Future<Output = ()> + Send + use<> {
        let claimed = self.claimed.clone();
        async move {
            while !claimed.is_deleted() && !claimed.is_replaced() {
                tokio::time::sleep(HOME_POLL_INTERVAL).await;
            }
        }
    }

    /// Whether the home has been deleted, or made anew, since it was claimed.
    pub fn has_lost_home(&self) -> bool {
        self.claimed.is_deleted() || self.claimed.is_replaced()
    }

    /// Opens the owner-only socket, in place of any that a dead daemon left. Clients call as soon
    /// as it exists, so do whatever may fail first.
    pub fn listen(&self) -> io::Result<UnixListener> {
        self.socket.parent().map_or(Ok(()), make_private)?;
        let _ = fs::remove_file(&self.socket);
        let bind = || {
            let listener = UnixListener::bind(&self.socket)?;
            fs::set_permissions(&self.socket, Permissions::from_mode(0o600))?;
            Ok(listener)
        };
        bind().map_err(cannot("listen on", &self.socket))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // If the home was recreated, the socket belongs to another daemon.
        if !self.claimed.is_replaced() {
            let _ = fs::remove_file(&self.socket);
        }
    }
}

impl Claimed {
    fn is_deleted(&self) -> bool {
        matches!(self.path.try_exists(), Ok(false))
    }

    fn is_replaced(&self) -> bool {
        self.path.metadata().is_ok_and(|found| found.ino() != self.inode)
    }
}

pub(crate) fn acquired(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
