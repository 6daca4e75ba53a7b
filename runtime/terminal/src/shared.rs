//! A PTY and its emulator, as a terminal's handle and its pump both use them.

use std::io;
use std::os::fd::OwnedFd;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, InputModes, OptionalActions};
use tokio::sync::watch;

use crate::emulator::Emulator;
use crate::store::{Arena, Journal, Memory, Note};
use crate::{Launch, Size};

pub struct Shared {
    pub master: OwnedFd,
    pub changes: watch::Sender<()>,
    pub sender: tokio::sync::Mutex<usize>,
    /// Locked before the emulator, and held from a read until that output has been fed. This and
    /// the note are `None` once the shared memory is another process's to write.
    pub journal: Mutex<Option<Journal>>,
    pub note: Mutex<Option<Note>>,
    emulator: Mutex<Emulator>,
    /// Held while waiting for the emulator. This makes the lock fair: during a flood the pump
    /// cannot take it again ahead of a reader.
    turnstile: Mutex<()>,
    /// Output may have been read and not yet parsed.
    pub is_reading: AtomicBool,
}

impl Shared {
    pub fn new(launch: &Launch, master: OwnedFd, memory: Memory) -> Arc<Self> {
        let arena = Arena::new(memory);
        let mut emulator = Emulator::new(launch.size.clamped(), launch.mark_nonce.clone());
        emulator.events.outbox().theme = launch.theme;
        let note = Note::claim(&arena);
        Self::of(master, Journal::start(arena, &mut emulator), note, emulator)
    }

    /// Takes over from the process that last read `master`.
    pub fn recover(master: OwnedFd, memory: Memory) -> io::Result<Arc<Self>> {
        let arena = Arena::new(memory);
        let note = Note::claim(&arena);
        // Output that made the emulator panic would otherwise take down each new owner in turn.
        let recovered = std::panic::catch_unwind(AssertUnwindSafe(|| Journal::recover(arena)));
        let (journal, emulator) =
            recovered.map_err(|_| io::Error::other("its output could not be replayed"))??;
        // That process may have died in the middle of a resize. The same size sends no signal.
        let _ = termios::tcsetwinsize(&master, emulator.screen.size().winsize());
        Ok(Self::of(master, journal, note, emulator))
    }

    fn of(master: OwnedFd, journal: Journal, note: Note, emulator: Emulator) -> Arc<Self> {
        Arc::new(Self {
            master,
            changes: watch::Sender::new(()),
            sender: tokio::sync::Mutex::new(0),
            journal: Mutex::new(Some(journal)),
            note: Mutex::new(Some(note)),
            emulator: Mutex::new(emulator),
            turnstile: Mutex::new(()),
            is_reading: AtomicBool::new(false),
        })
    }

    pub fn emulator(&self) -> MutexGuard<'_, Emulator> {
        let mut emulator = self.emulator_with_backlog();
        emulator.catch_up();
        emulator
    }

    /// For the pump, which only adds to the backlog.
    pub fn emulator_with_backlog(&self) -> MutexGuard<'_, Emulator> {
        let _turn = self.turnstile.lock();
        self.emulator.lock()
    }

    pub fn resize(&self, size: Size) -> Result<(), Errno> {
        let mut journal = self.journal.lock();
        let Some(journal) = &mut *journal else { return Ok(()) };
        let mut emulator = self.emulator();
        if size != emulator.screen.size() {
            emulator.screen.resize(size);
            journal.checkpoint(&mut emulator);
        }
        termios::tcsetwinsize(&self.master, size.winsize())
    }

    /// Permanently stops reading the PTY and writing the shared memory.
    pub fn detach(&self) {
        let mut journal = self.journal.lock();
        self.emulator().screen.history.arena = None;
        *journal = None;
        drop(journal);
        *self.note.lock() = None;
    }

    /// Only the program's end of the PTY shows this. Polling it also flushes what the kernel has in
    /// transit.
    pub fn has_unread_input(&self) -> Result<bool, Errno> {
        is_readable(&open_slave(&self.master)?)
    }

    /// The order of the two checks matters: output leaves the PTY only while `is_reading` is set.
    pub fn is_up_to_date(&self) -> bool {
        is_readable(&self.master) != Ok(true) && !self.is_reading.load(Ordering::SeqCst)
    }
}

pub fn open_pty(size: Size) -> Result<(OwnedFd, OwnedFd), Errno> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | crate::process::PTY_FLAGS)?;
    rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let slave = open_slave(&master)?;
    let mut modes = termios::tcgetattr(&slave)?;
    modes.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
    termios::tcsetwinsize(&slave, size.winsize())?;
    rustix::io::ioctl_fionbio(&master, true)?;
    Ok((master, slave))
}

fn is_readable(end: &OwnedFd) -> Result<bool, Errno> {
    let mut fds = [PollFd::new(end, PollFlags::IN)];
    poll(&mut fds, Some(&Timespec::default()))?;
    Ok(fds[0].revents() == PollFlags::IN)
}

fn open_slave(master: &OwnedFd) -> Result<OwnedFd, Errno> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    rustix::fs::open(pty::ptsname(master, Vec::new())?, flags, Mode::empty())
}
