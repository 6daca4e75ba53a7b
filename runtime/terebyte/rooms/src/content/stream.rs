//! The layout with one key: the file is padded, sealed as a STREAM of 64 KiB segments, and cut into
//! parts of 64 segments.

use std::io::{self, Read};

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use chacha20poly1305::XChaCha20Poly1305;

use super::{Content, Layout, Part, check_size, fill};
use crate::seal::{Secret, padded};
use crate::{BlobId, Hash};

const SEGMENT_BYTES: usize = 64 << 10;
const TAG_BYTES: usize = 16;
const SEGMENTS_IN_PART: usize = 64;
const PART_BYTES: usize = SEGMENT_BYTES * SEGMENTS_IN_PART;
pub(super) const SEALED_PART_BYTES: usize = (SEGMENT_BYTES + TAG_BYTES) * SEGMENTS_IN_PART;

/// The cipher of a file of `size` bytes.
pub(super) struct Stream {
    cipher: StreamBE32<XChaCha20Poly1305>,
    size: u64,
}

pub(super) fn start_of_part(index: usize) -> u64 {
    index as u64 * PART_BYTES as u64
}

impl Stream {
    /// The nonce prefix is all zeros, because the key seals nothing else.
    pub fn new(key: &Secret, size: u64) -> Self {
        Self { cipher: StreamBE32::from_aead(key.cipher(), &Default::default()), size }
    }

    pub fn part_count(&self) -> u64 {
        padded(self.size).div_ceil(PART_BYTES as u64)
    }

    pub fn sealed_length(&self, index: usize) -> Option<usize> {
        let length = self.padded_length(index)?;
        Some(length + length.div_ceil(SEGMENT_BYTES) * TAG_BYTES)
    }

    pub fn open(&self, index: usize, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut plain = Vec::with_capacity(bytes.len());
        let segments = bytes.chunks(SEGMENT_BYTES + TAG_BYTES);
        for (number, segment) in (index * SEGMENTS_IN_PART..).zip(segments) {
            plain.extend(self.cipher.decrypt(number as u32, self.is_last(number), segment).ok()?);
        }
        if plain.len() != self.padded_length(index)? {
            return None;
        }
        let unpadded = self.size.saturating_sub(start_of_part(index)).min(PART_BYTES as u64);
        plain.truncate(unpadded as usize);
        Some(plain)
    }

    /// Whether `plain` seals to the blob `id`. Wrong bytes would be sealed under the real part's
    /// nonces, so the ciphertext must not leave this function.
    pub fn seals_to(&self, index: usize, plain: &[u8], id: BlobId) -> bool {
        let Some(length) = self.padded_length(index) else { return false };
        let (mut bytes, mut segments) = (Vec::new(), plain.chunks(SEGMENT_BYTES));
        for (number, start) in (index * SEGMENTS_IN_PART..).zip((0..length).step_by(SEGMENT_BYTES))
        {
            let mut segment = segments.next().unwrap_or_default().to_vec();
            segment.resize(SEGMENT_BYTES.min(length - start), 0);
            bytes.extend(self.seal(number, &segment));
        }
        Hash::of(&bytes) == id
    }

    fn seal(&self, number: usize, segment: &[u8]) -> Vec<u8> {
        let sealed = self.cipher.encrypt(number as u32, self.is_last(number), segment);
        sealed.expect("a segment is far below the cipher's limit")
    }

    /// The length of part `index` with its padding, if there is such a part.
    fn padded_length(&self, index: usize) -> Option<usize> {
        let rest = padded(self.size).checked_sub(start_of_part(index))?;
        (rest > 0).then_some(rest.min(PART_BYTES as u64) as usize)
    }

    fn is_last(&self, segment: usize) -> bool {
        segment as u64 + 1 == padded(self.size).div_ceil(SEGMENT_BYTES as u64)
    }
}

pub(super) struct StreamSealer<R> {
    source: R,
    /// Bytes that have been read and not yet sealed. One byte is read beyond each segment, to learn
    /// whether that segment is the last.
    unsealed: Vec<u8>,
    has_ended: bool,
    key: Secret,
    /// The cipher, whose size counts the bytes that have been read so far.
    stream: Stream,
    parts: Vec<BlobId>,
}

impl<R: Read> StreamSealer<R> {
    pub fn new(source: R) -> Self {
        let (key, unsealed) = (Secret::generate(), Vec::with_capacity(4096));
        let stream = Stream::new(&key, 0);
        Self { source, unsealed, has_ended: false, key, stream, parts: Vec::new() }
    }

    pub fn content(self) -> Content {
        Content { size: self.stream.size, parts: self.parts, layout: Layout::Stream(self.key) }
    }

    pub fn next_part(&mut self) -> io::Result<Option<Part>> {
        let mut bytes = Vec::new();
        for number in (self.parts.len() * SEGMENTS_IN_PART..).take(SEGMENTS_IN_PART) {
            if !self.has_ended {
                let read = fill(&mut self.source, &mut self.unsealed, SEGMENT_BYTES + 1)?;
                self.stream.size += read as u64;
                self.has_ended = self.unsealed.len() <= SEGMENT_BYTES;
                check_size(self.stream.size)?;
            }
            let rest = padded(self.stream.size).saturating_sub((number * SEGMENT_BYTES) as u64);
            let length @ 1.. = rest.min(SEGMENT_BYTES as u64) as usize else { break };
            self.unsealed.resize(length.max(self.unsealed.len()), 0);
            let sealed = self.stream.seal(number, &self.unsealed[..length]);
            match bytes.is_empty() {
                true => bytes = sealed,
                false => bytes.extend(sealed),
            }
            self.unsealed.drain(..length);
        }
        if bytes.is_empty() {
            return Ok(None);
        }
        let id = Hash::of(&bytes);
        self.parts.push(id);
        Ok(Some(Part { id, bytes }))
    }
}
