//! Notices a change to the sources by comparing their sizes and times, which works on any mount.

use std::path::PathBuf;
use std::time::SystemTime;

use walkdir::WalkDir;

use super::Arguments;
use super::manifests::Manifests;
use super::sources::{Sources, entries, has_extension};

#[derive(PartialEq)]
pub struct Fingerprint(Vec<(PathBuf, u64, SystemTime)>);

impl Fingerprint {
    /// Files that cannot be read are skipped, because the build reports them.
    pub fn take(arguments: &Arguments) -> Self {
        let files = Sources::find(arguments).map(|found| files(&found)).unwrap_or_default();
        let stamp = |file: PathBuf| {
            let facts = file.metadata().ok()?;
            Some((file, facts.len(), facts.modified().ok()?))
        };
        Self(files.into_iter().filter_map(stamp).collect())
    }
}

fn files(sources: &Sources) -> Vec<PathBuf> {
    let mut files = sources.specs.clone();
    for folder in &sources.snapshots {
        files.extend(entries(folder).unwrap_or_default());
    }
    if let Some(pages) = &sources.pages {
        let beside = entries(pages).unwrap_or_default();
        files.extend(beside.into_iter().filter(|file| has_extension(file, "md")));
        let images = WalkDir::new(pages.join("images")).sort_by_file_name();
        files.extend(images.into_iter().flatten().map(walkdir::DirEntry::into_path));
    }
    files.extend(sources.manifests.clone());
    files.extend(Manifests::of(sources).iter().flat_map(Manifests::files));
    files
}
