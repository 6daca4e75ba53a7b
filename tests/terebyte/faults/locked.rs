//! Killing a locked member's commands.

use std::process::Command;

use specsmith_testing::run;

use super::harness::{Clients, Ledger, Storm, Words, names_in};

use crate::fixture::{Computer, succeeded};
use crate::member_files::tree;

/// Long enough that it cannot appear in encrypted bytes by chance.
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
    let has_opened_the_cache = || computer.state().join("member.db-wal").exists();
    Storm {
        product: "terebyte",
        ledger: &ledger,
        writers: vec![Box::new(|| drop(ledger.write(create)))],
        faults: &[("kill a locked command", &|| has_opened_the_cache() && commands.kill_one())],
    }
    .run_one_round_in(4);
    assert_nothing_readable(&computer);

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
    assert_nothing_readable(&computer);
}

#[track_caller]
fn assert_nothing_readable(computer: &Computer) {
    succeeded(run(&mut computer.command(&["stop"])));
    for (file, bytes) in tree(&computer.state()) {
        assert!(!String::from_utf8_lossy(&bytes).contains(ROOM), "{file:?} is readable");
    }
}
