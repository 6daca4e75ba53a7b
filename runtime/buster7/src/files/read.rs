//! Reads lines of a text file, holding no more of it than one reply.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use rustix::fs::OFlags;
use specsmith_mcp::{Error, Result};

use crate::api::{ErrorCode, ReadFileInput, ReadFileOutput};
use crate::budget::{self, Budget};
use crate::origin;
use crate::store::Store;

/// Counting a file's lines reads all of it.
const LARGEST_MIB: u64 = 256;
/// Like git, takes a file for binary if a NUL comes this early.
const SNIFFED_BYTES: u64 = 8000;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn read_file(store: &Store, root: &Path, input: &ReadFileInput) -> Result<ReadFileOutput> {
    let real = super::inside(root, &input.path, "read")?;
    if store.locks(&real) {
        return Err(cannot_read(
            &real,
            "it is the daemon's own database",
            "Use sqlite3 in a session.",
        ));
    }
    let unreadable = |error| cannot_read(&real, &origin::reason(&error), "Check its permissions.");
    let (file, size) = open(&real, unreadable)?;
    let opening = bytes_at(&file, 0..size.min(SNIFFED_BYTES)).map_err(unreadable)?;
    if opening.contains(&0) {
        return Err(ErrorCode::BinaryFile.error(format!(
            "{} is a binary file of {size} bytes, or text in UTF-16. Inspect or convert it in a \
             session.",
            origin::shown(&real)
        )));
    }
    let (total_lines, mut wanted) = locate((&file).take(size), input).map_err(unreadable)?;
    if input.from_line > total_lines.max(1) {
        return Err(Error::invalid_arguments(format!(
            "from_line is past the end of the file, whose last line is {total_lines}."
        )));
    }
    if wanted.start == 0 && opening.starts_with(BYTE_ORDER_MARK) {
        wanted.start = BYTE_ORDER_MARK.len() as u64;
    }
    let start = wanted.start.saturating_add(input.offset).min(wanted.end);

    let path = super::relative(root, &real);
    let mut budget = Budget::default();
    budget.admits(&path);
    // A character that this read splits lies past what can fit.
    let end = wanted.end.min(start + budget.left() as u64 + 4);
    let bytes = bytes_at(&file, start..end).map_err(unreadable)?;
    let kept = &bytes[..fitting_length(&bytes, budget.left())];

    let truncated = start + (kept.len() as u64) < size;
    let line_ends = kept.iter().filter(|byte| **byte == b'\n').count() as u64;
    Ok(ReadFileOutput {
        path,
        text: String::from_utf8_lossy(kept).into_owned(),
        total_lines,
        truncated,
        next_line: truncated.then_some(input.from_line + line_ends),
        next_offset: (truncated && line_ends == 0)
            .then_some(input.offset.saturating_add(kept.len() as u64)),
    })
}

fn open(path: &Path, unreadable: impl Fn(io::Error) -> Error) -> Result<(File, u64)> {
    let metadata = path.metadata().map_err(&unreadable)?;
    if metadata.is_dir() {
        return Err(cannot_read(path, "it is a folder", "list_files shows its files."));
    }
    if !metadata.is_file() {
        return Err(cannot_read(path, "it is a pipe, socket or device", "Name a regular file."));
    }
    if metadata.len() > LARGEST_MIB << 20 {
        return Err(ErrorCode::FileTooLarge.error(format!(
            "{} is over {LARGEST_MIB} MiB. Read it in a session, with head, tail or grep.",
            origin::shown(path)
        )));
    }
    // In case a link or a pipe has just taken the file's place.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path).map_err(unreadable)?;
    Ok((file, metadata.len()))
}

/// Counts the lines, and finds the bytes of those that were asked for.
fn locate(file: impl Read, input: &ReadFileInput) -> io::Result<(u64, Range<u64>)> {
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let last_line = input.lines.map_or(u64::MAX, |lines| input.from_line.saturating_add(lines - 1));
    let (mut line, mut wanted) = (0, 0..0);
    loop {
        let length = reader.skip_until(b'\n')? as u64;
        if length == 0 {
            return Ok((line, wanted));
        }
        line += 1;
        if line < input.from_line {
            wanted.start += length;
        }
        if line <= last_line {
            wanted.end += length;
        }
    }
}

/// How many of `bytes` fit in `room` as JSON: whole lines, unless the first is too long.
fn fitting_length(bytes: &[u8], room: usize) -> usize {
    let fits = |length: usize| {
        let text = String::from_utf8_lossy(&bytes[..length]);
        budget::head(&text, room).len() == text.len()
    };
    if fits(bytes.len()) {
        return bytes.len();
    }
    let mut cuts = Vec::new();
    let mut position = 0;
    for chunk in bytes.utf8_chunks() {
        cuts.extend(chunk.valid().char_indices().map(|(index, _)| position + index));
        position += chunk.valid().len();
        cuts.push(position);
        position += chunk.invalid().len();
    }
    let longest = cuts[..cuts.partition_point(|cut| fits(*cut))].last().copied().unwrap_or(0);
    bytes[..longest].iter().rposition(|byte| *byte == b'\n').map_or(longest, |end| end + 1)
}

fn bytes_at(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start).map(|()| bytes)
}

fn cannot_read(path: &Path, reason: &str, advice: &str) -> Error {
    origin::unusable("read", path, reason, advice)
}
