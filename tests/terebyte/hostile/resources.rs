//! Replies that claim, or try, to be enormous.

use terebyte_rooms::encode;

use super::proxy::Reply;
use super::world::*;

const NONSENSE: &str = "The relay's reply makes no sense";

#[test]
fn a_huge_length_of_the_log_is_not_believed() {
    let world = World::new();
    let reader = world.agent("read").synced();
    for _nothing_new_and_then_something in 0..2 {
        world.proxy.alter_pages(|page| page.length = u64::MAX);
        reader.assert_sync_fails("do not match where it says this room ends");
        world.proxy.pass_through();
        world.member.submit(note("New.")).unwrap();
    }
}

#[test]
fn huge_lengths_inside_a_reply_are_not_allocated() {
    let world = World::new();
    let reader = world.agent("read");
    let huge = encode(&(1_u64 << 60));
    let million_empty_entries = [encode(&1_000_000_u64), vec![0; 2_000_000 + 33]].concat();
    for (route, body) in [
        ("/log", huge.clone()),
        ("/log", [&[1], &huge[..]].concat()),
        ("/log", million_empty_entries),
        ("/keys", [&[1], &huge[..]].concat()),
        ("/keys", [&[0], &huge[..]].concat()),
    ] {
        world.proxy.on("GET", route, move |_| Reply::Body(body.clone()));
        reader.assert_sync_fails(NONSENSE);
    }
    let head = b"HTTP/1.1 200 OK\r\ncontent-length: 9000000000000000000\r\n\r\n";
    world.proxy.on("GET", "/log", |_| Reply::Raw(head.to_vec()));
    reader.assert_sync_fails("Cannot reach the relay");
}

#[test]
fn a_stream_without_end_is_cut_off() {
    let world = World::new();
    let content = world.member.add("plan", "Secret.");
    let reader = world.agent("read").synced();
    let zeros = vec![0; 0x10000];
    let chunk = [b"10000\r\n", &zeros[..], b"\r\n"].concat();
    for (head, piece, words) in [
        ("HTTP/1.1 200 OK\r\ncontent-length: 9000000000000000000\r\n\r\n", &zeros, NONSENSE),
        ("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n", &chunk, NONSENSE),
        ("HTTP/1.1 500 Oops\r\ntransfer-encoding: chunked\r\n\r\n", &chunk, NONSENSE),
        ("HTTP/1.1 200 OK\r\nx: ", &vec![b'x'; 4096], "Cannot reach the relay"),
    ] {
        let piece = piece.clone();
        world.proxy.on("GET", "/", move |_| Reply::Endless(head, piece.clone()));
        reader.assert_sync_fails(words);
        let mut released = Vec::new();
        reader.assert_fails_unchanged(words, |replica| replica.download(&content, &mut released));
        assert_eq!(released.len(), 0);
    }
}
