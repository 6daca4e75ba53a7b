//! Fetching parts and opening them, with a few requests' worth in memory at a time.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read, Write};
use std::sync::mpsc::sync_channel;
use std::thread;

use terebyte_relay::MAX_BUNDLED_BYTES;
use terebyte_rooms::{BlobId, Content, MAX_UNCHUNKED_BYTES, Part};

use crate::{Error, Replica, Result};

/// The size of each request for a large file that is streamed, which bounds its memory.
const STREAMED_BYTES: usize = 2 << 20;
/// How many requests for one file's parts are under way at once.
const LANES: usize = 2;

/// A file, and the index of one of its parts.
type Wanted<'a> = (&'a Content, usize);

/// How a download uses the cache of sealed parts.
#[derive(Clone, Copy, PartialEq)]
enum Caching {
    Off,
    Read,
    ReadAndWrite,
}

impl Replica {
    /// Writes each part only after checking it, so after a failure `destination` holds a correct
    /// prefix of the file.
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
        let is_small = content.size <= MAX_UNCHUNKED_BYTES as u64;
        let caching = if is_small { Caching::ReadAndWrite } else { Caching::Read };
        self.for_each_part(&parts_of(content)[first..], caching, |plain| {
            destination.write_all(&plain).map_err(Error::Destination)
        })
    }

    /// The whole file, unless it has more than `limit` bytes. Its parts stay in the cache, so
    /// reading it again, or reading its next version, fetches only what is new.
    pub fn read_bytes(&self, content: &Content, limit: u64) -> Result<Vec<u8>> {
        if content.size > limit {
            return Err(Error::TooLarge { size: content.size, limit });
        }
        Ok(self.read_all(&[content], Caching::ReadAndWrite)?.remove(0))
    }

    /// Fetches files that together fit in memory, in as few requests as possible. They bypass the
    /// cache, because a whole folder would fill it with parts that are not read again.
    pub fn download_small(&self, contents: &[&Content]) -> Result<Vec<Vec<u8>>> {
        self.read_all(contents, Caching::Off)
    }

    /// The file as a stream of checked bytes, which another room's `upload` can take.
    pub fn reader<'a>(&'a self, content: &'a Content) -> impl Read + 'a {
        let parts = parts_of(content);
        let requests =
            self.in_requests(&parts, STREAMED_BYTES, sealed_length).map(<[_]>::to_vec).collect();
        Reader { replica: self, requests, opened: Cursor::default() }
    }

    pub(super) fn cache_parts(&self, parts: &[Part]) {
        if let Err(error) = self.cache.keep_parts(parts) {
            // The relay has them too, so a full disk is no reason to fail.
            tracing::warn!("{error}");
        }
    }

    fn read_all(&self, contents: &[&Content], caching: Caching) -> Result<Vec<Vec<u8>>> {
        let parts: Vec<_> = contents.iter().flat_map(|content| parts_of(content)).collect();
        let mut files = vec![Vec::new(); contents.len()];
        let mut owners = contents.iter().enumerate().flat_map(|(number, content)| {
            std::iter::repeat_n((number, content.size as usize), content.parts.len())
        });
        self.for_each_part(&parts, caching, |plain| {
            match owners.next() {
                Some((number, size)) if plain.len() == size => files[number] = plain,
                Some((number, size)) => {
                    let file = &mut files[number];
                    file.reserve_exact(size.saturating_sub(file.len()));
                    file.extend(plain);
                }
                None => {}
            }
            Ok(())
        })?;
        Ok(files)
    }

    /// Gives `take` each opened part in order, while the next ones are fetched.
    fn for_each_part(
        &self,
        parts: &[Wanted],
        caching: Caching,
        mut take: impl FnMut(Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let max_bytes = if caching == Caching::Read { STREAMED_BYTES } else { MAX_BUNDLED_BYTES };
        let requests: Vec<_> = self.in_requests(parts, max_bytes, sealed_length).collect();
        if let [only] = requests[..] {
            return self.open_parts(only, caching)?.into_iter().try_for_each(take);
        }
        thread::scope(|scope| {
            let start = |lane| {
                let (sender, opened) = sync_channel(0);
                let mut own = requests.iter().skip(lane).step_by(LANES);
                let mut fetch =
                    move |parts: &&[_]| sender.send(self.open_parts(parts, caching)).ok();
                scope.spawn(move || own.try_for_each(&mut fetch));
                opened
            };
            let lanes: Vec<_> = (0..LANES.min(requests.len())).map(start).collect();
            let mut in_order = lanes.iter().cycle().map_while(|lane| lane.recv().ok());
            in_order.try_for_each(|opened| opened?.into_iter().try_for_each(&mut take))
        })
    }

    /// `parts` must fit one request.
    fn open_parts(&self, parts: &[Wanted], caching: Caching) -> Result<Vec<Vec<u8>>> {
        let id_of = |&(content, index): &Wanted| content.parts[index];
        let mut opened = vec![None; parts.len()];
        if caching != Caching::Off {
            let cached = self.cache.parts(parts.iter().map(id_of))?;
            for ((slot, (content, index)), bytes) in opened.iter_mut().zip(parts).zip(cached) {
                *slot = bytes.and_then(|bytes| content.open_part(*index, bytes).ok());
            }
        }
        let missing: Vec<_> = opened.iter_mut().zip(parts).filter(|(it, _)| it.is_none()).collect();
        let ids: Vec<_> = missing.iter().map(|(_, part)| id_of(part)).collect();
        let mut to_cache = Vec::new();
        for ((slot, part @ (content, index)), bytes) in missing.into_iter().zip(self.blobs(&ids)?) {
            if caching == Caching::ReadAndWrite {
                to_cache.push(Part { id: id_of(part), bytes: bytes.clone() });
            }
            *slot = Some(content.open_part(*index, bytes)?);
        }
        self.cache_parts(&to_cache);
        Ok(opened.into_iter().flatten().collect())
    }

    fn blobs(&self, ids: &[BlobId]) -> Result<Vec<Vec<u8>>> {
        let (identity, room) = (&self.identity, self.access.room);
        match ids {
            [] => Ok(Vec::new()),
            [only] => Ok(vec![self.relay.call(|relay| relay.get_blob(identity, room, *only))?]),
            several => self.relay.call(|relay| relay.get_bundle(identity, room, several)),
        }
    }
}

struct Reader<'a> {
    replica: &'a Replica,
    requests: VecDeque<Vec<Wanted<'a>>>,
    opened: Cursor<Vec<u8>>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.opened.read(buffer)?;
            let Some(parts) = self.requests.front().filter(|_| count == 0 && !buffer.is_empty())
            else {
                return Ok(count);
            };
            let opened = self.replica.open_parts(parts, Caching::Read).map_err(io::Error::other)?;
            self.opened = Cursor::new(opened.concat());
            self.requests.pop_front();
        }
    }
}

fn parts_of(content: &Content) -> Vec<Wanted<'_>> {
    (0..content.parts.len()).map(|index| (content, index)).collect()
}

fn sealed_length((content, index): &Wanted) -> usize {
    content.sealed_length(*index)
}
