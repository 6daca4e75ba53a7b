//! Signatures that are verified together.

use super::*;

/// Replays `log` from its start, as a new reader with the member's keys would.
fn replay_together(world: &World, log: &[Entry], verified: &Verified) -> Result<()> {
    let (identity, Ledger { room, member, .. }) = (&world.clients[&MEMBER].identity, &world.relay);
    let reader = Reader { identity, room: *room, member: *member, reads_bodies: true };
    replay_verified(&mut Memory::new(), &reader, log, verified).map(drop)
}

#[test]
fn a_batch_vouches_for_good_entries_and_for_none_beside_a_bad_one() {
    let mut world = World::new();
    let door = world.grant("read");
    for author in [door, MEMBER, door] {
        world.act(author, note("Hello.")).unwrap();
    }
    let verify =
        |log: &[Entry]| Verified::of(&Signers::new(&world.relay.member, None).attribute(log));
    let (mut log, keys) = (world.log.clone(), world.relay.doors[&door].keys);
    assert!(verify(&log).has(log[4].hash(), &keys));
    replay_together(&world, &log, &verify(&log)).unwrap();

    let last = log[4].header.len() - 20;
    log[4].header[last] ^= 1;
    assert!(!verify(&log).has(log[2].hash(), &keys));
    let outcome = replay_together(&world, &log, &verify(&log));
    assert!(matches!(outcome, Err(Error::Fault(Fault::BadSignature))));
}

#[test]
fn a_verdict_under_another_key_does_not_count() {
    let mut world = World::new();
    let door = world.grant("read");
    let forged = world.forge(door, Class::Member, Some(&note("Hello.")), |it| it.door = MEMBER);
    let (keys, log) = (world.relay.doors[&door].keys, [world.log.clone(), vec![forged]].concat());
    let verified = Verified::of(&Signers::new(&keys, None).attribute(&log[2..]));
    assert!(verified.has(log[2].hash(), &keys));
    let outcome = replay_together(&world, &log, &verified);
    assert!(matches!(outcome, Err(Error::Fault(Fault::BadSignature))));
}
