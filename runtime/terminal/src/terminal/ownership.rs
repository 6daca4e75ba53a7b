//! Starting a terminal, adopting one, and handing one over or ending it.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Terminal;
use crate::keeper::{HandoverFiles, Keeper};
use crate::pump::Pump;
use crate::shared::{Shared, open_pty};
use crate::store::{Memory, Note};
use crate::{Error, Exit, Launch};

/// The owner's connection to a keeper, shared by the handle and the pump's thread.
pub struct Ownership {
    pub keeper: Keeper,
    is_handed_over: AtomicBool,
    /// The keeper has exited after ending the process tree, or has taken the terminal back.
    is_finished: AtomicBool,
}

impl Terminal {
    /// Starts a program that ends with this handle or this process. Blocks for a few milliseconds.
    pub fn spawn(launch: Launch) -> Result<Self, Error> {
        let (master, slave) = open_pty(launch.size.clamped())?;
        let shared = Shared::new(&launch, master, Memory::map(None)?);
        Ok(Self::run(shared, Keeper::start(&launch, slave, None)?)?)
    }

    pub(crate) fn spawn_kept(
        launch: &Launch,
        note: &impl Serialize,
        listener: &UnixListener,
        socket: &Path,
    ) -> Result<Self, Error> {
        let (master, slave) = open_pty(launch.size.clamped())?;
        let memory = Memory::create_object()?;
        let shared = Shared::new(launch, master, Memory::map(Some(memory.as_fd()))?);
        write_note(&shared, note)?;
        let (master, memory) = (shared.master.as_fd(), memory.as_fd());
        let keeper =
            Keeper::start(launch, slave, Some(HandoverFiles { master, memory, listener, socket }))?;
        Ok(Self::run(shared, keeper)?)
    }

    pub(crate) fn adopt<N: DeserializeOwned>(
        (keeper, [master, memory]): (Keeper, [OwnedFd; 2]),
    ) -> io::Result<(Self, N)> {
        let shared = Shared::recover(master, Memory::map(Some(memory.as_fd()))?)?;
        let note = shared.note.lock().as_ref().map(Note::read).unwrap_or_default();
        // Serde's error message could quote a secret.
        let note = serde_json::from_slice(&note)
            .map_err(|_| io::Error::other("its note is not one that this release can read"))?;
        Ok((Self::run(shared, keeper)?, note))
    }

    /// Replaces the note that the next owner gets, in one step. It is kept in memory only, as JSON
    /// of up to [`MAX_NOTE_BYTES`](crate::MAX_NOTE_BYTES).
    pub fn set_note(&self, note: &impl Serialize) -> Result<(), Error> {
        Ok(write_note(&self.shared, note)?)
    }

    /// Gives a kept terminal back to its keeper, for the next owner. This handle goes stale.
    pub fn hand_over(&self) {
        self.ownership.is_handed_over.store(true, SeqCst);
        self.shared.detach();
        self.ownership.keeper.disconnect();
    }

    /// Ends the whole process tree, and returns once it is gone. The text stays readable.
    pub async fn stop(&self) {
        let mut changes = self.changes();
        self.ownership.keeper.request_end();
        while !self.is_finished() && changes.changed().await.is_ok() {}
    }

    pub(super) fn is_finished(&self) -> bool {
        self.ownership.is_finished.load(SeqCst)
    }

    fn run(shared: Arc<Shared>, keeper: Keeper) -> io::Result<Self> {
        let mut pump = Pump::new(shared.clone());
        if let Some(exit) = keeper.greeting.exit {
            pump.end(exit);
        }
        let (is_handed_over, is_finished) = Default::default();
        let ownership = Arc::new(Ownership { keeper, is_handed_over, is_finished });
        let thread_ownership = ownership.clone();
        std::thread::Builder::new()
            .name("terminal".into())
            .spawn(move || PumpThread { pump, ownership: thread_ownership }.run())?;
        Ok(Self { shared, ownership })
    }
}

/// Without an owner, a keeper goes on running a kept terminal and ends any other.
impl Drop for Terminal {
    fn drop(&mut self) {
        self.hand_over();
    }
}

fn write_note(shared: &Shared, note: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(note)?;
    shared.note.lock().as_mut().map_or(Ok(()), |note| note.replace(&json))
}

struct PumpThread {
    pump: Pump,
    ownership: Arc<Ownership>,
}

impl PumpThread {
    fn run(mut self) {
        let keeper = &self.ownership.keeper;
        loop {
            self.pump.work();
            if self.pump.wait([keeper.socket.as_fd()], None) == [true] {
                let Some(exit) = keeper.read_exit() else { break };
                self.pump.end(exit);
            }
        }
        if !self.ownership.is_handed_over.load(SeqCst) {
            let exited = self.pump.shared.emulator().exit;
            self.pump.end(exited.unwrap_or_else(|| keeper.kill_orphan()));
        }
    }
}

/// Even if the thread panics, waiting tasks are woken, and the program is ended or handed to its
/// keeper.
impl Drop for PumpThread {
    fn drop(&mut self) {
        let (shared, ownership) = (&self.pump.shared, &self.ownership);
        if !ownership.is_handed_over.load(SeqCst) {
            ownership.keeper.request_end();
            ownership.keeper.reap();
            shared.emulator().exit.get_or_insert(Exit::KILLED);
        }
        ownership.is_finished.store(true, SeqCst);
        shared.changes.send_replace(());
        ownership.keeper.reap();
    }
}
