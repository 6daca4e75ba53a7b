//! The one daemon of a home. A held `flock` is the only proof that it lives, so no crash can
//! leave a false one behind.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use tokio::net::UnixListener;

use crate::home::{cannot, make_private};
use crate::{Home, started_on_demand};

pub(crate) const LOCK: &str = "daemon.lock";
const LOOK_FOR_HOME_EVERY: Duration = Duration::from_secs(2);

/// The right to be a home's daemon. Drop it last: clients take that to mean the daemon is gone.
#[derive(Debug)]
pub struct Instance {
    socket: PathBuf,
    claimed: Claimed,
    _lock: File,
}

/// The lock file that was at a path when it was locked.
#[derive(Clone, Debug)]
struct Claimed {
    path: PathBuf,
    inode: u64,
}

impl Instance {
    /// Becomes the home's daemon, or gives `None` if it has one. A process that was started on
    /// demand also leaves its starter's session here, so that it outlives that terminal.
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
            // The holder was only a client asking that same question.
            std::thread::sleep(Duration::from_millis(1));
        }
        let claimed = Claimed { path, inode: lock.metadata()?.ino() };
        Ok(Some(Self { socket: home.socket_path(), claimed, _lock: lock }))
    }

    /// Whether some process holds the home.
    pub fn is_running(home: &Home) -> io::Result<bool> {
        let path = home.path().join(LOCK);
        match File::open(&path).and_then(|lock| acquired(lock.try_lock_shared())) {
            Ok(free) => Ok(!free),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(cannot("check", &path)(error)),
        }
    }

    /// Resolves if this daemon was started on demand and its home is deleted. No command could
    /// find it then, to stop it.
    pub fn abandoned(&self) -> impl Future<Output = ()> + Send + use<> {
        let deleted = self.home_deleted();
        async move { if started_on_demand() { deleted.await } else { std::future::pending().await } }
    }

    /// Resolves once the home is deleted, however this daemon was started.
    pub fn home_deleted(&self) -> impl Future<Output = ()> + Send + use<> {
        let claimed = self.claimed.clone();
        async move {
            while !claimed.is_deleted() && !claimed.is_replaced() {
                tokio::time::sleep(LOOK_FOR_HOME_EVERY).await;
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
        // In a home that was made anew, the socket is another daemon's.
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
