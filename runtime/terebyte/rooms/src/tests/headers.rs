use super::*;
use crate::epoch::EpochSecret;

#[test]
fn any_flipped_bit_stops_a_reader() {
    let mut world = World::new();
    let reader = world.grant("read");
    world.save(MEMBER, "a", 1).unwrap();
    let entry = world.log.last().unwrap().clone();
    for index in 0..entry.header.len() + entry.body.len() {
        let mut flipped = entry.clone();
        *flipped.header.iter_mut().chain(&mut flipped.body).nth(index).unwrap() ^= 1 << (index % 8);
        assert!(matches!(world.feed(reader, &[flipped]), Err(Error::Fault(_))), "byte {index}");
    }
    world.feed(reader, &[entry]).unwrap();
}

#[test]
fn the_header_check_refuses_what_a_door_may_not_sign() {
    let mut world = World::new();
    let (reader, other) = (world.grant("read"), world.grant("read"));
    let length = world.relay.length;
    type Alteration = fn(&mut Header);
    let cases: [(Alteration, Fault); 10] = [
        (|header| header.class = Class::Change, Fault::NotAllowed),
        (|header| header.class = Class::Rules(2), Fault::NotAllowed),
        (|header| header.door = MEMBER, Fault::BadSignature),
        (|header| header.door = 99, Fault::NoSuchDoor),
        (|header| header.room = Hash::of(b"other"), Fault::WrongRoom),
        (|header| header.previous = Hash::of(b"fork"), Fault::BrokenChain),
        (|header| header.epoch = 1, Fault::WrongEpoch),
        (|header| header.version = PROTOCOL + 1, Fault::BadSignature),
        (|header| header.version = 1, Fault::WrongVersion),
        (|header| header.class = Class::Erase, Fault::NotAllowed),
    ];
    for (alter, fault) in cases {
        let entry = world.forge(reader, Class::Note, Some(&note("Hi.")), alter);
        assert_eq!(world.append(entry), Err(fault));
    }
    let borrowed =
        world.forge(reader, Class::Note, Some(&note("Hi.")), |header| header.door = other);
    assert_eq!(world.append(borrowed), Err(Fault::BadSignature));
    assert_eq!(world.relay.length, length);
}

#[test]
fn no_grant_carries_manage_or_change_without_read() {
    for allow in ["read manage", "change", "review"] {
        assert!(matches!(World::new().try_grant(allow, None), Err(Refusal::Invalid(_))), "{allow}");
    }
}

#[test]
fn after_a_revoke_the_old_keys_and_the_whole_log_open_nothing_new() {
    let mut world = World::new();
    let (revoked, kept) = (world.grant("read add change"), world.grant("read"));
    let late = world.forge(revoked, Class::Note, Some(&note("Hi.")), |_| {});
    let old = world.view(revoked).store.secret(&world.relay, 0).unwrap();
    world.submit(MEMBER, Draft::Revoke { doors: vec![revoked] }).unwrap();
    world.act(MEMBER, note("New plans.")).unwrap();

    let (identity, entry) = (&world.clients[&revoked].identity, world.log.last().unwrap());
    assert_eq!(old.body_key().open(&entry.body, entry.parts().unwrap().fields), None);
    let Class::Revoke { rotation, .. } = world.log[world.log.len() - 2].peek().unwrap().class
    else {
        panic!()
    };
    assert_eq!(rotation.wraps.iter().map(|(door, _)| *door).collect::<Vec<_>>(), [MEMBER, kept]);
    assert!(rotation.wraps.iter().all(|(_, wrap)| EpochSecret::unwrap(wrap, identity).is_none()));
    assert!(old.previous(&rotation.epoch).is_none());

    let mut header = late.peek().unwrap();
    (header.position, header.previous, header.epoch) = (world.relay.length, world.relay.head, 1);
    let rebased = Entry::sign(identity, encode(&header), late.body);
    assert_eq!(world.append(rebased), Err(Fault::NoSuchDoor));
    assert!(matches!(world.sync(revoked), Err(Error::Fault(Fault::MissingKey))));
    world.assert_readers_agree();
}

#[test]
fn an_expired_door_loses_the_key_at_rotation_and_regains_it_when_extended() {
    let mut world = World::new();
    let agent = world.try_grant("read", Some(START + MINUTE)).unwrap();
    world.now += 2 * MINUTE;
    assert_eq!(world.act(agent, note("Late.")), Err(Refusal::DoorExpired));
    assert!(world.relay.needs_rotation(world.now));
    world.submit(MEMBER, Draft::Revoke { doors: vec![] }).unwrap();
    assert!(!world.relay.needs_rotation(world.now));
    let backdated = world.forge(agent, Class::Note, None, |header| header.time = START);
    assert_eq!(world.append(backdated), Err(Fault::DoorExpired));

    world.act(MEMBER, note("While it was out.")).unwrap();
    world.submit(MEMBER, Draft::Extend { door: agent, until: None }).unwrap();
    world.act(agent, note("Back.")).unwrap();
    world.assert_readers_agree();
}

#[test]
fn a_secret_that_the_member_did_not_sign_for_is_never_used() {
    let mut world = World::new();
    let agent = world.grant("read");
    let (planted, epoch) = EpochSecret::generate(None);
    let client = world.clients.get_mut(&agent).unwrap();
    client.tables.clear();
    let bundle =
        KeyBundle { wrap: planted.wrap_for(&client.identity.public()), epochs: vec![epoch] };
    learn_keys(&mut client.tables, &client.identity, &bundle).unwrap();
    assert!(matches!(world.feed(agent, &world.log.clone()), Err(Error::Fault(Fault::MissingKey))));
}

#[test]
fn newer_rules_ask_for_an_upgrade() {
    let mut world = World::new();
    let raise = world.forge(MEMBER, Class::Rules(3), None, |_| {});
    assert!(matches!(world.feed(MEMBER, &[raise]), Err(Error::Fault(Fault::UpgradeNeeded(3)))));
}

#[test]
fn only_the_members_signature_makes_a_newer_format_ask_for_an_upgrade() {
    let mut world = World::new();
    let newer = world.forge(MEMBER, Class::Rules(3), None, |header| header.version = 3);
    let mut raised = world.log[0].clone();
    raised.header[0] = 3;
    let identity = Identity::new(&Seed::generate());
    let (room, member) = (world.relay.room, world.relay.member);
    let newcomer = Reader { identity: &identity, room, member, reads_bodies: true };
    for (entry, fault) in [(newer, Fault::UpgradeNeeded(3)), (raised, Fault::BadSignature)] {
        assert_eq!(world.relay.admit(&entry), Err(fault.clone()));
        let as_first = replay(&mut std::collections::BTreeMap::new(), &newcomer, &[entry]);
        assert!(matches!(as_first, Err(Error::Fault(found)) if found == fault));
    }
}

#[test]
fn a_request_is_signed_over_all_its_parts() {
    let (identity, body) = (Identity::new(&Seed::generate()), Hash::of(b"body"));
    let value = sign_request(&identity, "PUT", "/a", body, START);
    assert_eq!(
        verify_request(&value, "PUT", "/a", body, START + MINUTE),
        Ok(identity.public().signing)
    );
    assert_eq!(verify_request(&value, "GET", "/a", body, START), Err(Fault::BadSignature));
    assert_eq!(verify_request(&value, "PUT", "/b", body, START), Err(Fault::BadSignature));
    assert_eq!(verify_request(&value, "PUT", "/a", Hash::of(b""), START), Err(Fault::BadSignature));
    assert_eq!(
        verify_request(&value, "PUT", "/a", body, START + 3 * MINUTE),
        Err(Fault::ClockSkew)
    );
}

#[test]
fn an_expired_add_only_door_cannot_backdate_after_a_rotation() {
    let mut world = World::new();
    let agent = world.try_grant("add", Some(START + MINUTE)).unwrap();
    world.now += 2 * MINUTE;
    assert!(world.relay.needs_rotation(world.now));
    world.submit(MEMBER, Draft::Revoke { doors: vec![] }).unwrap();
    let backdated = world.forge(agent, Class::Add, None, |header| header.time = START);
    assert_eq!(world.append(backdated), Err(Fault::DoorExpired));

    world.submit(MEMBER, Draft::Extend { door: agent, until: None }).unwrap();
    world.save(agent, "a", 1).unwrap();
}

#[test]
fn a_note_whose_header_names_blobs_is_void() {
    let mut world = World::new();
    let agent = world.grant("read");
    let blobs = content(1).parts;
    let entry = world.forge(agent, Class::Note, Some(&note("Hi.")), |header| header.blobs = blobs);
    assert!(matches!(world.append(entry), Ok(EventKind::Void { .. })));
}
