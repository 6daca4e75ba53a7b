//! Keys that were swapped, withheld or out of date.

use terebyte_core::Error;
use terebyte_rooms::{Class, KeyBundle};

use super::entries::{altered, door_in};
use super::world::*;

const MISSING_KEY: &str = "the key for part of the room's history is missing";

/// A room in its third epoch, and a reader that has yet to fetch anything.
fn room_and_newcomer() -> (World, Party) {
    let world = World::new();
    for name in ["first", "second"] {
        world.member.add(name, "Secret.");
        world.member.revoke(&[]);
    }
    let agent = world.agent("read add");
    (world, agent)
}

#[track_caller]
fn assert_useless(world: &World, agent: &Party, bundles: impl IntoIterator<Item = KeyBundle>) {
    for bundle in bundles {
        world.proxy.serve_keys(bundle);
        agent.assert_sync_fails(MISSING_KEY);
        assert!(matches!(agent.replica.read(|_| Ok(())), Err(Error::NotFetched)));
    }
    world.proxy.pass_through();
    assert_eq!(agent.read("first"), b"Secret.");
}

#[test]
fn a_key_wrapped_by_someone_else_is_not_used() {
    let (world, agent) = room_and_newcomer();
    let own = world.keys(&agent);
    let planted = world.admit(&world.room_of(stranger()), agent.identity.clone(), "read");
    let planted = world.keys(&planted);
    let bundles = [
        KeyBundle { wrap: planted.wrap.clone(), epochs: own.epochs.clone() },
        KeyBundle {
            wrap: planted.wrap.clone(),
            epochs: [own.epochs, planted.epochs.clone()].concat(),
        },
        planted,
        world.keys(&world.member),
    ];
    assert_useless(&world, &agent, bundles);
}

#[test]
fn an_omitted_or_substituted_epoch_is_noticed() {
    let (world, agent) = room_and_newcomer();
    let own = world.keys(&agent);
    let bundles = (0..3).flat_map(|epoch| {
        let (mut omitted, mut substituted) = (own.clone(), own.clone());
        omitted.epochs.remove(epoch);
        substituted.epochs[epoch].public = stranger().public().sealing;
        [omitted, substituted]
    });
    assert_useless(&world, &agent, bundles.chain([KeyBundle::default()]));
}

#[test]
fn the_keys_of_an_earlier_door_do_not_pass_for_the_new_ones() {
    let (world, earlier) = room_and_newcomer();
    let old = world.keys(&earlier);
    world.member.revoke(&[&earlier]);
    let agent = world.admit(&world.member, earlier.identity.clone(), "read");
    assert_useless(&world, &agent, [old]);
}

#[test]
fn an_older_format_is_refused() {
    let (world, agent) = room_and_newcomer();
    for (version, words) in [(0, "the bytes are malformed"), (1, "a signature does not match")] {
        world.proxy.alter_pages(move |page| {
            page.entries[0] = altered(&page.entries[0], |header| header.version = version);
        });
        agent.assert_sync_fails(words);
    }
}

#[test]
fn a_substituted_public_key_is_refused_in_every_kind_of_entry() {
    let world = World::new();
    // An add-only door would seal its next file to the epoch's key.
    let agent = world.agent("add");
    world.member.revoke(&[]);
    let (log, planted) = (world.log(&world.member), stranger().public());
    for position in 0..3 {
        let mut log = log[..=position.max(1)].to_vec();
        log[position] = altered(&log[position], |header| match &mut header.class {
            Class::Create { member, .. } => member.sealing = planted.sealing,
            Class::Revoke { rotation, .. } => rotation.epoch.public = planted.sealing,
            _ => door_in(header).keys = planted,
        });
        world.serve_tail(&agent, log);
        agent.assert_sync_fails("a signature does not match");
    }
}

#[test]
fn a_whole_room_under_other_keys_does_not_pass_for_this_one() {
    let world = World::new();
    let agent = world.agent("read");
    let planted = world.admit(&world.room_of(stranger()), agent.identity.clone(), "read");
    world.serve_tail(&agent, world.log(&planted));
    agent.assert_sync_fails("an entry belongs to another room");
}
