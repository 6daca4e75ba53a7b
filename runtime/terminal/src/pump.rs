//! The thread that moves a terminal's output into its emulator. It sleeps until there is some.

use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, InputModes, OptionalActions};
use tokio::sync::watch;

use crate::emulator::Emulator;
use crate::events::Events;
use crate::keeper::Keeper;
use crate::{Error, Exit, Launch, Size};

const READ_BYTES: usize = 16 << 10;
/// A few bytes can ask for much work, so readers get their turn by the clock, between slices.
pub const SLICE_BYTES: usize = 256;
const MAX_TURN: Duration = Duration::from_micros(500);
/// Reads this large are a flood, which wakes those who wait only once in `FLOOD_NEWS`.
const FLOOD_BYTES: usize = 512;
const FLOOD_NEWS: Duration = Duration::from_millis(4);
/// More than a PTY can hold: what comes after is from a descendant, not the program that ended.
const LAST_OUTPUT_BYTES: usize = 1 << 20;

/// What a terminal's handle and its thread both use.
pub struct Shared {
    pub master: OwnedFd,
    /// The device number of the program's end.
    pub device: u64,
    pub keeper: Keeper,
    pub changes: watch::Sender<()>,
    pub sender: tokio::sync::Mutex<usize>,
    emulator: Mutex<Emulator>,
    /// Held while waiting for the emulator, so that a flood cannot take it twice in a row.
    turnstile: Mutex<()>,
    /// Output may have been read and not yet parsed.
    is_reading: AtomicBool,
    finished: AtomicBool,
}

impl Shared {
    pub fn start(launch: &Launch) -> Result<Arc<Self>, Error> {
        let size = launch.size.clamped();
        let (master, slave) = open_pty(size)?;
        let emulator = Emulator::new(size, launch.mark_nonce.clone());
        let events = emulator.events.clone();
        events.outbox().theme = launch.theme;
        let shared = Arc::new(Self {
            master,
            device: std::fs::File::from(slave.try_clone()?).metadata()?.rdev(),
            keeper: Keeper::start(launch, slave)?,
            changes: watch::Sender::new(()),
            sender: tokio::sync::Mutex::new(0),
            emulator: Mutex::new(emulator),
            turnstile: Mutex::new(()),
            is_reading: AtomicBool::new(false),
            finished: AtomicBool::new(false),
        });
        let pump = Pump { shared: shared.clone(), events, hold: None, news_due: None, open: true };
        std::thread::Builder::new().name("terminal".into()).spawn(move || pump.run())?;
        Ok(shared)
    }

    pub fn emulator(&self) -> MutexGuard<'_, Emulator> {
        let _turn = self.turnstile.lock();
        self.emulator.lock()
    }

    /// Only the program's end can tell. Polling it also flushes what the kernel has in transit.
    pub fn has_unread_input(&self) -> Result<bool, Errno> {
        is_readable(&open_slave(&self.master)?)
    }

    /// In this order, because output leaves the PTY only while `is_reading` is set.
    pub fn is_up_to_date(&self) -> bool {
        is_readable(&self.master) != Ok(true) && !self.is_reading.load(Ordering::SeqCst)
    }

    /// The keeper is gone, and the process tree with it.
    pub fn is_finished(&self) -> bool {
        self.finished.load(Ordering::Acquire)
    }
}

fn open_pty(size: Size) -> Result<(OwnedFd, OwnedFd), Errno> {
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

struct Pump {
    shared: Arc<Shared>,
    events: Events,
    /// The deadline of a synchronized update.
    hold: Option<Instant>,
    /// When to tell of output that has been kept quiet.
    news_due: Option<Instant>,
    /// Some process still has the PTY's other end.
    open: bool,
}

impl Pump {
    fn run(mut self) {
        let mut buffer = vec![0; READ_BYTES];
        loop {
            if self.wait() {
                let Some(exit) = self.shared.keeper.read_exit() else { break };
                self.end(exit, &mut buffer);
            }
            self.read(&mut buffer);
            if self.hold.take_if(|deadline| *deadline <= Instant::now()).is_some() {
                self.shared.emulator().end_hold();
                self.shared.changes.send_replace(());
            }
            if self.news_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.shared.changes.send_replace(());
            }
            self.write_replies();
        }
        let exited = self.shared.emulator().exit;
        self.end(exited.unwrap_or_else(|| self.shared.keeper.kill_orphan()), &mut buffer);
    }

    /// Sleeps until there is something to do, and says whether the keeper has news.
    fn wait(&self) -> bool {
        let mut interest = PollFlags::IN;
        interest.set(PollFlags::OUT, !self.events.outbox().replies.is_empty());
        let mut fds = [
            PollFd::new(&self.shared.keeper.socket, PollFlags::IN),
            PollFd::new(&self.shared.master, interest),
        ];
        let deadline = self.hold.into_iter().chain(self.news_due).min();
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let timeout = left.and_then(|left| Timespec::try_from(left).ok());
        poll(&mut fds[..1 + usize::from(self.open)], timeout.as_ref()).is_ok()
            && !fds[0].revents().is_empty()
    }

    /// Feeds the emulator what is waiting, up to a bufferful, and says how much that was.
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        let mut filled = 0;
        self.shared.is_reading.store(true, Ordering::SeqCst);
        while self.open && filled < buffer.len() {
            match rustix::io::read(&self.shared.master, &mut buffer[filled..]) {
                Ok(count @ 1..) => {
                    // At once, so that the program writes more meanwhile: a PTY holds little.
                    self.feed(&buffer[filled..filled + count]);
                    filled += count;
                }
                Err(Errno::INTR) => {}
                Err(Errno::AGAIN) => break,
                Ok(0) | Err(_) => self.open = false,
            }
        }
        self.shared.is_reading.store(false, Ordering::SeqCst);
        if filled >= FLOOD_BYTES {
            self.news_due.get_or_insert_with(|| Instant::now() + FLOOD_NEWS);
        } else if filled > 0 {
            self.news_due = None;
            self.shared.changes.send_replace(());
        }
        filled
    }

    fn feed(&mut self, bytes: &[u8]) {
        let mut slices = bytes.chunks(SLICE_BYTES);
        while slices.len() > 0 {
            let mut emulator = self.shared.emulator();
            let turn_ends = Instant::now() + MAX_TURN;
            for slice in slices.by_ref() {
                emulator.feed(slice);
                if Instant::now() >= turn_ends {
                    break;
                }
            }
            self.hold = emulator.hold_deadline();
        }
    }

    fn write_replies(&self) {
        let replies = &mut self.events.outbox().replies;
        if !replies.is_empty() {
            match rustix::io::write(&self.shared.master, replies) {
                Ok(count) => drop(replies.drain(..count)),
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(_) => replies.clear(),
            }
        }
    }

    /// Shows the program's last output, and only then its exit.
    fn end(&mut self, exit: Exit, buffer: &mut [u8]) {
        for _ in 0..LAST_OUTPUT_BYTES / READ_BYTES {
            if self.read(buffer) == 0 {
                break;
            }
        }
        let mut emulator = self.shared.emulator();
        emulator.end_hold();
        emulator.exit = Some(exit);
        drop(emulator);
        self.shared.changes.send_replace(());
    }
}

/// However the thread ends, the tree ends too and nobody is left waiting.
impl Drop for Pump {
    fn drop(&mut self) {
        self.shared.keeper.reap();
        self.shared.emulator().exit.get_or_insert(Exit::KILLED);
        self.shared.finished.store(true, Ordering::Release);
        self.shared.changes.send_replace(());
    }
}
