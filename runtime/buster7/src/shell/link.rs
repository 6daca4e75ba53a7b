//! The daemon's end of the hooks in one session: the file that carries commands, and which of the
//! session's shells have the hooks.

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use specsmith_terminal::Foreground;
use tempfile::TempDir;

use super::Kind;
use super::start::FOLDER;
use crate::budget;

/// Ctrl-Alt-Shift-F12, which the hooks bind to taking the command.
pub const TAKE_KEY: &[u8] = b"\x1b[24;8~";
/// The file never gets smaller, so a short command can be sent when the disk is full.
const RESERVED_BYTES: usize = 4096;
/// How much of a command bash shows after its prompt.
const MAX_SHOWN_BYTES: usize = 16 << 10;
/// How many nested shells are remembered.
const MAX_SHELLS: usize = 64;

pub struct Link {
    /// The shell that the session was started with, if it has the hooks.
    pub kind: Option<Kind>,
    folder: PathBuf,
    /// Deletes the folder if the session does not start.
    cleanup: Option<TempDir>,
    file: File,
    tickets: AtomicU64,
    shells: Mutex<Vec<(Foreground, Hooks)>>,
}

/// The part of a link that is saved for the next daemon.
#[derive(Serialize, Deserialize)]
pub struct SavedLink {
    kind: Option<Kind>,
    nonce: String,
    shells: Vec<(Foreground, Hooks)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hooks {
    /// The shell was given the line that loads them.
    Offered,
    Working,
}

/// A command that a shell can take until this is dropped.
pub struct Offer<'a> {
    /// The number that the shell's mark will carry.
    pub ticket: u64,
    link: &'a Link,
    length: usize,
}

impl Link {
    pub(super) fn new(scripts: &Path, kind: Option<Kind>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let private = builder.prefix("").rand_bytes(12).permissions(Permissions::from_mode(0o700));
        let folder = private.tempdir_in(scripts)?;
        let link = Self::open(folder.path().to_owned(), kind)?;
        link.blank(RESERVED_BYTES)?;
        Ok(Self { cleanup: Some(folder), ..link })
    }

    pub fn adopt(home: &Path, SavedLink { kind, nonce, shells }: SavedLink) -> io::Result<Self> {
        let folder = home.join(FOLDER).join(nonce);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        Ok(Self { shells: shells.into(), ..Self::open(folder, kind)? })
    }

    fn open(folder: PathBuf, kind: Option<Kind>) -> io::Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(folder.join("command"))?;
        // Tickets start from the current time, so none repeats one from an earlier daemon.
        let tickets = jiff::Timestamp::now().as_microsecond().unsigned_abs().into();
        Ok(Self { kind, folder, cleanup: None, file, tickets, shells: Mutex::default() })
    }

    pub fn saved(&self) -> SavedLink {
        SavedLink { kind: self.kind, nonce: self.nonce(), shells: self.shells.lock().clone() }
    }

    /// From now on the folder outlives this daemon.
    pub fn keep_folder(&mut self) {
        let _ = self.cleanup.take().map(TempDir::keep);
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The ticket of a command that a killed daemon left in the file.
    pub fn abandoned_ticket(&self) -> Option<u64> {
        let mut start = [0; 24];
        self.file.read_at(&mut start, 0).ok()?;
        str::from_utf8(start.split(|&byte| byte == b' ').next()?).ok()?.parse().ok()
    }

    pub fn withdraw_all(&self) {
        self.withdraw(usize::MAX);
    }

    /// The value that this session's marks carry, so that printed text cannot be mistaken for a
    /// mark.
    pub(super) fn nonce(&self) -> String {
        self.folder().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The command that gives a running shell the hooks.
    pub fn hooks_command(&self, kind: Kind) -> String {
        let quoted = |path: &Path| {
            shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
        };
        let hooks = self.folder().with_file_name(kind.hooks_file());
        format!("builtin source {} {}", quoted(&hooks), quoted(self.folder()))
    }

    /// Leaves `text` for the shell. With `repairs_tty`, the shell runs `stty sane` before it.
    pub fn offer(&self, text: &str, repairs_tty: bool) -> io::Result<Offer<'_>> {
        let ticket = self.tickets.fetch_add(1, Ordering::Relaxed);
        let repair = if repairs_tty { "sane" } else { "-" };
        let is_unprintable = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
        let shown = budget::abridged(text, MAX_SHOWN_BYTES).replace(is_unprintable, "\u{fffd}");
        let fields = format!("{ticket} {repair}\0{shown}\0{text}\0");
        let offer = Offer { ticket, link: self, length: fields.len() };
        self.file.write_all_at(fields.as_bytes(), 0)?;
        Ok(offer)
    }

    pub fn hooks_of(&self, shell: &Foreground) -> Option<Hooks> {
        self.shells.lock().iter().find(|(known, _)| known == shell).map(|(_, hooks)| *hooks)
    }

    pub fn note(&self, shell: Foreground, hooks: Hooks) {
        let mut shells = self.shells.lock();
        shells.retain(|(known, _)| known.pid != shell.pid);
        shells.insert(0, (shell, hooks));
        shells.truncate(MAX_SHELLS);
    }

    fn withdraw(&self, length: usize) {
        let _ = self.blank(length.min(RESERVED_BYTES));
        if length > RESERVED_BYTES {
            let _ = self.file.set_len(RESERVED_BYTES as u64);
        }
    }

    /// Writes three empty fields, and then line ends, which the shells skip quickly.
    fn blank(&self, length: usize) -> io::Result<()> {
        let mut blank = vec![b'\n'; length];
        blank[..3].fill(0);
        self.file.write_all_at(&blank, 0)
    }
}

/// A command may hold a secret, and one that was not taken in time must never run.
impl Drop for Offer<'_> {
    fn drop(&mut self) {
        self.link.withdraw(self.length);
    }
}
