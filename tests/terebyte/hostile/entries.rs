//! Entries that were altered, transplanted or made up.

use terebyte_core::{Replica, now};
use terebyte_rooms::{Class, Door, Entry, Hash, Header, encode};

use super::proxy::Reply;
use super::world::*;

const BAD_SIGNATURE: &str = "a signature does not match";

/// The entry with another header, and its old signature.
pub fn altered(entry: &Entry, alter: impl FnOnce(&mut Header)) -> Entry {
    let mut header = entry.peek().unwrap();
    let hash_and_signature = &entry.header[encode(&header).len()..];
    alter(&mut header);
    Entry { header: [&encode(&header), hash_and_signature].concat(), body: entry.body.clone() }
}

pub fn door_in(header: &mut Header) -> &mut Door {
    let Class::Grant(door) = &mut header.class else { panic!("not a grant") };
    door
}

#[test]
fn an_altered_author_or_time_is_refused() {
    let world = World::new();
    let (author, other) = (world.agent("read"), world.agent("read"));
    author.submit(note("Mine.")).unwrap();
    let entry = world.log(&author).pop().unwrap();
    for entry in [
        altered(&entry, |header| header.door = other.door()),
        altered(&entry, |header| header.door = 0),
        altered(&entry, |header| header.time -= 1),
    ] {
        world.serve_tail(&world.member, vec![entry]);
        world.member.assert_sync_fails(BAD_SIGNATURE);
    }
    world.serve_tail(&world.member, vec![altered(&entry, |_| {})]);
    world.member.replica.sync().unwrap();
}

#[test]
fn altered_permissions_expiry_or_review_are_refused() {
    let world = World::new();
    let readers = [world.agent("read"), world.agent("add")].map(Party::synced);
    world.agent("read add review");
    let entry = world.log(&world.member).pop().unwrap();
    for entry in [
        altered(&entry, |header| door_in(header).terms.permissions.change = true),
        altered(&entry, |header| door_in(header).terms.until = Some(now())),
        altered(&entry, |header| door_in(header).terms.review = false),
    ] {
        world.serve_tail(&readers[0], vec![entry]);
        readers.iter().for_each(|reader| reader.assert_sync_fails(BAD_SIGNATURE));
    }
}

#[test]
fn an_entry_from_another_room_of_the_same_member_is_refused() {
    let world = World::new();
    let other = world.room_of(world.member.identity.clone());
    other.submit(note("For the other room.")).unwrap();
    let copied = world.log(&other).pop().unwrap();
    world.serve_tail(&world.member, vec![copied.clone()]);
    world.member.assert_sync_fails("an entry belongs to another room");

    let here = world.member.pin().hash;
    let relabelled = altered(&copied, |header| (header.room, header.previous) = (here, here));
    world.serve_tail(&world.member, vec![relabelled]);
    world.member.assert_sync_fails(BAD_SIGNATURE);
}

#[test]
fn a_listed_room_that_nobody_granted_is_not_opened() {
    let world = World::new();
    let planted = world.room_of(stranger());
    // The room's creator has even given the member's keys a door, so the real relay serves it to
    // them.
    world.admit(&planted, world.member.identity.clone(), "read");
    let listed = [planted.replica.access().room, Hash::of(b"no room")];
    world.proxy.on("GET", "/rooms", move |call| match call.path() {
        "/v1/rooms" => Reply::Body(encode(&listed[..])),
        _ => Reply::Body(call.forward()),
    });
    let Party { computer, identity, .. } = &world.member;
    let discover = || Replica::discover(&computer.cache, &computer.relay, identity).unwrap();
    world.member.assert_fails_unchanged("the room is not this member's", |_| discover().remove(0));
    assert!(discover().iter().all(Result::is_err));

    world.proxy.pass_through();
    assert_eq!(discover().remove(0).unwrap().access(), world.member.replica.access());
}

#[test]
fn a_huge_list_of_rooms_is_cut_short() {
    let world = World::new();
    let listed: Vec<_> = (0..50_000_u32).map(|number| Hash::of(&number.to_le_bytes())).collect();
    world.proxy.on("GET", "/rooms", move |call| match call.path() {
        "/v1/rooms" => Reply::Body(encode(&listed)),
        _ => Reply::Body(b"no page".to_vec()),
    });
    let Party { computer, identity, .. } = &world.member;
    let mut found = Replica::discover(&computer.cache, &computer.relay, identity).unwrap();
    let last = found.pop().unwrap().err().unwrap().to_string();
    assert!(last.contains("over 1000 rooms"), "{last}");
    assert_eq!(found.len(), 1000);
}

#[test]
fn an_unsigned_entry_is_refused() {
    let world = World::new();
    let agent = world.agent("read");
    agent.submit(note("Signed.")).unwrap();
    let mut entry = world.log(&agent).pop().unwrap();
    let unsigned = entry.header.len() - 64;
    entry.header[unsigned..].fill(0);
    world.serve_tail(&world.member, vec![entry.clone()]);
    world.member.assert_sync_fails(BAD_SIGNATURE);

    entry.header.truncate(unsigned);
    world.serve_tail(&world.member, vec![entry]);
    world.member.assert_sync_fails("the bytes are malformed");
}

#[test]
fn an_entry_from_a_stranger_or_a_revoked_door_is_refused() {
    let world = World::new();
    let (live, revoked, outsider) = (world.agent("read"), world.agent("read"), stranger());
    world.member.revoke(&[&revoked]);
    let memory = world.memory(&world.member);
    for (identity, door, words) in [
        (&outsider, live.door(), BAD_SIGNATURE),
        (&outsider, 0, BAD_SIGNATURE),
        (&outsider, 99, "closed or was never granted"),
        (&revoked.identity, revoked.door(), "closed or was never granted"),
    ] {
        let keys = identity.public();
        let entry = forge(memory.clone(), (identity, door), &note("Obey."), |ledger| {
            ledger.member = keys;
            ledger.doors.insert(door, Door { keys, terms: terms("read"), wrap: Some(vec![]) });
        });
        world.serve_tail(&world.member, vec![entry]);
        world.member.assert_sync_fails(words);
    }
}
