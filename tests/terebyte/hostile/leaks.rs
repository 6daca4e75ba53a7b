//! Keys that an agent holds and should not: after a revocation, or from an entry that was never
//! appended.

use std::sync::{Arc, Mutex, Once, mpsc};

use terebyte_core::{Error, now};
use terebyte_relay::Page;
use terebyte_rooms::{
    Class, Content, Draft, Entry, Identity, KeyBundle, Wrap, decode, encode, learn_keys,
};

use super::proxy::Reply;
use super::world::*;
use crate::connections::noise;

/// How many of the log's entries `agent` can open with `kept` and every wrap in the log.
fn readable(world: &World, agent: &Identity, kept: &[Entry]) -> usize {
    let (log, epochs) = (world.log(&world.member), world.keys(&world.member).epochs);
    let mut memory = Memory::new();
    for wrap in log.iter().chain(kept).flat_map(wraps) {
        for count in 1..=epochs.len() {
            let bundle = KeyBundle { wrap: Some(wrap.clone()), epochs: epochs[..count].to_vec() };
            let _most_fail = learn_keys(&mut memory, agent, &bundle);
        }
    }
    log.chunks(1).take_while(|entry| world.replay(&mut memory, agent, entry).is_ok()).count()
}

fn wraps(entry: &Entry) -> Vec<Wrap> {
    match entry.peek().unwrap().class {
        Class::Create { rotation, .. } | Class::Revoke { rotation, .. } => {
            rotation.wraps.into_iter().map(|(_, wrap)| wrap).collect()
        }
        Class::Grant(door) => door.wrap.into_iter().collect(),
        Class::Extend { wrap, .. } => wrap.into_iter().collect(),
        _ => Vec::new(),
    }
}

fn epoch(party: &Party) -> u32 {
    party.look(|room| Ok(room.ledger().epoch()))
}

/// Has the proxy keep the member's entry from the relay and answer with `reply`. Returns the entry.
fn intercept_append(world: &World, draft: Draft, reply: &'static str) -> Entry {
    let (keep, kept) = mpsc::channel();
    world.proxy.on("POST", "/log", move |call| {
        keep.send(decode(&call.body).unwrap()).unwrap();
        Reply::Raw(reply.into())
    });
    world.member.submit(draft).unwrap_err();
    world.proxy.pass_through();
    kept.recv().unwrap()
}

/// Asserts that, after a restart, `agent` cannot read the member's next save even though it holds
/// `kept`.
#[track_caller]
fn assert_rotates_once(mut world: World, agent: &Identity, kept: Entry) {
    let (kept, before) = ([kept], epoch(&world.member));
    assert_eq!(readable(&world, agent, &kept), world.log(&world.member).len());
    world.member = world.member.restart();
    world.member.add("later", "Secret.");
    assert_eq!(readable(&world, agent, &kept), world.log(&world.member).len() - 1);
    world.member.add("later still", "Secret.");
    assert_eq!(epoch(&world.member), before + 1);
}

#[test]
fn after_a_revocation_the_old_keys_and_the_whole_store_open_nothing_new() {
    let world = World::new();
    let (agent, other) = (world.agent("read"), world.agent("read add"));
    world.member.add("before", "Shared.");
    assert_eq!(agent.read("before"), b"Shared.");
    world.member.revoke(&[&agent]);
    let log = world.log(&world.member).len();
    other.add("after", "Secret.");
    assert_eq!(readable(&world, &agent.identity, &[]), log);
    assert_eq!(readable(&world, &other.identity, &[]), log + 1);

    agent.assert_sync_fails("The member has revoked this door");
    let (tail, keys) = (world.log(&other)[log - 1..].to_vec(), world.keys(&other));
    let page = Page { head: tail[1].hash(), length: log as u64 + 1, entries: tail };
    let [page, keys] = [encode(&page), encode(&keys)];
    world.proxy.on("GET", "/", move |call| {
        Reply::Body(if call.path().ends_with("/keys") { keys.clone() } else { page.clone() })
    });
    agent.assert_sync_fails(UNTRUSTED);
}

#[test]
fn a_version_shares_no_part_with_one_that_a_revoked_door_could_read() {
    let world = World::new();
    let (agent, mut bytes) = (world.agent("read"), noise(1 << 20));
    let first = world.member.add("table", &bytes);
    bytes[9] ^= 1;
    let edit = || world.member.replica.upload_over(Some(&first), &bytes[..]).unwrap();
    let shared = |next: &Content| next.parts.iter().filter(|id| first.parts.contains(id)).count();
    let sealed_before = edit();
    assert!(shared(&sealed_before) > 0);

    world.member.revoke(&[&agent]);
    assert_eq!(shared(&edit()), 0);
    world.member.submit(save("table", 1, &sealed_before)).unwrap();
    let named = world.log(&world.member).pop().unwrap().peek().unwrap().blobs;
    assert!(named.iter().all(|id| !sealed_before.parts.contains(id)));
    assert!(world.member.read("table") == bytes);
}

#[test]
fn a_grant_that_never_lands_rotates_the_key_before_the_next_write() {
    let refusal = "HTTP/1.1 400 No\r\nconnection: close\r\n\r\n{\"error\":\"clock_skew\"}";
    for reply in ["", refusal] {
        let (world, agent) = (World::new(), stranger());
        let kept = intercept_append(&world, grant(&agent, "read"), reply);
        assert_rotates_once(world, &agent, kept);
    }
}

#[test]
fn an_extension_that_never_lands_rotates_the_key_before_the_next_write() {
    let world = World::new();
    let agent = world.agent("read");
    let door = agent.door();
    world.member.submit(Draft::Extend { door, until: Some(now() - 60_000) }).unwrap();
    world.member.revoke(&[]);
    world.member.add("while expired", "Secret.");
    let kept = intercept_append(&world, Draft::Extend { door, until: None }, "");
    assert_rotates_once(world, &agent.identity, kept);
}

#[test]
fn nothing_is_written_while_the_relay_drops_the_rotation() {
    let world = World::new();
    intercept_append(&world, grant(&stranger(), "read"), "");
    let sent = Arc::new(Mutex::new(Vec::new()));
    let seen = sent.clone();
    world.proxy.on("POST", "/log", move |call| {
        seen.lock().unwrap().push(decode::<Entry>(&call.body).unwrap().peek().unwrap().class);
        Reply::Raw(Vec::new())
    });
    assert!(matches!(world.member.submit(note("Secret.")), Err(Error::Relay(_))));
    assert!(sent.lock().unwrap().iter().all(Class::is_revocation));
}

#[test]
fn a_grant_that_lands_late_or_after_a_race_costs_no_rotation() {
    let world = World::new();
    let (rival, race) = (world.agent("read"), Once::new());
    let (direct, memory) = (world.direct.clone(), world.memory(&rival));
    let first = forge(memory, (&rival.identity, rival.door()), &note("First."), |_| {});
    let room = rival.replica.access().room;
    world.proxy.on("POST", "/log", move |call| {
        race.call_once(|| _ = direct.append(&rival.identity, room, &first).unwrap());
        Reply::Body(call.forward())
    });
    assert_eq!(world.agent("read").door(), 3);

    let late = intercept_append(&world, grant(&stranger(), "read"), "");
    world.direct.append(&world.member.identity, room, &late).unwrap();
    intercept_append(&world, grant(&stranger(), "add"), "");
    world.member.add("plan", "Shared.");
    assert_eq!(epoch(&world.member), 0);
}
