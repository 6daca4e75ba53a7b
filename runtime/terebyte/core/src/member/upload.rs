//! Many files on their way into a room. None shows there until all have reached the relay.

use std::io::Read;

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::{Error, Result};
use terebyte_rooms::Content;

use super::api::Done;
use super::import::save_over;
use super::open_room::OpenRoom;
use super::sources::{Source, Sources};
use super::{Member, batches, rooms};
use crate::plural::count;

/// More files than this would only push each other out of the cache.
const MOST_CACHED: usize = 100;

/// Several threads may send its files at once.
pub struct Upload {
    open: OpenRoom,
    pub(super) files: Vec<Source>,
    tally: Mutex<Tally>,
}

struct Tally {
    sent: Vec<Option<Content>>,
    /// How many files earlier commits saved, and their last change.
    saved: usize,
    change: Option<u64>,
}

impl Member {
    /// Takes each file's path and size, and fails unless the room can take them all.
    pub fn begin_upload(&self, room: &str, files: &[(String, u64)]) -> Result<Upload> {
        let open = rooms::open(self, room)?;
        let files = open.read(|room| Sources::announced(room, files))?.files;
        Ok(Upload::new(open, files))
    }
}

impl Upload {
    pub(super) fn new(mut open: OpenRoom, files: Vec<Source>) -> Self {
        open.replica.caches_uploads = files.len() <= MOST_CACHED;
        let tally = Tally { sent: vec![None; files.len()], saved: 0, change: None };
        Self { open, files, tally: tally.into() }
    }

    /// Sends the file at `index`, which must have the size that was announced.
    pub fn send(&self, index: usize, source: impl Read) -> Result<()> {
        let Source { path, size, .. } = self.files.get(index).ok_or_else(|| {
            Error::invalid_arguments(format!("This upload has no file number {index}."))
        })?;
        let content = self.open.upload(source.take(size + 1))?;
        if content.size != *size {
            return Err(Error::new(format!(
                "Nothing was saved, because “{path}” did not arrive with the {} that it had. \
                 Add it again.",
                count(*size, "byte")
            )));
        }
        self.tally().sent[index] = Some(content);
        Ok(())
    }

    pub(super) fn send_any_size(&self, index: usize, source: impl Read) -> Result<u64> {
        let content = self.open.upload(source)?;
        Ok(self.tally().sent[index].insert(content).size)
    }

    /// Sends small files in one request, and gives their bytes in all.
    pub(super) fn send_small(&self, indexes: &[usize], sources: Vec<impl Read>) -> Result<u64> {
        let contents = self.open.replica.upload_small(sources)?;
        let mut tally = self.tally();
        let arrived = indexes.iter().zip(contents);
        Ok(arrived.map(|(index, content)| tally.sent[*index].insert(content).size).sum())
    }

    /// Saves the files, as many to a change as fit. After a failure it goes on where it stopped.
    pub fn commit(&self) -> Result<Done> {
        let mut tally = self.tally();
        let arrived = |(Source { path, .. }, content): (&Source, &Option<Content>)| {
            let missing = || Error::new(format!("Nothing was saved: “{path}” has not arrived."));
            Ok((path.clone(), content.clone().ok_or_else(missing)?))
        };
        let files: Vec<_> =
            self.files.iter().zip(&tally.sent).map(arrived).collect::<Result<_>>()?;
        for batch in batches::of(&files[tally.saved..], |(path, content)| (path, content.size)) {
            let change = save_over(&self.open, batch).map_err(|why| match tally.saved {
                0 => why,
                saved => Error::new(format!(
                    "The first {saved} of {} files were saved, up to “{}”. As for the rest: {why}",
                    files.len(),
                    files[saved - 1].0
                )),
            })?;
            (tally.saved, tally.change) = (tally.saved + batch.len(), Some(change));
        }
        let change = tally.change.ok_or_else(|| Error::new("There is no file to save."))?;
        let what = match &files[..] {
            [(only, _)] => format!("“{only}”"),
            all => count(all.len(), "file"),
        };
        let bytes: u64 = files.iter().map(|(_, content)| content.size).sum();
        Ok(Done { message: format!("Saved {what} ({}).", count(bytes, "byte")), change })
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock()
    }
}
