//! What `git status` says of a checkout.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::command::Git;
use crate::index::submodules;
use crate::{Config, Result, filters};

/// With these flags, each record is two letters, a space and an unquoted path, whatever the user
/// has configured.
const STATUS: [&str; 5] =
    ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
/// Stops git from entering submodules, where it would run the filters of their own configuration.
pub(crate) const NO_SUBMODULES: &str = "--ignore-submodules=dirty";

pub(crate) struct Record {
    pub code: [u8; 2],
    pub path: PathBuf,
}

/// The changed and untracked files, and the submodules that hold any. Runs none of the repository's
/// code, nor any of a submodule's.
pub(crate) fn uncommitted(folder: &Path, config: &Config) -> Result<Vec<Record>> {
    let mut records = status(config.read_only(folder), &[NO_SUBMODULES, "--untracked-files=all"])?;
    if config.has_filters() {
        let modified = records.iter().filter(|record| &record.code == b" M");
        let modified: Vec<_> = modified.map(|record| record.path.as_path()).collect();
        let unchanged: HashSet<_> = filters::unchanged(folder, &modified)?.into_iter().collect();
        records.retain(|record| !unchanged.contains(&record.path));
    }
    if folder.join(".gitmodules").exists() {
        for path in submodules(folder)? {
            let inner = folder.join(&path);
            let is_listed = records.iter().any(|record| record.path == path);
            if !is_listed && !uncommitted(&inner, &Config::of(&inner)?)?.is_empty() {
                records.push(Record { code: *b" M", path });
            }
        }
    }
    Ok(records)
}

/// The ignored files, those in submodules too. A wholly ignored folder stands for all that it holds.
pub(crate) fn ignored(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = status(Config::of(folder)?.read_only(folder), &[NO_SUBMODULES, "--ignored"])?;
    let found = found.into_iter().filter(|record| &record.code == b"!!");
    let mut paths: Vec<_> = found.map(|record| record.path).collect();
    for submodule in submodules(folder)? {
        paths.extend(ignored(&folder.join(&submodule))?.iter().map(|path| submodule.join(path)));
    }
    Ok(paths)
}

pub(crate) fn status(git: Git, options: &[&str]) -> Result<Vec<Record>> {
    git.records(&[&STATUS, options].concat(), |record| {
        let (&[staged, unstaged, _], path) = record.split_first_chunk()?;
        Some(Record { code: [staged, unstaged], path: OsStr::from_bytes(path).into() })
    })
}
