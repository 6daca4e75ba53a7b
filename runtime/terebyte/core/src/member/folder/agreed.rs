//! The state of each file when the disk and the room last agreed. File names are secret, so this is
//! stored in the member's encrypted database.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use terebyte_rooms::{RoomId, RoomPath, decode, encode};

use super::mapping::Mapping;
use super::stamp::{Digest, Stamp};
use crate::{Cache, Result};

/// The version number that is recorded when no version in the room has exactly the disk's bytes,
/// because they were merged with others' changes as they were saved.
pub const UNSAVED: u64 = 0;

pub struct Agreed {
    pub relative: PathBuf,
    pub version: u64,
    pub digest: Digest,
    pub stamp: Option<Stamp>,
}

/// A change to one file's agreed state.
pub struct Update {
    pub key: String,
    /// The relative path of the row to delete first.
    pub old: Option<PathBuf>,
    pub new: Option<Agreed>,
    /// The bytes, for the version [`UNSAVED`].
    pub unsaved: Option<Vec<u8>>,
}

/// The agreed states of the files in one [`Mapping`].
pub struct Agreements<'a> {
    pub cache: &'a Cache,
    pub room: RoomId,
    pub mapping: &'a Mapping,
}

impl Agreements<'_> {
    /// The rows at or below each of `roots`, by key. `None` means the whole mapping.
    pub fn load(&self, roots: Option<&[&RoomPath]>) -> Result<HashMap<String, Agreed>> {
        let mut rows = HashMap::new();
        let mut keep = |key: &str, agreed| {
            rows.insert(key.to_owned(), agreed);
            ControlFlow::Continue(())
        };
        match roots {
            Some(roots) => roots.iter().try_for_each(|top| self.scan(Some(top), &mut keep))?,
            None => self.scan(self.mapping.place.as_ref(), &mut keep)?,
        }
        Ok(rows)
    }

    /// Whether any row satisfies `test`. It stops reading at the first that does.
    pub fn any(&self, mut test: impl FnMut(&Agreed) -> bool) -> Result<bool> {
        let mut is_found = false;
        self.scan(self.mapping.place.as_ref(), &mut |_, agreed| {
            is_found = test(&agreed);
            if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(is_found)
    }

    pub fn unsaved(&self, key: &str, agreed: &Agreed) -> Result<Option<Vec<u8>>> {
        let query = "SELECT unsaved FROM agreed WHERE room = ? AND key = ? AND local = ?";
        let values = (self.room(), key, self.local(&agreed.relative));
        Ok(self.cache.read(|sql| sql.one(query, values))?.flatten())
    }

    pub fn store(&self, mut updates: Vec<Update>) -> Result<()> {
        if updates.is_empty() {
            return Ok(());
        }
        updates.sort_by(|one, other| one.key.cmp(&other.key));
        // No flush is needed: a power cut that undoes this write is no worse than a kill just
        // before it.
        self.cache.write_unflushed(|sql| {
            for Update { key, old, new, unsaved } in &updates {
                if let Some(old) = old {
                    let delete = "DELETE FROM agreed WHERE room = ? AND key = ? AND local = ?";
                    sql.run(delete, (self.room(), key, self.local(old)))?;
                }
                if let Some(Agreed { relative, version, digest, stamp }) = new {
                    let (local, stamp) = (self.local(relative), stamp.as_ref().map(encode));
                    let (version, size) = (*version as i64, digest.size as i64);
                    let values =
                        (self.room(), key, local, version, size, digest.hash, stamp, unsaved);
                    sql.run("REPLACE INTO agreed VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
                }
            }
            Ok(())
        })
    }

    pub fn forget_all(&self) -> Result<()> {
        let forget = |(key, agreed): (String, Agreed)| Update {
            key,
            old: Some(agreed.relative),
            new: None,
            unsaved: None,
        };
        self.store(self.load(None)?.into_iter().map(forget).collect())
    }

    fn scan(
        &self,
        top: Option<&RoomPath>,
        visit: &mut dyn FnMut(&str, Agreed) -> ControlFlow<()>,
    ) -> Result<()> {
        // `0` is the character after `/`, so the range includes every key below `top`. With no
        // `top`, it ends at `char::MAX`, with which no key begins.
        let start = top.map(RoomPath::key).unwrap_or_default();
        let end = if top.is_some() { format!("{start}0") } else { char::MAX.to_string() };
        let is_inside = |key: &str| {
            top.is_none() || matches!(key.as_bytes().get(start.len()), None | Some(b'/'))
        };
        let query = "SELECT key, local, version, size, hash, stamp FROM agreed
                     WHERE room = ? AND key >= ? AND key < ? AND local >= ? AND local < ?";
        let root = self.local(Path::new(""));
        let past_root = [&root[..root.len() - 1], b"0"].concat();
        self.cache.read(|sql| {
            sql.with(query, |query| {
                let mut rows = query.query((self.room(), &start, &end, &root, &past_root))?;
                while let Some(row) = rows.next()? {
                    let key = row.get_ref(0)?.as_str()?;
                    let local = Path::new(OsStr::from_bytes(row.get_ref(1)?.as_blob()?));
                    let relative = self.mapping.relative(local, key).filter(|_| is_inside(key));
                    let Some(relative) = relative else { continue };
                    let stamp = row.get_ref(5)?.as_blob_or_null()?;
                    let agreed = Agreed {
                        relative: relative.to_owned(),
                        version: row.get::<_, i64>(2)? as u64,
                        digest: Digest { size: row.get::<_, i64>(3)? as u64, hash: row.get(4)? },
                        stamp: stamp.and_then(|bytes| decode(bytes).ok()),
                    };
                    if visit(key, agreed).is_break() {
                        break;
                    }
                }
                Ok(())
            })
        })
    }

    /// A prefix of the room's id, which saves space since every row repeats it.
    fn room(&self) -> &[u8] {
        &self.room.0[..16]
    }

    fn local(&self, relative: &Path) -> Vec<u8> {
        self.mapping.root.join(relative).into_os_string().into_encoded_bytes()
    }
}
