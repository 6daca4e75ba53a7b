//! Blobs as files on this machine, which are written and read a bundle at a time.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use terebyte_rooms::BlobId;

use crate::bundle::{add, add_with};
use crate::store::Location;
use crate::{Error, Result};

/// How many files are open at once.
const MAX_OPEN_FILES: usize = 32;
/// A blob of this size or more is part of a large file, and is dropped from the page cache once it
/// is on disk. The next blob then reuses its pages, which costs far less than taking new ones.
const MIN_UNCACHED_BYTES: usize = 512 << 10;

/// Returns once each blob is on disk in `folder`, under its name.
///
/// The files are written in place. Nothing reads one until the store says that it is complete, and
/// two writers of one name write the same bytes, because the name is their hash.
pub(crate) fn write_all(folder: &Path, blobs: &[(BlobId, impl AsRef<[u8]>)]) -> io::Result<()> {
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
        folder.parent().map(File::open).transpose()?.map(|above| above.sync_all()).transpose()?;
    }
    for group in blobs.chunks(MAX_OPEN_FILES) {
        let mut files = Vec::new();
        for (id, bytes) in group {
            let mut options = File::options();
            options.write(true).create(true).truncate(false).mode(0o600);
            let mut file = options.open(folder.join(id.to_string()))?;
            file.write_all(bytes.as_ref())?;
            // A restore may be replacing a damaged file that is too long.
            if file.metadata()?.len() > bytes.as_ref().len() as u64 {
                file.set_len(bytes.as_ref().len() as u64)?;
            }
            // This starts writing each file to the disk before the first one is waited for.
            release_pages(&file);
            files.push(file);
        }
        for (file, (_, bytes)) in files.iter().zip(group) {
            // On macOS, `sync_all` also empties the drive's cache, which is needed only once.
            rustix::fs::fsync(file)?;
            if bytes.as_ref().len() >= MIN_UNCACHED_BYTES {
                release_pages(file);
            }
        }
    }
    File::open(folder)?.sync_all()
}

/// Adds each blob to `bundle`.
pub(super) fn read_all(
    folder: &Path,
    blobs: Vec<(BlobId, Location)>,
    bundle: &mut Vec<u8>,
) -> Result<()> {
    for (id, location) in blobs {
        match location {
            Location::Inline(bytes) => add(bundle, &bytes),
            Location::Object { size } => {
                let file =
                    File::open(folder.join(id.to_string())).map_err(|why| match why.kind() {
                        io::ErrorKind::NotFound => Error::MissingBlob(id),
                        _ => failure(why),
                    })?;
                // A file that was cut short is sent as it is, and the reader finds it damaged.
                add_with(bundle, |bundle| file.take(size).read_to_end(bundle)).map_err(failure)?;
            }
        }
    }
    Ok(())
}

pub(super) fn failure(error: io::Error) -> Error {
    Error::failed(format!("its blob store says: {error}"))
}

/// Starts writing the file's dirty pages and frees its clean ones, so that a large upload does not
/// fill the memory.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn release_pages(file: &File) {
    #[cfg(target_os = "linux")]
    let _only_advice = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}
