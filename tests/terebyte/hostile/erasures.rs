//! Moves, erasures and destructions that were forged, altered or left out.

use terebyte_core::Replica;
use terebyte_rooms::{
    Action, Class, Destruction, Draft, Erasure, Hash, MEMBER, Move, Page, encode,
};

use super::entries::altered;
use super::proxy::{Proxy, Reply};
use super::world::*;
use crate::calls::ROOM;
use crate::erasing::{noise, size};
use crate::fixture;

const BAD_SIGNATURE: &str = "a signature does not match";

fn moving(from: &str, to: &str) -> Draft {
    Draft::Act(Action::Move { files: vec![Move { from: path(from), to: path(to) }], undoes: None })
}

fn purge(name: &str) -> Draft {
    Draft::Act(Action::Erase { files: vec![Erasure { path: path(name), keep_from: None }] })
}

fn refusal(error: &str) -> Reply {
    let body = format!(r#"{{"error":"{error}"}}"#);
    let head = format!("HTTP/1.1 404 Not Found\r\ncontent-length: {}\r\n\r\n", body.len());
    Reply::Raw((head + &body).into())
}

#[test]
fn nobody_but_the_member_can_sign_a_purge_a_freeing_or_a_rename() {
    let world = World::new();
    let blobs = world.member.add("plan", "Secret.").parts;
    let (agent, reader) = (world.agent("read add change"), world.agent("read").synced());
    let rename = Draft::Act(Action::Rename { name: "Mine".into(), undoes: None });
    for draft in [purge("plan"), Draft::Free { blobs }, rename, moving("plan", "other")] {
        // The agent signs as if it were the member.
        let forged = forge(world.memory(&agent), (&agent.identity, MEMBER), &draft, |ledger| {
            ledger.member = agent.identity.public();
        });
        let room = agent.replica.access().room;
        assert_says(world.direct.append(&agent.identity, room, &forged), "another door's");
        world.serve_tail(&reader, vec![forged]);
        reader.assert_sync_fails(BAD_SIGNATURE);
    }
    world.proxy.pass_through();
    assert_eq!(reader.read("plan"), b"Secret.");
}

#[test]
fn a_door_without_change_cannot_sign_a_move() {
    let world = World::new();
    world.member.add("plan", "Secret.");
    let agent = world.agent("read add");
    let forged = forge(
        world.memory(&agent),
        (&agent.identity, agent.door()),
        &moving("plan", "x"),
        |ledger| {
            ledger.doors.get_mut(&agent.door()).unwrap().terms = terms("read change");
        },
    );
    let room = agent.replica.access().room;
    assert_says(world.direct.append(&agent.identity, room, &forged), "what its door may not");
    world.serve_tail(&world.member, vec![forged]);
    world.member.assert_sync_fails("what its door may not");
}

#[test]
fn an_entry_cannot_be_made_into_an_erasure_or_given_another_body() {
    let world = World::new();
    let reader = world.agent("read").synced();
    world.member.add("plan", "Secret.");
    world.member.submit(moving("plan", "other")).unwrap();
    world.member.submit(purge("other")).unwrap();
    let [.., saved, moved, purged] = &world.log(&reader)[..] else { panic!("too few entries") };
    let with_body = |entry: &terebyte_rooms::Entry, body: &[u8]| terebyte_rooms::Entry {
        body: body.to_vec(),
        ..entry.clone()
    };
    let not_signed = "not the one that was signed";
    for (tail, words) in [
        (vec![altered(saved, |header| header.class = Class::Erase)], BAD_SIGNATURE),
        (vec![saved.clone(), with_body(moved, &purged.body)], not_signed),
        (vec![saved.clone(), moved.clone(), with_body(purged, &[])], not_signed),
        (
            vec![
                saved.clone(),
                moved.clone(),
                altered(purged, |header| header.blobs.push(Hash::of(b""))),
            ],
            BAD_SIGNATURE,
        ),
    ] {
        world.serve_tail(&reader, tail);
        reader.assert_sync_fails(words);
    }
}

#[test]
fn a_move_or_a_purge_cannot_be_left_out_of_a_log_that_goes_on() {
    let world = World::new();
    let blobs = world.member.add("plan", "Secret.").parts;
    let readers = [world.agent("read"), world.agent("add")].map(|reader| reader.synced());
    let readers = readers.map(Party::synced);
    let first = world.log(&world.member).len();
    for draft in [moving("plan", "other"), purge("other"), Draft::Free { blobs }, note("Later.")] {
        world.member.submit(draft).unwrap();
    }
    for left_out in 0..3 {
        let mut tail = world.log(&world.member).split_off(first);
        tail.remove(left_out);
        let mut renumbered = tail.clone();
        renumbered[left_out] = altered(&tail[left_out], |header| header.position -= 1);
        for (tail, words) in [(tail, "was due"), (renumbered, "differs from the one")] {
            world.serve_tail(&readers[0], tail);
            readers.iter().for_each(|reader| assert_says(reader.replica.sync(), words));
            assert_eq!(readers[0].pin().position + 1, first as u64);
        }
    }
    world.proxy.pass_through();
    let [reader, _] = readers.map(Party::synced);
    assert_eq!(reader.look(|room| room.files(None, Page::ALL)), []);
}

#[test]
fn only_the_members_signature_makes_a_reader_forget_a_room() {
    let world = World::new();
    world.member.add("plan", "Secret.");
    let (reader, other) =
        (world.agent("read change").synced(), world.room_of(world.member.identity.clone()));
    let room = reader.replica.access().room;
    assert_says(world.direct.destroy(&reader.identity, room), "only the member");
    assert_says(world.direct.sweep(&reader.identity, room), "only the member");
    assert_says(world.direct.named_blobs(&reader.identity, room, None), "only the member");
    assert_says(world.direct.destroy(&stranger(), room), "no such room");
    for (order, words) in [
        (None, "no such room"),
        (Some(Destruction::sign(&reader.identity, room)), BAD_SIGNATURE),
        (Some(Destruction::sign(&other.identity, other.replica.access().room)), BAD_SIGNATURE),
    ] {
        world.proxy.on("GET", "/rooms/", move |call| match call.path().ends_with("/destruction") {
            true => Reply::Body(encode(&order)),
            false => refusal("no_such_room"),
        });
        reader.assert_fails_unchanged(words, Replica::sync);
    }
    world.proxy.pass_through();
    world.direct.destroy(&world.member.identity, room).unwrap();
    assert_says(reader.replica.sync(), "destroyed this room");
    assert_eq!(reader.replica.pin().unwrap(), None);
}

/// A member's computer behind a proxy, with a large `keys.txt` and `plan.md`.
fn member_behind_proxy() -> (fixture::Relay, Proxy, fixture::Computer) {
    let relay = fixture::Relay::start();
    let proxy = Proxy::before(relay.url.trim_start_matches("http://").parse().unwrap());
    let member = fixture::Computer::on(&proxy.url());
    member.member(&["create", ROOM]);
    member.put(ROOM, "keys.txt", noise(300_000));
    member.put(ROOM, "plan.md", "plan");
    (relay, proxy, member)
}

#[test]
fn an_erasure_that_is_cut_off_is_no_success_and_the_same_command_finishes_it() {
    for (method, route) in [("GET", "/blobs"), ("POST", "/sweep")] {
        let (_relay, proxy, member) = member_behind_proxy();
        proxy.on(method, route, |_| refusal("clock_skew"));
        let purge = ["purge", ROOM, "keys.txt", "--yes"];
        assert!(member.member_refused(&purge).contains("the relay may still hold the bytes"));
        assert!(size(&member) > 300_000);
        proxy.pass_through();
        assert!(member.member(&purge).contains("has been purged already. The relay freed"));
        assert!(size(&member) < 20_000);
        assert_eq!(member.get(ROOM, "plan.md"), "plan");
    }
    let (relay, proxy, member) = member_behind_proxy();
    proxy.on("POST", "/sweep", |_| refusal("clock_skew"));
    assert!(member.member_refused(&["destroy", ROOM, "--yes"]).contains("not yet free"));
    proxy.pass_through();
    member.member(&["destroy", ROOM, "--yes"]);
    assert_eq!(
        std::fs::read_dir(relay.home.path().join(".terebyte/relay/blobs")).unwrap().count(),
        0
    );
}

#[test]
fn a_list_of_blobs_that_never_ends_is_refused() {
    let (_relay, proxy, member) = member_behind_proxy();
    proxy.on("GET", "/blobs", |_| Reply::Body(encode(&vec![Hash::of(b"again")])));
    assert!(member.member_refused(&["prune", ROOM, "--yes"]).contains("out of order or endless"));
}
