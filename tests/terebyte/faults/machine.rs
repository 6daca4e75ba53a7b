//! A full disk, and a clock that jumps.

use specsmith_testing::json;

use super::harness::{Clients, Clock, DISK_IS_FULL, Disk, Ledger, Words, kill_daemon};
use super::kills::{UNKNOWN, put, saved_files};
use crate::calls::{ROOM, assert_says, ok, read, refusal, write};
use crate::fixture::{Computer, FULL, Relay};

const WORDS: Words = Words { unknown: UNKNOWN, refused: DISK_IS_FULL };

#[test]
#[ignore = "needs tests/faults/run"]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    // On a shared disk the member's cache would fail first, so also test with only the relay's
    // store on the full disk.
    for folder in [".terebyte", ".terebyte/relay"] {
        let (computer, ledger) = (Computer::new(), Ledger::default());
        let folder = computer.home.path().join(folder);
        std::fs::create_dir_all(folder.parent().unwrap()).unwrap();
        let disk = Disk::under(&folder);
        computer.member(&["create", ROOM]);
        let put = |name: &str| put(&computer, &Clients::new(WORDS), name);
        disk.run_out(&ledger, put, || kill_daemon(&computer.state().join("relay")));
        ledger.check(&saved_files(&computer));
        drop(computer);
    }
}

#[test]
#[ignore = "needs tests/faults/run"]
fn a_jump_of_every_clock_ends_doors_and_claims_and_freezes_nothing() {
    let (clock, mut computer) = (Clock::new(), Computer::new());
    clock.govern(&mut computer.home);
    computer.member(&["create", ROOM]);
    let ada = computer.agent("Ada", ROOM, FULL);
    let [bob, cy] = ["Bob", "Cy"].map(|name| {
        computer.agent(name, ROOM, &["--allow", "read,add,change", "--until", "never"])
    });
    let edit = |old, new| json!({"path": "a", "old_text": old, "new_text": new});
    write(&ada, "a", "now");
    ok(&ada, "claim_open", json!({"path": "a"}));
    assert_says(&refusal(&bob, "files_edit", edit("now", "held")), &["Ada"]);

    clock.set_hours_ahead(20_000);
    assert_says(&refusal(&ada, "files_read", json!({"path": "a"})), &["expired"]);
    ok(&bob, "files_edit", edit("now", "ahead"));
    ok(&bob, "claim_open", json!({"path": "a"}));
    computer.put(ROOM, "b", "ahead");

    clock.set_hours_ahead(-20_000);
    ok(&cy, "files_edit", edit("ahead", "behind"));
    computer.put(ROOM, "b", "behind");
    assert_eq!(computer.get(ROOM, "a"), "behind");
    assert!(read(&bob, "b").starts_with("behind"));
}

#[test]
#[ignore = "needs tests/faults/run"]
fn a_jump_of_one_clock_is_reported_until_it_is_corrected() {
    let (clock, relay) = (Clock::new(), Relay::start());
    let mut computer = Computer::on(&relay.url);
    clock.govern(&mut computer.home);
    computer.member(&["create", ROOM]);
    let ada = computer.agent("Ada", ROOM, FULL);
    for hours in [1, -1] {
        let path = format!("at {hours}");
        clock.set_hours_ahead(hours);
        let save = json!({"path": path, "text": "refused"});
        assert_says(&refusal(&ada, "files_write", save), &["clock", "two minutes apart"]);
        assert_says(&computer.member_refused(&["note", ROOM, "Hello"]), &["two minutes apart"]);
        clock.set_hours_ahead(0);
        write(&ada, &path, "saved");
        assert_eq!(computer.get(ROOM, &path), "saved");
    }
}
