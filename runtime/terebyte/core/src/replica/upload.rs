//! Sealing files and sending their parts, with a few requests' worth in memory at a time.

use std::borrow::Borrow;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::sync_channel;
use std::{iter, panic, thread};

use terebyte_relay::{MAX_BUNDLED_BYTES, MAX_INLINE_BYTES};
use terebyte_rooms::{Content, MAX_UNCHUNKED_BYTES, MEMBER, PROTOCOL, Part, Sealer};

use super::resume::Attempt;
use crate::{Error, RelayAddress, Replica, Result};

/// A large file's parts are sent once this many bytes of them are ready.
const BATCH_BYTES: usize = 1200 << 10;
/// How many batches are sent at once. With three, the relay can receive and hash one while it waits
/// for two to reach its disk.
const MAX_LANES: usize = 3;
/// Fewer lanes are used if their batches would together exceed this, which bounds the memory of the
/// client and the relay.
const MAX_SENDING_BYTES: usize = 8 << 20;
const MIN_LANES: usize = 2;
/// A file of up to this size stays in the cache, where a later merge can find it.
const MAX_CACHED_UPLOAD_BYTES: usize = 64 << 10;

/// A file that is ready to be saved.
pub struct Staged {
    pub content: Content,
    /// The only new part, if it is small. It travels with the entry, which saves a request.
    pub enclosed: Option<Part>,
}

/// Parts that are sent together, and the record from which a later attempt could reuse them.
type Batch = (Vec<Part>, Option<Content>);

impl Replica {
    /// Seals all of `source` and stores it. No file changes until a save names it.
    pub fn upload(&self, source: impl Read) -> Result<Content> {
        self.upload_over(None, source)
    }

    /// Like [`upload`](Self::upload), for the version that follows `previous`. The parts that the
    /// two can share are not sent or stored again.
    pub fn upload_over(
        &self,
        previous: Option<&Content>,
        mut source: impl Read,
    ) -> Result<Content> {
        let mut head = Vec::new();
        let limit = MAX_UNCHUNKED_BYTES as u64 + 1;
        source.by_ref().take(limit).read_to_end(&mut head).map_err(unreadable)?;
        if head.len() <= MAX_UNCHUNKED_BYTES {
            let (content, parts) = self.seal(None, &head)?;
            return self.send(&parts).map(|()| content);
        }
        let epoch = self.epoch_for_chunks()?;
        let attempt = epoch.and_then(|epoch| Attempt::begin(self, &head, epoch));
        let arrived = attempt.as_ref().map(Attempt::earlier_progress).transpose()?;
        let earlier = previous.into_iter().chain(arrived.iter().flatten());
        let mut sealer = new_sealer(Cursor::new(head).chain(source), epoch, earlier);
        let batches = iter::from_fn(|| next_batch(&mut sealer).transpose());
        let sent = send_in_lanes(batches, |(parts, progress)| {
            self.send(&parts)?;
            attempt.as_ref().zip(progress).map_or(Ok(()), |(attempt, it)| attempt.record(&it))
        });
        sent.inspect_err(|_| attempt.iter().for_each(Attempt::release))?;
        Ok(sealer.content())
    }

    /// Seals the version that follows `previous`, and sends its new parts unless the entry can
    /// enclose them.
    pub(crate) fn stage(&self, previous: Option<&Content>, bytes: &[u8]) -> Result<Staged> {
        let (content, mut parts) = self.seal_uncached(previous, bytes)?;
        if matches!(&parts[..], [only] if only.bytes.len() <= MAX_INLINE_BYTES) {
            return Ok(Staged { content, enclosed: parts.pop() });
        }
        self.send(&parts)?;
        self.cache_parts(&parts);
        Ok(Staged { content, enclosed: None })
    }

    /// The version that follows `previous`, and the parts that must be [sent](Self::send) for it.
    pub(crate) fn seal(
        &self,
        previous: Option<&Content>,
        bytes: &[u8],
    ) -> Result<(Content, Vec<Part>)> {
        let (content, parts) = self.seal_uncached(previous, bytes)?;
        if self.caches_uploads && bytes.len() <= MAX_CACHED_UPLOAD_BYTES {
            self.cache_parts(&parts);
        }
        Ok((content, parts))
    }

    fn seal_uncached(
        &self,
        previous: Option<&Content>,
        bytes: &[u8],
    ) -> Result<(Content, Vec<Part>)> {
        let epoch = if bytes.len() > MAX_UNCHUNKED_BYTES { self.epoch_for_chunks()? } else { None };
        let mut sealer = new_sealer(bytes, epoch, previous);
        let parts = sealer.by_ref().collect::<io::Result<_>>().map_err(unreadable)?;
        Ok((sealer.content(), parts))
    }

    /// Stores parts of any number of files, in as few requests as they fit.
    pub(crate) fn send(&self, parts: &[impl Borrow<Part>]) -> Result<()> {
        let (identity, room) = (&self.identity, self.access.room);
        let parts: Vec<&Part> = parts.iter().map(Borrow::borrow).collect();
        self.in_requests(&parts, MAX_BUNDLED_BYTES, |part| part.bytes.len()).try_for_each(|parts| {
            self.relay.call(|relay| match parts {
                [Part { id, bytes }] => relay.put_blob(identity, room, *id, bytes),
                several => {
                    let blobs: Vec<_> = several.iter().map(|part| &part.bytes[..]).collect();
                    relay.put_bundle(identity, room, &blobs)
                }
            })
        })
    }

    /// Whether many small parts should travel with their entry, which halves the relay's work for
    /// them. Across a network they go ahead of it instead, so that the append is short.
    pub(crate) fn encloses_many_parts(&self) -> bool {
        *self.relay.address() == RelayAddress::Local && !self.caches_uploads
    }

    /// Uploads the same bytes again under new keys, so that they share no part with `content`.
    pub(super) fn reseal(&self, content: &Content) -> Result<Content> {
        self.upload(self.reader(content))
    }

    /// The current epoch, if this door may save a chunked content. The member always may, because
    /// its save upgrades an older room.
    fn epoch_for_chunks(&self) -> Result<Option<u32>> {
        if !self.access.reads {
            return Ok(None);
        }
        self.read(|room| {
            let ledger = room.ledger();
            Ok((self.access.door == MEMBER || ledger.rules == PROTOCOL).then(|| ledger.epoch()))
        })
    }
}

fn new_sealer<'a, R: Read>(
    source: R,
    epoch: Option<u32>,
    earlier: impl IntoIterator<Item = &'a Content>,
) -> Sealer<R> {
    match epoch {
        Some(epoch) => Sealer::chunked(source, epoch, earlier),
        None => Sealer::new(source),
    }
}

fn next_batch(sealer: &mut Sealer<impl Read>) -> Result<Option<Batch>> {
    let (mut parts, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(part) = sealer.next().transpose().map_err(unreadable)?
    {
        bytes += part.bytes.len();
        parts.push(part);
    }
    Ok((!parts.is_empty()).then(|| (parts, sealer.take_progress())))
}

/// Sends several batches at once, while this thread seals the next.
fn send_in_lanes(
    batches: impl Iterator<Item = Result<Batch>>,
    send: impl Fn(Batch) -> Result<()> + Sync,
) -> Result<()> {
    thread::scope(|scope| {
        let (mut lanes, mut senders, send) = (Vec::new(), Vec::new(), &send);
        for (number, batch) in batches.enumerate() {
            let batch = batch?;
            let bytes: usize = batch.0.iter().map(|part| part.bytes.len()).sum();
            let index = number % (MAX_SENDING_BYTES / bytes).clamp(MIN_LANES, MAX_LANES);
            while lanes.len() <= index {
                let (lane, queue) = sync_channel(0);
                lanes.push(lane);
                senders.push(scope.spawn(move || queue.iter().try_for_each(send)));
            }
            // A lane closes when its sender fails.
            if lanes[index].send(batch).is_err() {
                break;
            }
        }
        drop(lanes);
        let mut outcomes = senders.into_iter().map(|sender| sender.join());
        outcomes.try_for_each(|outcome| outcome.unwrap_or_else(|why| panic::resume_unwind(why)))
    })
}

/// Wraps an error in reading the source. If the source is a file in a room, its own error is passed
/// on.
fn unreadable(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(Error::Source)
}
