//! The lock, backups, recovery, and a relay that has lost its newest entries.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use specsmith_testing::{Finished, Process, Pty, json, run, wait_until};

use crate::fixture::{Computer, FULL, Relay, refused, succeeded};
use crate::member_files::tree;

const PASSPHRASE: &str = "correct horse battery";

fn with_input(computer: &Computer, arguments: &[&str], input: &str) -> Finished {
    let process = Process::spawn(&mut computer.member_command(arguments));
    process.send(input);
    process.finish()
}

fn with_passphrase(computer: &Computer, arguments: &[&str]) -> Finished {
    run(computer.member_command(arguments).env("TEREBYTE_PASSPHRASE", PASSPHRASE))
}

fn holds(computer: &Computer, secret: &str) -> bool {
    tree(&computer.state()).values().any(|bytes| String::from_utf8_lossy(bytes).contains(secret))
}

/// Gives the way to put the relay back as it is now.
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
fn a_lock_leaves_no_key_or_name_readable() {
    let computer = Computer::with_room("Planted room");
    computer.put("Planted room", "planted-name.txt", "text");
    let keys = computer.state().join("member.json");
    assert_eq!(fs::metadata(&keys).unwrap().permissions().mode() & 0o777, 0o600);
    let saved: serde_json::Value = serde_json::from_slice(&fs::read(keys).unwrap()).unwrap();
    let secrets = [saved["seed"].as_str().unwrap(), "planted-name"];
    assert!(secrets.iter().all(|secret| holds(&computer, secret)));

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
fn a_command_that_is_killed_under_a_lock_is_cleared_up_by_the_next() {
    let computer = Computer::with_room("Planted room");
    succeeded(with_passphrase(&computer, &["lock"]));
    let mut put = computer.member_command(&["put", "Planted room", "-", "never-ends"]);
    let put = Process::spawn(put.env("TEREBYTE_PASSPHRASE", PASSPHRASE));
    wait_until("the cache to open", || computer.state().join("member.db-wal").exists());
    succeeded(with_passphrase(&computer, &["rooms"]));
    drop(put);
    assert!(holds(&computer, "Planted room"));
    succeeded(with_passphrase(&computer, &["files", "Planted room"]));
    assert!(!holds(&computer, "Planted room"));
}

#[test]
fn a_lock_says_so_while_another_program_keeps_the_cache_readable() {
    let computer = Computer::with_room("Planted room");
    let other_program = terebyte_core::Cache::open(&computer.state().join("member.db")).unwrap();
    assert!(refused(with_passphrase(&computer, &["lock"])).contains("is still readable"));
    drop(other_program);
    assert!(succeeded(with_passphrase(&computer, &["rooms"])).contains("Planted room"));
    assert!(!holds(&computer, "Planted room"));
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
fn a_relay_that_is_behind_is_told_even_under_a_lock_and_the_rest_is_salvaged() {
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
