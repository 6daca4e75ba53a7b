//! A bundle is many blobs in one request or reply. Each blob is preceded by its length, in four
//! little-endian bytes.

use terebyte_rooms::MAX_PART_BYTES;

/// The maximum number of blobs in a bundle.
pub const MAX_BUNDLED_BLOBS: usize = 8192;
/// The maximum total size of a bundle's blobs.
pub const MAX_BUNDLED_BYTES: usize = MAX_PART_BYTES;
pub(crate) const LENGTH_BYTES: usize = size_of::<u32>();
pub(crate) const MAX_BUNDLE_BYTES: usize = MAX_BUNDLED_BYTES + LENGTH_BYTES * MAX_BUNDLED_BLOBS;

/// A bundle that is sent from its blobs' own memory, without being copied into one buffer.
pub(crate) struct Bundle<'a>(Vec<([u8; LENGTH_BYTES], &'a [u8])>);

impl<'a> Bundle<'a> {
    pub fn of(blobs: &[&'a [u8]]) -> Self {
        Self(blobs.iter().map(|blob| (encode_length(blob.len()), *blob)).collect())
    }

    /// The bundle's bytes, in order.
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flat_map(|(length, blob)| [&length[..], *blob])
    }
}

fn encode_length(length: usize) -> [u8; LENGTH_BYTES] {
    (length as u32).to_le_bytes()
}

pub(crate) fn add(bundle: &mut Vec<u8>, blob: &[u8]) {
    add_with(bundle, |bundle| bundle.extend_from_slice(blob));
}

/// Adds the blob that `append` appends.
pub(crate) fn add_with<T>(bundle: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    bundle.extend([0; LENGTH_BYTES]);
    let (start, outcome) = (bundle.len(), append(bundle));
    let length = encode_length(bundle.len() - start);
    bundle[start - LENGTH_BYTES..start].copy_from_slice(&length);
    outcome
}

/// Splits a bundle into its blobs. Returns `None` if it is truncated or exceeds a limit.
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
