//! Transfers many files to or from a relay in batches. A batch is either as many small files as fit
//! in one request, or one large file.

use parking_lot::Mutex;
use specsmith_mcp::Result;
use terebyte_relay::MAX_BUNDLED_BLOBS;

use crate::parallel::{runs, try_map};

/// A batch of this size still fits in one request once it is padded and encrypted.
pub const MAX_BATCH_BYTES: u64 = 3 << 20;
/// Many files are divided into about this many batches. The relay indexes blobs by hash, so in a
/// large room each request rewrites much of that index, and fewer requests write far less.
const USUAL_BATCHES: usize = 12;
const MIN_FILES_IN_BATCH: usize = 250;
const CONCURRENT_BATCHES: usize = 8;

/// Calls `work` for several batches at once, and stops at the first error. Files that are larger
/// than a batch are transferred one at a time, which bounds memory.
pub fn for_each_batch<T: Sync>(
    items: &[T],
    size_of: impl Fn(&T) -> u64 + Sync,
    work: impl Fn(&[&T]) -> Result<()> + Sync,
) -> Result<()> {
    let (small, large): (Vec<_>, Vec<_>) =
        items.iter().partition(|item| size_of(item) <= MAX_BATCH_BYTES);
    let max_files =
        small.len().div_ceil(USUAL_BATCHES).clamp(MIN_FILES_IN_BATCH, MAX_BUNDLED_BLOBS);
    let shared = runs(&small, max_files, MAX_BATCH_BYTES, |item| size_of(item));
    let batches: Vec<_> = shared.chain(large.chunks(1)).collect();
    let large_has_failed = Mutex::new(false);
    let transferred = try_map(&batches, CONCURRENT_BATCHES, |batch| {
        if size_of(batch[0]) <= MAX_BATCH_BYTES {
            return work(batch);
        }
        let mut has_failed = large_has_failed.lock();
        if *has_failed { Ok(()) } else { work(batch).inspect_err(|_| *has_failed = true) }
    });
    transferred.map(drop)
}
