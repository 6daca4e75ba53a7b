use terebyte_rooms::Hash;

use super::*;
use crate::{MAX_BUNDLED_BLOBS, MAX_BUNDLED_BYTES};

impl Party {
    fn put_all(&self, blobs: &[Vec<u8>]) -> Result<()> {
        let blobs: Vec<_> = blobs.iter().map(Vec::as_slice).collect();
        self.connection.put_bundle(&self.identity, self.room, &blobs)
    }

    fn get_all(&self, blobs: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        let ids: Vec<_> = blobs.iter().map(|blob| Hash::of(blob)).collect();
        self.connection.get_bundle(&self.identity, self.room, &ids)
    }
}

fn blobs(count: usize, size: usize) -> Vec<Vec<u8>> {
    (0..count as u16).map(|number| number.to_le_bytes().repeat(size / 2)).collect()
}

#[test]
fn the_fullest_bundle_goes_in_and_out_by_the_doors_that_may() {
    let server = TestRelay::open();
    let mut member = Party::member(&server.connection);
    let (reader, adder) = (member.grant(READ, None), member.grant(ADD, None));
    let mut fullest = blobs(MAX_BUNDLED_BLOBS - 40, 100);
    fullest.extend(blobs(40, (MAX_BUNDLED_BYTES - fullest.concat().len()) / 40));
    assert_says(reader.put_all(&fullest), "may not save");
    adder.put_all(&fullest).unwrap();
    assert!(reader.get_all(&fullest).unwrap() == fullest);
    assert_eq!(adder.get_all(&fullest), Err(Error::NotAReader));
    member.act(&revoke(&reader));
    assert_eq!(reader.get_all(&fullest), Err(Error::DoorClosed));
}

#[test]
fn a_bundle_past_a_limit_stores_nothing() {
    let server = TestRelay::with_token(Limits { room_bytes: 100_000, ..Limits::default() });
    let member = Party::member(&server.connection);
    for (bundle, words) in [
        (blobs(MAX_BUNDLED_BLOBS + 1, 2), "past a limit"),
        (blobs(1, MAX_BUNDLED_BYTES + 2), "past a limit"),
        (blobs(4, 30_000), "a room may hold"),
        (blobs(2, 60_000), "a room may hold"),
    ] {
        assert_says(member.put_all(&bundle), words);
        assert_eq!(member.get_all(&bundle[..1]), Err(Error::MissingBlob(Hash::of(&bundle[0]))));
    }
    let too_many = member.get_all(&blobs(MAX_BUNDLED_BLOBS + 1, 2));
    assert!(matches!(too_many, Err(Error::TooLarge { .. })));
}

#[test]
fn blobs_that_do_not_fit_one_reply_are_refused() {
    let server = TestRelay::open();
    let member = Party::member(&server.connection);
    let halves = blobs(2, MAX_BUNDLED_BYTES * 2 / 3);
    halves.chunks(1).for_each(|half| member.put_all(half).unwrap());
    assert!(matches!(member.get_all(&halves), Err(Error::TooLarge { .. })));
}
