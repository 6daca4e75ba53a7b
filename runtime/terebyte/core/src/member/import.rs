//! Files into a room.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use parking_lot::Mutex;
use specsmith_mcp::{Error, Result};
use terebyte_relay::MOST_BUNDLED;
use terebyte_rooms::{Content, Room, RoomPath, Save};

use super::api::Done;
use super::open_room::OpenRoom;
use super::progress::Metered;
use super::sources::{Source, Sources, unreadable};
use super::{Member, Progress, Upload, files, rooms};
use crate::plural::count;
use crate::replica::LARGEST_SMALL_FILE;

const MOST_NAMED: usize = 10;
/// How many requests travel at once.
const LANES: usize = 8;
const LARGEST_IN_LANE: u64 = 256 << 10;

impl Member {
    /// Saves a file or a folder of this computer's, at `path` or under its own name.
    pub fn put(
        &self,
        room: &str,
        local: &Path,
        path: Option<&str>,
        report: &(dyn Fn(Progress) + Sync),
    ) -> Result<Done> {
        let open = rooms::open(self, room)?;
        let Sources { files, left_out } =
            open.read(|room| Sources::find(room, local, path, self.settings.home.path()))?;
        let left_out = describe_left_out(&left_out);
        if files.is_empty() {
            return Err(Error::new(format!(
                "{} holds no file to save.{left_out}",
                local.display()
            )));
        }
        let upload = Upload::new(open, files);
        send_all(&upload, report)?;
        let Done { message, change } = upload.commit()?;
        Ok(Done { message: message + &left_out, change })
    }

    /// Saves all that `source` gives as one file.
    pub fn put_stream(&self, room: &str, path: &str, source: impl Read) -> Result<Done> {
        let (path, open) = (RoomPath::parse(path)?, rooms::open(self, room)?);
        let content = open.upload(source)?;
        let message = format!("Saved “{path}” ({}).", count(content.size, "byte"));
        Ok(Done { message, change: save_over(&open, &[(path, content)])? })
    }
}

fn send_all(upload: &Upload, report: &(dyn Fn(Progress) + Sync)) -> Result<()> {
    let (files, next) = (&upload.files, AtomicUsize::new(0));
    let (small, others): (Vec<_>, Vec<_>) =
        (0..files.len()).partition(|index| files[*index].size <= LARGEST_SMALL_FILE);
    let loads: Vec<_> = small.chunks(MOST_BUNDLED).chain(others.chunks(1)).collect();
    let progress =
        Mutex::new(Progress { done: 0, total: files.iter().map(|file| file.size).sum() });
    let progress = || progress.lock();
    let open = |index: usize| {
        let Source { local, .. } = &files[index];
        File::open(local).map_err(|why| unreadable(local, why))
    };
    // Read whole and closed at once, since lanes of open bundles would use up the descriptors.
    let read = |index: &usize| -> Result<Cursor<Vec<u8>>> {
        let (Source { local, path, .. }, mut bytes) = (&files[*index], Vec::new());
        let read = open(*index)?.take(LARGEST_IN_LANE + 1).read_to_end(&mut bytes);
        match read.map_err(|why| unreadable(local, why))? as u64 {
            ..=LARGEST_IN_LANE => Ok(Cursor::new(bytes)),
            _ => Err(Error::new(format!(
                "Nothing was saved, because “{path}” is still growing. Try again when it is whole."
            ))),
        }
    };
    let send = |load: &[usize]| -> Result<()> {
        let sent = match *load {
            [index] if files[index].size > LARGEST_IN_LANE => {
                // Holding the lock sends large files one at a time, which bounds memory.
                let metered = Metered { file: open(index)?, progress: &mut progress(), report };
                return upload.send_any_size(index, metered).map(drop);
            }
            [index] => upload.send_any_size(index, open(index)?)?,
            _ => upload.send_small(load, load.iter().map(read).collect::<Result<Vec<_>>>()?)?,
        };
        let mut progress = progress();
        progress.done += sent;
        report(*progress);
        Ok(())
    };
    let lane = || -> Result<()> {
        while let Some(load) = loads.get(next.fetch_add(1, Relaxed)) {
            send(load).inspect_err(|_| next.store(loads.len(), Relaxed))?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let lanes: Vec<_> = (0..LANES.min(loads.len())).map(|_| scope.spawn(lane)).collect();
        lanes
            .into_iter()
            .try_for_each(|lane| lane.join().unwrap_or_else(|why| panic::resume_unwind(why)))
    })
}

/// One change, in which each file follows whatever version is there.
pub fn save_over(open: &OpenRoom, batch: &[(RoomPath, Content)]) -> Result<u64> {
    let save = |room: &Room, (path, content): &(RoomPath, Content)| {
        let base = files::newest(room, path)?;
        Ok(Save { path: path.clone(), base, content: Some(content.clone()) })
    };
    open.save(|room| batch.iter().map(|file| save(room, file)).collect(), None)
}

fn describe_left_out(paths: &[impl AsRef<Path>]) -> String {
    if paths.is_empty() {
        return String::new();
    }
    let mut text = "\nLeft out, as a link, a special file or terebyte's own:".to_owned();
    for path in paths.iter().take(MOST_NAMED) {
        text += &format!("\n  {}", path.as_ref().display());
    }
    if paths.len() > MOST_NAMED {
        text += &format!("\n  and {} more", paths.len() - MOST_NAMED);
    }
    text
}
