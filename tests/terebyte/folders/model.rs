//! A randomized test of `sync` with edits, renames on either side, agents' saves, deletions and
//! kills.
//!
//! Each line that is written is unique, so the model can tell which lines nobody has removed. Set
//! `SEEDS=100` to run more seeds than the usual few.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, fs, thread};

use fastrand::Rng;
use specsmith_testing::{Client, Process, json};

use super::{Workspace, behind_proxy};
use crate::calls::{ROOM, write};
use crate::fixture::{Computer, FULL};
use crate::hostile::proxy::{Proxy, Reply};

const PATHS: [&str; 6] = ["a.md", "b.md", "c", "one/a.md", "one/two/b.md", "é/c.md"];
/// This file is never deleted. Without it, a folder whose files all happened to be deleted would
/// count as emptied.
const ANCHOR: (&str, &str) = ("anchor", "anchor\n");
const STEPS: usize = 80;

struct Simulation {
    workspace: Workspace,
    ada: Client,
    proxy: Proxy,
    random: Rng,
    written: usize,
    /// The lines that nobody has replaced or deleted.
    lines: BTreeSet<String>,
    /// The whole texts that must still be recoverable, from the room's history or the trash.
    texts: BTreeSet<String>,
    paths: BTreeSet<String>,
}

#[test]
fn both_sides_end_equal_and_no_text_is_lost() {
    for seed in 0..env::var("SEEDS").map_or(3, |seeds| seeds.parse().unwrap()) {
        println!("Seed {seed}");
        let (relay, proxy, workspace) = behind_proxy(&[ANCHOR]);
        let elsewhere = Computer::on(&relay.url);
        workspace.member.admit(&elsewhere, "Ada", ROOM, FULL);
        let ada = elsewhere.client("Ada");
        let (written, lines, texts, paths) = Default::default();
        let random = Rng::with_seed(seed);
        let mut simulation =
            Simulation { workspace, ada, proxy, random, written, lines, texts, paths };
        simulation.sync();
        (0..STEPS).for_each(|_| simulation.step());
        simulation.sync();
        simulation.check_final_state();
    }
}

impl Simulation {
    fn step(&mut self) {
        let [path, other] = [(); 2].map(|()| PATHS[self.random.usize(..PATHS.len())]);
        let (local, stored) = (self.workspace.work.join(path), format!("Work/{path}"));
        let (on_disk, choice) = (self.workspace.read(path), self.random.usize(..24));
        let read = self.ada.call("files_read", json!({"path": stored}));
        let in_room = (!read.is_error).then(|| read.text().to_owned());
        println!("Move {choice} on {path}");
        match choice {
            0..=5 => {
                let text = self.edit(on_disk);
                self.workspace.write(path, &text);
            }
            6..=11 => {
                let text = self.edit(in_room);
                // The first save to a path that its file has left is refused.
                if self.ada.call("files_write", json!({"path": stored, "text": text})).is_error {
                    write(&self.ada, &stored, &text);
                }
                self.texts.insert(text);
                self.paths.insert(path.to_owned());
            }
            12 if on_disk.is_some() => {
                self.discard(on_disk);
                fs::remove_file(local).unwrap();
            }
            13 if in_room.is_some() => {
                self.discard(in_room);
                self.workspace.member.member(&["delete", ROOM, &stored]);
            }
            14 if on_disk.is_some() && path != other => {
                self.discard(self.workspace.read(other));
                fs::create_dir_all(self.workspace.work.join(other).parent().unwrap()).unwrap();
                fs::rename(local, self.workspace.work.join(other)).unwrap();
            }
            15 | 16 => self.sync(),
            // A move onto a name that is taken is refused.
            20 | 21 => {
                self.ada.call("files_move", json!({"from": stored, "to": format!("Work/{other}")}));
                self.paths.insert(other.to_owned());
            }
            22 | 23 => {
                let words = ["move", ROOM, &stored, &format!("Work/{other}")];
                self.workspace.member.member_command(&words).output().unwrap();
                self.paths.insert(other.to_owned());
            }
            _ => self.kill_a_sync(),
        }
        self.paths.extend(self.workspace.on_disk().into_keys());
    }

    /// Replaces or adds one line, or makes a new text.
    fn edit(&mut self, text: Option<String>) -> String {
        let mut lines: Vec<_> = text.unwrap_or_default().lines().map(str::to_owned).collect();
        for _ in 0..if lines.is_empty() { 8 } else { 1 } {
            self.written += 1;
            let (line, at) =
                (format!("line {:04}", self.written), self.random.usize(..=lines.len()));
            if at < lines.len() && lines.len() >= 8 && self.random.bool() {
                self.lines.remove(&lines.remove(at));
            }
            self.lines.insert(line.clone());
            lines.insert(at, line);
        }
        lines.join("\n") + "\n"
    }

    fn discard(&mut self, text: Option<String>) {
        for line in text.unwrap_or_default().lines() {
            self.lines.remove(line);
        }
    }

    fn sync(&mut self) {
        let on_disk = self.workspace.on_disk().into_iter();
        self.texts
            .extend(on_disk.filter(|(path, _)| !path.contains("draft")).map(|(_, text)| text));
        println!("{}", self.workspace.sync());
        assert_eq!(
            self.workspace.on_disk().into_keys().collect::<Vec<_>>(),
            self.workspace.paths_in_room()
        );
    }

    /// Kills a sync just after the relay has served one of its requests, or a moment later.
    fn kill_a_sync(&mut self) {
        let before = self.workspace.on_disk();
        let (requests, (reached, has_reached)) = (AtomicUsize::new(0), mpsc::channel());
        let fatal = self.random.usize(..7);
        self.proxy.on("", "/", move |call| {
            let reply = Reply::Body(call.forward());
            if requests.fetch_add(1, SeqCst) == fatal {
                let _the_sync_may_have_ended = reached.send(());
            }
            reply
        });
        let mut sync =
            Process::spawn(&mut self.workspace.member.member_command(&["sync", ROOM, "Work"]));
        while has_reached.recv_timeout(Duration::from_millis(2)).is_err() && !sync.has_exited() {}
        thread::sleep(Duration::from_millis(self.random.u64(..4).pow(2)));
        drop(sync);
        self.proxy.pass_through();
        // This advances the log, so a save that was still in flight cannot be appended during the
        // next step.
        self.workspace.member.member(&["note", ROOM, "Killed."]);
        let after: BTreeSet<_> = self.workspace.on_disk().into_values().collect();
        let replaced = before
            .into_iter()
            .filter(|(path, text)| !path.contains("draft") && !after.contains(text));
        self.texts.extend(replaced.map(|(_, text)| text));
    }

    fn check_final_state(&mut self) {
        let on_disk = self.workspace.on_disk();
        assert_eq!(on_disk, self.workspace.in_room());
        let present: BTreeSet<_> = on_disk.values().flat_map(|text| text.lines()).collect();
        let lost: Vec<_> =
            self.lines.iter().filter(|line| !present.contains(line.as_str())).collect();
        assert!(lost.is_empty(), "{lost:?} are in none of {on_disk:#?}");

        let trash = self.workspace.trash();
        self.texts.retain(|text| !trash.contains(text));
        let member = &self.workspace.member;
        for path in self.paths.iter().chain(on_disk.keys()).collect::<BTreeSet<_>>() {
            let path = format!("Work/{path}");
            let history =
                member.member_command(&["history", ROOM, &path, "--json"]).output().unwrap();
            let history: serde_json::Value =
                serde_json::from_slice(&history.stdout).unwrap_or_default();
            let versions = history["versions"].as_array().into_iter().flatten();
            for version in versions.filter(|version| version["deleted"] == false) {
                let number = version["version"].to_string();
                self.texts.remove(&member.member(&["get", ROOM, &path, "--version", &number]));
            }
        }
        assert!(self.texts.is_empty(), "These can no longer be had: {:#?}", self.texts);
    }
}
