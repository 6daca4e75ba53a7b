//! Doors, reviews and undo, with real agents.

use std::path::Path;

use specsmith_testing::{Process, json, wait_until};

use crate::fixture::{Computer, FULL, REVIEWED, Relay, edit, succeeded};
use crate::member_files::tree;

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

fn newest_change(computer: &Computer, room: &str, by: &str) -> String {
    computer.member_json(&["activity", room, "--by", by])["changes"][0]["change"].to_string()
}

fn first_review(computer: &Computer, room: &str) -> String {
    computer.member_json(&["reviews", room])["reviews"][0]["id"].to_string()
}

#[test]
fn the_whole_journey_needs_no_settings() {
    let (first, second) = (Computer::new(), Computer::new());
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../spec/docs");
    let words = first.member_json(&["create", "Docs"])["recovery_words"].clone();
    first.member(&["put", "Docs", docs.to_str().unwrap()]);
    let (page, claude, codex) = (
        "docs/architecture.md",
        first.agent("Claude", "Docs", FULL),
        first.agent("Codex", "Docs", REVIEWED),
    );
    let (title, row) = ("# Architecture", "| A row |");
    let original = format!("{title}\n\nThe parts:\n\n{row}\n");
    first.put("Docs", page, &original);

    edit(&codex, page, row, "| Codex was here |");
    edit(&claude, page, title, "# Claude was here");
    let by_claude = original.replace(title, "# Claude was here");
    assert_eq!(first.get("Docs", page), by_claude);
    let approved = first.member_json(&["approve", "Docs", &first_review(&first, "Docs")]);
    assert_eq!(approved["outcome"], "merged");
    assert_eq!(first.get("Docs", page), by_claude.replace(row, "| Codex was here |"));

    first.member(&["undo", "Docs", &newest_change(&first, "Docs", "Claude")]);
    let by_codex = original.replace(row, "| Codex was here |");
    assert_eq!(first.get("Docs", page), by_codex);
    first.member(&["revoke", "Claude", "--room", "Docs"]);
    claude.call("files_write", json!({"path": "late.txt", "text": "late"})).refused();
    codex.call("files_list", json!({})).ok();

    let backup = second.home.path().join("rooms.backup");
    first.member(&["backup", backup.to_str().unwrap()]);
    drop((claude, codex, first));
    let recover = Process::spawn(&mut second.member_command(&["recover", "rooms.backup"]));
    recover.send_line(words.as_str().unwrap());
    succeeded(recover.finish());
    second.member(&["get", "Docs", "docs", "restored"]);
    let mut restored = tree(&second.home.path().join("restored"));
    assert_eq!(restored.remove(Path::new("architecture.md")).unwrap(), by_codex.as_bytes());
    assert!(restored.keys().eq(tree(&docs).keys()));
    assert_eq!(second.member_json(&["doors", "Docs"])["doors"][0]["name"], "Codex");
    second.put("Docs", "after.txt", "still writable");
}

#[test]
fn an_undo_that_overlaps_shows_what_it_would_lose() {
    let computer = Computer::with_room("R");
    computer.put("R", "poem.txt", POEM);
    let agent = computer.agent("Claude", "R", FULL);
    edit(&agent, "poem.txt", "two", "deux");
    let change = newest_change(&computer, "R", "Claude");
    edit(&agent, "poem.txt", "deux", "zwei");

    let why = computer.member_refused(&["undo", "R", &change]);
    assert!(why.contains("-zwei") && why.contains("--force"), "{why}");
    assert_eq!(computer.get("R", "poem.txt"), POEM.replace("two", "zwei"));
    computer.member(&["undo", "R", &change, "--force"]);
    assert_eq!(computer.get("R", "poem.txt"), POEM);
}

#[test]
fn every_file_where_a_forced_undo_would_lose_work_is_listed() {
    let computer = Computer::with_room("R");
    let put_all = |text: &str| {
        for name in ["a", "b", "c"] {
            computer.home.write(format!("poems/{name}"), text);
        }
        computer.member(&["put", "R", "poems"]);
    };
    put_all(POEM);
    put_all(&POEM.replace("two", "deux"));
    let change = computer.member_json(&["activity", "R"])["changes"][0]["change"].to_string();
    let agent = computer.agent("Claude", "R", FULL);
    edit(&agent, "poems/a", "deux", "zwei");
    edit(&agent, "poems/b", "seven", "sept");
    edit(&agent, "poems/c", "deux", "dos");

    let page = |offset| {
        computer.member_json(&["overlaps", "R", &change, "--limit", "1", "--offset", offset])
    };
    let (first, second) = (page("0"), page("1"));
    assert_eq!((&first["files"][0]["path"], &first["next"]), (&json!("poems/a"), &json!(1)));
    assert_eq!((&second["files"][0]["path"], &second["next"]), (&json!("poems/c"), &json!(null)));
    assert!(second["files"][0]["lost"]["diff"].as_str().unwrap().contains("-dos\n+two\n"));
    assert_eq!(page("9")["files"], json!([]));
}

#[test]
fn a_review_that_conflicts_goes_back_to_its_author() {
    let computer = Computer::with_room("R");
    computer.put("R", "poem.txt", POEM);
    let agent = computer.agent("Codex", "R", REVIEWED);
    edit(&agent, "poem.txt", "two", "deux");
    computer.put("R", "poem.txt", POEM.replace("two", "zwei"));

    let verdict = computer.member_json(&["approve", "R", &first_review(&computer, "R")]);
    assert_eq!(verdict["outcome"], "conflict");
    assert_eq!(computer.get("R", "poem.txt"), POEM.replace("two", "zwei"));
    assert_eq!(computer.member_json(&["reviews", "R"])["reviews"], json!([]));
    wait_until("the verdict", || agent.call("rooms_list", json!({})).text().contains("poem.txt"));
}

#[test]
fn a_save_that_the_member_has_not_read_is_not_approved() {
    let computer = Computer::with_room("R");
    computer.put("R", "poem.txt", POEM);
    let agent = computer.agent("Codex", "R", REVIEWED);
    edit(&agent, "poem.txt", "two", "deux");
    let read = computer.member_json(&["reviews", "R"])["reviews"][0].take();
    edit(&agent, "poem.txt", "six", "unread");
    let (id, revision) = (read["id"].to_string(), read["revision"].to_string());
    computer.member_refused(&["approve", "R", &id, "--revision", &revision]);
    assert_eq!(computer.get("R", "poem.txt"), POEM);
}

#[test]
fn two_agents_with_one_name_are_told_apart() {
    let relay = Relay::start();
    let [member, here, there] = [(); 3].map(|()| Computer::on(&relay.url));
    member.member(&["create", "R"]);
    let doors = [&here, &there].map(|agent| member.admit(agent, "Claude", "R", FULL));
    let [first, second] = doors.each_ref().map(|door| door["fingerprint"].as_str().unwrap());
    assert_ne!(first, second);

    let why = member.member_refused(&["revoke", "claude", "--room", "R"]);
    assert!(why.contains(first) && why.contains(second), "{why}");
    member.member(&["revoke", first, "--room", "R"]);
    here.client("Claude").call("files_list", json!({})).refused();
    there.client("Claude").call("files_list", json!({})).ok();
}

#[test]
fn pairing_again_replaces_the_older_door_and_both_sides_show_the_fingerprint() {
    let computer = Computer::with_room("R");
    computer.admit(&computer, "Claude", "R", FULL);
    let pairing = computer.start_pairing("Claude");
    let terms = ["--room", "R", "--allow", "read", "--until", "never"];
    let granted = computer.member(&[&["grant", &pairing.code.to_lowercase()][..], &terms].concat());
    let doors = computer.member_json(&["doors", "R"])["doors"].take();
    assert_eq!((doors[0]["allow"].clone(), doors.as_array().unwrap().len()), (json!(["read"]), 1));

    let fingerprint = doors[0]["fingerprint"].as_str().unwrap();
    let paired = succeeded(pairing.process.finish());
    assert!(granted.contains(fingerprint) && paired.contains(fingerprint), "{granted}{paired}");
}

#[test]
fn an_expired_door_rotates_the_key_and_can_still_be_extended() {
    let computer = Computer::with_room("R");
    let agent = computer.agent("Claude", "R", FULL);
    computer.member(&["extend", "Claude", "--room", "R", "--until", "3s"]);
    wait_until("the key to change", || computer.member(&["activity", "R"]).contains("room's key"));
    assert_eq!(computer.member_json(&["doors", "R"])["doors"][0]["state"], "expired");
    computer.put("R", "later.txt", "written meanwhile");
    agent.call("files_write", json!({"path": "a.txt", "text": "a"})).refused();

    computer.member(&["extend", "Claude", "--room", "R", "--until", "1h"]);
    let read = || agent.call("files_read", json!({"path": "later.txt"}));
    wait_until("the door to open", || read().text().starts_with("written meanwhile"));
}

#[test]
fn an_agents_activity_covers_its_earlier_doors_and_a_doors_number_only_that_door() {
    let computer = Computer::with_room("R");
    let mut doors = Vec::new();
    for path in ["first.md", "second.md"] {
        doors.push(computer.admit(&computer, "Claude", "R", FULL)["door"].to_string());
        computer.client("Claude").call("files_write", json!({"path": path, "text": "x"})).ok();
    }
    let paths = |flags: &[&str]| {
        let listed = computer.member_json(&[&["activity", "R", "--by"], flags].concat());
        listed["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["path"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(paths(&["Claude"]), ["second.md", "first.md"]);
    assert_eq!(paths(&["Claude", "--offset", "1"]), ["first.md"]);
    assert_eq!(paths(&[&doors[0]]), ["first.md"]);
}
