//! A file's bytes: padded, sealed as a STREAM of 64 KiB chunks, and cut into parts.

use std::io::{self, Read};

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use chacha20poly1305::XChaCha20Poly1305;
use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::seal::{Secret, padded};
use crate::{BlobId, Fault, Hash};

const CHUNK: usize = 64 << 10;
const TAG: usize = 16;
const CHUNKS_IN_PART: usize = 64;
const PART: usize = CHUNK * CHUNKS_IN_PART;
/// The most bytes in one sealed part.
pub const MAX_PART_BYTES: usize = (CHUNK + TAG) * CHUNKS_IN_PART;
/// The most bytes in one file.
pub const MAX_FILE_BYTES: u64 = 64 << 30;

/// All that is needed to read one version of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// Its length without padding.
    pub size: u64,
    key: Secret,
    /// Its sealed parts, in order.
    pub parts: Vec<BlobId>,
}

/// A blob for the relay.
#[derive(Clone)]
pub struct Part {
    /// The hash of `bytes`.
    pub id: BlobId,
    /// At most [`MAX_PART_BYTES`] of them.
    pub bytes: Vec<u8>,
}

/// Seals what it reads under a new key, a part at a time.
pub struct Sealer<R> {
    source: R,
    /// Read and not yet sealed. One byte past a chunk shows that the chunk is not the last.
    unsealed: Vec<u8>,
    has_ended: bool,
    content: Content,
}

impl<R: Read> Sealer<R> {
    /// Reads nothing yet.
    pub fn new(source: R) -> Self {
        let content = Content { size: 0, key: Secret::generate(), parts: Vec::new() };
        Self { source, unsealed: Vec::new(), has_ended: false, content }
    }

    /// Seals under the key of an `earlier` attempt at the same file, to give the same parts again.
    ///
    /// A part that differs from the earlier one of its number must never leave this computer,
    /// because the two would share their nonces.
    pub fn again(source: R, earlier: &Content) -> Self {
        let mut sealer = Self::new(source);
        sealer.content.key = earlier.key.clone();
        sealer
    }

    /// The key, and the parts that have been taken so far.
    pub fn so_far(&self) -> &Content {
        &self.content
    }

    /// Stops, and gives what follows the parts that have been taken.
    pub fn into_rest(self) -> impl Read {
        let unread = self.source.take(if self.has_ended { 0 } else { u64::MAX });
        io::Cursor::new(self.unsealed).chain(unread)
    }

    /// The whole, once every part has been taken without an error.
    pub fn content(self) -> Content {
        self.content
    }

    fn fill(&mut self) -> io::Result<()> {
        let wanted = CHUNK + 1 - self.unsealed.len();
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.unsealed)?;
        self.content.size += read as u64;
        self.has_ended = read < wanted;
        ensure(self.content.size <= MAX_FILE_BYTES, io::ErrorKind::FileTooLarge.into())
    }

    /// Empty once the file is all sealed.
    fn seal_part(&mut self) -> io::Result<Vec<u8>> {
        let (stream, mut bytes) = (self.content.stream(), Vec::new());
        for number in (self.content.parts.len() * CHUNKS_IN_PART..).take(CHUNKS_IN_PART) {
            if !self.has_ended {
                self.fill()?;
            }
            let rest = padded(self.content.size).saturating_sub((number * CHUNK) as u64);
            let length @ 1.. = rest.min(CHUNK as u64) as usize else { break };
            if bytes.is_empty() && !self.has_ended {
                bytes.reserve_exact(MAX_PART_BYTES);
            }
            self.unsealed.resize(length.max(self.unsealed.len()), 0);
            let is_last = self.content.is_last_chunk(number);
            let sealed = stream.encrypt(number as u32, is_last, &self.unsealed[..length]);
            bytes.extend(sealed.expect("a chunk is far below the cipher's limit"));
            self.unsealed.drain(..length);
        }
        Ok(bytes)
    }
}

impl<R: Read> Iterator for Sealer<R> {
    type Item = io::Result<Part>;

    fn next(&mut self) -> Option<io::Result<Part>> {
        match self.seal_part() {
            Ok(bytes) if bytes.is_empty() => None,
            Ok(bytes) => {
                let id = Hash::of(&bytes);
                self.content.parts.push(id);
                Some(Ok(Part { id, bytes }))
            }
            Err(error) => Some(Err(error)),
        }
    }
}

impl Content {
    /// Checks part `index` against its name, and gives its share of the file, without padding.
    pub fn open_part(&self, index: usize, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        ensure(self.is_well_formed(), Fault::BadPart)?;
        self.open_part_so_far(index, bytes)
    }

    /// Like [`open_part`](Self::open_part), for what [`Sealer::so_far`] gave.
    pub fn open_part_so_far(&self, index: usize, bytes: &[u8]) -> Result<Vec<u8>, Fault> {
        ensure(self.parts.get(index) == Some(&Hash::of(bytes)), Fault::BadPart)?;
        let stream = self.stream();
        let mut plain = Vec::with_capacity(bytes.len());
        for (number, chunk) in (index * CHUNKS_IN_PART..).zip(bytes.chunks(CHUNK + TAG)) {
            let opened = stream.decrypt(number as u32, self.is_last_chunk(number), chunk);
            plain.extend(opened.map_err(|_| Fault::BadPart)?);
        }
        ensure(Some(plain.len()) == self.plain_length(index), Fault::BadPart)?;
        plain.truncate(
            self.size.saturating_sub(index as u64 * PART as u64).min(PART as u64) as usize
        );
        Ok(plain)
    }

    /// Where the share of part `index` begins in the file. Parts past its end begin at its end.
    pub fn start_of_part(&self, index: usize) -> u64 {
        self.size.min(index as u64 * PART as u64)
    }

    /// Whether `plain` is just what [`open_part`](Self::open_part) gives for part `index`.
    ///
    /// It is sealed again and compared with the part's name. Wrong bytes share the true part's
    /// nonces, so neither what is sealed here nor its hash may leave this function.
    pub fn has_part(&self, index: usize, plain: &[u8]) -> bool {
        let Some(length) = self.plain_length(index).filter(|_| self.is_well_formed()) else {
            return false;
        };
        let (stream, mut bytes) = (self.stream(), Vec::with_capacity(MAX_PART_BYTES));
        let mut chunks = plain.chunks(CHUNK);
        for (number, start) in (index * CHUNKS_IN_PART..).zip((0..length).step_by(CHUNK)) {
            let mut chunk = chunks.next().unwrap_or_default().to_vec();
            chunk.resize(CHUNK.min(length - start), 0);
            let sealed = stream.encrypt(number as u32, self.is_last_chunk(number), &chunk[..]);
            bytes.extend(sealed.expect("a chunk is far below the cipher's limit"));
        }
        plain.len() as u64 == self.start_of_part(index + 1) - self.start_of_part(index)
            && self.parts.get(index) == Some(&Hash::of(&bytes))
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.size <= MAX_FILE_BYTES
            && self.parts.len() as u64 == padded(self.size).div_ceil(PART as u64)
    }

    /// The length of part `index` with its padding, if there is such a part.
    fn plain_length(&self, index: usize) -> Option<usize> {
        let rest = padded(self.size).checked_sub(index as u64 * PART as u64)?;
        (rest > 0).then_some(rest.min(PART as u64) as usize)
    }

    fn is_last_chunk(&self, number: usize) -> bool {
        number as u64 + 1 == padded(self.size).div_ceil(CHUNK as u64)
    }

    /// The nonce prefix is all zeros, because the key seals nothing else.
    fn stream(&self) -> StreamBE32<XChaCha20Poly1305> {
        StreamBE32::from_aead(self.key.cipher(), &Default::default())
    }
}
