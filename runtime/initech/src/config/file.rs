//! Finds and reads `initech.yaml`. The file names commands to run, so it is refused if another user
//! owns it or anyone can write to it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use specsmith_mcp::{Error, Result};
use specsmith_yaml::Problems;

pub const FILE_NAME: &str = "initech.yaml";
const MAX_FILE_BYTES: usize = 256 << 10;
const WRITABLE_BY_ANYONE: u32 = 0o002;

/// The nearest `initech.yaml` in `from` or a folder above it, if it can be trusted.
pub fn locate(from: &Path) -> Result<PathBuf> {
    let from = std::path::absolute(from)?;
    for folder in from.ancestors() {
        let path = folder.join(FILE_NAME);
        if let Ok(entry) = fs::symlink_metadata(&path) {
            check_owner(&path, &entry)
                .and_then(|()| fs::metadata(&path).map_err(|error| unreadable(&path, error)))
                .and_then(|found| check_trust(&path, &found))
                .map_err(unusable)?;
            return Ok(path);
        }
    }
    let next = match from.ancestors().map(|up| up.join("initech.yml")).find(|path| path.exists()) {
        Some(other) => format!("Rename {} to {FILE_NAME}.", other.display()),
        None => "Go to your project, or run `initech init` to start one here.".to_owned(),
    };
    Err(Error::new(format!("There is no {FILE_NAME} in {} or above it. {next}", from.display())))
}

/// Where the project whose config is at `path` keeps its state.
pub fn state_folder(path: &Path) -> PathBuf {
    path.with_file_name(".initech")
}

pub(super) fn read(path: &Path) -> Result<String, Problems> {
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    // It may have been swapped since it was located.
    check_trust(path, &file.metadata().map_err(|error| unreadable(path, error))?)?;
    let mut bytes = Vec::new();
    let read = file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| unreadable(path, error))? > MAX_FILE_BYTES {
        let message = format!("it is larger than {} KiB", MAX_FILE_BYTES >> 10);
        return Err(refusal(path, message, "keep only initech's settings in it"));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        refusal(path, format!("line {line} is not UTF-8"), "save the file as UTF-8")
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

pub(super) fn unusable(problems: Problems) -> Error {
    Error::new(format!("{FILE_NAME} cannot be used.\n{problems}"))
}

fn check_trust(path: &Path, found: &Metadata) -> Result<(), Problems> {
    if !found.is_file() {
        return Err(refusal(path, "it is not a file", "move it away and run `initech init`"));
    }
    check_owner(path, found)?;
    if found.mode() & WRITABLE_BY_ANYONE != 0 {
        let message = "anyone can write to it, and it names commands to run";
        return Err(refusal(path, message, "read it through, then run `chmod o-w` on it"));
    }
    Ok(())
}

fn check_owner(path: &Path, found: &Metadata) -> Result<(), Problems> {
    if [0, rustix::process::geteuid().as_raw()].contains(&found.uid()) {
        return Ok(());
    }
    let message = format!("another user ({}) owns it, and it names commands to run", found.uid());
    Err(refusal(path, message, "read it through, then take it over with `chown` or copy it"))
}

fn unreadable(path: &Path, error: io::Error) -> Problems {
    refusal(path, format!("cannot read it: {error}"), "make it a file that you can read")
}

fn refusal(path: &Path, message: impl Into<String>, fix: &str) -> Problems {
    Problems::of_file(&path.display().to_string(), message.into(), fix)
}
