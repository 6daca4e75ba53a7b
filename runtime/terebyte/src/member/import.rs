//! Files into a room.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Content, Room, RoomPath, Save};

use super::api::Done;
use super::names::count;
use super::open_room::OpenRoom;
use super::progress::Metered;
use super::sources::{Source, Sources, unreadable};
use super::{Member, Progress, batches, files, rooms};

const MOST_NAMED: usize = 10;

impl Member {
    /// Saves a file or a folder of this computer's, at `path` or under its own name.
    pub fn put(
        &self,
        room: &str,
        local: &Path,
        path: Option<&str>,
        report: &dyn Fn(Progress),
    ) -> Result<Done> {
        let open = rooms::open(self, room)?;
        let Sources { files, left_out } =
            open.read(|room| Sources::find(room, local, path, self.settings.home.path()))?;
        let left_out = describe_left_out(&left_out);
        let total = files.iter().map(|file| file.size).sum();
        let (mut progress, mut saved, mut change) = (Progress { done: 0, total }, 0, None);
        for batch in batches::of(&files, |file| (&file.path, file.size)) {
            let upload = |Source { local, path, .. }: &Source| {
                let file = File::open(local).map_err(|why| unreadable(local, why))?;
                Ok((path.clone(), open.upload(Metered { file, progress: &mut progress, report })?))
            };
            let uploaded: Result<Vec<_>> = batch.iter().map(upload).collect();
            change =
                Some(uploaded.and_then(|batch| save_over(&open, &batch)).map_err(
                    |why| match saved {
                        0 => why,
                        _ => Error::new(format!(
                            "Stopped after {saved} of {} files. {why}",
                            files.len()
                        )),
                    },
                )?);
            saved += batch.len();
        }
        let change = change.ok_or_else(|| {
            Error::new(format!("{} holds no file to save.{left_out}", local.display()))
        })?;
        let what = match &files[..] {
            [only] => format!("“{}”", only.path),
            all => count(all.len(), "file"),
        };
        let message = format!("Saved {what} ({}).{left_out}", count(progress.done, "byte"));
        Ok(Done { message, change })
    }

    /// Saves all that `source` gives as one file.
    pub fn put_stream(&self, room: &str, path: &str, source: impl Read) -> Result<Done> {
        let (path, open) = (RoomPath::parse(path)?, rooms::open(self, room)?);
        let content = open.upload(source)?;
        let message = format!("Saved “{path}” ({}).", count(content.size, "byte"));
        Ok(Done { message, change: save_over(&open, &[(path, content)])? })
    }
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
