//! Data that each earlier release stored still opens, and data from a later release is refused.

#[path = "../formats/samples.rs"]
pub mod samples;

use std::fs::{self, File};
use std::path::Path;

use specsmith_testing::{Finished, Home, run};

use crate::fixture::{Computer, refused, succeeded};

fn restored(sample: &Path) -> Computer {
    let computer = Computer::new();
    samples::copy(&sample.join("home"), &computer.state());
    computer
}

fn locked(sample: &Path) -> Computer {
    let passphrase = fs::read_to_string(sample.join("passphrase")).unwrap();
    let computer = Computer { home: Home::new().env("TEREBYTE_PASSPHRASE", passphrase) };
    samples::copy(&sample.join("home"), &computer.state());
    fs::remove_file(computer.state().join("member.db")).unwrap();
    samples::copy(&sample.join("locked"), &computer.state());
    computer
}

pub fn recover(computer: &Computer, sample: &Path, backup: Option<&Path>) -> Finished {
    let mut command = computer.member_command(&["recover"]);
    command.args(backup).stdin(File::open(sample.join("words")).unwrap());
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { code: output.status.code(), stdout, stderr }
}

#[track_caller]
fn assert_whole(computer: &Computer, sample: &Path) {
    let answers = sample.join("answers.json");
    samples::assert_same_answers(&answers, |words| run(&mut computer.command(words)));
}

#[test]
fn a_home_is_whole_and_its_doors_go_on_as_they_were() {
    for sample in samples::of("terebyte") {
        let computer = restored(&sample);
        assert_whole(&computer, &sample);
        let agent = |name, words: &[&str]| run(computer.command(words).args(["--agent", name]));
        // This write succeeds only if the record of what the agent had read was kept.
        succeeded(agent("Writer", &["files", "write", "plan.md", "Written later."]));
        assert_eq!(computer.get("Plans", "plan.md"), "Written later.");
        let waiting = agent("Reviewed", &["files", "read", "waiting.md"]);
        assert!(
            waiting.stdout.starts_with("Not yet reviewed.") && waiting.stderr.contains("A note."),
            "{waiting:?}"
        );
        succeeded(agent("Blind", &["files", "write", "later.md", "Sent later."]));
        assert_eq!(computer.get("Plans", "later.md"), "Sent later.");
        assert!(refused(agent("Revoked", &["files", "list"])).contains("revoked"));
    }
}

#[test]
fn a_locked_home_is_whole() {
    for sample in samples::of("terebyte") {
        let computer = locked(&sample);
        // Only a release that sealed its cache as a whole could leave a readable draft of it.
        if sample.join("locked/member.db.sealed").exists() {
            computer.home.write(".terebyte/.member.db.draftA1b2C3", "Plans");
        }
        assert_whole(&computer, &sample);
        for file in fs::read_dir(computer.state()).unwrap().flatten() {
            if file.file_name().to_string_lossy().contains("member") {
                let bytes = fs::read(file.path()).unwrap().escape_ascii().to_string();
                assert!(
                    !bytes.contains("Plans") && file.file_name() != "member.db.sealed",
                    "{file:?}"
                );
            }
        }
        computer.member(&["unlock"]);
        assert_whole(&computer, &sample);
    }
}

/// Without its relay, only the cache can tell what a room holds.
#[test]
fn a_cache_keeps_what_it_has_seen_when_it_is_encrypted() {
    for sample in samples::of("terebyte") {
        for computer in [restored(&sample), locked(&sample)] {
            fs::remove_dir_all(computer.state().join("relay")).unwrap();
            let room = computer.member_json(&["rooms"])["rooms"][0].take();
            assert!(room["name"] == "Plans" && room["files"].as_u64() > Some(0), "{room}");
        }
    }
}

#[test]
fn a_cache_that_an_older_program_has_open_is_left_to_it() {
    let sample = &samples::of("terebyte")[0];
    let computer = restored(sample);
    let older = terebyte_core::Cache::open(&computer.state().join("member.db")).unwrap();
    assert!(computer.member_refused(&["rooms"]).contains("Close it and try again"));
    drop(older);
    assert_whole(&computer, sample);
}

#[test]
fn a_room_takes_moves_and_erasures_after_the_members_first_change_upgrades_it() {
    for sample in samples::of("terebyte") {
        let computer = restored(&sample);
        let writer = |words: &[&str]| run(computer.command(words).args(["--agent", "Writer"]));
        let text = computer.get("Plans", "plan.md");
        if sample.parent().unwrap().ends_with("0.1.0") {
            let said = refused(writer(&["files", "move", "plan.md", "a.md"]));
            assert!(said.contains("older version of the protocol"), "{said}");
            let upgrade = run(&mut computer.member_command(&["note", "Plans", "Hello."]));
            assert!(upgrade.stderr.contains("must upgrade terebyte"), "{upgrade:?}");
        }
        computer.member(&["move", "Plans", "plan.md", "Old/plan.md"]);
        succeeded(writer(&["files", "move", "Old", "Final"]));
        computer.member(&["prune", "Plans", "--yes"]);
        assert_eq!(computer.get("Plans", "Final/plan.md"), text);
        assert!(computer.member_json(&["purge", "Plans", "Final", "--yes"])["versions"] == 1);
        computer.member(&["rename", "Plans", "Done"]);
        assert!(succeeded(writer(&["rooms", "list"])).contains("“Done”"));

        computer.member(&["backup", "backup"]);
        let (other, backup) = (Computer::new(), computer.home.path().join("backup"));
        succeeded(recover(&other, &sample, Some(&backup)));
        assert_eq!(other.member(&["activity", "Done"]), computer.member(&["activity", "Done"]));
        other.member(&["get", "Done", "/", "all"]);
    }
}

/// Without what the last sync agreed on, the edit would be a conflict and the deletion undone.
#[test]
#[cfg(target_os = "linux")]
fn a_synced_folder_goes_on_from_its_last_sync() {
    for sample in samples::having("terebyte", "synced") {
        // The folder must be where it was, so other runs of this test wait their turn.
        let path = fs::read_to_string(sample.join("synced-path")).unwrap();
        let (folder, parent) = (Path::new(&path), Path::new(&path).parent().unwrap());
        fs::create_dir_all(parent).unwrap();
        let turn = File::open(parent).unwrap();
        turn.lock().unwrap();
        let _left_by_a_failure = fs::remove_dir_all(folder);
        samples::copy(&sample.join("synced"), folder);
        fs::write(folder.join("edited.md"), "Edited later.").unwrap();
        fs::remove_file(folder.join("deleted.md")).unwrap();

        let computer = restored(&sample);
        computer.member(&["sync", "Plans", &path]);
        fs::remove_dir_all(folder).unwrap();
        assert_eq!(computer.get("Plans", "Notes/edited.md"), "Edited later.");
        let files = computer.member(&["files", "Plans", "Notes"]);
        assert!(files.contains("same.md"), "{files}");
        assert!(!files.contains("deleted.md") && !files.contains("conflicted"), "{files}");
    }
}

/// With no cache, every entry is replayed by today's rules.
#[test]
fn a_backup_is_whole() {
    for sample in samples::of("terebyte") {
        let computer = Computer::new();
        succeeded(recover(&computer, &sample, Some(&sample.join("rooms.backup"))));
        assert_whole(&computer, &sample);
    }
}

#[test]
fn a_newer_file_is_refused_and_kept() {
    let sample = &samples::of("terebyte")[0];
    let (member, agent) = (&["member", "rooms"][..], &["--agent", "Writer", "files", "list"][..]);
    for (file, words) in [
        ("member.json", member),
        ("member.db", member),
        ("member.db.sealed", member),
        ("agent.json", agent),
        ("agent.db", agent),
        ("relay/relay.db", &["relay", "--listen", "127.0.0.1:0"]),
    ] {
        let computer = if file.ends_with("sealed") { locked(sample) } else { restored(sample) };
        let file = computer.state().join(file);
        samples::assert_newer_is_refused(&file, || run(&mut computer.command(words)));
    }
    let computer = Computer::new();
    let backup = computer.home.write("backup", fs::read(sample.join("rooms.backup")).unwrap());
    samples::assert_newer_is_refused(&backup, || recover(&computer, sample, Some(&backup)));

    // Only a running relay's address is read.
    let computer = restored(sample);
    computer.member(&["files", "Plans"]);
    let address = computer.state().join("relay/address.json");
    samples::assert_newer_is_refused(&address, || run(&mut computer.command(agent)));
}
