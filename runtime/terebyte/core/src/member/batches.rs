//! Cutting many files into saves that each fit one entry.

use specsmith_mcp::Error;
use terebyte_rooms::{
    MAX_BODY_BYTES, MAX_FILES_IN_SAVE, MAX_HEADER_BYTES, MAX_PART_BYTES, RoomPath,
};

/// A file's key, sizes and first part, with room to spare.
const BYTES_FOR_FILE: u64 = 128;
/// A part's name, and its share of those that padding adds.
const BYTES_FOR_PART: u64 = 40;

/// `describe` gives a file's path and size.
pub fn of<T>(files: &[T], describe: impl Fn(&T) -> (&RoomPath, u64)) -> Vec<&[T]> {
    let budget = MAX_BODY_BYTES.min(MAX_HEADER_BYTES) as u64 * 3 / 4;
    let (mut batches, mut start, mut spent) = (Vec::new(), 0, 0);
    for (index, file) in files.iter().enumerate() {
        let (path, size) = describe(file);
        let parts = size / MAX_PART_BYTES as u64;
        let cost = BYTES_FOR_FILE + path.as_str().len() as u64 + parts * BYTES_FOR_PART;
        if index > start && (index - start == MAX_FILES_IN_SAVE || spent + cost > budget) {
            batches.push(&files[start..index]);
            (start, spent) = (index, 0);
        }
        spent += cost;
    }
    batches.extend(Some(&files[start..]).filter(|rest| !rest.is_empty()));
    batches
}

/// Says how far a save of `total` files came before it failed. `last` is the last that was saved.
pub fn cut_short(why: Error, saved: usize, total: usize, last: Option<&RoomPath>) -> Error {
    match last {
        None => why,
        Some(last) => Error::new(format!(
            "The first {saved} of {total} files were saved, up to “{last}”. As for the rest: {why}"
        )),
    }
}
