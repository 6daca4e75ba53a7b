//! `purge`, `prune` and `destroy`: what leaves the relay's disk and each reader's cache.

use std::fs;
use std::path::Path;

use specsmith_testing::{Pty, json, run};

use crate::calls::{ROOM, ok, one_agent, write};
use crate::fixture::{Computer, FULL, REVIEWED, Relay, edit, refused, succeeded};
use crate::member_files::tree;
use crate::member_keys::with_input;

/// Text that differs all through, so that no two versions share a part.
pub fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

/// What the first room takes on its relay.
pub fn size(member: &Computer) -> u64 {
    member.member_json(&["rooms"])["rooms"][0]["size"].as_u64().unwrap()
}

fn bytes_in(folder: &Path) -> usize {
    tree(folder).values().map(Vec::len).sum()
}

fn holds(folder: &Path, wanted: &[u8]) -> bool {
    tree(folder).values().any(|bytes| bytes.windows(wanted.len()).any(|some| some == wanted))
}

/// A piece of each sealed blob that an agent's cache holds.
fn cached_parts(agent: &Computer) -> Vec<Vec<u8>> {
    let cache =
        specsmith_sqlite::rusqlite::Connection::open(agent.state().join("agent.db")).unwrap();
    let mut query = cache.prepare("SELECT substr(bytes, 1, 32) FROM parts").unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn versions(member: &Computer, path: &str) -> Vec<u64> {
    let history = member.member_json(&["history", ROOM, path]);
    history["versions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["version"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_purge_leaves_the_bytes_neither_on_the_relays_disk_nor_in_a_readers_cache() {
    let relay = Relay::start();
    let (member, agent) = (Computer::on(&relay.url), Computer::on(&relay.url));
    member.member(&["create", ROOM]);
    member.admit(&agent, "Ada", ROOM, FULL);
    let ada = agent.client("Ada");
    for text in ["password: swordfish\n".to_owned(), noise(20_000)] {
        member.put(ROOM, "keys.txt", text);
        ok(&ada, "files_read", json!({"path": "keys.txt"}));
    }
    ok(&ada, "files_search", json!({"pattern": "swordfish"}));
    let sealed = cached_parts(&agent);
    assert!(sealed.len() == 2 && sealed.iter().all(|part| holds(relay.home.path(), part)));
    member.put(ROOM, "keys.txt", noise(3_000_000));
    member.put(ROOM, "plan.md", "plan");

    let purged = member.member_json(&["purge", ROOM, "keys.txt", "--yes"]);
    assert!(purged["versions"] == 3 && purged["freed"].as_u64() > Some(3_000_000), "{purged}");
    assert!(size(&member) < 20_000 && bytes_in(relay.home.path()) < 300_000);
    let said = ada.call("files_read", json!({"path": "keys.txt", "version": 1})).refused();
    assert!(
        said.text().contains("was purged") && said.text().contains("The member purged keys.txt")
    );
    for part in &sealed {
        assert!(!holds(relay.home.path(), part) && !holds(&agent.state(), part));
    }
    assert!(!holds(&agent.state(), b"swordfish"));
    let again = ada.call("files_write", json!({"path": "keys.txt", "text": "swordfish"})).refused();
    assert!(again.text().contains("was purged"), "{}", again.text());
    assert_eq!(ok(&ada, "files_read", json!({"path": "plan.md"})), "plan");
}

#[test]
fn a_purge_takes_deleted_files_and_saves_that_wait_or_were_sent_back() {
    let member = Computer::with_room(ROOM);
    let ada = member.agent("Ada", ROOM, REVIEWED);
    write(&ada, "Secret/rejected.txt", &noise(100_000));
    member.member(&["reject", ROOM, "2"]);
    write(&ada, "Secret/waiting.txt", &noise(100_001));
    write(&ada, "other.txt", "kept");
    member.put(ROOM, "Secret/deleted.txt", noise(100_002));
    member.member(&["delete", ROOM, "Secret"]);
    member.member(&["purge", ROOM, "secret", "--yes"]);
    assert!(size(&member) < 20_000);
    assert_eq!(member.member_json(&["files", ROOM, "--deleted"])["entries"], json!([]));
    let waiting = member.member_json(&["reviews", ROOM])["reviews"].take();
    assert_eq!(waiting.as_array().unwrap().len(), 1);
    member.member(&["approve", ROOM, &waiting[0]["id"].to_string()]);
    assert_eq!(member.get(ROOM, "other.txt"), "kept");
}

#[test]
fn a_purge_says_where_a_moved_file_is_and_which_copy_keeps_its_bytes() {
    let (member, ada) = one_agent(FULL);
    member.home.write("Work/a.bin", "first");
    let sync = || member.member(&["sync", ROOM, "Work"]);
    sync();
    edit(&ada, "Work/a.bin", "first", "the agent's");
    member.home.write("Work/a.bin", "mine");
    sync();
    member.member(&["move", ROOM, "Work/a.bin", "b.bin"]);
    let said = member.member_refused(&["purge", ROOM, "Work/a.bin", "--yes"]);
    assert!(said.contains("Nothing was purged. “Work/a.bin” was moved to “b.bin”."), "{said}");
    let said = member.member(&["purge", ROOM, "b.bin", "--yes"]);
    assert!(said.contains("A copy stays in “Work/a (conflicted copy).bin”"), "{said}");
    assert_eq!(member.get(ROOM, "Work/a (conflicted copy).bin"), "the agent's");
}

#[test]
fn pruning_keeps_what_is_asked_and_what_needs_an_erased_version_is_refused() {
    let (member, ada) = one_agent(FULL);
    member.put(ROOM, "a.txt", "read long ago");
    ok(&ada, "files_read", json!({"path": "a.txt"}));
    (1..=3).for_each(|number| member.put(ROOM, "a.txt", noise(100_000 + number)));
    let change = member.member_json(&["activity", ROOM])["changes"][0]["change"].to_string();
    member.put(ROOM, "gone.txt", "deleted");
    member.member(&["delete", ROOM, "gone.txt"]);

    assert_eq!(member.member_json(&["prune", ROOM, "--older-than", "1h"])["versions"], 0);
    assert_eq!(member.member_json(&["prune", ROOM, "--keep", "2", "--yes"])["versions"], 2);
    assert_eq!(versions(&member, "a.txt"), [4, 3]);
    member.member(&["prune", ROOM, "a.txt", "--yes"]);
    assert!(size(&member) < 140_000);
    for words in [
        &["undo", ROOM, &change][..],
        &["undo", ROOM, &change, "--force"],
        &["compare", ROOM, "a.txt"],
        &["restore", ROOM, "a.txt", "--version", "3"],
        &["get", ROOM, "a.txt", "--version", "1"],
    ] {
        assert!(member.member_refused(words).contains("was erased"), "{words:?}");
    }
    let stale = ada.call("files_write", json!({"path": "a.txt", "text": "new"})).refused();
    assert!(stale.text().contains("files_read"), "{}", stale.text());
    assert!(!ok(&ada, "files_history", json!({"path": "a.txt"})).contains("not listed"));
    assert_eq!(member.get(ROOM, "a.txt"), noise(100_003));

    member.member(&["restore", ROOM, "gone.txt"]);
    member.member(&["delete", ROOM, "gone.txt"]);
    member.member(&["prune", ROOM, "--deleted", "--yes"]);
    assert_eq!(member.member_json(&["files", ROOM, "--deleted"])["entries"], json!([]));
}

#[test]
fn nothing_is_erased_without_a_yes_or_after_a_change_that_the_member_has_not_seen() {
    let (member, ada) = one_agent(FULL);
    edit(&ada, "plan.md", "one", "1");
    for words in [&["purge", ROOM, "plan.md"][..], &["prune", ROOM], &["destroy", ROOM]] {
        let said = refused(with_input(&member, words, "yes\n"));
        assert!(said.contains("cannot take back") && said.contains("add --yes"), "{said}");
        member.member(&[words, &["--dry-run", "--yes"]].concat());
    }
    let answer = |typed: &str, meanwhile: &dyn Fn(), outcome: &str| {
        let terminal = Pty::spawn(&mut member.member_command(&["purge", ROOM, "plan.md"]), 400, 20);
        terminal.wait_for_text("Type yes");
        meanwhile();
        terminal.send(format!("{typed}\r"));
        terminal.wait_for_text(outcome);
    };
    answer("y", &|| (), "Nothing was erased.");
    answer("yes", &|| drop(edit(&ada, "plan.md", "two", "2")), "changed since you were asked");
    assert_eq!(versions(&member, "plan.md"), [3, 2, 1]);
    answer("yes", &|| (), "Purged “plan.md” (3 versions).");
}

#[test]
fn a_destroyed_room_leaves_the_relay_and_every_computer_and_stays_gone() {
    let relay = Relay::start();
    let [member, laptop, agent] = [(); 3].map(|()| Computer::on(&relay.url));
    for room in ["Doomed", "Kept"] {
        member.member(&["create", room]);
    }
    member.put("Doomed", "planted-name.txt", noise(2_000_000));
    member.put("Kept", "a.txt", "a");
    member.admit(&agent, "Ada", "Doomed", FULL);
    succeeded(with_input(&laptop, &["recover"], &member.member(&["words"])));
    let ada = agent.client("Ada");
    ok(&ada, "files_list", json!({}));
    assert!(holds(&agent.state(), b"planted-name"));

    member.member(&["destroy", "doomed", "--yes"]);
    assert!(bytes_in(relay.home.path()) < 300_000);
    assert!(ada.call("files_list", json!({})).refused().text().contains("destroyed this room"));
    assert!(!holds(&agent.state(), b"planted-name"));
    for computer in [&member, &laptop] {
        let rooms = computer.member_json(&["rooms"])["rooms"].take();
        assert!(rooms[0]["name"] == "Kept" && rooms[1].is_null(), "{rooms}");
    }
    member.member(&["create", "Doomed"]);
    assert_eq!(member.get("Kept", "a.txt"), "a");
}

#[test]
fn a_backup_holds_nothing_erased_and_does_not_bring_a_destroyed_room_back() {
    let member = Computer::with_room(ROOM);
    member.put(ROOM, "big.txt", noise(1_000_000));
    member.member(&["purge", ROOM, "big.txt", "--yes"]);
    member.put(ROOM, "a.txt", noise(300_000));
    member.member(&["backup", "backup"]);
    assert!(fs::metadata(member.home.path().join("backup")).unwrap().len() < 600_000);
    member.member(&["destroy", ROOM, "--yes"]);
    let said = succeeded(with_input(&member, &["recover", "backup"], &member.member(&["words"])));
    assert!(said.contains("has been destroyed"), "{said}");
    assert_eq!(member.member_json(&["rooms"])["rooms"], json!([]));
    assert!(bytes_in(&member.state().join("relay")) < 250_000);
}

#[test]
fn a_full_room_can_erase_and_then_save_again() {
    let home = specsmith_testing::Home::new();
    let mut command = home.command(crate::fixture::TEREBYTE);
    command.args([
        "relay",
        "--listen",
        "127.0.0.1:0",
        "--token",
        "open-sesame",
        "--room-quota",
        "1",
    ]);
    let relay = specsmith_testing::Process::spawn(&mut command);
    let url = relay.read_line().rsplit(' ').next().unwrap().to_owned();
    let home = specsmith_testing::Home::new().env("TEREBYTE_RELAY", url);
    let member = Computer { home: home.env("TEREBYTE_RELAY_TOKEN", "open-sesame") };
    member.member(&["create", ROOM]);
    member.put(ROOM, "a.txt", noise(900_000));
    let note = || run(&mut member.member_command(&["note", ROOM, &noise(4000)]));
    while note().code == Some(0) {}
    assert_eq!(member.member_json(&["rooms"])["rooms"][0]["quota"], 1 << 20);
    member.member(&["purge", ROOM, "a.txt", "--yes"]);
    member.put(ROOM, "b.txt", noise(700_000));
}
