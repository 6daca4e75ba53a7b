//! A member whose relay is down, has moved, or has lost its newest entries.

use std::fs;

use specsmith_testing::{json, run};

use crate::calls::assert_says;
use crate::fixture::{Computer, FULL, Relay, refused, succeeded};
use crate::member_files::tree;
use crate::member_keys::{with_input, with_passphrase};

/// Snapshots the relay, and returns a function that restores it to this state.
fn checkpoint(relay: Relay) -> (Relay, impl FnOnce(Relay) -> Relay) {
    let mut earlier = Default::default();
    let relay = relay.restart(|home| earlier = tree(home.path()));
    let rewind = |relay: Relay| {
        relay.restart(|home| {
            fs::remove_dir_all(home.path().join(".terebyte")).unwrap();
            earlier.into_iter().for_each(|(path, bytes)| drop(home.write(path, bytes)));
        })
    };
    (relay, rewind)
}

#[test]
fn a_relay_that_is_behind_is_reported_even_under_a_lock_and_the_rest_is_salvaged() {
    let relay = Relay::start();
    let computer = Computer::on(&relay.url);
    computer.member(&["create", "R"]);
    computer.put("R", "safe.txt", "safe");
    computer.put("R", "changed.txt", "old");
    let (relay, rewind) = checkpoint(relay);
    // Too large for the cache, which could otherwise stand in for the relay.
    computer.put("R", "changed.txt", "new".repeat(50_000));
    succeeded(with_passphrase(&computer, &["lock"]));
    succeeded(with_passphrase(&computer, &["put", "R", "outgoing", "gone.txt"]));
    let _relay = rewind(relay);

    let why = refused(with_passphrase(&computer, &["files", "R"]));
    assert!(why.contains("member salvage"), "{why}");
    succeeded(with_passphrase(&computer, &["unlock"]));
    let salvaged = computer.member_json(&["salvage", "R", "New"]);
    assert_eq!(salvaged["older"], json!(["changed.txt"]));
    assert_eq!(salvaged["lost"], json!(["gone.txt"]));
    assert_eq!(computer.get("New", "safe.txt"), "safe");
    assert_eq!(computer.get("New", "changed.txt"), "old");
}

#[test]
fn salvage_copies_what_this_computer_never_saw() {
    let relay = Relay::start();
    let computer = Computer::on(&relay.url);
    computer.member(&["create", "R"]);
    computer.member(&["pin", "R", "Be brief."]);
    let agent = computer.agent("Claude", "R", FULL);
    agent.call("files_write", json!({"path": "unseen.txt", "text": "before"})).ok();
    computer.member(&["salvage", "R", "Whole"]);
    assert_eq!(computer.get("Whole", "unseen.txt"), "before");
    drop(agent);

    let (relay, rewind) = checkpoint(relay);
    computer.put("R", "both.txt", "the member's");
    computer.put("R", "plans", "a file");
    let _relay = rewind(relay);
    let agent = computer.client("Claude");
    for path in ["both.txt", "after.txt", "plans/a.txt"] {
        agent.call("files_write", json!({"path": path, "text": "the agent's"})).ok();
    }
    let salvaged = computer.member_json(&["salvage", "R", "New"]);
    assert_eq!((&salvaged["copied"], &salvaged["forked"]), (&json!(5), &json!(["both.txt"])));
    for path in ["both.txt", "after.txt", "Saved after the restore/plans/a.txt"] {
        assert_eq!(computer.get("New", path), "the agent's");
    }
    assert_eq!(computer.member(&["get", "New", "both.txt", "--version", "1"]), "the member's");
    assert_eq!(computer.member_json(&["board", "New"])["rules"][0]["text"], "Be brief.");
}

#[test]
fn doors_that_a_restore_opened_again_are_closed_when_the_member_next_looks() {
    let relay = Relay::start();
    let computer = Computer::on(&relay.url);
    computer.member(&["create", "R"]);
    for name in ["Revoked", "Shortened", "Trusted"] {
        computer.admit(&computer, name, "R", FULL);
    }
    let (relay, rewind) = checkpoint(relay);
    computer.member(&["revoke", "Revoked", "--room", "R"]);
    computer.member(&["extend", "Shortened", "--room", "R", "--until", "1h"]);
    let _relay = rewind(relay);

    for _and_again in 0..2 {
        assert_eq!(computer.member_json(&["rooms"])["rooms"][0]["can_salvage"], true);
    }
    let list = |name| run(&mut computer.command(&["files", "list", "--agent", name]));
    assert_says(&refused(list("Revoked")), &["revoked"]);
    assert_says(&refused(list("Shortened")), &["revoked"]);
    succeeded(list("Trusted"));
}

#[test]
fn a_second_computer_finds_rooms_that_were_made_later() {
    let relay = Relay::start();
    let (first, second) = (Computer::on(&relay.url), Computer::new());
    first.member(&["create", "A"]);
    succeeded(with_input(&second, &["recover", "--relay", &relay.url], &first.member(&["words"])));
    first.member(&["create", "B"]);
    assert_eq!(second.member_json(&["rooms"])["rooms"][1]["name"], "B");
    first.member(&["create", "C"]);
    second.put("C", "a.txt", "by name");
    assert_eq!(first.get("C", "a.txt"), "by name");
}

#[test]
fn a_named_relay_is_used_and_remembered_only_if_it_has_a_room_that_is_gone() {
    let (old, stranger, computer) = (Relay::start(), Relay::start(), Computer::new());
    computer.member(&["create", "R", "--relay", &old.url]);
    computer.put("R", "plan.md", "plan");
    let pairing = crate::fixture::Pairing::start(
        &mut computer.command(&["pair", "--name", "Claude", "--relay", &old.url]),
    );
    computer.member(&[&["grant", &pairing.code, "--room", "R"], FULL].concat());
    succeeded(pairing.process.finish());
    computer.member(&["note", "R", "Still at the old one", "--relay", &stranger.url]);

    drop(old.process);
    let why = computer.member_refused(&["note", "R", "Lost", "--relay", &stranger.url]);
    assert_says(&why, &["Cannot reach the relay", &old.url]);
    let new = Relay::start_in(old.home, "127.0.0.1:0");
    for flags in [&["--relay", &new.url][..], &[]] {
        computer.member(&[&["note", "R", "Moved"], flags].concat());
        let read = succeeded(run(computer.command(&["files", "read", "plan.md"]).args(flags)));
        assert!(read.starts_with("plan"), "{read}");
    }
    assert_eq!(computer.member_json(&["rooms"])["rooms"][0]["relay"], *new.url);
}

#[test]
fn listings_are_marked_as_last_seen_while_the_relay_is_down_and_changes_are_refused() {
    let relay = Relay::start();
    let computer = Computer::on(&relay.url);
    computer.member(&["create", "R"]);
    computer.put("R", "plan.md", "plan");
    assert!(computer.member_json(&["files", "R"])["offline"].is_null());
    drop(relay);
    assert_eq!(computer.member_json(&["files", "R"])["entries"][0]["path"], "plan.md");
    for listing in ["files", "doors", "board", "activity", "reviews", "history"] {
        let words = [listing, "R", "plan.md"];
        let listed = computer.member_json(&words[..if listing == "history" { 3 } else { 2 }]);
        assert_says(listed["offline"].as_str().unwrap(), &["last saw", "Cannot reach the relay"]);
    }
    let terminal =
        specsmith_testing::Pty::spawn(&mut computer.member_command(&["files", "R"]), 80, 24);
    terminal.wait_for_text("plan.md");
    terminal.wait_for_text("last saw");
    assert_says(&computer.member_refused(&["delete", "R", "plan.md"]), &["Cannot reach"]);
}
