//! Lists a workspace's files in order of name. Only the open folders are in memory.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ignore::{DirEntry, Walk, WalkBuilder};
use specsmith_git::is_repository;
use specsmith_mcp::{Context, Result};

use super::filter::Filter;
use super::path::{inside, relative};
use super::recent::{Recent, is_unchanged_since};
use crate::api::{FileEntry, ListFilesInput, ListFilesOutput};
use crate::budget::Budget;

/// A walk that is older than this starts again, which rereads the global ignore files.
const MAX_WALK_AGE: Duration = Duration::from_secs(60);

/// The walks that stopped at the end of a page. The next page goes on with its walk.
#[derive(Default)]
pub struct Listings(Recent<(Query, u64), Listing>);

#[derive(PartialEq)]
struct Query {
    root: PathBuf,
    start: PathBuf,
    glob: Option<String>,
    contains: Option<String>,
}

struct Listing {
    walk: Walk,
    filter: Filter,
    began: SystemTime,
    /// The first file of the next page.
    next: Option<DirEntry>,
    unreadable: u64,
}

impl Listings {
    pub fn list_files(
        &self,
        root: &Path,
        input: &ListFilesInput,
        context: &Context,
    ) -> Result<ListFilesOutput> {
        let start = inside(root, input.path.as_deref().unwrap_or(""), "list")?;
        let (glob, contains) = (input.glob.clone(), input.contains.clone());
        let key = (Query { root: root.into(), start, glob, contains }, input.offset);
        let paused = self.0.take(&key).filter(|listing| listing.is_current(root));
        let (query, offset) = key;
        let mut listing = match paused {
            Some(listing) => listing,
            None => Listing::from_offset(&query, Filter::new(root, input)?, offset, context),
        };

        let (mut files, mut budget) = (Vec::new(), Budget::default());
        while let Some(entry) = listing.next.as_ref().filter(|_| (files.len() as u64) < input.limit)
        {
            let size = entry.metadata().map_or(0, |metadata| metadata.len());
            let file = FileEntry {
                path: relative(root, entry.path()),
                size,
                change: None,
                added: None,
                removed: None,
            };
            if !budget.try_take(&file) {
                break;
            }
            files.push(file);
            listing.advance(&query, context);
        }
        let next_offset = listing.next.as_ref().map(|_| offset + files.len() as u64);
        let unreadable = (listing.unreadable > 0).then_some(listing.unreadable);
        if let Some(next_offset) = next_offset {
            self.0.put((query, next_offset), listing);
        }
        Ok(ListFilesOutput { files, truncated: next_offset.is_some(), next_offset, unreadable })
    }
}

impl Listing {
    fn from_offset(query: &Query, filter: Filter, offset: u64, context: &Context) -> Self {
        let (root, start, began) = (&query.root, query.start.clone(), SystemTime::now());
        // The walk begins at the root, so that ignore files above `start` apply and those above the
        // root do not.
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
        let mut listing = Self { walk, filter, began, next: None, unreadable: 0 };
        for _ in 0..=offset {
            listing.advance(query, context);
            if listing.next.is_none() {
                break;
            }
        }
        listing
    }

    /// The filter comes after the walk's own rules, which a glob would otherwise override.
    fn advance(&mut self, query: &Query, context: &Context) {
        self.next = (self.walk.by_ref())
            .take_while(|_| !context.is_cancelled())
            .filter_map(|entry| {
                entry.inspect_err(|error| self.unreadable += u64::from(error.is_io())).ok()
            })
            .filter(|entry| {
                entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink())
            })
            .find(|entry| {
                entry.path().strip_prefix(&query.root).is_ok_and(|path| self.filter.admits(path))
            });
    }

    /// The walk holds the names and the ignore rules of the folders that it is in.
    fn is_current(&self, root: &Path) -> bool {
        let is_unchanged =
            |path: &Path| path.metadata().ok().map(|it| is_unchanged_since(&it, self.began));
        let open = self.next.iter().flat_map(|entry| entry.path().ancestors().skip(1));
        self.began.elapsed().is_ok_and(|age| age < MAX_WALK_AGE)
            && open.take_while(|folder| folder.starts_with(root)).all(|folder| {
                is_unchanged(folder) == Some(true)
                    && is_unchanged(&folder.join(".gitignore")) != Some(false)
            })
    }
}
