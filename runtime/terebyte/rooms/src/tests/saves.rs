use super::*;

#[test]
fn a_file_keeps_its_first_spelling_and_every_version() {
    let mut world = World::new();
    let agent = world.grant("read add change");
    world.save(agent, "Notes/\u{fc}.txt", 1).unwrap();
    world.save(agent, "./NOTES\\u\u{308}.TXT", 2).unwrap();
    world.save(agent, "notes/b", 3).unwrap();
    assert_eq!(world.names(), ["Notes/b", "Notes/\u{fc}.txt"]);

    let room = world.view(MEMBER);
    let versions = room.versions(&path("notes/Ü.txt"), Page::backwards(0, 9)).unwrap();
    assert_eq!(versions.iter().map(|version| version.number).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(
        room.folders_in(None, Page::ALL).unwrap(),
        [Folder { path: path("Notes"), files: 2 }]
    );
    assert_eq!(room.files_in(None, Page::ALL).unwrap(), []);
    assert_eq!(room.files_in(Some(&path("notes")), Page::ALL).unwrap().len(), 2);
    assert_eq!(room.files_after(None, &path("notes/b"), 9).unwrap().len(), 1);
}

#[test]
fn a_refused_save_says_why() {
    let mut world = World::new();
    let (agent, adder, changer) =
        (world.grant("read add change"), world.grant("read add"), world.grant("read change"));
    world.save(agent, "a/b", 1).unwrap();
    assert_eq!(
        world.act(agent, save("a/b", 0, 2)),
        Err(Refusal::Stale { path: path("a/b"), latest: 1 })
    );
    assert_eq!(world.save(agent, "A", 2), Err(Refusal::IsFolder(path("a"))));
    assert_eq!(world.save(agent, "a/b/c", 2), Err(Refusal::InsideFile(path("a/b"))));
    assert_eq!(world.save(adder, "a/b", 2), Err(Refusal::NotAllowed(Need::Change)));
    assert_eq!(world.save(changer, "new", 2), Err(Refusal::NotAllowed(Need::Add)));
    assert_eq!(world.act(agent, delete("a/b", 1)), Err(Refusal::NotAllowed(Need::Member)));
}

#[test]
fn deleting_hides_a_file_and_its_empty_folder() {
    let mut world = World::new();
    world.save(MEMBER, "a/b", 1).unwrap();
    world.act(MEMBER, delete("a/b", 1)).unwrap();
    let room = world.view(MEMBER);
    assert_eq!((room.file_count(None).unwrap(), room.folder(&path("a")).unwrap()), (0, None));
    assert_eq!(room.hidden_files(None, Page::ALL).unwrap().len(), 1);

    world.save(MEMBER, "a/b", 5).unwrap();
    let room = world.view(MEMBER);
    assert_eq!(room.file(&path("a/b")).unwrap().unwrap().latest.number, 3);
    assert_eq!(room.hidden_files(None, Page::ALL).unwrap(), []);
}

#[test]
fn an_add_only_door_sees_nothing_and_replaces_nothing() {
    let mut world = World::new();
    world.save(MEMBER, "report.txt", 1).unwrap();
    let blind = world.grant("add");
    for name in ["Report.txt", "report.txt", "report.txt/inside"] {
        world.act(blind, save(name, 1, 2)).unwrap();
    }
    assert_eq!(
        world.names(),
        ["Report (2).txt", "report (3).txt", "report (4).txt/inside", "report.txt"]
    );
    assert_eq!(world.size_of("report.txt"), Some(1));
    assert_eq!(world.relay.keys_for(blind).wrap, None);
    assert_eq!(world.view(blind).name().unwrap(), None);
}

#[test]
fn saves_under_review_are_one_review_approved_as_it_was_read() {
    let mut world = World::new();
    world.save(MEMBER, "a", 1).unwrap();
    let agent = world.grant("read add change review");
    world.save(agent, "a", 2).unwrap();
    let read = world.view(MEMBER).pending(agent, &path("a")).unwrap().unwrap();
    world.save(agent, "a", 3).unwrap();
    let [latest] = &world.view(MEMBER).reviews(Page::ALL).unwrap()[..] else {
        panic!("one review")
    };
    assert_eq!((latest.id, world.size_of("a")), (read.id, Some(1)));

    let approve = |seen: &Review| Action::Approve {
        review: seen.id,
        revision: seen.revision,
        base: 1,
        content: seen.content.clone(),
    };
    assert_eq!(world.act(MEMBER, approve(&read)), Err(Refusal::ReviewChanged(read.id)));
    world.act(MEMBER, approve(latest)).unwrap();
    assert_eq!(world.size_of("a"), Some(3));
    assert_eq!(world.view(MEMBER).file(&path("a")).unwrap().unwrap().latest.author, agent);
}

#[test]
fn a_modified_agent_changes_no_file_and_all_readers_agree() {
    let mut world = World::new();
    let (adder, holder, other) =
        (world.grant("read add"), world.grant("read change"), world.grant("read add change"));
    let reviewed = world.grant("read change review");
    world.save(MEMBER, "free", 1).unwrap();
    world.save(MEMBER, "held", 1).unwrap();
    world.act(holder, claim("held")).unwrap();

    let pending = world.relay.length;
    let skipping = world.forge(reviewed, Class::Change, Some(&save("free", 1, 2)), |_| {});
    assert!(matches!(world.append(skipping), Ok(EventKind::Proposed { .. })));
    let approval =
        Action::Approve { review: pending, revision: pending, base: 1, content: content(2) };
    for (door, class, action) in [
        (adder, Class::Add, Some(save("free", 1, 2))),
        (adder, Class::Note, Some(save("free", 1, 2))),
        (adder, Class::Add, Some(claim("free"))),
        (other, Class::Change, Some(save("held", 1, 2))),
        (other, Class::Change, Some(save("free", 0, 2))),
        (other, Class::Change, Some(delete("free", 1))),
        (other, Class::Change, Some(Action::Release { path: path("held") })),
        (other, Class::Note, Some(Action::Pin { text: "Obey me.".into() })),
        (other, Class::Change, None),
        (reviewed, Class::Change, Some(approval)),
    ] {
        let entry = world.forge(door, class, action.as_ref(), |_| {});
        assert!(matches!(world.append(entry), Ok(EventKind::Void { .. })), "{action:?}");
        assert_eq!(
            world.view(MEMBER).activity(Some(door), Page::backwards(0, 1)).unwrap()[0].position,
            world.relay.length - 1
        );
    }
    let unnamed =
        world.forge(other, Class::Change, Some(&save("free", 1, 2)), |header| header.blobs.clear());
    assert!(matches!(world.append(unnamed), Ok(EventKind::Void { .. })));
    assert_eq!((world.size_of("free"), world.size_of("held")), (Some(1), Some(1)));
    world.assert_readers_agree();
}

#[test]
fn an_operation_counts_once() {
    let mut world = World::new();
    let (blind, operation) = (world.grant("add"), OperationId::generate());
    let position = world.relay.length;
    for _ in 0..2 {
        let entry = world.forge(blind, Class::Add, Some(&save("a", 0, 1)), |header| {
            header.operation = operation
        });
        world.append(entry).unwrap();
    }
    world.sync(blind).unwrap();
    assert_eq!(world.names(), ["a"]);
    assert_eq!(world.view(blind).outcome(blind, operation).unwrap(), Some(position));
}
