//! Splits a list of files into saves that each fit in one entry.

use specsmith_mcp::Error;
use terebyte_rooms::{Content, MAX_BODY_BYTES, MAX_FILES_IN_SAVE, MAX_HEADER_BYTES, RoomPath};

use crate::parallel::runs;

/// A file's key and sizes, with room to spare.
const BYTES_FOR_FILE: usize = 96;
/// A part's name, key and length.
const BYTES_FOR_PART: usize = 72;

/// Splits `files` into batches. `describe` returns a file's path and its new content.
pub fn of<T>(files: &[T], describe: impl Fn(&T) -> (&RoomPath, Option<&Content>)) -> Vec<&[T]> {
    let budget = MAX_BODY_BYTES.min(MAX_HEADER_BYTES) as u64 * 3 / 4;
    let cost = |file: &T| {
        let (path, content) = describe(file);
        let parts = content.map_or(0, |content| content.parts.len());
        (BYTES_FOR_FILE + path.as_str().len() + parts * BYTES_FOR_PART) as u64
    };
    runs(files, MAX_FILES_IN_SAVE, budget, cost).collect()
}

/// Adds to an error how many of `total` files were saved before it. `last` is the last file that
/// was saved.
pub fn cut_short(why: Error, saved: usize, total: usize, last: Option<&RoomPath>) -> Error {
    match last {
        None => why,
        Some(last) => Error::new(format!(
            "The first {saved} of {total} files were saved, up to “{last}”. As for the rest: {why}"
        )),
    }
}
