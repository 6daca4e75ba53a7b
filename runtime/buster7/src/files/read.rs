//! Reads lines of a text file, holding no more of it than one reply.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rustix::fs::OFlags;
use specsmith_mcp::{Error, Result};

use super::path::{inside, relative, within};
use super::recent::{Recent, is_unchanged_since};
use super::text::{Malformed, Text};
use crate::api::{ErrorCode, ReadFileInput, ReadFileOutput};
use crate::budget::{self, Budget};
use crate::origin;
use crate::workspaces::{self, Location, kept, worktree};

/// Larger files are refused, because counting a file's lines reads all of it.
const MAX_MIB: u64 = 256;
/// As in git, a file counts as binary if it has a NUL in this many first bytes.
const SNIFFED_BYTES: u64 = 8000;
/// The daemon's files that hold secrets or locks. A link can give these a name outside its home.
/// Closing any descriptor of the database would drop SQLite's locks on it.
const PRIVATE_FILES: [&str; 4] = ["token", "connection.json", "buster7.db", "buster7.db-shm"];

/// Reads files, and remembers where the lines are in those that have more pages.
pub struct Reader {
    home: PathBuf,
    unfinished: Recent<Version, Text>,
}

/// Differs once a file is changed or replaced, or is read in another encoding.
#[derive(PartialEq)]
struct Version {
    file: (u64, u64),
    size: u64,
    changed: (i64, i64),
    encoding: &'static Encoding,
}

impl Reader {
    pub fn new(home: &Path) -> Self {
        let home = home.canonicalize().unwrap_or_else(|_| home.into());
        Self { home, unfinished: Recent::default() }
    }

    pub fn read_file(&self, root: &Path, input: &ReadFileInput) -> Result<ReadFileOutput> {
        let encoding = input.encoding.as_deref().map_or(Ok(UTF_8), encoding_named)?;
        let real = inside(root, &input.path, "read")?;
        self.check_not_private(&real)?;
        let opened = SystemTime::now();
        let (file, metadata) = open(&real)?;
        let version = Version {
            file: identity(&metadata),
            size: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            encoding,
        };
        let text = match self.unfinished.take(&version) {
            Some(text) => text,
            None => scan(&real, &file, metadata.len(), encoding)?,
        };
        let page = page(relative(root, &real), &text, &file, input)?;
        if page.truncated && is_unchanged_since(&metadata, opened) {
            self.unfinished.put(version, text);
        }
        Ok(page)
    }

    /// Reads a page of a file's unified diff. The file may have been deleted.
    pub fn read_diff(&self, place: &Location, input: &ReadFileInput) -> Result<ReadFileOutput> {
        let encoding = input.encoding.as_deref().map_or(Ok(UTF_8), encoding_named)?;
        let path = within(&place.path, &input.path)?;
        let full = place.path.join(&path);
        self.check_not_private(&full)?;
        let file = full.symlink_metadata();
        let is_submodule = full != place.path && specsmith_git::is_repository(&full);
        if let Some(file) = file.as_ref().ok().filter(|file| !file.is_symlink() && !is_submodule) {
            check_regular(&full, file)?;
        }
        let patch = workspaces::compare(place, |comparison| comparison.patch(&path))?;
        let size = patch.metadata()?.len();
        if let (Err(error), 0) = (file, size) {
            return Err(cannot_read(
                &full,
                &origin::reason(&error),
                "list_files shows what has changed.",
            ));
        }
        page(
            path.to_string_lossy().into_owned(),
            &scan(&full, &patch, size, encoding)?,
            &patch,
            input,
        )
    }

    /// Of the daemon's home, only the users' own files may be read.
    fn check_not_private(&self, real: &Path) -> Result<()> {
        let is_users =
            |path: &Path| [worktree::FOLDER, kept::FOLDER].iter().any(|it| path.starts_with(it));
        let identity_at = |path: &Path| path.metadata().ok().as_ref().map(identity);
        let is_private = |file| {
            PRIVATE_FILES.iter().any(|name| identity_at(&self.home.join(name)) == Some(file))
        };
        if real.strip_prefix(&self.home).is_ok_and(|path| !is_users(path))
            || identity_at(real).is_some_and(is_private)
        {
            return Err(cannot_read(
                real,
                "it is the daemon's own file",
                "Name a file of the project.",
            ));
        }
        Ok(())
    }
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid_arguments(format!(
            "No encoding is named '{label}'. Use a name that the web uses, such as windows-1252, \
             shift_jis or utf-16le."
        ))
    })
}

/// A byte order mark wins over `encoding`, as it does in a browser.
fn scan(path: &Path, file: &File, size: u64, encoding: &'static Encoding) -> Result<Text> {
    let mut opening = vec![0; size.min(SNIFFED_BYTES) as usize];
    file.read_exact_at(&mut opening, 0).map_err(|error| unreadable(path, &error))?;
    let (encoding, bom_length) = Encoding::for_bom(&opening).unwrap_or((encoding, 0));
    let is_binary = match encoding == UTF_16LE || encoding == UTF_16BE {
        true => opening.as_chunks().0.contains(&[0, 0]),
        false => opening.contains(&0),
    };
    if is_binary {
        return Err(ErrorCode::BinaryFile.error(format!(
            "{} is a binary file of {size} bytes. Inspect it in a session, or set encoding if it \
             is text in utf-16le or utf-16be.",
            origin::shown(path)
        )));
    }
    let scanned =
        Text::scan(file, size, encoding, bom_length).map_err(|error| unreadable(path, &error))?;
    scanned.map_err(|Malformed { line }| {
        ErrorCode::WrongEncoding.error(format!(
            "{} is not {} text, at line {line}. Set encoding to the one that it was saved in, \
             such as windows-1252, shift_jis or gbk.",
            origin::shown(path),
            encoding.name()
        ))
    })
}

fn page(path: String, text: &Text, file: &File, input: &ReadFileInput) -> Result<ReadFileOutput> {
    let total_lines = text.total_lines;
    if input.from_line > total_lines.max(1) {
        return Err(Error::invalid_arguments(format!(
            "from_line is past the end of the file, whose last line is {total_lines}."
        )));
    }
    let changed = |_| cannot_read(path.as_ref(), "it changed while it was read", "Try again.");
    let past_last = input.from_line.saturating_add(input.lines.unwrap_or(u64::MAX));
    let end = text.start_of(file, past_last).map_err(changed)?;
    let start = text.start_of(file, input.from_line).map_err(changed)?;
    let start = start.saturating_add(input.offset).min(end);

    let mut budget = Budget::default();
    budget.try_take(&path);
    let end = end.min(start + budget.left() as u64);
    let bytes = text.bytes(file, start..end).map_err(changed)?;
    // This leaves out a last character that the read split.
    let whole = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    if whole.is_empty() && !bytes.is_empty() {
        return Err(Error::invalid_arguments(
            "offset falls inside a character. Give the next_offset of a reply.",
        ));
    }
    // The budget is smaller than what was read, so a longer text is always cut here, at a line end
    // if there is one.
    let mut kept = budget::head(whole, budget.left().saturating_sub(4));
    if kept.len() < bytes.len() {
        kept = kept.rfind('\n').map_or(kept, |line_end| &kept[..=line_end]);
    }

    let truncated = start + (kept.len() as u64) < text.length;
    let line_ends = kept.matches('\n').count() as u64;
    Ok(ReadFileOutput {
        path,
        text: kept.to_owned(),
        total_lines,
        truncated,
        next_line: truncated.then_some(input.from_line + line_ends),
        next_offset: (truncated && line_ends == 0)
            .then_some(input.offset.saturating_add(kept.len() as u64)),
    })
}

fn check_regular(path: &Path, metadata: &Metadata) -> Result<()> {
    if metadata.is_dir() {
        return Err(cannot_read(path, "it is a folder", "list_files shows its files."));
    }
    if !metadata.is_file() {
        return Err(cannot_read(path, "it is a pipe, socket or device", "Name a regular file."));
    }
    if metadata.len() > MAX_MIB << 20 {
        return Err(ErrorCode::FileTooLarge.error(format!(
            "{} is over {MAX_MIB} MiB. Read it in a session, with head, tail or grep.",
            origin::shown(path)
        )));
    }
    Ok(())
}

fn open(path: &Path) -> Result<(File, Metadata)> {
    let unreadable = |error| unreadable(path, &error);
    check_regular(path, &path.metadata().map_err(unreadable)?)?;
    // These flags guard against a link or a pipe that has replaced the file since it was checked.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    Ok((file, metadata))
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    cannot_read(path, &origin::reason(error), "Check its permissions.")
}

fn cannot_read(path: &Path, reason: &str, advice: &str) -> Error {
    origin::unusable("read", path, reason, advice)
}
