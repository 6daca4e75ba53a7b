//! Uploads the files that the member drops on the app. None appears in the room until all have
//! reached the relay.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde::Deserialize;
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, MAX_FILE_BYTES, Room, RoomPath};

use super::api::Done;
use super::folder::{Filter, MAX_CACHED_FILES, Mapping, PathCheck, Reason};
use super::import::save_over;
use super::open_room::OpenRoom;
use super::{Member, batches, files, rooms};
use crate::plural::count;

/// Files that are sent together are held in memory, so their total size is limited.
const MAX_BATCH_BYTES: u64 = 1 << 20;

/// A file that the member picked, or that is in a folder that they picked.
#[derive(Deserialize)]
pub struct Picked {
    /// A relative path that begins with the name of the picked file or folder.
    pub path: String,
    pub size: u64,
    /// The file's text, if it is an ignore file.
    pub text: Option<String>,
}

/// Several threads may send its files at once.
pub struct Upload {
    open: OpenRoom,
    /// Each picked file's path in the room and its size, unless it is left out.
    files: Vec<Option<(RoomPath, u64)>>,
    left_out: BTreeSet<(Reason, String)>,
    tally: Mutex<Tally>,
}

struct Tally {
    sent: Vec<Option<Content>>,
    /// How many files earlier commits saved, and their last change.
    saved: usize,
    change: Option<u64>,
}

impl Member {
    /// Decides which of the picked files go into the room's `folder`.
    pub fn begin_upload(&self, room: &str, folder: &str, picked: &[Picked]) -> Result<Upload> {
        let mapping = Mapping::folder(PathBuf::new(), files::place(folder)?);
        let mut open = rooms::open(self, room)?;
        let places = open.read(|room| choose(room, &mapping, picked))?;
        let left_out = places.iter().filter_map(|place| place.as_ref().err().cloned()).collect();
        let with_size = |(place, file): (Result<_, _>, &Picked)| Some((place.ok()?, file.size));
        let files: Vec<_> = places.into_iter().zip(picked).map(with_size).collect();
        open.replica.caches_uploads = files.iter().flatten().count() <= MAX_CACHED_FILES;
        let tally = Tally { sent: vec![None; files.len()], saved: 0, change: None };
        Ok(Upload { open, files, left_out, tally: tally.into() })
    }
}

impl Upload {
    /// The indexes of the picked files that are to be sent.
    pub fn wanted(&self) -> Vec<usize> {
        (0..self.files.len()).filter(|index| self.files[*index].is_some()).collect()
    }

    /// Each file or folder that is left out, and why, the most important first.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, String)> {
        self.left_out.iter().map(|(reason, path)| (path.as_str(), reason.to_string()))
    }

    /// Sends the files at `indexes`, whose bytes follow each other in `source`. Each must have the
    /// size that was announced. One file is streamed, and several share their requests to the relay.
    pub fn send(&self, indexes: &[usize], source: impl Read) -> Result<()> {
        let find = |&index: &usize| {
            self.files.get(index).and_then(Option::as_ref).ok_or_else(|| {
                Error::invalid_arguments(format!("This upload has no file number {index}."))
            })
        };
        let contents = match &indexes.iter().map(find).collect::<Result<Vec<_>>>()?[..] {
            [only] => vec![self.send_one(only, source)?],
            several => self.send_together(several, source)?,
        };
        let mut tally = self.tally.lock();
        for (&index, content) in indexes.iter().zip(contents) {
            tally.sent[index] = Some(content);
        }
        Ok(())
    }

    fn send_one(&self, (path, size): &(RoomPath, u64), source: impl Read) -> Result<Content> {
        let content = self.open.upload(path, source.take(size + 1))?;
        if content.size != *size {
            return Err(Error::new(format!(
                "Nothing was saved, because “{path}” did not arrive with the {} that it had. \
                 Add it again.",
                count(*size, "byte")
            )));
        }
        Ok(content)
    }

    fn send_together(&self, files: &[&(RoomPath, u64)], source: impl Read) -> Result<Vec<Content>> {
        let total: u64 = files.iter().map(|(_, size)| size).sum();
        if total > MAX_BATCH_BYTES {
            let why =
                format!("Files that are sent together may have {MAX_BATCH_BYTES} bytes in all.");
            return Err(Error::invalid_arguments(why));
        }
        let mut bytes = Vec::new();
        source.take(total + 1).read_to_end(&mut bytes).map_err(crate::Error::Source)?;
        if bytes.len() as u64 != total {
            return Err(Error::new(format!(
                "Nothing was saved, because {} did not arrive with the {} that they had. Add them \
                 again.",
                count(files.len(), "file"),
                count(total, "byte")
            )));
        }
        let (mut rest, mut contents, mut parts) = (&bytes[..], Vec::new(), Vec::new());
        for (path, size) in files {
            let (own, later) = rest.split_at(*size as usize);
            let latest = self.open.read(|room| Ok(room.file(path)?))?;
            let previous = latest.and_then(|file| file.latest.content);
            let (content, new_parts) = self.open.replica.seal(previous.as_ref(), own)?;
            contents.push(content);
            parts.extend(new_parts);
            rest = later;
        }
        self.open.replica.send(&parts)?;
        Ok(contents)
    }

    /// Saves the files, as many to a change as fit. After a failure it goes on where it stopped.
    pub fn commit(&self) -> Result<Done> {
        let mut tally = self.tally.lock();
        let mut files = Vec::new();
        for (file, content) in self.files.iter().zip(&tally.sent) {
            let Some((path, _)) = file else { continue };
            let missing = || Error::new(format!("Nothing was saved: “{path}” has not arrived."));
            files.push((path.clone(), content.clone().ok_or_else(missing)?));
        }
        for batch in batches::of(&files[tally.saved..], |(path, content)| (path, Some(content))) {
            let saved = tally.saved;
            let change = save_over(&self.open, batch).map_err(|why| {
                let last = saved.checked_sub(1).map(|last| &files[last].0);
                batches::cut_short(why, saved, files.len(), last)
            })?;
            (tally.saved, tally.change) = (saved + batch.len(), Some(change));
        }
        let change = tally.change.ok_or_else(|| Error::new("There is no file to save."))?;
        let what = match &files[..] {
            [(only, _)] => format!("“{only}”"),
            all => count(all.len(), "file"),
        };
        let bytes: u64 = files.iter().map(|(_, content)| content.size).sum();
        Ok(Done { message: format!("Saved {what} ({}).", count(bytes, "byte")), change })
    }
}

/// Each file's path in the room, or why it or its folder is left out.
fn choose(
    room: &Room,
    mapping: &Mapping,
    picked: &[Picked],
) -> Result<Vec<Result<RoomPath, (Reason, String)>>> {
    let rules = picked.iter().filter_map(|file| Some((file.path.as_str(), file.text.as_deref()?)));
    let (mut filter, mut places) =
        (Filter::of_picked(rules.collect()), PathCheck::new(room, [].into()));
    let mut taken = HashMap::new();
    let choose = |Picked { path: name, size, .. }: &'_ Picked| {
        let left_out = |reason| Ok(Err((reason, name.clone())));
        let path = mapping.path_of(name);
        // The filter recurses through each folder of a path, so do not give it a path that is too
        // deep.
        let is_too_long = path == Err(terebyte_rooms::PathError::TooLong);
        if let Some((place, reason)) = (!is_too_long).then(|| filter.check(name, *size)).flatten() {
            return Ok(Err((reason, place)));
        }
        let path = match path {
            Ok(_) if *size > MAX_FILE_BYTES => {
                let why = format!(
                    "Nothing was saved, because {name} is too large: {}.",
                    Reason::TooLarge
                );
                return Err(Error::with_code("too_large", why));
            }
            Ok(path) => path,
            Err(fault) => return left_out(fault.into()),
        };
        if let Some(other) = taken.get(&path.key()) {
            return left_out(Reason::Twin(String::clone(other)));
        }
        if let Some(refusal) = places.take(&path)? {
            return left_out(Reason::Taken(refusal.to_string()));
        }
        taken.insert(path.key(), name.clone());
        Ok(Ok(path))
    };
    picked.iter().map(choose).collect()
}
