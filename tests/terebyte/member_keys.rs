//! The lock, backups and recovery.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Finished, Process, Pty, json, run, wait_until};

use crate::fixture::{Computer, FULL, Relay, refused, succeeded};
use crate::member_files::tree;

const PASSPHRASE: &str = "correct horse battery";

pub fn with_input(computer: &Computer, arguments: &[&str], input: &str) -> Finished {
    let process = Process::spawn(&mut computer.member_command(arguments));
    process.send(input);
    process.finish()
}

pub fn with_passphrase(computer: &Computer, arguments: &[&str]) -> Finished {
    run(computer.member_command(arguments).env("TEREBYTE_PASSPHRASE", PASSPHRASE))
}

pub fn holds(computer: &Computer, secret: &str) -> bool {
    tree(&computer.state()).values().any(|bytes| String::from_utf8_lossy(bytes).contains(secret))
}

#[test]
fn a_lock_leaves_no_key_or_name_readable() {
    let computer = Computer::with_room("Planted room");
    computer.put("Planted room", "planted-name.txt", "text");
    let keys = computer.state().join("member.json");
    assert_eq!(fs::metadata(&keys).unwrap().permissions().mode() & 0o777, 0o600);
    let saved: serde_json::Value = serde_json::from_slice(&fs::read(keys).unwrap()).unwrap();
    let secrets = [saved["seed"].as_str().unwrap(), "planted-name"];
    assert!(holds(&computer, secrets[0]));

    assert!(refused(with_input(&computer, &["lock"], "short\n")).contains("at least 8"));
    succeeded(with_input(&computer, &["lock"], &format!("\u{feff}{PASSPHRASE}\r\n")));
    assert!(computer.member_refused(&["rooms"]).contains("locked"));
    succeeded(with_passphrase(&computer, &["put", "Planted room", "outgoing", "planted-name-2"]));
    assert!(!secrets.iter().any(|secret| holds(&computer, secret)));
    assert!(!holds(&computer, "Planted room"));

    assert!(refused(with_input(&computer, &["unlock"], "wrong\n")).contains("not the passphrase"));
    succeeded(with_input(&computer, &["unlock"], PASSPHRASE));
    assert_eq!(computer.get("Planted room", "planted-name-2"), "text");
}

#[test]
fn a_locked_cache_is_unreadable_while_commands_share_it_and_after_a_kill() {
    let computer = Computer::with_room("Planted room");
    succeeded(with_passphrase(&computer, &["lock"]));
    let mut put = computer.member_command(&["put", "Planted room", "-", "never-ends"]);
    let put = Process::spawn(put.env("TEREBYTE_PASSPHRASE", PASSPHRASE));
    let log = computer.state().join("member.db-wal");
    wait_until("the cache to open", || log.exists());
    succeeded(with_passphrase(&computer, &["note", "Planted room", "Planted note"]));
    assert!(fs::metadata(&log).unwrap().len() > 0 && !holds(&computer, "Planted"));
    drop(put);
    assert!(!holds(&computer, "Planted"));
    assert!(
        succeeded(with_passphrase(&computer, &["board", "Planted room"])).contains("Planted note")
    );
}

#[test]
fn a_first_create_on_a_terminal_sets_a_passphrase_unless_it_is_declined_in_words() {
    let computer = Computer::new();
    let terminal = Pty::spawn(&mut computer.member_command(&["create", "Notes"]), 200, 40);
    let answer = |terminal: &Pty, after: &str, prompt: &str, typed: &str| {
        wait_until(prompt, || {
            let screen = terminal.screen();
            screen.split_once(after).is_some_and(|(_, rest)| rest.contains(prompt))
        });
        terminal.send(format!("{typed}\r"));
    };
    answer(&terminal, "Choose a passphrase", "New passphrase", "");
    answer(&terminal, "New passphrase", "Type yes", "");
    answer(&terminal, "Type yes", "New passphrase", "short");
    answer(&terminal, "too short", "New passphrase", PASSPHRASE);
    answer(&terminal, "too short", "Once more", PASSPHRASE);
    terminal.wait_for_text("These are your recovery words");
    assert!(computer.member_refused(&["rooms"]).contains("locked"));
    let words = succeeded(with_passphrase(&computer, &["words"]));

    let terminal = Pty::spawn(&mut computer.member_command(&["recover"]), 200, 40);
    answer(&terminal, "Recovery words", "hidden", words.trim());
    answer(&terminal, "Choose a passphrase", "New passphrase", "");
    answer(&terminal, "New passphrase", "Type yes", "yes");
    terminal.wait_for_text("Restored your keys and 1 room");
    computer.member(&["files", "Notes"]);
}

#[test]
fn a_terminal_is_asked_for_the_passphrase_and_agents_work_on() {
    let computer = Computer::with_room("Notes");
    let agent = computer.agent("Claude", "Notes", FULL);
    succeeded(with_passphrase(&computer, &["lock"]));
    agent.call("files_write", json!({"path": "by-agent.txt", "text": "a"})).ok();

    let terminal = Pty::spawn(&mut computer.member_command(&["files", "Notes"]), 100, 24);
    terminal.wait_for_text("Passphrase:");
    terminal.send(format!("{PASSPHRASE}\r"));
    terminal.wait_for_text("by-agent.txt");
}

#[test]
fn the_words_alone_restore_the_rooms_that_a_relay_lists() {
    let relay = Relay::start();
    let [first, second, stranger] = [(); 3].map(|()| Computer::on(&relay.url));
    first.member(&["create", "R"]);
    first.put("R", "a.txt", "kept");
    let words = first.member(&["words"]);

    refused(with_input(&second, &["recover"], words.split_once(' ').unwrap().1));
    assert!(second.member_refused(&["rooms"]).contains("no member"));
    succeeded(with_input(&second, &["recover"], &words.to_uppercase().replace(' ', "\r\n")));
    assert_eq!(second.get("R", "a.txt"), "kept");

    stranger.member(&["create", "Own"]);
    assert!(refused(with_input(&stranger, &["recover"], &words)).contains("another member"));
    stranger.member(&["files", "Own"]);
}

#[test]
fn the_words_replace_a_lost_passphrase() {
    let computer = Computer::with_room("R");
    let words = computer.member(&["words"]);
    succeeded(with_passphrase(&computer, &["lock"]));
    succeeded(with_input(&computer, &["recover"], &words));
    computer.member(&["files", "R"]);
}

#[test]
fn a_backup_is_sealed_and_a_wrong_or_damaged_one_restores_nothing() {
    let (first, stranger) = (Computer::with_room("Planted room"), Computer::with_room("Own"));
    first.put("Planted room", "planted.txt", "planted text");
    first.member(&["backup", "saved"]);
    assert!(first.member_refused(&["backup", "saved"]).contains("--force"));
    let whole = fs::read(first.home.path().join("saved")).unwrap();
    assert!(!String::from_utf8_lossy(&whole).to_lowercase().contains("planted"));

    let (words, others_words) = (first.member(&["words"]), stranger.member(&["words"]));
    let mut flipped = whole.clone();
    flipped[whole.len() - 20] ^= 1;
    let second = Computer::new();
    for (bytes, words, cause) in [
        (&whole[..whole.len() - 1], &words, "damaged"),
        (&flipped[..], &words, "damaged"),
        (&b"a shopping list"[..], &words, "not a terebyte backup"),
        (&b"terebyte backup 2\n"[..], &words, "newer"),
        (&whole[..], &others_words, "other recovery words"),
    ] {
        second.home.write("saved", bytes);
        let why = refused(with_input(&second, &["recover", "saved"], words));
        assert!(why.contains(cause), "{why}");
        assert!(second.member_refused(&["rooms"]).contains("no member"));
    }
    succeeded(with_input(&second, &["recover", "saved"], &words));
    assert_eq!(second.get("Planted room", "planted.txt"), "planted text");
}

#[test]
fn a_backup_joins_the_rooms_that_were_made_since_and_names_its_open_doors() {
    let (first, second) = (Computer::with_room("Old"), Computer::new());
    first.put("Old", "large.txt", "kept".repeat(20_000));
    first.admit(&first, "Claude", "Old", FULL);
    first.member(&["backup", "saved"]);
    second.home.write("saved", fs::read(first.home.path().join("saved")).unwrap());
    let words = first.member(&["words"]);
    succeeded(with_input(&second, &["recover"], &words));
    second.member(&["create", "New"]);
    second.put("New", "a.txt", "new");

    let said = succeeded(with_input(&second, &["recover", "saved"], &words));
    assert!(said.contains("2 rooms") && said.contains("“Old” is open to Claude"), "{said}");
    assert_eq!(second.get("Old", "large.txt").len(), 80_000);
    assert_eq!(second.get("New", "a.txt"), "new");

    second.put("Old", "later.txt", "later");
    let said = succeeded(with_input(&second, &["recover", "saved"], &words));
    assert!(said.contains("already had 1 room"), "{said}");
    assert_eq!(second.get("Old", "later.txt"), "later");
}

#[test]
fn only_a_local_room_with_files_that_no_backup_holds_needs_one() {
    let (relay, computer) = (Relay::start(), Computer::with_room("A"));
    computer.member(&["create", "Remote", "--relay", &relay.url]);
    computer.put("Remote", "a.txt", "a");
    let in_need = || {
        let rooms = computer.member_json(&["rooms"])["rooms"].take();
        let rooms = rooms.as_array().unwrap().iter().filter(|room| room["needs_backup"] == true);
        rooms.map(|room| room["name"].clone()).collect::<Vec<_>>()
    };
    assert!(in_need().is_empty());
    computer.put("A", "a.txt", "a");
    assert_eq!(in_need(), ["A"]);
    computer.member(&["backup", "saved"]);
    computer.member(&["create", "B"]);
    for room in ["A", "B"] {
        computer.put(room, "b.txt", "b");
    }
    assert_eq!(in_need(), ["B"]);
}
