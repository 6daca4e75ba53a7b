//! Updates folders to match the generated files. `--check` and writing use the same comparison.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::page::Page;
use super::pictures;
use super::reference::Reference;
use super::sources::{entries, has_extension};
use crate::failure::{Failure, Result};

/// Marks a file as generated, near its top. A page without this mark is never replaced or deleted.
pub const MARK: &str = "Written by `specsmith docs`, which overwrites any edit.";

/// The files that a folder should hold.
pub struct Output {
    folder: PathBuf,
    files: BTreeMap<String, Vec<u8>>,
    /// The file extensions of pages that an earlier run may have left.
    extensions: &'static [&'static str],
    /// The pictures that an earlier run copied.
    copied: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct Changes {
    pub write: Vec<(PathBuf, Vec<u8>)>,
    delete: BTreeSet<PathBuf>,
}

impl Output {
    pub fn reference(folder: &Path, references: &[Reference]) -> Self {
        let files = references.iter().flat_map(Reference::pages).map(markdown_file);
        let copied = HashSet::new();
        Self { folder: folder.into(), files: files.collect(), extensions: &["md"], copied }
    }

    pub fn site(folder: &Path, files: BTreeMap<String, Vec<u8>>) -> Self {
        let copied = pictures::copied(folder);
        Self { folder: folder.into(), files, extensions: &["html", "md"], copied }
    }

    fn existing_pages(&self) -> Result<Vec<PathBuf>> {
        let mut files = entries(&self.folder)?;
        for server in entries(&self.folder.join("reference"))? {
            files.extend(entries(&server)?);
        }
        files.retain(|file| {
            self.extensions.iter().any(|kind| has_extension(file, kind)) && file.is_file()
        });
        Ok(files)
    }
}

pub fn markdown_file(page: &Page) -> (String, Vec<u8>) {
    (page.path.clone(), format!("<!-- {MARK} -->\n\n{}", page.markdown).into_bytes())
}

pub fn compare(outputs: Vec<Output>) -> Result<Changes> {
    let mut changes = Changes::default();
    for output in outputs {
        let mut unwanted: BTreeSet<_> = output.existing_pages()?.into_iter().collect();
        unwanted.extend(output.copied.iter().cloned());
        let is_generated =
            |file: &Path, found: &[u8]| is_marked(found) || output.copied.contains(file);
        for (path, wanted) in output.files {
            let file = output.folder.join(path);
            unwanted.remove(&file);
            match read(&file)? {
                Some(found) if same_ignoring_line_endings(&found, &wanted) => {}
                Some(found) if !is_generated(&file, &found) => {
                    return Err(Failure::new(format!(
                        "{} is in the way, and specsmith did not write it; move or delete it",
                        file.display()
                    )));
                }
                _ => changes.write.push((file, wanted)),
            }
        }
        for file in unwanted {
            if read(&file)?.is_some_and(|found| is_generated(&file, &found)) {
                changes.delete.insert(file);
            }
        }
    }
    Ok(changes)
}

impl Changes {
    pub fn describe(&self) -> Vec<String> {
        let write = self.write.iter().map(|(file, _)| {
            format!("{} {}", file.display(), if file.exists() { "differs" } else { "is missing" })
        });
        let delete = self.delete.iter().map(|file| format!("{} is left over", file.display()));
        write.chain(delete).collect()
    }

    pub fn apply(self) -> Result {
        for file in &self.delete {
            fs::remove_file(file).map_err(Failure::io("delete", file))?;
            // This succeeds only for a folder that is now empty.
            let _ = file.parent().map(fs::remove_dir);
        }
        for (file, contents) in &self.write {
            let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
            folder.and_then(|()| fs::write(file, contents)).map_err(Failure::io("write", file))?;
        }
        Ok(())
    }
}

fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(Failure::io("read", file)),
    }
}

fn is_marked(contents: &[u8]) -> bool {
    String::from_utf8_lossy(&contents[..contents.len().min(256)]).contains(MARK)
}

/// Git may check files out with CRLF.
fn same_ignoring_line_endings(found: &[u8], wanted: &[u8]) -> bool {
    let not_return = |byte: &&u8| **byte != b'\r';
    found.iter().filter(not_return).eq(wanted.iter().filter(not_return))
}
