//! Files to and from the relay, a few parts in memory at a time.

use std::io::{self, Cursor, Read, Write};
use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use terebyte_rooms::{BlobId, Content, MAX_PART_BYTES, Part, Sealer};

use crate::{Error, Replica, Result};

/// How many parts travel at once, while another is sealed or written.
const LANES: usize = 2;

impl Replica {
    /// Seals all of `source` under a new key and stores it. No file changes until a save names it.
    pub fn upload(&self, mut source: impl Read) -> Result<Content> {
        match self.resumes_uploads() {
            true => self.upload_resumably(&mut source, true),
            false => self.upload_at_once(source),
        }
    }

    pub(super) fn upload_at_once(&self, source: impl Read) -> Result<Content> {
        let mut sealer = Sealer::new(source);
        self.send_all(sealer.by_ref().map(|part| part.map_err(unreadable)), |part| {
            self.send(part)
        })?;
        Ok(sealer.content())
    }

    /// Writes each part once it has passed its check, so a failure leaves a true beginning.
    pub fn download(&self, content: &Content, destination: impl Write) -> Result<()> {
        self.download_from(content, 0, destination)
    }

    /// Like [`download`](Self::download), without the parts before `first`.
    pub(crate) fn download_from(
        &self,
        content: &Content,
        first: usize,
        mut destination: impl Write,
    ) -> Result<()> {
        let mut write = |plain: Vec<u8>| destination.write_all(&plain).map_err(Error::Destination);
        let count = content.parts.len();
        if count == first + 1 {
            return write(self.open_part(content, first)?);
        }
        thread::scope(|scope| {
            let lanes: [_; LANES] = std::array::from_fn(|lane| {
                let (sender, opened) = sync_channel(0);
                let mut indexes = (first + lane..count).step_by(LANES);
                scope.spawn(move || {
                    indexes.try_for_each(|index| sender.send(self.open_part(content, index)).ok())
                });
                opened
            });
            let mut in_order = lanes.iter().cycle().map_while(|lane| lane.recv().ok());
            in_order.try_for_each(|plain| write(plain?))
        })
    }

    /// The whole file, unless it has more than `limit` bytes.
    pub fn read_bytes(&self, content: &Content, limit: u64) -> Result<Vec<u8>> {
        if content.size > limit {
            return Err(Error::TooLarge { size: content.size, limit });
        }
        let mut bytes = Vec::new();
        self.download(content, &mut bytes)?;
        Ok(bytes)
    }

    /// The file as a stream of checked bytes, which another room's `upload` can take.
    pub fn reader<'a>(&'a self, content: &'a Content) -> impl Read + 'a {
        Opened::new(content.parts.len(), |index| self.open_part(content, index))
    }

    /// The same bytes under a new key.
    pub(super) fn reseal(&self, content: &Content) -> Result<Content> {
        self.upload(self.reader(content))
    }

    pub(super) fn send_all(
        &self,
        parts: impl Iterator<Item = Result<Part>>,
        send: impl Fn(&Part) -> Result<()> + Sync,
    ) -> Result<()> {
        let (mut parts, send) = (parts.peekable(), &send);
        if !matches!(parts.peek(), Some(Ok(part)) if part.bytes.len() == MAX_PART_BYTES) {
            return parts.try_for_each(|part| send(&part?));
        }
        thread::scope(|scope| {
            let start = |_| {
                let (lane, queue) = sync_channel(0);
                (lane, scope.spawn(move || queue.iter().try_for_each(|part| send(&part))))
            };
            let (lanes, senders): (Vec<SyncSender<Part>>, Vec<_>) = (0..LANES).map(start).unzip();
            for (lane, part) in lanes.iter().cycle().zip(parts) {
                // A lane closes when its sender fails.
                if lane.send(part?).is_err() {
                    break;
                }
            }
            drop(lanes);
            senders.into_iter().try_for_each(|sender| {
                sender.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    pub(super) fn send(&self, Part { id, bytes }: &Part) -> Result<()> {
        self.relay.call(|relay| relay.put_blob(&self.identity, self.access.room, *id, bytes))?;
        if self.caches_uploads { self.cache.keep_part(*id, bytes) } else { Ok(()) }
    }

    pub(super) fn fetch_part(&self, id: BlobId) -> Result<Vec<u8>> {
        self.relay.call(|relay| relay.get_blob(&self.identity, self.access.room, id))
    }

    fn open_part(&self, content: &Content, index: usize) -> Result<Vec<u8>> {
        let id = content.parts[index];
        if let Some(Ok(plain)) = self.cache.part(id)?.map(|kept| content.open_part(index, &kept)) {
            return Ok(plain);
        }
        let bytes = self.fetch_part(id)?;
        let plain = content.open_part(index, &bytes)?;
        if let Err(error) = self.cache.keep_part(id, &bytes) {
            // A full disk is no reason to refuse a read.
            tracing::warn!("{error}");
        }
        Ok(plain)
    }
}

/// A file's parts as one stream. `open` gives the part of each index.
pub(super) struct Opened<F> {
    indexes: Range<usize>,
    open: F,
    part: Cursor<Vec<u8>>,
}

impl<F: Fn(usize) -> Result<Vec<u8>>> Opened<F> {
    pub fn new(count: usize, open: F) -> Self {
        Self { indexes: 0..count, open, part: Cursor::default() }
    }
}

impl<F: Fn(usize) -> Result<Vec<u8>>> Read for Opened<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.part.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.indexes.is_empty() {
                return Ok(count);
            }
            self.part = Cursor::new((self.open)(self.indexes.start).map_err(io::Error::other)?);
            self.indexes.start += 1;
        }
    }
}

/// A source that is itself a room's file keeps its own error.
pub(super) fn unreadable(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(Error::Source)
}
