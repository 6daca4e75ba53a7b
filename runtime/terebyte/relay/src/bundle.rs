//! Many blobs in one request or reply, each after its length in four bytes.

use terebyte_rooms::MAX_PART_BYTES;

/// The most blobs in a bundle.
pub const MAX_BUNDLED_BLOBS: usize = 1024;
/// The most bytes in all of a bundle's blobs together.
pub const MAX_BUNDLED_BYTES: usize = MAX_PART_BYTES;
pub(crate) const LENGTH_BYTES: usize = size_of::<u32>();
pub(crate) const MAX_BUNDLE_BYTES: usize = MAX_BUNDLED_BYTES + LENGTH_BYTES * MAX_BUNDLED_BLOBS;

/// Appends the bundle of `blobs` to `bundle`.
pub(crate) fn pack(mut bundle: Vec<u8>, blobs: &[&[u8]]) -> Vec<u8> {
    // Rounding up lets the allocator give each bundle of an upload the same memory.
    let size: usize = blobs.iter().map(|blob| LENGTH_BYTES + blob.len()).sum();
    bundle.reserve_exact(size.next_power_of_two());
    blobs.iter().for_each(|blob| add(&mut bundle, blob));
    bundle
}

pub(crate) fn add(bundle: &mut Vec<u8>, blob: &[u8]) {
    add_with(bundle, |bundle| bundle.extend_from_slice(blob));
}

/// Adds the blob that `append` appends.
pub(crate) fn add_with<T>(bundle: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    bundle.extend([0; LENGTH_BYTES]);
    let (start, outcome) = (bundle.len(), append(bundle));
    let length = (bundle.len() - start) as u32;
    bundle[start - LENGTH_BYTES..start].copy_from_slice(&length.to_le_bytes());
    outcome
}

/// `None` if it is cut short or past a limit.
pub(crate) fn unpack(mut bundle: &[u8]) -> Option<Vec<&[u8]>> {
    let mut blobs = Vec::new();
    while !bundle.is_empty() {
        let (length, rest) = bundle.split_first_chunk()?;
        let (blob, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        if blobs.len() == MAX_BUNDLED_BLOBS || blob.len() > MAX_PART_BYTES {
            return None;
        }
        blobs.push(blob);
        bundle = rest;
    }
    Some(blobs)
}
