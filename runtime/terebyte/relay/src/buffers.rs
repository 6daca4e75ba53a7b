//! A pool of buffers for large requests and replies. Without it, the allocator would keep several
//! for each thread.

use std::mem;
use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::bundle::MAX_BUNDLE_BYTES;

/// Enough for the concurrent requests of one client's transfer.
const MAX_SPARE: usize = 4;
/// A body of such a size is a large part or a full bundle, so more like it will probably follow.
const REUSED_SIZES: RangeInclusive<usize> = MAX_BUNDLE_BYTES / 4..=MAX_BUNDLE_BYTES;

#[derive(Clone, Default)]
pub(crate) struct Buffers(Arc<Mutex<Vec<Vec<u8>>>>);

/// A buffer that returns to the pool when it is dropped.
pub(crate) struct Buffer {
    pub bytes: Vec<u8>,
    home: Buffers,
}

impl Buffers {
    pub fn take(&self, size: usize) -> Buffer {
        let bytes = match REUSED_SIZES.contains(&size) {
            true => self.0.lock().pop().unwrap_or_else(|| Vec::with_capacity(MAX_BUNDLE_BYTES)),
            false => Vec::with_capacity(size),
        };
        Buffer { bytes, home: self.clone() }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut spare = self.home.0.lock();
        if self.bytes.capacity() == MAX_BUNDLE_BYTES && spare.len() < MAX_SPARE {
            self.bytes.clear();
            spare.push(mem::take(&mut self.bytes));
        }
    }
}
