//! Keeps a caller's path inside its workspace.

use std::path::{Component, Path, PathBuf};

use specsmith_mcp::{Error, Result};

use crate::api::ErrorCode;
use crate::{budget, origin};

/// The real path of `path`, which must exist in the workspace once its symlinks are followed.
pub fn inside(root: &Path, path: &str, action: &str) -> Result<PathBuf> {
    let joined = root.join(path);
    // The check uses the nearest ancestor that exists, so that an error does not reveal which files
    // exist outside.
    let nearest = joined.ancestors().find_map(|part| part.canonicalize().ok());
    if !nearest.is_some_and(|real| real.starts_with(root)) {
        return Err(outside(root, path));
    }
    joined.canonicalize().map_err(|error| {
        let advice = "list_files shows what the workspace holds.";
        origin::unusable(action, &joined, &origin::reason(&error), advice)
    })
}

pub fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}

/// `path` as git names it, relative to the workspace. It need not exist, and no link is followed.
pub fn within(root: &Path, path: &str) -> Result<PathBuf> {
    let joined = root.join(path);
    let is_plain =
        |inner: &&Path| inner.components().all(|part| matches!(part, Component::Normal(_)));
    let inner = joined.strip_prefix(root).ok().filter(is_plain);
    inner.map(|inner| inner.components().collect()).ok_or_else(|| outside(root, path))
}

fn outside(root: &Path, path: &str) -> Error {
    ErrorCode::OutsideWorkspace.error(format!(
        "{} leads outside the workspace {}. Give a path inside it.",
        budget::abridged(path, 2000),
        origin::shown(root)
    ))
}
