//! Browses the folders of the daemon's machine.

use std::fs;

use specsmith_git::is_repository;
use specsmith_mcp::Result;

use crate::api::{Dir, ListDirsInput, ListDirsOutput};
use crate::budget::Budget;
use crate::origin::{self, Origin};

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
    if !budget.try_take(&(&path, &parent)) {
        return Err(origin::unusable("list", &folder, "its path is too long", "Rename it."));
    }
    let describe = |name: String| Dir { git: is_repository(&folder.join(&name)), name };
    let (dirs, next_offset) = budget.page(names, input.offset, describe);
    Ok(ListDirsOutput { path, parent, dirs, next_offset })
}
