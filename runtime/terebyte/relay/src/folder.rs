//! A relay's folder in a home: finding its relay, starting it and stopping it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use object_store::local::LocalFileSystem;
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Home, Instance, Launcher, Record};
use terebyte_rooms::PROTOCOL;

use crate::Connection;
use crate::blobs::Blobs;
use crate::store::Sqlite;

pub(crate) const DATABASE: &str = "relay.db";
pub(crate) const OBJECTS: &str = "blobs";

/// The connection to this home's relay, which is this same program run as `terebyte relay` when
/// a call first needs it.
pub fn local_relay(home: &Home) -> io::Result<Connection> {
    let launcher = Launcher::new(["relay", "--listen", "127.0.0.1:0"])
        .env("TEREBYTE_HOME", home.path())
        .env_remove("TEREBYTE_PASSPHRASE")
        .env_remove("TEREBYTE_RELAY")
        .env_remove("TEREBYTE_RELAY_BLOBS")
        .env_remove("TEREBYTE_RELAY_DATABASE")
        .env_remove("TEREBYTE_RELAY_TOKEN");
    Ok(Connection::local(Folder::of(home)?, launcher))
}

/// The folder `relay` in a home. Creating this value does not touch the disk.
#[derive(Clone, Debug)]
pub struct Folder(pub(crate) Home);

/// Where a folder's relay last listened.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedAddress {
    pub url: String,
    pub instance: String,
    /// The relay's protocol version, or 0 if the relay is too old to record it.
    #[serde(default)]
    pub protocol: u16,
    pub token: Option<String>,
}

impl Record for SavedAddress {
    const FILE: &str = "address.json";
    const VERSION: u32 = 1;
}

impl Folder {
    pub fn of(home: &Home) -> io::Result<Self> {
        Home::new(home.path().join("relay")).map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The file with the token that a relay makes when it needs one and is given none.
    pub fn token_path(&self) -> PathBuf {
        self.0.token_path()
    }

    /// Stops the relay and waits until it has exited. Returns whether one was running.
    pub fn stop(&self) -> io::Result<bool> {
        block_on(async || specsmith_daemon::stop(&self.0).await)
    }

    /// Finds or starts the local relay. A relay that an older terebyte left running is restarted,
    /// unless it has a token: then it serves other computers, and is left to its operator.
    pub(crate) fn find(&self, launcher: &Launcher) -> io::Result<SavedAddress> {
        match self.find_or_start(launcher)? {
            SavedAddress { protocol: ..PROTOCOL, token: None, .. } => {
                self.stop().and_then(|_| self.find_or_start(launcher))
            }
            found => Ok(found),
        }
    }

    fn find_or_start(&self, launcher: &Launcher) -> io::Result<SavedAddress> {
        block_on(async || launcher.ensure_running(&self.0).await)?;
        let gone = || io::Error::other("its address.json is gone; run terebyte stop");
        SavedAddress::load(&self.0)?.ok_or_else(gone)
    }

    /// Whether a relay runs here, or someone starts one within `wait`.
    pub(crate) fn runs_within(&self, wait: Duration) -> bool {
        let started = Instant::now();
        loop {
            // A relay that has just dropped its connections may still hold its lock.
            thread::sleep(Duration::from_millis(100));
            if std::os::unix::net::UnixStream::connect(self.0.socket_path()).is_ok() {
                return true;
            }
            if started.elapsed() >= wait {
                return false;
            }
        }
    }

    pub(crate) fn claim(&self) -> io::Result<Instance> {
        Instance::claim(&self.0)?.ok_or_else(|| {
            let path = self.path().display();
            io::Error::other(format!("A relay already serves {path}. Run terebyte stop first."))
        })
    }

    pub(crate) fn open(&self) -> io::Result<Blobs> {
        let objects = Home::new(self.path().join(OBJECTS))?;
        objects.create()?;
        let (folder, store) =
            (objects.path().to_owned(), Sqlite::open(&self.path().join(DATABASE))?);
        let objects = Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true));
        Ok(Blobs { store: Arc::new(store), objects, folder: Some(folder) })
    }
}

/// Runs async work to completion. It uses a new thread, because the caller's may belong to another
/// runtime.
pub(crate) fn block_on<T: Send>(work: impl AsyncFnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let run =
        || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work());
    thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
