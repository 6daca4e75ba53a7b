//! Detects that a file has changed, either cheaply from its metadata or reliably from its hash.

use std::fs::Metadata;
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Two writes this close together may give a file the same modification time.
pub const CLOCK_TICK: Duration = Duration::from_millis(20);
/// The same, on a file system that keeps only whole seconds or hundredths, such as FAT.
const COARSE_CLOCK_TICK: Duration = Duration::from_secs(2);

/// The metadata that any write to a file changes. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    inode: u64,
    modified: i128,
    changed: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    pub size: u64,
    pub hash: [u8; 32],
}

/// A reader or a writer that hashes the bytes that pass through it.
pub struct Hashing<T> {
    inner: T,
    hasher: blake3::Hasher,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds as i128 * 1_000_000_000 + nanos as i128;
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// The part that renaming or linking the file leaves as it is.
    pub fn identity(self) -> impl Eq + std::hash::Hash {
        (self.inode, self.size, self.modified)
    }

    /// Whether a write from now on is sure to change the stamp.
    pub fn is_settled(self) -> bool {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let is_coarse = self.modified % 10_000_000 == 0;
        let tick = if is_coarse { COARSE_CLOCK_TICK } else { CLOCK_TICK };
        (now.as_nanos() as i128 - self.modified).unsigned_abs() >= tick.as_nanos()
    }
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, hash: blake3::hash(bytes).into() }
    }
}

impl<T> Hashing<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, hasher: blake3::Hasher::new() }
    }

    /// Goes on with the same hash over another reader or writer.
    pub fn continue_into<U>(self, inner: U) -> Hashing<U> {
        Hashing { inner, hasher: self.hasher }
    }

    pub fn digest(&self) -> Digest {
        Digest { size: self.hasher.count(), hash: self.hasher.finalize().into() }
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
