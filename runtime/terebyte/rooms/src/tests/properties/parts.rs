//! Whatever list of parts an earlier author wrote, reading it gives its own lengths or an error, and
//! a version that is built on it opens to just the bytes that were saved.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::{BlobId, Content, MAX_PART_BYTES, Sealer, decode, encode};

/// A file of a few parts.
static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut bytes = vec![0; 150_000];
    Rng::with_seed(1).fill(&mut bytes);
    bytes
});
static HONEST: LazyLock<(Content, Blobs)> = LazyLock::new(|| seal(None));

type Blobs = HashMap<BlobId, Vec<u8>>;

/// `input` lists changes to the encoding of an honest content. Each is an offset in two bytes, and
/// a byte to flip there. Gives how many parts the next version shares with the result.
pub fn check(input: &[u8]) -> Option<usize> {
    let (honest, blobs) = &*HONEST;
    let mut encoded = encode(honest);
    for &[low, high, flip] in input.as_chunks().0 {
        let offset = usize::from(u16::from_le_bytes([low, high])) % encoded.len();
        encoded[offset] ^= flip;
    }
    let forged: Content = decode(&encoded).ok()?;
    assert_eq!(decode::<Content>(&encode(&forged)).unwrap(), forged);
    for (index, id) in forged.parts.iter().enumerate() {
        assert!(forged.start_of_part(index) <= forged.size);
        assert!(forged.sealed_length(index) <= MAX_PART_BYTES);
        let blob = blobs.get(id).cloned().unwrap_or_default();
        if let Ok(plain) = forged.open_part(index, blob.clone()) {
            assert_eq!(forged.sealed_length(index), blob.len());
            assert!(plain.len() < blob.len());
        }
    }

    let (next, new_blobs) = seal(Some(&forged));
    let opened = next.parts.iter().enumerate().map(|(index, id)| {
        next.open_part(index, new_blobs.get(id).or(blobs.get(id)).unwrap().clone()).unwrap()
    });
    assert!(opened.collect::<Vec<_>>().concat() == *FILE, "the next version opens to other bytes");
    Some(next.parts.len() - new_blobs.len())
}

fn seal(earlier: Option<&Content>) -> (Content, Blobs) {
    let mut sealer = Sealer::chunked(&FILE[..], 0, earlier);
    let blobs = sealer.by_ref().map(Result::unwrap).map(|part| (part.id, part.bytes)).collect();
    (sealer.content(), blobs)
}

pub fn sample(random: &mut Rng) -> Vec<u8> {
    (0..random.usize(..4) * 3).map(|_| random.u8(..)).collect()
}

#[test]
fn a_forged_list_of_parts_spoils_no_later_version() {
    assert_eq!(check(&[]), Some(HONEST.0.parts.len()));
    let mut random = Rng::with_seed(1);
    let shared: Vec<_> = (0..150).filter_map(|_| check(&sample(&mut random))).collect();
    let spoiled = shared.iter().filter(|count| **count < HONEST.0.parts.len()).count();
    assert!(spoiled > 20, "only {spoiled} forgeries were tried");
}
