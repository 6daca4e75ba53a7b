//! Where `get` writes: whole files only, and only at or under the place that was named.

use std::fs::{self, File, Permissions};
use std::io::{self, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use specsmith_mcp::{Error, Result};

pub struct Destination {
    local: PathBuf,
    may_overwrite: bool,
}

impl Destination {
    pub fn new(local: &Path, may_overwrite: bool) -> Result<Self> {
        if !may_overwrite && local.symlink_metadata().is_ok() {
            return Err(Error::new(format!(
                "{} already exists. Name a new place, or add --force to write there.",
                local.display()
            )));
        }
        Ok(Self { local: std::path::absolute(local)?, may_overwrite })
    }

    /// Writes the only file: at the place itself, or under its `name` if that is a folder.
    pub fn write_only(&self, name: &str, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        if self.local.is_dir() || self.local.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return self.write_inside(name, fill);
        }
        self.write(&self.local, fill)
    }

    pub fn write_inside(
        &self,
        relative: &str,
        fill: impl FnOnce(&mut File) -> Result<()>,
    ) -> Result<()> {
        let mut path = self.local.clone();
        for part in Path::new(relative).components() {
            let is_link = path != self.local && path.is_symlink();
            if is_link || !matches!(part, Component::Normal(_)) {
                return Err(Error::new(format!(
                    "“{relative}” was not written, because {} may lead out of {}. Name a new folder.",
                    path.display(),
                    self.local.display()
                )));
            }
            path.push(part);
        }
        self.write(&path, fill)
    }

    /// The slow part fills a file with no name, so an interruption leaves nothing behind.
    fn write(&self, path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        let cannot = |error| Error::new(format!("Cannot write {}: {error}.", path.display()));
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).map_err(cannot)?;
        let mut unnamed = tempfile::tempfile_in(folder).map_err(cannot)?;
        fill(&mut unnamed)?;
        self.give_name(unnamed, folder, path).map_err(cannot)
    }

    fn give_name(&self, mut unnamed: File, folder: &Path, path: &Path) -> io::Result<()> {
        let replaced = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
        let mode = replaced.map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
        unnamed.rewind()?;
        io::copy(&mut unnamed, draft.as_file_mut())?;
        if self.may_overwrite {
            draft.persist(path)?
        } else {
            draft.persist_noclobber(path)?
        };
        Ok(())
    }
}
