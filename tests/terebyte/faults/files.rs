//! A home that is damaged, deep or deleted.

use std::{fs, mem};

use specsmith_testing::{run, wait_until};

use super::harness::{daemon_of, deep_folder, each_damage, kill_daemon};
use super::locked::with_passphrase;
use crate::calls::{PLAN, ROOM, assert_says, read};
use crate::fixture::{Computer, FULL, refused, succeeded};

#[test]
fn each_damaged_file_is_reported_and_kept() {
    let computer = Computer::with_room(ROOM);
    computer.put(ROOM, "plan.md", PLAN);
    computer.admit(&computer, "Ada", ROOM, FULL);
    let (create, read) = (&["member", "create", "Other"][..], &["files", "read", "plan.md"][..]);
    let command = |words: &[&str]| {
        let finished = run(&mut with_passphrase(&computer, words));
        succeeded(run(&mut computer.command(&["stop"])));
        finished
    };
    succeeded(command(read));
    for (file, words) in [
        ("member.json", create),
        ("member.db", create),
        ("relay/relay.db", create),
        ("agent.json", read),
        ("agent.db", read),
    ] {
        each_damage(&computer.state().join(file), || refused(command(words)));
    }
    succeeded(command(&["member", "lock"]));
    each_damage(&computer.state().join("member.db"), || refused(command(create)));
    assert_eq!(succeeded(command(&["member", "get", ROOM, "plan.md"])), PLAN);
    assert_eq!(succeeded(command(read)), PLAN);
}

#[test]
fn a_damaged_object_is_reported_and_kept() {
    let computer = Computer::with_room(ROOM);
    computer.put(ROOM, "large", "x".repeat(200_000));
    let stored = walkdir::WalkDir::new(computer.state().join("relay/blobs")).into_iter();
    let object = stored.map(Result::unwrap).find(|entry| entry.file_type().is_file()).unwrap();
    let sound = fs::read(object.path()).unwrap();
    for damaged in [&vec![0; sound.len()][..], &sound[..sound.len() / 2], &[]] {
        fs::write(object.path(), damaged).unwrap();
        assert_says(&computer.member_refused(&["get", ROOM, "large"]), &["damaged"]);
        assert!(fs::read(object.path()).unwrap() == damaged);
    }
}

#[test]
fn a_stale_socket_of_a_very_long_home_is_replaced_and_a_longer_home_is_refused() {
    let at_depth = |bytes| {
        let mut computer = Computer::new();
        let state = deep_folder(computer.home.path(), bytes);
        computer.home = mem::take(&mut computer.home).env("TEREBYTE_HOME", &state);
        (computer, state)
    };
    let (computer, state) = at_depth(450);
    computer.member(&["create", ROOM]);
    computer.put(ROOM, "plan.md", PLAN);
    let ada = computer.agent("Ada", ROOM, FULL);
    kill_daemon(&state.join("relay"));
    assert_eq!(read(&ada, "plan.md"), PLAN);

    assert_says(&at_depth(1000).0.member_refused(&["create", ROOM]), &["shorter path"]);
}

#[test]
fn the_relay_of_a_deleted_home_exits_without_disturbing_its_successor() {
    let computer = Computer::with_room(ROOM);
    let first = daemon_of(&computer.state().join("relay")).unwrap();
    fs::remove_dir_all(computer.state()).unwrap();
    computer.member(&["create", "Afresh"]);
    wait_until("the first relay's end", || fs::read_link(format!("/proc/{first}/exe")).is_err());
    computer.put("Afresh", "plan.md", PLAN);
    assert!(!computer.state().join("relay/daemon.log.old").exists(), "a third relay was started");
}
