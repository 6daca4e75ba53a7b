//! Contents whose parts versions share.

use std::collections::{HashMap, HashSet};

use super::*;

const MIB: usize = 1 << 20;

/// A relay's blobs.
#[derive(Default)]
struct Blobs(HashMap<BlobId, Vec<u8>>);

impl Blobs {
    /// Stores a version and checks that it reads back. Returns its content and how many bytes it
    /// added.
    #[track_caller]
    fn store(&mut self, bytes: &[u8], epoch: u32, earlier: &[&Content]) -> (Content, usize) {
        let (mut sealer, mut added) = (Sealer::chunked(bytes, epoch, earlier.iter().copied()), 0);
        for part in sealer.by_ref().map(|part| part.unwrap()) {
            assert!(part.bytes.len() <= MAX_PART_BYTES);
            added += part.bytes.len();
            assert!(self.0.insert(part.id, part.bytes).is_none());
        }
        let content = sealer.content();
        assert!(content.is_well_formed());
        for (index, id) in content.parts.iter().enumerate() {
            let [start, end] = [index, index + 1].map(|at| content.start_of_part(at) as usize);
            assert_eq!(self.0[id].len(), content.sealed_length(index));
            assert!(content.open_part(index, self.0[id].clone()).unwrap() == bytes[start..end]);
        }
        assert_eq!(content.size, bytes.len() as u64);
        (content, added)
    }
}

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

fn lengths(content: &Content) -> Vec<u64> {
    (1..=content.parts.len()).map(|index| content.start_of_part(index)).collect()
}

#[test]
fn edits_of_every_kind_add_only_the_parts_around_them() {
    let (mut blobs, mut bytes, mut random) =
        (Blobs::default(), noise(5 * MIB), fastrand::Rng::with_seed(2));
    let (mut content, whole) = blobs.store(&bytes, 0, &[]);
    assert!(whole < bytes.len() * 104 / 100, "{whole}");
    let mut total = 0;
    for round in 0..30 {
        let at = [0, bytes.len() - 80].get(round).copied();
        let at = at.unwrap_or_else(|| random.usize(..bytes.len() - 80));
        match round % 3 {
            0 => drop(bytes.splice(at..at, *b"A new line.\n")),
            1 => drop(bytes.drain(at..at + 80)),
            _ => bytes[at] ^= 1,
        }
        let (next, added) = blobs.store(&bytes, 0, &[&content]);
        assert_ne!(next.id(), content.id());
        (content, total) = (next, total + added + 2 * encode(&content).len());
    }
    assert!(total / 30 < bytes.len() / 40, "an edit added {} bytes", total / 30);
    assert_eq!(blobs.store(&bytes, 0, &[&content]).1, 0);
}

#[test]
fn a_large_file_has_few_parts_and_still_shares_them() {
    let (mut blobs, mut bytes) = (Blobs::default(), noise(64 * MIB));
    let (first, _) = blobs.store(&bytes, 0, &[]);
    assert!(first.parts.len() < 400, "{} parts", first.parts.len());
    bytes.insert(56 * MIB, 7);
    assert!(blobs.store(&bytes, 0, &[&first]).1 < 8 * MIB);
}

#[test]
fn a_file_with_no_cut_points_shares_its_parts_and_hides_that_they_are_equal() {
    let (mut blobs, mut bytes) = (Blobs::default(), vec![0; 4 * MIB]);
    let (first, _) = blobs.store(&bytes, 0, &[]);
    bytes[MIB] = 1;
    let (second, added) = blobs.store(&bytes, 0, &[&first]);
    assert!(added < MIB / 2, "{added}");
    assert_eq!(second.parts.iter().collect::<HashSet<_>>().len(), second.parts.len());
}

#[test]
fn no_part_and_no_cut_point_is_shared_between_epochs_or_files() {
    let (mut blobs, bytes) = (Blobs::default(), noise(MIB));
    let (first, _) = blobs.store(&bytes, 0, &[]);
    assert_eq!(first.must_be_saved_in(), None);
    assert_eq!(blobs.store(&bytes, 0, &[&first]).0.must_be_saved_in(), Some(0));
    for (other, _) in [blobs.store(&bytes, 1, &[&first]), blobs.store(&bytes, 0, &[])] {
        assert!(other.parts.iter().all(|id| !first.parts.contains(id)));
        assert_ne!(lengths(&other), lengths(&first));
        assert_ne!(other.lineage(), first.lineage());
    }
}

#[test]
fn an_earlier_version_that_misnames_its_parts_cannot_change_the_next() {
    let (mut blobs, bytes) = (Blobs::default(), noise(MIB));
    let (mut first, _) = blobs.store(&bytes, 0, &[]);
    first.parts.rotate_left(1);
    assert!(blobs.store(&bytes, 0, &[&first]).1 > MIB);
}

#[test]
fn the_progress_of_an_attempt_spares_the_next_those_parts() {
    let (mut blobs, bytes) = (Blobs::default(), noise(2 * MIB));
    let mut sealer = Sealer::chunked(&bytes[..], 0, []);
    let mut send = |count| {
        let parts = sealer.by_ref().take(count).map(|part| part.unwrap());
        blobs.0.extend(parts.map(|part| (part.id, part.bytes)));
        sealer.take_progress().unwrap()
    };
    let (first, _lost, third) = (send(4), send(4), send(4));
    let (whole, _) = blobs.store(&bytes, 0, &[&third, &first]);
    assert_eq!((&whole.parts[..4], &whole.parts[8..12]), (&first.parts[..], &third.parts[..]));
    assert_eq!(blobs.0.len(), whole.parts.len() + 4);
}

#[test]
fn a_part_that_was_changed_or_moved_does_not_open_even_under_a_matching_name() {
    let (mut blobs, bytes) = (Blobs::default(), noise(MIB));
    let (content, _) = blobs.store(&bytes, 0, &[]);
    let sealed = |index: usize| blobs.0[&content.parts[index]].clone();
    let mut flipped = sealed(0);
    flipped[9] ^= 1;
    for served in [flipped, sealed(1), sealed(0)[1..].to_vec(), Vec::new()] {
        let mut renamed = content.clone();
        renamed.parts[0] = Hash::of(&served);
        assert_eq!(content.open_part(0, served.clone()), Err(Fault::BadPart));
        assert_eq!(renamed.open_part(0, served), Err(Fault::BadPart));
    }
    let first = &bytes[..content.start_of_part(1) as usize];
    assert!(content.has_part(0, first) && !content.has_part(1, first));
    assert!(!content.has_part(0, &[&first[1..], &[0]].concat()));
}

#[test]
fn chunks_must_cover_the_file_exactly() {
    let with_ends = |size: u64, ends: &[u64]| {
        let list: Vec<_> = ends.iter().map(|end| (end, [0_u8; 32])).collect();
        let parts = vec![Hash::default(); ends.len()];
        let bytes = encode(&(size | 1 << 40, [0_u8; 32], parts, 0_u32, [0_u8; 32], list));
        decode::<Content>(&bytes).unwrap().is_well_formed()
    };
    assert!(with_ends(90_000, &[50_000, 90_000]));
    for (size, ends) in [
        (0, &[][..]),
        (90_000, &[50_000, 90_001]),
        (90_000, &[50_000, 50_000, 90_000]),
        (90_000, &[95_000, 90_000]),
        (5 << 20, &[5 << 20]),
        (3, &[1, 2, 3]),
    ] {
        assert!(!with_ends(size, ends), "{size} bytes with the ends {ends:?}");
    }
}

#[test]
fn both_layouts_survive_encoding() {
    for content in [Blobs::default().store(&noise(MIB), 3, &[]).0, content(10)] {
        assert_eq!(decode(&encode(&(&content, 7_u8))), Ok((content, 7_u8)));
    }
}

#[test]
fn a_chunked_save_is_void_in_an_older_room_from_a_blind_door_or_for_a_later_epoch() {
    let saving = |epoch| {
        let content = Some(Blobs::default().store(&noise(MIB), epoch, &[]).0);
        Action::Save { files: vec![Save { path: path("a"), base: 0, content }], undoes: None }
    };
    for (version, allow, epoch, is_void) in [
        (1, "read add", 0, true),
        (2, "add", 0, true),
        (2, "read add", 1, true),
        (2, "read add", 0, false),
    ] {
        let mut world = World::at_version(version);
        let door = world.grant(allow);
        let entry = world.forge(door, Class::Add, Some(&saving(epoch)), |_| {});
        let outcome = world.append(entry).unwrap();
        assert_eq!(matches!(outcome, EventKind::Void { .. }), is_void, "{outcome:?}");
    }
}

#[test]
fn each_chunk_takes_one_read_and_short_reads_change_nothing() {
    struct Source<'a>(&'a [u8], usize, &'a mut usize);
    impl std::io::Read for Source<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            let (Self(bytes, max, reads), wanted) = (self, buffer.len());
            **reads += 1;
            bytes.read(&mut buffer[..wanted.min(*max)])
        }
    }
    let bytes = noise(2 * MIB);
    let (first, _) = Blobs::default().store(&bytes, 0, &[]);
    let reads = [usize::MAX, 1000].map(|max| {
        let mut reads = 0;
        let mut sealer = Sealer::chunked(Source(&bytes, max, &mut reads), 0, [&first]);
        assert_eq!(sealer.by_ref().count(), 0);
        assert_eq!(sealer.content(), first);
        reads
    });
    assert!(reads[0] <= first.parts.len() + 1, "{reads:?}");
}
