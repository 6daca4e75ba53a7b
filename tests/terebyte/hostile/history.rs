//! Histories that were rolled back or thinned out, and acknowledgements that were false or lost.

use std::sync::atomic::{AtomicUsize, Ordering};

use terebyte_relay::Append;
use terebyte_rooms::{Draft, Entry, Page, decode, encode};

use super::proxy::Reply;
use super::world::*;

const BEHIND: &str = "The relay is behind";
const FORKED: &str = "differs from the one this computer has seen";

#[track_caller]
fn assert_sync_fails_across_a_restart(party: Party, words: &str) -> Party {
    party.assert_sync_fails(words);
    let party = party.restart();
    party.assert_sync_fails(words);
    party
}

#[test]
fn an_old_head_is_refused() {
    let world = World::new();
    let (reader, old) = (world.agent("read"), world.member.pin());
    world.member.add("plan", "Secret.");
    let reader = reader.synced();
    world.proxy.alter_pages(move |page| page.head = old.hash);
    let reader = assert_sync_fails_across_a_restart(reader, FORKED);
    world.proxy.alter_pages(move |page| (page.length, page.head) = (old.position + 1, old.hash));
    let reader = assert_sync_fails_across_a_restart(reader, BEHIND);
    world.proxy.pass_through();
    assert_eq!(reader.read("plan"), b"Secret.");
}

#[test]
fn a_new_agent_refuses_a_history_from_before_its_door() {
    let world = World::new();
    let agent = world.agent("read");
    world.serve_tail(&agent, world.log(&agent)[..1].to_vec());
    assert_sync_fails_across_a_restart(agent, BEHIND);
}

#[test]
fn a_gap_is_refused() {
    let world = World::new();
    let mut reader = world.agent("read").synced();
    for name in ["a", "b", "c"] {
        world.member.add(name, "Secret.");
    }
    let log = world.log(&reader);
    for (positions, words) in [
        (&[3, 4][..], "entry 3 came where entry 2 was due"),
        (&[2, 4], "entry 4 came where entry 3 was due"),
        (&[2, 2, 3, 4], "entry 2 came where entry 3 was due"),
    ] {
        world.serve_tail(&reader, positions.iter().map(|&at| log[at].clone()).collect());
        reader = assert_sync_fails_across_a_restart(reader, words);
    }
    world.proxy.alter_pages(|page| drop(page.entries.pop()));
    assert_sync_fails_across_a_restart(reader, "do not match where it says this room ends");
}

#[test]
fn a_dropped_write_is_noticed_however_the_log_goes_on() {
    let world = World::new();
    let agent = world.agent("read add");
    world.proxy.on("POST", "/log", |call| {
        let position = decode::<Entry>(&call.body).unwrap().peek().unwrap().position;
        Reply::Body(encode(&Append::Appended { position }))
    });
    let content = agent.add("plan", "Secret.");
    world.proxy.pass_through();
    let mut agent = assert_sync_fails_across_a_restart(agent, BEHIND);
    for text in ["In its place.", "After it."] {
        world.member.submit(note(text)).unwrap();
        agent = assert_sync_fails_across_a_restart(agent, FORKED);
    }
    assert_eq!(agent.replica.read_bytes(&content, 100).unwrap(), b"Secret.");
}

#[test]
fn a_change_succeeds_if_its_acknowledgement_is_lost_and_its_retry_refused() {
    let world = World::new();
    let (agent, sends) = (world.agent("read add"), AtomicUsize::new(0));
    world.proxy.on("POST", "/log", move |call| {
        if sends.fetch_add(1, Ordering::SeqCst) == 0 {
            call.forward();
            return Reply::Raw(Vec::new());
        }
        let body = serde_json::to_string(&terebyte_relay::Error::ClockSkew).unwrap();
        let head = format!("HTTP/1.1 400 Bad Request\r\ncontent-length: {}", body.len());
        Reply::Raw(format!("{head}\r\n\r\n{body}").into_bytes())
    });
    assert_eq!(agent.submit(note("Once.")).unwrap().position, 2);
    assert_eq!(world.log(&world.member).len(), 3);
}

#[test]
fn a_lost_acknowledgement_makes_exactly_one_version() {
    let world = World::new();
    let (agent, adder) = (world.agent("read add"), world.agent("add"));
    // The connection retries a call once by itself. After that, the replica must find out whether
    // the entry was stored.
    for (party, name, losses) in [(&agent, "a", 1), (&agent, "b", 99), (&adder, "c", 99)] {
        let sends = AtomicUsize::new(0);
        world.proxy.on("POST", "/log", move |call| {
            let answer = call.forward();
            let is_lost = sends.fetch_add(1, Ordering::SeqCst) < losses;
            if is_lost { Reply::Raw(Vec::new()) } else { Reply::Body(answer) }
        });
        party.add(name, "Once.");
    }
    world.proxy.on("POST", "/log", |call| {
        call.forward();
        Reply::Body(encode(&Append::Behind))
    });
    adder.add("d", "Once.");

    assert_eq!(world.log(&world.member).len(), 3 + 4);
    world.member.replica.sync().unwrap();
    let files = world.member.look(|room| room.files(None, Page::ALL));
    assert_eq!(files.iter().map(|file| file.latest.number).collect::<Vec<_>>(), [1; 4]);
}

#[test]
fn a_relay_that_always_says_behind_is_given_up_on() {
    let world = World::new();
    world.proxy.on("POST", "/log", |_| Reply::Body(encode(&Append::Behind)));
    let submit = |replica: &terebyte_core::Replica| replica.submit(|_| Ok(note("Hello.")));
    world.member.assert_fails_unchanged("It is not known whether the change was saved", submit);
}

#[test]
fn an_honest_log_of_several_pages_arrives_whole() {
    let world = World::new();
    let reader = world.agent("read");
    world.member.add("plan", "Secret.");
    world.member.submit(Draft::Revoke { doors: Vec::new() }).unwrap();
    world.proxy.pass_through();
    world.proxy.alter_pages(|page| page.entries.truncate(1));
    assert_eq!(reader.read("plan"), b"Secret.");
    assert_eq!(reader.pin(), world.member.pin());
}

#[test]
fn a_log_in_many_pages_is_checked_to_its_end_and_read_across_a_key_rotation() {
    let world = World::new();
    let revoked = world.agent("read");
    for number in 0..24 {
        world.member.add(&number.to_string(), format!("Text {number}."));
        if number == 11 {
            world.member.revoke(&[&revoked]);
        }
    }
    let reader = world.agent("read");
    world.proxy.alter_pages(|page| {
        page.entries.truncate(1);
        for entry in &mut page.entries {
            if entry.peek().unwrap().position == 17 {
                *entry.header.last_mut().unwrap() ^= 1;
            }
        }
    });
    assert_says(reader.replica.sync(), "signature");
    assert!(reader.replica.pin().unwrap().is_none_or(|pin| pin.position < 17));

    world.proxy.pass_through();
    world.proxy.alter_pages(|page| page.entries.truncate(1));
    let reader = reader.synced();
    assert_eq!(reader.pin(), world.member.pin());
    assert_eq!([reader.read("0"), reader.read("23")], [&b"Text 0."[..], b"Text 23."]);
}
