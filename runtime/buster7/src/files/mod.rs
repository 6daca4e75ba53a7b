//! Lists and reads a workspace's files, and browses folders. Every call blocks.

mod read;

use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use specsmith_mcp::{Context, Result};

pub use self::read::read_file;
use crate::api::{
    Dir, ErrorCode, FileEntry, ListDirsInput, ListDirsOutput, ListFilesInput, ListFilesOutput,
};
use crate::budget::{self, Budget};
use crate::origin::{self, Origin};
use crate::workspaces::is_repository;

/// Walks in order of name and stops when the page is full, so only the open folders are in memory.
pub fn list_files(
    root: &Path,
    input: &ListFilesInput,
    context: &Context,
) -> Result<ListFilesOutput> {
    let start = inside(root, input.path.as_deref().unwrap_or(""), "list")?;
    // Applied after the walk's own rules, which it would otherwise override.
    let glob = OverrideBuilder::new(root)
        .add(input.glob.as_deref().unwrap_or("*"))
        .and_then(|builder| builder.build())
        .map_err(|error| {
            ErrorCode::InvalidPattern.error(format!("{error}. Write a glob such as src/**/*.rs."))
        })?;
    // From the root, so that the ignore files above `start` count and those above the root do not.
    let walk = WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .parents(false)
        .require_git(is_repository(root))
        .current_dir(root)
        .sort_by_file_path(|one, other| one.as_os_str().cmp(other.as_os_str()))
        .filter_entry(move |entry| {
            entry.file_name() != ".git"
                && (entry.path().starts_with(&start) || start.starts_with(entry.path()))
        })
        .build();

    let mut unreadable = 0;
    let mut found = walk
        .take_while(|_| !context.is_cancelled())
        .filter_map(|entry| entry.inspect_err(|error| unreadable += u64::from(error.is_io())).ok())
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()))
        .filter(|entry| !glob.matched(entry.path(), false).is_ignore())
        .skip(input.offset as usize)
        .map(|entry| FileEntry {
            path: relative(root, entry.path()),
            size: entry.metadata().map_or(0, |metadata| metadata.len()),
        })
        .peekable();
    let (mut files, mut budget) = (Vec::new(), Budget::default());
    while let Some(file) =
        found.next_if(|file| files.len() < input.limit as usize && budget.admits(file))
    {
        files.push(file);
    }
    let next_offset = found.peek().map(|_| input.offset + files.len() as u64);
    drop(found);
    let unreadable = (unreadable > 0).then_some(unreadable);
    Ok(ListFilesOutput { files, truncated: next_offset.is_some(), next_offset, unreadable })
}

pub fn list_dirs(origin: &Origin, input: &ListDirsInput) -> Result<ListDirsOutput> {
    let folder = origin.folder(input.path.as_deref().unwrap_or("~"), "list", "path")?;
    let entries = fs::read_dir(&folder).map_err(|error| {
        origin::unusable("list", &folder, &origin::reason(&error), "Choose another folder.")
    })?;
    let mut names: Vec<_> = entries
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort_by_cached_key(|name| (name.starts_with('.'), name.to_lowercase(), name.clone()));

    let path = folder.to_string_lossy().into_owned();
    let parent = folder.parent().map(|parent| parent.to_string_lossy().into_owned());
    let mut budget = Budget::default();
    if !budget.admits(&(&path, &parent)) {
        return Err(origin::unusable("list", &folder, "its path is too long", "Rename it."));
    }
    let describe = |name: String| Dir { git: is_repository(&folder.join(&name)), name };
    let (dirs, next_offset) = budget.page(names, input.offset, describe);
    Ok(ListDirsOutput { path, parent, dirs, next_offset })
}

/// The real path of `path`, which must exist in the workspace once its symlinks are followed.
fn inside(root: &Path, path: &str, action: &str) -> Result<PathBuf> {
    let joined = root.join(path);
    // The nearest part that exists decides, so a refusal does not tell what exists outside.
    let nearest = joined.ancestors().find_map(|part| part.canonicalize().ok());
    if root.exists() && !nearest.is_some_and(|real| real.starts_with(root)) {
        return Err(ErrorCode::OutsideWorkspace.error(format!(
            "{} leads outside the workspace {}. Give a path inside it.",
            budget::abridged(path, 2000),
            origin::shown(root)
        )));
    }
    joined.canonicalize().map_err(|error| {
        let advice = "list_files shows what the workspace holds.";
        origin::unusable(action, &joined, &origin::reason(&error), advice)
    })
}

fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into_owned()
}
