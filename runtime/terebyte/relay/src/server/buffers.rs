//! Buffers for large bodies. Left to the allocator, each thread would keep several.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use terebyte_rooms::MAX_PART_BYTES;

/// As many as one client's upload has under way.
const MAX_SPARE: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Buffers(Arc<Mutex<Vec<Vec<u8>>>>);

/// Goes back among the spare ones when dropped.
pub(super) struct Buffer {
    pub bytes: Vec<u8>,
    home: Buffers,
}

impl Buffers {
    pub fn take(&self, size: usize) -> Buffer {
        let spare = if size == MAX_PART_BYTES { self.0.lock().pop() } else { None };
        Buffer { bytes: spare.unwrap_or_else(|| Vec::with_capacity(size)), home: self.clone() }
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
        if self.bytes.capacity() == MAX_PART_BYTES && spare.len() < MAX_SPARE {
            self.bytes.clear();
            spare.push(mem::take(&mut self.bytes));
        }
    }
}
