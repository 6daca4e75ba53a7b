//! Bits and chunks that were changed on the way.

use terebyte_relay::Page;
use terebyte_rooms::{Content, MAX_PART_BYTES, encode};

use super::proxy::Reply;
use super::world::*;

/// 64 KiB and its tag.
const CHUNK: usize = (64 << 10) + 16;

#[track_caller]
fn assert_releases_nothing(reader: &Party, content: &Content) {
    let mut released = Vec::new();
    let words = "a part of a file is not the one that was saved";
    reader.assert_fails_unchanged(words, |replica| replica.download(content, &mut released));
    assert_says(std::io::copy(&mut reader.replica.reader(content), &mut released), words);
    assert_eq!(released.len(), 0);
}

fn blob(world: &World, content: &Content, index: usize) -> Vec<u8> {
    let Party { identity, replica, .. } = &world.member;
    world.direct.get_blob(identity, replica.access().room, content.parts[index]).unwrap()
}

#[test]
fn a_bit_flipped_in_any_byte_of_a_page_is_noticed() {
    let world = World::new();
    let reader = world.agent("read").synced();
    world.agent("read");
    world.member.add("plan", "Secret.");
    world.member.revoke(&[]);
    let log = world.log(&reader);
    let (length, head) = (log.len() as u64, world.member.pin().hash);
    let page = encode(&Page { entries: log[2..].to_vec(), length, head });
    for index in 0..page.len() {
        let mut flipped = page.clone();
        flipped[index] ^= 1 << (index % 8);
        world.proxy.on("GET", "/log?from=2&", move |_| Reply::Body(flipped.clone()));
        reader.assert_fails_unchanged(". ", |replica| replica.sync());
    }
    world.proxy.on("GET", "/log", move |_| Reply::Body(page.clone()));
    assert_eq!(reader.read("plan"), b"Secret.");
}

#[test]
fn chunks_that_were_flipped_dropped_repeated_reordered_or_cut_release_nothing() {
    let world = World::new();
    let text: Vec<u8> = (0..200_000_u32).map(|index| (index % 251) as u8).collect();
    let content = world.agent("add").add("plan", &text);
    let reader = world.agent("read").synced();
    let sealed = blob(&world, &content, 0);
    let chunks: Vec<_> = sealed.chunks(CHUNK).collect();
    let orders: [&[usize]; 7] =
        [&[1, 2, 3], &[0, 1, 3], &[0, 1, 2], &[0, 1, 1, 2, 3], &[0, 1, 1, 3], &[0, 2, 1, 3], &[]];
    let arranged =
        orders.map(|order| order.iter().map(|&at| chunks[at]).collect::<Vec<_>>().concat());
    let flipped = [0, CHUNK - 1, sealed.len() - 1].map(|index| {
        let mut flipped = sealed.clone();
        flipped[index] ^= 1;
        flipped
    });
    for served in arranged.into_iter().chain(flipped).chain([sealed[..sealed.len() - 1].to_vec()]) {
        world.proxy.on("GET", "/blobs/", move |_| Reply::Body(served.clone()));
        assert_releases_nothing(&reader, &content);
    }
    world.proxy.pass_through();
    assert_eq!(reader.read("plan"), text);
}

#[test]
fn a_bundle_that_was_reordered_or_cut_releases_nothing() {
    let world = World::new();
    let (yes, no) = (world.member.add("yes", "Yes."), world.member.add("no", "No!!"));
    let reader = world.agent("read").synced();
    assert_eq!(reader.replica.download_small(&[&yes, &no]).unwrap(), [b"Yes.", b"No!!"]);
    for (halves, words) in [(&[1, 0][..], "not the one that was saved"), (&[0], "asked for")] {
        world.proxy.on("POST", "/bundle", move |call| {
            let bundle = call.forward();
            let blobs: Vec<_> = bundle.chunks(bundle.len() / 2).collect();
            Reply::Body(halves.iter().flat_map(|&half| blobs[half].to_vec()).collect())
        });
        reader.assert_fails_unchanged(words, |replica| replica.download_small(&[&yes, &no]));
    }
}

#[test]
fn swapped_blobs_release_nothing() {
    let world = World::new();
    let (yes, no) = (world.member.add("yes", "Yes."), world.member.add("no", "No!!"));
    let large = world.agent("add").add("large", vec![7; MAX_PART_BYTES]);
    let reader = world.agent("read").synced();
    for (asked, served) in [(&yes, blob(&world, &no, 0)), (&large, blob(&world, &large, 1))] {
        world.proxy.on("GET", asked.parts[0], move |_| Reply::Body(served.clone()));
        assert_releases_nothing(&reader, asked);
    }
}

#[test]
fn shared_parts_that_were_swapped_release_nothing() {
    let world = World::new();
    let content = world.member.add("zeros", vec![0; 512 << 10]);
    let reader = world.agent("read").synced();
    world.proxy.on("POST", "/bundle", |call| {
        let mut bundle = call.forward();
        let first = 4 + u32::from_le_bytes(*bundle.first_chunk().unwrap()) as usize;
        bundle.rotate_left(first);
        Reply::Body(bundle)
    });
    assert_releases_nothing(&reader, &content);
}
