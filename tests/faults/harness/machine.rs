//! A disk that fills and a clock that jumps, which `tests/faults/run` provides.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, mem};

use specsmith_testing::{Home, run};

use super::{Answer, Ledger};

/// A refusal on a full disk holds one of these.
pub const DISK_IS_FULL: &[&str] = &["is full", "No space left"];
const MAX_DISK_BYTES: u64 = 64 << 20;

/// The small file system at `FAULTS_DISK`, for one test at a time.
pub struct Disk(PathBuf);

impl Disk {
    /// Makes `state` a link to a new folder on the disk.
    pub fn under(state: &Path) -> Self {
        let root = PathBuf::from(env::var_os("FAULTS_DISK").expect("FAULTS_DISK is set"));
        let disk = Self(root.join(std::process::id().to_string()));
        fs::create_dir_all(disk.0.join("state")).unwrap();
        symlink(disk.0.join("state"), state).unwrap();
        disk
    }

    /// Fills the disk before the first write, later on, and around `crash`. Room must mend each.
    pub fn run_out(&self, ledger: &Ledger, write: impl Fn(&str) -> Answer, crash: impl FnOnce()) {
        let until_refused = || {
            self.fill();
            let failure = (0..500).map(|_| ledger.write(&write).1).find(|answer| !answer.is_done());
            let failure = failure.expect("a write fails on a full disk");
            assert!(DISK_IS_FULL.iter().any(|words| failure.text().contains(words)), "{failure:?}");
            println!("On a full disk: {}", failure.text().trim());
        };
        let with_room = || {
            fs::remove_file(self.0.join("filler")).unwrap();
            let (_, answer) = ledger.write(&write);
            assert!(answer.is_done(), "{answer:?}");
        };
        until_refused();
        with_room();
        until_refused();
        crash();
        until_refused();
        with_room();
    }

    fn fill(&self) {
        let mut filler =
            File::options().create(true).append(true).open(self.0.join("filler")).unwrap();
        let filled = io::copy(&mut io::Read::take(io::repeat(1), MAX_DISK_BYTES), &mut filler);
        assert_eq!(filled.expect_err("the disk is small").kind(), ErrorKind::StorageFull);
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// The time of day as libfaketime shows it to some programs. Their monotonic clock is left alone.
pub struct Clock(Home);

impl Clock {
    pub fn new() -> Self {
        let clock = Self(Home::new());
        clock.set_hours_ahead(0);
        clock
    }

    pub fn variables(&self) -> [(&'static str, PathBuf); 5] {
        let library = env::var_os("FAULTS_FAKETIME").expect("FAULTS_FAKETIME is set");
        [
            ("LD_PRELOAD", library.into()),
            ("FAKETIME_TIMESTAMP_FILE", self.0.path().join("offset")),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
            ("NO_FAKE_STAT", "1".into()),
        ]
    }

    pub fn govern(&self, home: &mut Home) {
        let variables = self.variables().into_iter();
        *home = variables.fold(mem::take(home), |home, (name, value)| home.env(name, value));
    }

    pub fn set_hours_ahead(&self, hours: i64) {
        let draft = self.0.write("draft", format!("{hours:+}h\n"));
        fs::rename(draft, self.0.path().join("offset")).unwrap();
    }

    pub fn year(&self) -> String {
        run(Command::new("date").args(["-u", "+%Y"]).envs(self.variables())).stdout.trim().into()
    }
}
