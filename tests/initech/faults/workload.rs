//! Agents that flood, draw a full screen and exit while the daemon is killed, and the checks on them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use specsmith_testing::{Home, Value, json, wait_until};

use super::harness::{Answer, Clients, Ledger, Words, names_in};
use crate::fixture::{INITECH, Project};

/// A `generic` agent that keeps the lines that it reads.
pub const SHELL: &str = "shell";
/// Prints numbered lines, but never gets further ahead of the checked lines than one peek can show.
const FLOOD: &str = "echo $$ >>pids
for ((line = 1; ; line += 250)); do
    until read -r seen <seen && ((line < seen + 4000)); do sleep 0.02; done
    printf '%d\n' $(seq $line $((line + 249)))
done";
/// Draws its title once, and then only ever changes one of ten rows.
const PAINTER: &str = r"echo $$ >>pids
printf '\033[?1049h\033[Htitle'
for ((count = 0; ; count++)); do
    printf '\033[%d;1H\033[3%dm%09d' $((count % 10 + 2)) $((count % 8)) $count
    ((count % 5)) || read -rt 0.01
done";
/// Exits after a moment, with a different exit code in each run.
const MORTAL: &str = "printf . >>runs; sleep 0.1; exit $(($(wc -c <runs) % 100 + 1))";

pub struct Workload {
    folder: PathBuf,
    commands: Clients,
    /// The last line of the flood that has been checked.
    last_line: u64,
    screens: u64,
    exits: u64,
    /// Messages that initech reported as uncertain.
    uncertain: BTreeSet<String>,
}

impl Workload {
    pub fn roles() -> Vec<(&'static str, Value)> {
        let flood = format!("echo 0 >seen; {FLOOD}");
        let scripts = [
            ("flood", &*flood),
            ("painter", PAINTER),
            ("mortal", MORTAL),
            (SHELL, "echo $$ >>pids; exec cat >>got"),
        ];
        scripts.map(|(name, script)| (name, json!({"command": ["bash", "-c", script]}))).into()
    }

    pub fn new(folder: &Path, words: Words) -> Self {
        let (folder, commands, uncertain) = (folder.into(), Clients::new(words), BTreeSet::new());
        Self { folder, commands, last_line: 0, screens: 0, exits: 0, uncertain }
    }

    /// Checks each agent once. A check that a kill interrupts is skipped.
    pub fn check(&mut self, home: &Home) {
        if let Some(text) = self.ask(home, &["peek", "flood", "--lines", "4400"]) {
            self.check_flood(&text);
        }
        if let Some(text) = self.ask(home, &["peek", "painter"]) {
            self.check_screen(&text);
        }
        if let Some(text) = self.ask(home, &["status", "--json"]) {
            for status in serde_json::from_str::<Vec<Value>>(&text).unwrap() {
                self.check_status(home, &status);
            }
        }
    }

    pub fn finish(&mut self, project: &Project, ledger: &Ledger) {
        wait_until("some of each", || {
            self.check(&project.home);
            self.last_line > 0 && self.screens > 0 && self.exits > 0
        });
        for agent in ["flood", "painter", SHELL] {
            let starts = fs::read_to_string(self.folder.join(agent).join("pids")).unwrap();
            assert_eq!(starts.lines().count(), 1, "{agent} was started again");
        }
        self.uncertain.iter().for_each(|name| ledger.doubt(name));
        println!(
            "initech: checked {} lines of a flood, {} full screens and {} exit codes; {} messages \
             to a shell were reported as uncertain",
            self.last_line,
            self.screens,
            self.exits,
            self.uncertain.len()
        );
    }

    fn check_flood(&mut self, text: &str) {
        // The last line may be half printed.
        let whole = text.trim_end().rsplit_once('\n').map_or("", |(whole, _)| whole);
        let lines: Vec<u64> = whole.lines().map(|line| line.parse().expect(line)).collect();
        let (Some(&first), Some(&last)) = (lines.first(), lines.last()) else { return };
        assert!(
            first <= self.last_line + 1 && last >= self.last_line,
            "{first} to {last} after {}",
            self.last_line
        );
        assert_eq!(lines.windows(2).find(|pair| pair[1] != pair[0] + 1), None);
        self.last_line = last;
        fs::write(self.folder.join("flood/next"), format!("{last}\n")).unwrap();
        fs::rename(self.folder.join("flood/next"), self.folder.join("flood/seen")).unwrap();
    }

    fn check_screen(&mut self, text: &str) {
        let mut counts: Vec<u64> = text.lines().filter_map(|row| row.parse().ok()).collect();
        counts.sort_unstable();
        if self.screens > 0 || counts.len() == 10 {
            let is_whole = counts.len() == 10 && counts[9] - counts[0] == 9;
            assert!(is_whole && text.trim_start().starts_with("title\n"), "{text}");
            self.screens += 1;
        }
    }

    fn check_status(&mut self, home: &Home, status: &Value) {
        let reports = status["undelivered"].as_array().into_iter().flatten();
        for report in reports.filter_map(Value::as_str) {
            // A shell has no composer in which the next daemon could see whether a write happened.
            assert!(status["name"] == SHELL && report.starts_with("Uncertain"), "{status}");
            self.uncertain.extend(names_in(report));
        }
        if status["name"] != "mortal" {
            assert_eq!(status["alive"], true, "{status}");
        } else if status["alive"] == false {
            let runs = fs::metadata(self.folder.join("mortal/runs")).unwrap().len();
            assert_eq!(status["problem"], format!("exited with code {}", runs % 100 + 1));
            self.exits += 1;
            self.ask(home, &["start", "mortal"]);
        }
    }

    fn ask(&self, home: &Home, words: &[&str]) -> Option<String> {
        match self.commands.run(home.command(INITECH).current_dir(&self.folder).args(words)) {
            Answer::Done(text) => Some(text),
            _ => None,
        }
    }
}
