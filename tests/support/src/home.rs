use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub(crate) const PREFIX: &str = "home-";

/// A temporary home folder, deleted on drop, and a clean environment that points at it.
pub struct Home {
    folder: TempDir,
    variables: Vec<(OsString, OsString)>,
}

/// The folder that temporary ones go in, as a program inside it sees it.
pub(crate) fn temporary_root() -> PathBuf {
    env::temp_dir().canonicalize().expect("the temporary folder exists")
}

impl Home {
    /// Its commands get `HOME`, this process's `PATH`, a UTF-8 `LANG`, and nothing else.
    pub fn new() -> Self {
        let folder = TempDir::with_prefix_in(PREFIX, temporary_root());
        let folder = folder.expect("the temporary folder is writable");
        let path = folder.path().to_owned();
        Self { folder, variables: Vec::new() }
            .env("HOME", path)
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("LANG", "C.UTF-8")
    }

    /// Sets a variable for every later [`command`](Self::command).
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.as_ref().into(), value.as_ref().into()));
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in the home, making its folders, and gives its full path.
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path().join(relative);
        fs::create_dir_all(file.parent().unwrap_or(self.path()))
            .and_then(|()| fs::write(&file, contents))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", file.display()));
        file
    }

    /// A command that starts in the home, with only its environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.iter().cloned()).current_dir(self.path());
        command
    }
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}
