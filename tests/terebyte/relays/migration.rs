//! Moving a relay from SQLite to PostgreSQL and S3.

use std::fs;

use specsmith_testing::{Value, json, run};

use super::shared::{EmptyStore, bucket_keys};
use crate::fixture::{Computer, FULL, refused, succeeded};

#[test]
#[ignore = "needs PostgreSQL and S3"]
fn rooms_move_whole_even_after_a_failed_try_and_the_old_store_takes_no_more() {
    let member = Computer::with_room("First");
    member.put("First", "plan.md", "one\n");
    member.put("First", "plan.md", "two\n");
    // More rows than one transaction takes.
    (0..600).for_each(|n| _ = member.home.write(format!("many/{n}.txt"), format!("{n}\n")));
    member.member(&["put", "First", "many"]);
    drop(member.agent("Ada", "First", FULL));
    drop(member.agent("Bob", "First", FULL));
    member.member(&["revoke", "Bob", "--room", "First"]);
    member.member(&["create", "Second"]);
    let large: String = (0..100_000).map(|n| format!("{n}\n")).collect();
    member.put("Second", "large.txt", &large);
    member.member(&["create", "Gone"]);
    member.member(&["destroy", "Gone", "--yes"]);
    let rooms_before = member.member_json(&["rooms"]);

    let store = EmptyStore::new();
    let migrate =
        || run(member.command(&["relay", "--migrate"]).args(store.flags()).envs(bucket_keys()));
    assert!(refused(migrate()).contains("terebyte stop"));
    succeeded(run(&mut member.command(&["stop"])));

    let only_entry =
        |folder| fs::read_dir(folder).unwrap().next().map(|entry| entry.unwrap().path());
    let folders = fs::read_dir(member.state().join("relay/blobs")).unwrap();
    let object = folders.filter_map(|room| only_entry(room.unwrap().path())).next().unwrap();
    let bytes = fs::read(&object).unwrap();
    fs::write(&object, "damaged").unwrap();
    let stopped = refused(migrate());
    assert!(
        stopped.contains("Copied room 1 of 2") && stopped.contains("missing or damaged"),
        "{stopped}"
    );
    fs::write(&object, bytes).unwrap();
    assert!(succeeded(migrate()).contains("bucket: 2."));
    assert!(refused(migrate()).contains("holds no rooms"));
    member.member_refused(&["note", "First", "This would be lost."]);

    let relay = store.start_relay();
    let moved = |words: &[&str]| run(member.command(words).env("TEREBYTE_RELAY", &relay.url));
    assert_eq!(succeeded(moved(&["member", "get", "Second", "large.txt"])), large);
    assert_eq!(succeeded(moved(&["member", "get", "First", "plan.md", "--version", "1"])), "one\n");
    assert_eq!(succeeded(moved(&["member", "get", "First", "many/599.txt"])), "599\n");
    let sizes = |rooms: Value| json!([rooms["rooms"][0]["size"], rooms["rooms"][1]["size"]]);
    let rooms_after = succeeded(moved(&["member", "rooms", "--json"])).parse().unwrap();
    assert!(rooms_before["rooms"][1]["size"].as_u64() > Some(500_000), "{rooms_before}");
    assert_eq!(sizes(rooms_after), sizes(rooms_before));
    succeeded(moved(&["--agent", "Ada", "files", "edit", "plan.md", "two", "three"]));
    assert_eq!(member.get("First", "plan.md"), "three\n");
    refused(moved(&["--agent", "Bob", "files", "read", "plan.md"]));
}
