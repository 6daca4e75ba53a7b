//! `terebyte files get` and `put`, which copy any file between a room and the agent's disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use specsmith_mcp::{Error, Result};
use tempfile::NamedTempFile;
use terebyte_rooms::{Content, Hash, MAX_FILE_BYTES, Need, RoomPath};

use super::api;
use super::moving::moved_or_purged_error;
use super::reading::version_of;
use super::refusals::missing_permission;
use super::saving::{CompletedSave, saving};
use super::session::ToolCall;
use super::view::View;
use crate::plural::count;
use crate::reading::{Kind, MAX_TEXT_BYTES};
use crate::text;

impl ToolCall<'_> {
    pub fn get(&self, input: api::FilesGetInput) -> Result<String> {
        let path = RoomPath::parse(&input.path)?;
        let (file, is_latest) = self.door.view(|view| version_of(view, &path, input.version))?;
        let mut local = PathBuf::from(&input.local);
        if local.is_dir() || input.local.ends_with('/') {
            local.push(file.path.name());
        }
        let shown = local.display();
        let cannot = |why: io::Error| Error::new(format!("Cannot write {shown}: {why}."));
        match local.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                return Err(Error::new(format!(
                    "{shown} is not a plain file. Name another place."
                )));
            }
            Ok(_) if !input.force => {
                let why = format!("{shown} already exists. Name a new place, or add --force.");
                return Err(Error::new(why));
            }
            _ => {}
        }

        // Download to a temporary file, and rename it only after every part has been verified.
        let folder = std::path::absolute(&local).map_err(cannot)?.with_file_name("");
        std::fs::create_dir_all(&folder).map_err(cannot)?;
        let mut draft =
            NamedTempFile::with_prefix_in(".terebyte-draft-", folder).map_err(cannot)?;
        self.door.download_to(&file.content, &mut draft)?;
        draft.as_file().sync_all().map_err(cannot)?;
        let placed =
            if input.force { draft.persist(&local) } else { draft.persist_noclobber(&local) };
        placed.map_err(|failure| cannot(failure.error))?;
        if is_latest {
            self.record_fetched(&path, &file.content)?;
        }
        Ok(format!("Copied “{}” ({}) to {shown}.", file.path, count(file.content.size, "byte")))
    }

    pub fn put(&self, input: api::FilesPutInput) -> Result<String> {
        let local = Path::new(&input.local);
        let path = destination(local, input.path.as_deref())?;
        let cannot =
            |why: io::Error| Error::new(format!("Cannot read {}: {why}.", local.display()));
        let about = local.metadata().map_err(cannot)?;
        if !about.is_file() {
            let local = local.display();
            return Err(Error::new(format!("{local} is not a file. Put one file at a time.")));
        }
        if about.len() > MAX_FILE_BYTES {
            return Err(Error::new(format!(
                "Not saved: the file is over {} GiB.",
                MAX_FILE_BYTES >> 30
            )));
        }
        let mut source = File::open(local).map_err(cannot)?;
        let mut start = Vec::new();
        source.by_ref().take(MAX_TEXT_BYTES + 1).read_to_end(&mut start).map_err(cannot)?;
        check_is_not_disguised(&path, &start)?;
        // Putting a copy that was fetched before a move or a purge would silently bring the file
        // back.
        if self.fetched(&path)?.is_some()
            && let Some(whereabouts) = self.departure(&path)?
        {
            self.door.remember(&self.record_name(&path), &None::<Hash>)?;
            return Err(moved_or_purged_error(&whereabouts));
        }

        let completed = if start.len() as u64 <= MAX_TEXT_BYTES {
            self.save(&path, |view| Ok((self.version_to_replace(view, &path)?, start.clone())))?
        } else {
            // Check first, so that a refusal comes before the long upload.
            self.door.view(|view| self.version_to_replace(view, &path))?;
            let previous = self.door.view(|view| view.file(&path))?.map(|file| file.content);
            let content = self.door.upload(previous.as_ref(), (&start[..]).chain(source))?;
            let event = self.door.submit(|view| {
                Ok((saving(&path, self.version_to_replace(view, &path)?, &content), None))
            })?;
            CompletedSave { event, content }
        };
        // The save has succeeded, so this is not an error. The next `put` will only need a `get`
        // first.
        if let Err(error) = self.record_fetched(&path, &completed.content) {
            tracing::warn!("Cannot note the version that was saved: {error}");
        }
        Ok(self.confirm(&path, &completed))
    }

    /// Checks that a `put` may replace the file, and returns the version that it would replace, or
    /// 0 for a new file.
    fn version_to_replace(&self, view: &View, path: &RoomPath) -> Result<u64> {
        let Some(file) = view.file(path)?.filter(|_| self.terms.permissions.read) else {
            return if self.terms.permissions.add {
                Ok(0)
            } else {
                Err(missing_permission(Need::Add))
            };
        };
        self.door.dry_run(view.room, saving(&file.path, file.version, &file.content))?;
        let why = match self.fetched(path)? {
            Some(fetched) if fetched == file.content.id() => return Ok(file.version),
            Some(_) => "has changed since you fetched it",
            None => "exists, and you have not fetched it",
        };
        Err(Error::new(format!(
            "Not saved: “{}” {why}, so saving could lose someone's work. Fetch it with `terebyte \
             files get`, make your change to that copy, and put that.",
            file.path
        )))
    }

    /// The content id of the version that this agent last transferred with `get` or `put`.
    fn fetched(&self, path: &RoomPath) -> Result<Option<Hash>> {
        Ok(self.door.recall(&self.record_name(path))?.flatten())
    }

    fn record_fetched(&self, path: &RoomPath, content: &Content) -> Result<()> {
        self.door.remember(&self.record_name(path), &content.id())
    }

    /// The path is hashed, so that a purged file's name cannot be read from this record.
    fn record_name(&self, path: &RoomPath) -> String {
        format!("fetched/{}/{}", self.door.stored.access.room, Hash::of(path.key().as_bytes()))
    }
}

/// `typed`, with the local file's own name if it is absent or ends in a slash.
fn destination(local: &Path, typed: Option<&str>) -> Result<RoomPath> {
    let name = local.file_name().unwrap_or_default().to_string_lossy();
    Ok(match typed.unwrap_or("/") {
        folder if folder.ends_with('/') => RoomPath::parse(&format!("{folder}{name}"))?,
        path => RoomPath::parse(path)?,
    })
}

/// Whether a file with the name of a document or a picture is only plain text.
pub fn is_disguised(path: &RoomPath, start: &[u8]) -> bool {
    Kind::of(path.name(), start).is_none() && text::decode(start).is_ok()
}

/// Refuses plain text under the name of a document or a picture, which no program would open.
fn check_is_not_disguised(path: &RoomPath, start: &[u8]) -> Result<()> {
    match Kind::by_name(path.name()) {
        Some(kind) if is_disguised(path, start) => Err(Error::new(format!(
            "Not saved: “{path}” is the name of {}, but the file is plain text. Convert it \
                 with a program that writes that format, or give it a name such as .md.",
            kind.noun()
        ))),
        _ => Ok(()),
    }
}
