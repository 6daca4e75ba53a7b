//! Many small blobs in one request or reply, each after its length in four bytes.

use crate::blobs::MAX_INLINE_BYTES;

/// The most blobs in a bundle.
pub const MAX_BUNDLED_FILES: usize = 64;
/// The most bytes in each of them.
pub const MAX_BUNDLED_BYTES: usize = MAX_INLINE_BYTES;
pub(crate) const MAX_BUNDLE_BYTES: usize = MAX_BUNDLED_FILES * (4 + MAX_BUNDLED_BYTES);

pub(crate) fn pack(blobs: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bundle = Vec::new();
    for blob in blobs {
        let blob = blob.as_ref();
        bundle.extend((blob.len() as u32).to_le_bytes());
        bundle.extend_from_slice(blob);
    }
    bundle
}

/// `None` if it is cut short or past a limit.
pub(crate) fn unpack(mut bundle: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blobs = Vec::new();
    while !bundle.is_empty() {
        let (length, rest) = bundle.split_first_chunk()?;
        let (blob, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if blobs.len() == MAX_BUNDLED_FILES || blob.len() > MAX_BUNDLED_BYTES {
            return None;
        }
        blobs.push(blob);
        bundle = rest;
    }
    Some(blobs)
}
