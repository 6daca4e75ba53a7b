//! Where the programs are, and how long to measure.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Result;

pub struct Setup {
    /// Asks for a short run, whose figures are not published.
    pub quick: bool,
    /// The groups and jobs that were asked for. Without any, all are run.
    pub names: Vec<String>,
    target: PathBuf,
}

impl Setup {
    pub fn new(quick: bool, names: Vec<String>) -> Result<Self> {
        let program = std::env::current_exe()?;
        let target = program.ancestors().nth(2).ok_or("Start this with tests/bench/run.")?;
        std::fs::create_dir_all(target.join("bench"))?;
        Ok(Self { quick, names, target: target.to_owned() })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|given| given == name)
    }

    /// How many rounds a median is taken over.
    pub fn rounds(&self) -> usize {
        if self.quick { 3 } else { 5 }
    }

    /// A release build of ours.
    pub fn program(&self, name: &str) -> PathBuf {
        self.target.join("release").join(name)
    }

    /// The folder in which Cargo keeps the build scripts of the release build.
    pub fn build_scripts(&self) -> PathBuf {
        let folder = std::env::var_os("CARGO_BUILD_BUILD_DIR");
        folder.map_or_else(|| self.target.clone(), PathBuf::from).join("release/build")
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
