//! The layout whose parts versions can share. The file is cut by content-defined chunking, and each
//! chunk is padded and sealed once, under a random key of its own.
//!
//! No key or name is derived from a file's bytes, so nobody can confirm a guess at them. A part is
//! shared only whole, so a version holds no key to anything that was removed from it.

use std::collections::{HashMap, VecDeque};
use std::io::{self, Read};
use std::mem;

use fastcdc::v2020::{MASKS, cut_gear};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

use super::{Content, Layout, Part, check_size};
use crate::label::Label;
use crate::seal::{Secret, padded};
use crate::{BlobId, Hash};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const TAG_BYTES: usize = 16;
const MAX_CHUNK_BYTES: usize = 4 * MIB;
/// The minimum average length of a file's chunks, so that a small file cannot take many requests.
const MIN_CHUNK_BYTES: u64 = 4 << 10;
/// How many earlier parts of the same length are compared with a chunk before it counts as new.
const MAX_TRIALS: usize = 3;

/// The sizes of the chunks that begin before the offset `until`.
struct Sizes {
    until: u64,
    min: usize,
    /// FastCDC makes a cut unlikely before this size, and likely after it.
    normal: usize,
    max: usize,
    /// Beyond `normal`, each position is a cut with a probability of one in two to this power.
    bits: usize,
}

/// Small chunks make an edit cheap to upload. Chunks grow with their offset, so that a large file
/// transfers quickly and the part list of the largest file fits in one entry. Readers do not depend
/// on these sizes.
const SIZES: [Sizes; 5] = [
    Sizes { until: 8 << 20, min: 32 * KIB, normal: 48 * KIB, max: 128 * KIB, bits: 14 },
    Sizes { until: 24 << 20, min: 192 * KIB, normal: 224 * KIB, max: 512 * KIB, bits: 15 },
    Sizes { until: 48 << 20, min: 640 * KIB, normal: 640 * KIB, max: MIB, bits: 16 },
    Sizes { until: 4 << 30, min: 1664 * KIB, normal: 1664 * KIB, max: 2 * MIB, bits: 16 },
    Sizes { until: u64::MAX, min: 3456 * KIB, normal: 3456 * KIB, max: 4 * MIB, bits: 16 },
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Chunks {
    pub epoch: u32,
    /// Decides where the file is cut. It is secret, so that part sizes do not identify a known file.
    seed: Secret,
    list: Vec<Chunk>,
    /// Whether this process has just sealed it with the seed of an earlier content.
    #[serde(skip)]
    pub is_derived: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Chunk {
    /// The offset in the file at which it ends.
    end: u64,
    key: Secret,
}

impl PartialEq for Chunks {
    fn eq(&self, other: &Self) -> bool {
        (self.epoch, &self.seed, &self.list) == (other.epoch, &other.seed, &other.list)
    }
}

impl Chunks {
    pub fn lineage(&self) -> Hash {
        Hash(Label::ChunkLineage.derive(&self.seed.0))
    }

    /// Whether these are `count` chunks of a file of `size` bytes.
    pub fn covers(&self, size: u64, count: usize) -> bool {
        self.list.len() == count
            && count as u64 <= size / MIN_CHUNK_BYTES + 1
            && self.list.last().is_some_and(|last| last.end == size)
            && (0..count).all(|index| self.get(index).is_some())
    }

    pub fn start_of_part(&self, index: usize) -> u64 {
        self.list[..index.min(self.list.len())].last().map_or(0, |before| before.end)
    }

    pub fn sealed_length(&self, index: usize) -> Option<usize> {
        self.get(index).map(|(_, length)| sealed_length(length))
    }

    pub fn open(&self, index: usize, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let (key, length) = self.get(index).filter(|(_, it)| bytes.len() == sealed_length(*it))?;
        cipher(key).open_in_place(only_nonce(), Aad::empty(), &mut bytes).ok()?;
        bytes.truncate(length);
        Some(bytes)
    }

    pub fn seals_to(&self, index: usize, plain: &[u8], id: BlobId) -> bool {
        self.get(index).is_some_and(|(key, _)| seals_to(key, plain, id))
    }

    /// The key and the length of a chunk, if it exists and its length is allowed.
    fn get(&self, index: usize) -> Option<(&Secret, usize)> {
        let Chunk { end, key } = self.list.get(index)?;
        let length = end.checked_sub(self.start_of_part(index))?;
        (1..=MAX_CHUNK_BYTES as u64).contains(&length).then_some((key, length as usize))
    }
}

/// A content that grows by a part at a time.
struct Builder {
    parts: Vec<BlobId>,
    chunks: Chunks,
}

impl Builder {
    /// An empty builder with the epoch and the seed of `chunks`.
    fn like(chunks: &Chunks) -> Self {
        let Chunks { epoch, ref seed, is_derived, .. } = *chunks;
        let chunks = Chunks { epoch, seed: seed.clone(), list: Vec::new(), is_derived };
        Self { parts: Vec::new(), chunks }
    }

    fn size(&self) -> u64 {
        self.chunks.start_of_part(usize::MAX)
    }

    fn push(&mut self, id: BlobId, key: Secret, length: usize) {
        let end = self.size() + length as u64;
        self.parts.push(id);
        self.chunks.list.push(Chunk { end, key });
    }

    fn finish(self) -> Content {
        let size = self.size();
        Content { size, parts: self.parts, layout: Layout::Chunked(Box::new(self.chunks)) }
    }
}

pub(super) struct ChunkSealer<R> {
    source: R,
    /// Bytes that have been read and not yet cut into chunks.
    uncut: Vec<u8>,
    has_ended: bool,
    /// FastCDC's table of random numbers, and the same shifted left by one bit.
    gear: Zeroizing<[[u64; 256]; 2]>,
    /// The earlier parts that have not been reused, by length and then in their file's order.
    reusable: HashMap<usize, VecDeque<(BlobId, Secret)>>,
    whole: Builder,
    progress: Builder,
}

impl<R: Read> ChunkSealer<R> {
    pub fn new<'a>(source: R, epoch: u32, earlier: impl IntoIterator<Item = &'a Content>) -> Self {
        let (mut seed, mut reusable) = (None, HashMap::<_, VecDeque<_>>::new());
        for content in earlier {
            let Some(chunks) = content.chunks().filter(|it| it.epoch == epoch) else { continue };
            if *seed.get_or_insert(&chunks.seed) != &chunks.seed {
                continue;
            }
            for (index, id) in content.parts.iter().enumerate() {
                if let Some((key, length)) = chunks.get(index) {
                    reusable.entry(length).or_default().push_back((*id, key.clone()));
                }
            }
        }
        let is_derived = seed.is_some();
        let seed = seed.cloned().unwrap_or_else(Secret::generate);
        let chunks = Chunks { epoch, seed, list: Vec::new(), is_derived };
        Self {
            source,
            uncut: Vec::new(),
            has_ended: false,
            gear: gear_of(&chunks.seed),
            reusable,
            whole: Builder::like(&chunks),
            progress: Builder::like(&chunks),
        }
    }

    pub fn content(self) -> Content {
        self.whole.finish()
    }

    pub fn take_progress(&mut self) -> Content {
        mem::replace(&mut self.progress, Builder::like(&self.whole.chunks)).finish()
    }

    pub fn next_new_part(&mut self) -> io::Result<Option<Part>> {
        while let Some(chunk) = self.next_chunk()? {
            let length = chunk.len();
            if let Some((id, key)) = self.take_equal_part(&chunk) {
                self.whole.push(id, key, length);
                continue;
            }
            let key = Secret::generate();
            let bytes = seal(&key, chunk);
            let id = Hash::of(&bytes);
            self.progress.push(id, key.clone(), length);
            self.whole.push(id, key, length);
            return Ok(Some(Part { id, bytes }));
        }
        Ok(None)
    }

    fn next_chunk(&mut self) -> io::Result<Option<Vec<u8>>> {
        let offset = self.whole.size();
        let sizes = SIZES.iter().find(|sizes| offset < sizes.until);
        let &Sizes { min, normal, max, bits, .. } = sizes.expect("the last sizes have no end");
        if !self.has_ended {
            self.uncut.reserve_exact((max + TAG_BYTES).saturating_sub(self.uncut.len()));
            fill_at_once(&mut self.source, &mut self.uncut, max)?;
            self.has_ended = self.uncut.len() < max;
            check_size(offset + self.uncut.len() as u64)?;
        }
        if self.uncut.is_empty() {
            return Ok(None);
        }
        let (strict, loose, [gear, shifted]) = (MASKS[bits + 2], MASKS[bits], &*self.gear);
        let (_, length) = cut_gear(
            &self.uncut,
            min,
            normal,
            max,
            strict,
            loose,
            strict << 1,
            loose << 1,
            gear,
            shifted,
        );
        // A short chunk is copied out. One that nearly fills the buffer takes the buffer over
        // instead, which saves a copy.
        if length < max * 3 / 4 {
            let mut chunk = Vec::with_capacity(sealed_length(length));
            chunk.extend_from_slice(&self.uncut[..length]);
            self.uncut.drain(..length);
            return Ok(Some(chunk));
        }
        let mut rest = Vec::with_capacity(max + TAG_BYTES);
        rest.extend_from_slice(&self.uncut[length..]);
        self.uncut.truncate(length);
        Ok(Some(mem::replace(&mut self.uncut, rest)))
    }

    /// Finds an earlier part with exactly these bytes, by encrypting them under its key and
    /// comparing hashes. This needs no download, and does not trust what the earlier version's
    /// author said about the part.
    fn take_equal_part(&mut self, chunk: &[u8]) -> Option<(BlobId, Secret)> {
        let candidates = self.reusable.get_mut(&chunk.len())?;
        let mut tried = candidates.iter().take(MAX_TRIALS);
        let found = tried.position(|(id, key)| seals_to(key, chunk, *id))?;
        candidates.drain(..=found).next_back()
    }
}

/// Reads until `buffer` has `wanted` bytes or `source` ends. `read_to_end` would begin with small
/// reads, which cost more calls and are slower to hash.
fn fill_at_once(source: &mut impl Read, buffer: &mut Vec<u8>, wanted: usize) -> io::Result<()> {
    let mut filled = buffer.len();
    buffer.resize(wanted.max(filled), 0);
    let outcome = loop {
        match source.read(&mut buffer[filled..]) {
            Ok(count) if count == 0 || filled + count == buffer.len() => {
                filled += count;
                break Ok(());
            }
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    buffer.truncate(filled);
    outcome
}

fn gear_of(seed: &Secret) -> Zeroizing<[[u64; 256]; 2]> {
    let mut bytes = Zeroizing::new([[0; 8]; 256]);
    let mut hasher = blake3::Hasher::new_derive_key(Label::ChunkTable.text());
    hasher.update(&seed.0).finalize_xof().fill(bytes.as_flattened_mut());
    let gear = bytes.map(u64::from_le_bytes);
    Zeroizing::new([gear, gear.map(|number| number << 1)])
}

fn sealed_length(length: usize) -> usize {
    padded(length as u64) as usize + TAG_BYTES
}

fn seal(key: &Secret, mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(sealed_length(bytes.len()) - TAG_BYTES, 0);
    let sealed = cipher(key).seal_in_place_append_tag(only_nonce(), Aad::empty(), &mut bytes);
    sealed.expect("a chunk is far below the cipher's limit");
    bytes
}

/// Whether the part `id`, whose key is `key`, holds `plain`.
///
/// If it does not, this seals a second text under the same key and nonce. Anyone who saw both could
/// recover the texts and forge others, so the result is wiped and only the verdict is returned.
fn seals_to(key: &Secret, plain: &[u8], id: BlobId) -> bool {
    let mut copy = Vec::with_capacity(sealed_length(plain.len()));
    copy.extend_from_slice(plain);
    let mut trial = seal(key, copy);
    let is_same = Hash::of(&trial) == id;
    if !is_same {
        trial.zeroize();
    }
    is_same
}

fn cipher(key: &Secret) -> LessSafeKey {
    LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key.0).expect("the key has 32 bytes"))
}

/// Each key seals one part, so it needs only one nonce.
fn only_nonce() -> Nonce {
    Nonce::assume_unique_for_key([0; 12])
}
