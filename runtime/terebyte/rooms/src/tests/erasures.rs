use super::moves::{history, moving};
use super::*;

fn erase(name: &str, keep_from: Option<u64>) -> Action {
    Action::Erase { files: vec![Erasure { path: path(name), keep_from }] }
}

fn blobs_of_last_entry(world: &World) -> Vec<BlobId> {
    world.log.last().unwrap().peek().unwrap().blobs
}

#[test]
fn a_purge_leaves_no_record_that_holds_a_version_or_a_pending_review() {
    let mut world = World::new();
    let reviewed = world.grant("read change review");
    world.save(MEMBER, "kept", 9).unwrap();
    let (kept, mut secret) = (blobs_of_last_entry(&world), Vec::new());
    for door in [MEMBER, MEMBER, reviewed] {
        world.save(door, "old/keys", 5).unwrap();
        secret.extend(blobs_of_last_entry(&world));
    }
    world.act(MEMBER, moving(&[("old/keys", "dir/keys")])).unwrap();
    assert_eq!(world.view(MEMBER).blobs_in_use().unwrap().len(), 4);

    let files = vec![Erased { path: path("dir/keys"), versions: 4, is_purged: true }];
    assert_eq!(world.act(MEMBER, erase("DIR/keys", None)), Ok(EventKind::Erased { files }));
    let room = world.view(MEMBER);
    assert_eq!(Vec::from_iter(room.blobs_in_use().unwrap()), kept);
    assert_eq!((room.file_count(None).unwrap(), room.folder(&path("dir")).unwrap()), (1, None));
    assert_eq!(room.follow(&path("old/keys"), 3).unwrap(), None);
    for row in world.clients[&MEMBER].tables.values() {
        assert!(!row.windows(32).any(|bytes| secret.iter().any(|blob| blob.0 == bytes)));
    }
    world.save(MEMBER, "dir/keys", 1).unwrap();
    assert_eq!(history(&world, "dir/keys"), [(5, Some(1))]);
    world.assert_readers_agree();
}

#[test]
fn pruning_keeps_the_newest_version_and_the_base_of_a_review() {
    let mut world = World::new();
    let reviewed = world.grant("read change review");
    for (door, size) in [(MEMBER, 1), (MEMBER, 2), (reviewed, 9), (MEMBER, 3)] {
        world.save(door, "a", size).unwrap();
    }
    for keep_from in [3, 4] {
        assert!(matches!(world.act(MEMBER, erase("a", Some(keep_from))), Err(Refusal::Invalid(_))));
    }
    world.act(MEMBER, erase("a", Some(2))).unwrap();
    world.act(MEMBER, moving(&[("a", "b")])).unwrap();
    assert_eq!(history(&world, "b"), [(2, Some(2)), (3, Some(3)), (4, Some(3))]);
    let room = world.view(MEMBER);
    assert_eq!(["a", "b"].map(|name| room.oldest_kept(&path(name)).unwrap()), [None, Some(2)]);
}

#[test]
fn no_agent_erases_or_frees() {
    let mut world = World::new();
    let agent = world.grant("read add change");
    world.save(MEMBER, "a", 1).unwrap();
    let free = Draft::Free { blobs: blobs_of_last_entry(&world) };
    assert_eq!(world.submit(agent, free), Err(Refusal::NotAllowed(Need::Member)));
    let forged = world.forge(agent, Class::Erase, Some(&erase("a", None)), |_| {});
    assert_eq!(world.append(forged), Err(Fault::NotAllowed));
    let forged = world.forge(agent, Class::Change, Some(&erase("a", None)), |_| {});
    assert!(matches!(world.append(forged), Ok(EventKind::Void { .. })));
    assert_eq!(world.names(), ["a"]);
}

#[test]
fn an_order_to_destroy_holds_for_one_member_and_one_room() {
    let [member, other] = [(); 2].map(|()| Identity::new(&Seed::generate()));
    let (room, key) = (Hash::of(b"room"), member.public().signing);
    assert_eq!(Destruction::sign(&member, room).verify(&key, room), Ok(()));
    for order in [Destruction::sign(&other, room), Destruction::sign(&member, Hash::of(b"other"))] {
        assert_eq!(order.verify(&key, room), Err(Fault::BadSignature));
    }
    assert_eq!(Destruction(Vec::new()).verify(&key, room), Err(Fault::Malformed));
}
