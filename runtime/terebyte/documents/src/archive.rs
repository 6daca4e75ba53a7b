//! The names and sizes of the files in a zip archive. Nothing is unpacked.

use std::io::Cursor;

use zip::ZipArchive;

use crate::{Extracted, Failure};

pub fn list(bytes: &[u8]) -> Result<Extracted, Failure> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(Failure::damaged)?;
    let gaps = vec!["it is a zip archive, whose files are only listed".to_owned()];
    let mut listing = Extracted { gaps, is_listing: true, ..Extracted::default() };
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(Failure::damaged)?;
        if !file.is_dir() {
            let name = file.name().map_err(Failure::damaged)?.replace('\n', " ");
            listing.push_line(&format!("{name}  ({} bytes)", file.size()));
        }
    }
    Ok(listing)
}
