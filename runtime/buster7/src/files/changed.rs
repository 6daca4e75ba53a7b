//! Lists the files that a workspace has changed.

use specsmith_git::{Change, Kind};
use specsmith_mcp::Result;

use super::filter::Filter;
use super::path::within;
use crate::api::{FileChange, FileEntry, ListFilesInput, ListFilesOutput};
use crate::budget::Budget;
use crate::workspaces::{self, Location};

pub fn list_changed(place: &Location, input: &ListFilesInput) -> Result<ListFilesOutput> {
    let root = &place.path;
    let start = within(root, input.path.as_deref().unwrap_or(""))?;
    let filter = Filter::new(root, input)?;
    let mut changes = workspaces::compare(place, |comparison| comparison.changes())?;
    changes.retain(|change| change.path.starts_with(&start) && filter.admits(&change.path));
    let total = changes.len() as u64;
    changes.truncate(input.offset.saturating_add(input.limit) as usize);

    let describe = |change: Change| {
        let (added, removed) = change.lines(root).unzip();
        FileEntry {
            path: change.path.to_string_lossy().into_owned(),
            size: root.join(&change.path).symlink_metadata().map_or(0, |file| file.len()),
            change: Some(match change.kind {
                Kind::Added | Kind::Untracked => FileChange::Added,
                Kind::Modified => FileChange::Modified,
                Kind::Deleted => FileChange::Deleted,
            }),
            added,
            removed,
        }
    };
    let (files, _) = Budget::default().page(changes, input.offset, describe);
    let next_offset = Some(input.offset + files.len() as u64).filter(|next| *next < total);
    Ok(ListFilesOutput { files, truncated: next_offset.is_some(), next_offset, unreadable: None })
}
