use super::*;

pub fn moving(pairs: &[(&str, &str)]) -> Action {
    let files = pairs.iter().map(|(from, to)| Move { from: path(from), to: path(to) }).collect();
    Action::Move { files, undoes: None }
}

/// The number and size of each version.
pub fn history(world: &World, name: &str) -> Vec<(u64, Option<u64>)> {
    let versions = world.view(MEMBER).versions(&path(name), Page::ALL).unwrap().into_iter();
    versions.map(|version| (version.number, version.content.map(|content| content.size))).collect()
}

#[test]
fn a_file_takes_its_versions_along_and_no_path_repeats_its_newest_number() {
    let mut world = World::new();
    let agent = world.grant("read change");
    for (name, size) in [("Drafts/a", 1), ("Drafts/a", 2), ("b", 3)] {
        world.save(MEMBER, name, size).unwrap();
    }
    world.act(agent, moving(&[("drafts/A", "Final/a")])).unwrap();
    assert_eq!(world.names(), ["b", "Final/a"]);
    assert_eq!(history(&world, "Final/a"), [(1, Some(1)), (2, Some(2)), (3, Some(2))]);
    assert_eq!(world.view(MEMBER).folder(&path("Drafts")).unwrap(), None);
    assert_eq!(world.log.last().unwrap().peek().unwrap().blobs, []);

    world.act(agent, moving(&[("b", "Drafts/a")])).unwrap();
    assert_eq!(history(&world, "Drafts/a"), [(1, Some(3)), (4, Some(3))]);
    world.save(MEMBER, "b", 4).unwrap();
    assert_eq!(history(&world, "b"), [(3, Some(4))]);
    let room = world.view(MEMBER);
    assert_eq!(room.version_before(&path("Drafts/a"), 4).unwrap().unwrap().number, 1);
    assert_eq!(room.follow(&path("Drafts/a"), 2).unwrap(), Some(path("Final/a")));
    assert_eq!(room.follow(&path("b"), 4).unwrap(), Some(path("Drafts/a")));
    world.assert_readers_agree();
}

#[test]
fn a_move_replaces_nothing_and_is_all_or_none() {
    let mut world = World::new();
    let agent = world.grant("read change");
    for name in ["a", "b", "dir/c", "gone"] {
        world.save(MEMBER, name, 1).unwrap();
    }
    world.act(MEMBER, delete("gone", 1)).unwrap();
    for (pairs, refusal) in [
        (&[("a", "B")][..], Refusal::Taken(path("b"))),
        (&[("a", "a")], Refusal::Taken(path("a"))),
        (&[("a", "gone")], Refusal::TakenByDeleted(path("gone"))),
        (&[("a", "dir")], Refusal::IsFolder(path("dir"))),
        (&[("a", "b/a")], Refusal::InsideFile(path("b"))),
        (&[("a", "x"), ("b", "x")], Refusal::Taken(path("x"))),
        (&[("a", "x"), ("a", "y")], Refusal::NoSuchFile(path("a"))),
        (&[("gone", "x")], Refusal::NoSuchFile(path("gone"))),
    ] {
        assert_eq!(world.act(agent, moving(pairs)), Err(refusal.clone()));
        let forged = world.forge(agent, Class::Change, Some(&moving(pairs)), |_| {});
        assert_eq!(world.append(forged), Ok(EventKind::Void { reason: refusal.to_string() }));
        assert_eq!(world.names(), ["a", "b", "dir/c"]);
    }
    world.act(agent, moving(&[("a", "b"), ("b", "a"), ("dir/c", "DIR/c")])).unwrap();
    assert_eq!(world.names(), ["a", "b", "DIR/c"]);
}

#[test]
fn only_an_unreviewed_door_with_change_moves_and_only_the_member_renames() {
    let mut world = World::new();
    world.save(MEMBER, "a", 1).unwrap();
    let rename = Action::Rename { name: "Mine".into(), undoes: None };
    let files = vec![Move { from: path("a"), to: path("b") }];
    for (allow, class, action) in [
        ("read add", Class::Add, moving(&[("a", "b")])),
        ("read", Class::Note, moving(&[("a", "b")])),
        ("add", Class::Add, moving(&[("a", "b")])),
        ("read change review", Class::Change, moving(&[("a", "b")])),
        ("read change", Class::Change, Action::Move { files, undoes: Some(1) }),
        ("read change", Class::Change, rename.clone()),
    ] {
        let door = world.grant(allow);
        assert!(world.act(door, action.clone()).is_err(), "{allow}");
        let forged = world.forge(door, class, Some(&action), |_| {});
        assert!(matches!(world.append(forged), Ok(EventKind::Void { .. })), "{allow}");
    }
    assert_eq!(world.names(), ["a"]);
    assert_eq!(world.view(MEMBER).name().unwrap().unwrap(), "Plans");
    world.act(MEMBER, rename).unwrap();
    assert_eq!(world.view(MEMBER).name().unwrap().unwrap(), "Mine");
    world.assert_readers_agree();
}

#[test]
fn claims_stop_an_agents_move_and_follow_the_members_as_reviews_do() {
    let mut world = World::new();
    let [holder, other] = [(); 2].map(|()| world.grant("read change"));
    let reviewed = world.grant("read change review");
    world.save(MEMBER, "a", 1).unwrap();
    world.save(MEMBER, "b", 1).unwrap();
    world.save(reviewed, "a", 2).unwrap();
    world.act(holder, claim("a")).unwrap();
    world.act(holder, claim("new")).unwrap();
    for pair in [("a", "x"), ("b", "new")] {
        assert!(matches!(world.act(other, moving(&[pair])), Err(Refusal::Held(_))), "{pair:?}");
    }
    let request = world.relay.length;
    world.act(other, Action::Request { path: path("a"), why: String::new(), urgency: 1 }).unwrap();

    world.act(MEMBER, moving(&[("a", "c")])).unwrap();
    let room = world.view(MEMBER);
    assert_eq!(room.claim(&path("a"), START).unwrap(), None);
    assert_eq!(room.claim(&path("c"), START).unwrap().unwrap().holder, holder);
    assert_eq!(room.pending(reviewed, &path("a")).unwrap(), None);
    assert_eq!(room.pending(reviewed, &path("c")).unwrap().unwrap().path, path("c"));
    let answer = Action::Answer { request, answer: Answer::Through, note: String::new() };
    world.act(holder, answer).unwrap();
    assert!(matches!(world.act(other, moving(&[("c", "x")])), Err(Refusal::Held(_))));
}

#[test]
fn in_a_room_of_version_1_the_new_entries_count_only_after_the_member_upgrades_it() {
    let mut world = World::at_version(1);
    let agent = world.grant("read change");
    world.save(MEMBER, "a", 1).unwrap();
    let action = moving(&[("a", "b")]);
    assert_eq!(world.act(agent, action.clone()), Err(Refusal::OldRoom));
    let forged = world.forge(agent, Class::Change, Some(&action), |_| {});
    assert!(matches!(world.append(forged), Ok(EventKind::Void { .. })));
    let forged = world.forge(agent, Class::Change, Some(&action), |header| header.version = 2);
    assert_eq!(world.append(forged), Err(Fault::WrongVersion));
    let forged = world.forge(MEMBER, Class::Erase, None, |_| {});
    assert_eq!(world.append(forged), Err(Fault::WrongVersion));

    assert_eq!(world.submit(MEMBER, Draft::Upgrade), Ok(EventKind::Upgraded { protocol: 2 }));
    world.act(agent, action).unwrap();
    assert_eq!(world.names(), ["b"]);
    world.assert_readers_agree();
}
