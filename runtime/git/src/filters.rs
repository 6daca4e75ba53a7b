//! Compares files without running their clean filters, which are a repository's own code.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};

use crate::Result;
use crate::command::{Git, MAX_PATHS_IN_COMMAND};

/// Returns the files in `modified` that git reported as modified only because their filter was
/// turned off.
///
/// Git compares contents whenever a file's time has changed, or falls in the second in which
/// the index was written. The latter is true of every file in a new worktree.
pub fn unchanged(folder: &Path, modified: &[&Path]) -> Result<Vec<PathBuf>> {
    let mut unchanged = Vec::new();
    for paths in modified.chunks(MAX_PATHS_IN_COMMAND) {
        let filtered = filter_names(folder, paths)?;
        if filtered.is_empty() {
            continue;
        }
        for entry in index_entries(folder, filtered.keys())? {
            let Ok(file) = folder.join(&entry.path).symlink_metadata() else { continue };
            let is_lfs = filtered.get(&entry.path).is_some_and(|name| name == b"lfs");
            if entry.has_mode_of(&file)
                && (entry.is_as_recorded(&file)
                    || is_lfs && matches_pointer(folder, &entry, &file)?)
            {
                unchanged.push(entry.path);
            }
        }
    }
    Ok(unchanged)
}

/// The filter of each of these files that has one.
fn filter_names(folder: &Path, paths: &[&Path]) -> Result<HashMap<PathBuf, Vec<u8>>> {
    let command = ["check-attr", "-z", "filter", "--"].map(Path::new);
    let fields = Git::read_only(folder)
        .records(&[&command, paths].concat(), |field| Some(field.to_vec()))?;
    let (answers, _) = fields.as_chunks();
    let named = answers.iter().filter(|[_, _, name]| name != b"unspecified" && name != b"unset");
    Ok(named.map(|[path, _, name]| (OsStr::from_bytes(path).into(), name.clone())).collect())
}

/// A file as git recorded it in the index.
struct Entry {
    path: PathBuf,
    mode: String,
    object: String,
    /// The lines of `ls-files --debug`, which hold the file's times and size.
    details: String,
}

impl Entry {
    fn has_mode_of(&self, file: &Metadata) -> bool {
        file.is_file() && (self.mode == "100755") == (file.mode() & 0o100 != 0)
    }

    fn is_as_recorded(&self, file: &Metadata) -> bool {
        let time = format!(" mtime: {}:{}\n", file.mtime(), file.mtime_nsec());
        self.details.contains(&time) && self.details.contains(&format!(" size: {}\t", file.len()))
    }
}

fn index_entries<'a>(
    folder: &Path,
    paths: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<Entry>> {
    let command = ["--literal-pathspecs", "ls-files", "--stage", "--debug", "-z", "--"];
    let arguments: Vec<_> =
        command.map(Path::new).into_iter().chain(paths.map(PathBuf::as_path)).collect();
    let mut entries: Vec<Entry> = Vec::new();
    // The details of an entry come after its NUL, as indented lines before the next entry.
    for mut record in Git::read_only(folder).run(&arguments)?.split(|byte| *byte == 0) {
        while let (Some(last), true) = (entries.last_mut(), record.starts_with(b" ")) {
            record.read_line(&mut last.details)?;
        }
        let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
        let fields = String::from_utf8_lossy(&record[..tab]);
        let mut fields = fields.split(' ').map(str::to_owned);
        entries.push(Entry {
            path: OsStr::from_bytes(&record[tab + 1..]).into(),
            mode: fields.next().unwrap_or_default(),
            object: fields.next().unwrap_or_default(),
            details: String::new(),
        });
    }
    Ok(entries)
}

/// Git LFS commits a pointer that holds the file's size and SHA-256.
fn matches_pointer(folder: &Path, entry: &Entry, file: &Metadata) -> Result<bool> {
    let pointer = Git::read_only(folder).run(&["cat-file", "blob", &entry.object])?;
    let pointer = String::from_utf8_lossy(&pointer);
    let says = |line: String| pointer.lines().any(|its| its == line);
    let has_hash = |hash| says(format!("oid sha256:{hash}"));
    Ok(says(format!("size {}", file.len()))
        && sha256(&folder.join(&entry.path)).is_ok_and(has_hash))
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut hash = Context::new(&SHA256);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hex::encode(hash.finish()))
}
