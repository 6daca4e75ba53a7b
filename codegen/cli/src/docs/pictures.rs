//! An image cannot carry the comment that marks a generated page, so the site keeps a list of the
//! images that were copied into it, with their hashes. An image is replaced or deleted only if it
//! still matches that list.

use std::collections::HashSet;
use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use siphasher::sip::SipHasher;
use walkdir::WalkDir;

use super::output::MARK;

pub const LIST: &str = "images/.copied";

/// The contents of [`LIST`].
pub fn list(pictures: &[(String, Vec<u8>)]) -> Vec<u8> {
    let lines: String = pictures.iter().map(|(path, bytes)| line(path, bytes) + "\n").collect();
    format!("{MARK}\n{lines}").into_bytes()
}

/// The pictures in `site` that an earlier run copied there, and the list itself.
pub fn copied(site: &Path) -> HashSet<PathBuf> {
    let Ok(list) = fs::read_to_string(site.join(LIST)) else { return HashSet::new() };
    let lines: HashSet<_> = list.lines().collect();
    let is_listed = |file: &PathBuf| match (file.strip_prefix(site), fs::read(file)) {
        (Ok(path), Ok(bytes)) => lines.contains(line(&path.to_string_lossy(), &bytes).as_str()),
        _ => false,
    };
    let entries = WalkDir::new(site.join("images")).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files.filter(is_listed).chain([site.join(LIST)]).collect()
}

fn line(path: &str, bytes: &[u8]) -> String {
    let mut hasher = SipHasher::new();
    hasher.write(bytes);
    format!("{:016x} {}", hasher.finish(), path.replace('\\', "/").escape_debug())
}
