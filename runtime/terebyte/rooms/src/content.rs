//! The content of a file version: how it is encrypted into parts, and what a reader needs to
//! decrypt them.

mod chunked;
mod encoding;
mod stream;

use std::io::{self, Read};

use self::chunked::{ChunkSealer, Chunks};
use self::stream::{Stream, StreamSealer};
use crate::error::ensure;
use crate::seal::Secret;
use crate::{BlobId, Fault, Hash, encode};

/// The maximum size of one sealed part.
pub const MAX_PART_BYTES: usize = stream::SEALED_PART_BYTES;
/// The maximum size of one file.
pub const MAX_FILE_BYTES: u64 = 64 << 30;
/// A file of up to this size is encrypted as one part, because sharing parts between its versions
/// would save little.
pub const MAX_UNCHUNKED_BYTES: usize = 128 << 10;

/// All that is needed to read one version of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Content {
    /// The file's length, without padding.
    pub size: u64,
    /// Its sealed parts, in order. Other versions may have some of the same parts.
    pub parts: Vec<BlobId>,
    layout: Layout,
}

#[derive(Clone, Debug, PartialEq)]
enum Layout {
    /// Parts of a fixed size, all under this key.
    Stream(Secret),
    /// Parts whose boundaries depend on the file's bytes, each under its own key.
    Chunked(Box<Chunks>),
}

/// A blob for the relay.
#[derive(Clone)]
pub struct Part {
    /// The hash of `bytes`.
    pub id: BlobId,
    /// The sealed bytes, at most [`MAX_PART_BYTES`] of them.
    pub bytes: Vec<u8>,
}

/// Seals what it reads, and yields each part that the relay does not have yet.
pub struct Sealer<R>(Method<R>);

enum Method<R> {
    Stream(StreamSealer<R>),
    Chunked(Box<ChunkSealer<R>>),
}

impl<R: Read> Sealer<R> {
    /// Encrypts the whole file under one new key. Any door may save the result, in any room.
    pub fn new(source: R) -> Self {
        Self(Method::Stream(StreamSealer::new(source)))
    }

    /// Encrypts a non-empty file in chunks that later versions can share. It reuses the unchanged
    /// parts of the `earlier` contents, if those were encrypted in the same `epoch`.
    pub fn chunked<'a>(
        source: R,
        epoch: u32,
        earlier: impl IntoIterator<Item = &'a Content>,
    ) -> Self {
        Self(Method::Chunked(Box::new(ChunkSealer::new(source, epoch, earlier))))
    }

    /// Returns the parts that were yielded since the last call. Once they have reached the relay, a
    /// later attempt can pass this to [`chunked`](Self::chunked) to resume the upload.
    pub fn take_progress(&mut self) -> Option<Content> {
        match &mut self.0 {
            Method::Stream(_) => None,
            Method::Chunked(sealer) => Some(sealer.take_progress()),
        }
    }

    /// The finished content. Call this once every part has been taken without an error.
    pub fn content(self) -> Content {
        match self.0 {
            Method::Stream(sealer) => sealer.content(),
            Method::Chunked(sealer) => sealer.content(),
        }
    }
}

impl<R: Read> Iterator for Sealer<R> {
    type Item = io::Result<Part>;

    fn next(&mut self) -> Option<io::Result<Part>> {
        match &mut self.0 {
            Method::Stream(sealer) => sealer.next_part().transpose(),
            Method::Chunked(sealer) => sealer.next_new_part().transpose(),
        }
    }
}

impl Content {
    /// Identifies this content. A part's hash cannot do that, because versions share parts.
    pub fn id(&self) -> Hash {
        Hash::of(&encode(self))
    }

    /// Checks part `index` against its hash and decrypts it. Returns the file's bytes in that part,
    /// without padding.
    pub fn open_part(&self, index: usize, bytes: Vec<u8>) -> Result<Vec<u8>, Fault> {
        ensure(self.parts.get(index) == Some(&Hash::of(&bytes)), Fault::BadPart)?;
        let opened = match &self.layout {
            Layout::Stream(key) => self.stream(key).and_then(|stream| stream.open(index, &bytes)),
            Layout::Chunked(chunks) => chunks.open(index, bytes),
        };
        opened.ok_or(Fault::BadPart)
    }

    /// The offset in the file at which part `index` begins. For a part beyond the file's end, it is
    /// the file's size.
    pub fn start_of_part(&self, index: usize) -> u64 {
        self.size.min(match &self.layout {
            Layout::Stream(_) => stream::start_of_part(index),
            Layout::Chunked(chunks) => chunks.start_of_part(index),
        })
    }

    /// How many bytes the relay holds for part `index`.
    pub fn sealed_length(&self, index: usize) -> usize {
        let length = match &self.layout {
            Layout::Stream(key) => self.stream(key).and_then(|stream| stream.sealed_length(index)),
            Layout::Chunked(chunks) => chunks.sealed_length(index),
        };
        length.unwrap_or(0)
    }

    /// Whether `plain` is exactly what [`open_part`](Self::open_part) returns for part `index`.
    pub fn has_part(&self, index: usize, plain: &[u8]) -> bool {
        let Some(&id) = self.parts.get(index) else { return false };
        let length = self.start_of_part(index + 1).saturating_sub(self.start_of_part(index));
        plain.len() as u64 == length
            && match &self.layout {
                Layout::Stream(key) => {
                    self.stream(key).is_some_and(|stream| stream.seals_to(index, plain, id))
                }
                Layout::Chunked(chunks) => chunks.seals_to(index, plain, id),
            }
    }

    /// The epoch in which it was sealed, if later versions can share its parts.
    pub fn chunked_in(&self) -> Option<u32> {
        self.chunks().map(|chunks| chunks.epoch)
    }

    /// The epoch in which this content must be saved, if this process has just derived it from an
    /// earlier content. Saving it in a later epoch would show a revoked door which parts have not
    /// changed.
    pub fn must_be_saved_in(&self) -> Option<u32> {
        self.chunks().filter(|chunks| chunks.is_derived).map(|chunks| chunks.epoch)
    }

    /// An id that two contents have in common exactly when they can share parts.
    pub fn lineage(&self) -> Option<Hash> {
        self.chunks().map(Chunks::lineage)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        match &self.layout {
            Layout::Stream(key) => self.stream(key).is_some(),
            Layout::Chunked(chunks) => {
                self.size <= MAX_FILE_BYTES && chunks.covers(self.size, self.parts.len())
            }
        }
    }

    fn chunks(&self) -> Option<&Chunks> {
        match &self.layout {
            Layout::Stream(_) => None,
            Layout::Chunked(chunks) => Some(chunks),
        }
    }

    /// `None` if the size does not fit the number of parts.
    fn stream(&self, key: &Secret) -> Option<Stream> {
        let stream = (self.size <= MAX_FILE_BYTES).then(|| Stream::new(key, self.size))?;
        (stream.part_count() == self.parts.len() as u64).then_some(stream)
    }
}

/// Reads until `buffer` has `wanted` bytes or `source` ends, and returns how many bytes it added.
fn fill(source: &mut impl Read, buffer: &mut Vec<u8>, wanted: usize) -> io::Result<usize> {
    source.take(wanted.saturating_sub(buffer.len()) as u64).read_to_end(buffer)
}

fn check_size(size: u64) -> io::Result<()> {
    ensure(size <= MAX_FILE_BYTES, io::ErrorKind::FileTooLarge.into())
}
