//! Where the programs are, and how long to measure.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Result;

pub struct Setup {
    /// Asks for a short run, whose figures are not published.
    pub quick: bool,
    target: PathBuf,
}

impl Setup {
    pub fn new(quick: bool) -> Result<Self> {
        let program = std::env::current_exe()?;
        let target = program.ancestors().nth(2).ok_or("Start this with tests/bench/run.")?;
        std::fs::create_dir_all(target.join("bench"))?;
        Ok(Self { quick, target: target.to_owned() })
    }

    /// The least number of rounds for a median.
    pub fn rounds(&self) -> usize {
        if self.quick { 3 } else { 5 }
    }

    /// A release build of ours.
    pub fn program(&self, name: &str) -> PathBuf {
        self.target.join("release").join(name)
    }

    /// A path in the folder where `run` installs the peers.
    pub fn installed(&self, path: &str) -> PathBuf {
        self.target.join("bench").join(path)
    }

    pub fn repository(&self) -> &'static Path {
        Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
    }

    /// An empty folder on the build's disk, since /tmp may be memory, where a sync is free.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(self.installed(""))?)
    }
}
