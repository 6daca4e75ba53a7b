//! Killing a locked member's commands, each of which unseals the cache and seals it again.

use std::fs::File;
use std::process::Command;

use specsmith_testing::run;

use super::harness::{Clients, Ledger, Storm, Words, names_in};

use crate::fixture::{Computer, succeeded};
use crate::member_files::tree;

/// Too long to turn up in sealed bytes by chance.
const ROOM: &str = "Planted room";

pub fn with_passphrase(computer: &Computer, words: &[&str]) -> Command {
    let mut command = computer.command(words);
    command.env("TEREBYTE_PASSPHRASE", "correct horse battery");
    command
}

#[test]
fn kills_lose_no_room_and_leave_nothing_readable() {
    let computer = Computer::with_room(ROOM);
    succeeded(run(&mut with_passphrase(&computer, &["member", "lock"])));
    let (ledger, commands) =
        (Ledger::default(), Clients::new(Words { unknown: &[], refused: &[] }));
    let create =
        |name: &str| commands.run(&mut with_passphrase(&computer, &["member", "create", name]));
    // Most of a command's time goes to the passphrase, before it touches any file.
    let is_unsealing_or_later =
        || File::open(computer.state().join("member.db.lock")).unwrap().try_lock().is_err();
    Storm {
        product: "terebyte",
        ledger: &ledger,
        writers: vec![Box::new(|| drop(ledger.write(create)))],
        faults: &[("kill a locked command", &|| is_unsealing_or_later() && commands.kill_one())],
    }
    .run_one_round_in(4);

    let rooms = succeeded(run(&mut with_passphrase(&computer, &["member", "rooms", "--json"])));
    assert!(!rooms.contains("problem"), "{rooms}");
    ledger.check(&names_in(&rooms));
    assert_nothing_readable(&computer);
}

#[test]
fn the_drafts_of_a_killed_command_do_not_outlast_the_next() {
    let computer = Computer::with_room(ROOM);
    computer.home.write(".terebyte/.member.json.draft", ROOM);
    succeeded(run(&mut with_passphrase(&computer, &["member", "lock"])));
    computer.home.write(".terebyte/.member.db.draftA1b2C3", ROOM);
    succeeded(run(&mut with_passphrase(&computer, &["member", "rooms"])));
    assert_nothing_readable(&computer);
}

#[track_caller]
fn assert_nothing_readable(computer: &Computer) {
    succeeded(run(&mut computer.command(&["stop"])));
    for (file, bytes) in tree(&computer.state()) {
        assert!(!String::from_utf8_lossy(&bytes).contains(ROOM), "{file:?} is readable");
    }
}
