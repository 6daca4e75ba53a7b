//! A folder of a room as a zip file, for the app.

use std::io::{BufWriter, Write};

use specsmith_mcp::Result;
use terebyte_rooms::{Content, File, MEMBER, Page, Time};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::open_room::OpenRoom;
use super::{Member, files, rooms};

const BUFFER_BYTES: usize = 256 << 10;
/// Files up to this size are fetched together, this many at a time.
const MAX_GROUPED_BYTES: u64 = 256 << 10;
const FILES_IN_GROUP: usize = 64;

/// The files of a folder as they were at one moment, not yet fetched.
pub struct ZipDownload {
    /// The folder's own name, or the room's.
    pub name: String,
    /// Hidden files that an agent has saved or moved. Programs run what they find in such places,
    /// so these are left out, as `get` leaves them out.
    pub left_out: Vec<String>,
    open: OpenRoom,
    members: Vec<Zipped>,
}

struct Zipped {
    name: String,
    time: Time,
    content: Content,
}

impl Member {
    /// `folder` is empty for the whole room.
    pub fn download_folder(&self, room: &str, folder: &str) -> Result<ZipDownload> {
        let (open, place) = (rooms::open(self, room)?, files::place(folder)?);
        let depth = place.as_ref().map_or(0, |path| path.as_str().split('/').count());
        let (mut members, mut left_out) = (Vec::new(), Vec::new());
        let name = open.read(|room| {
            for File { path, latest } in room.files(place.as_ref(), Page::ALL)? {
                let name =
                    path.as_str().splitn(depth + 1, '/').last().unwrap_or_default().to_owned();
                let is_hidden = name.split('/').any(|name| name.starts_with('.'));
                if is_hidden
                    && room.versions(&path, Page::ALL)?.iter().any(|it| it.author != MEMBER)
                {
                    left_out.push(name);
                } else if let Some(content) = latest.content {
                    members.push(Zipped { name, time: latest.time, content });
                }
            }
            match &place {
                Some(path) if room.folder(path)?.is_none() => Err(files::absent(room, path)),
                Some(path) => Ok(path.name().to_owned()),
                None => Ok(room.name()?.unwrap_or_default()),
            }
        })?;
        Ok(ZipDownload { name, left_out, open, members })
    }
}

impl ZipDownload {
    /// Writes as it fetches, so a folder of any size takes little memory.
    pub fn write_to(&self, destination: impl Write) -> Result<()> {
        let mut zip = ZipWriter::new_stream(BufWriter::with_capacity(BUFFER_BYTES, destination));
        let (small, large): (Vec<_>, Vec<_>) =
            self.members.iter().partition(|file| file.content.size <= MAX_GROUPED_BYTES);
        for group in small.chunks(FILES_IN_GROUP) {
            let contents: Vec<_> = group.iter().map(|file| &file.content).collect();
            for (file, bytes) in group.iter().zip(self.open.replica.download_small(&contents)?) {
                zip.start_file(file.name.as_str(), file.options())?;
                zip.write_all(&bytes)?;
            }
        }
        for file in large {
            zip.start_file(file.name.as_str(), file.options())?;
            self.open.download(&file.content, &mut zip)?;
        }
        Ok(zip.finish()?.flush()?)
    }
}

impl Zipped {
    fn options(&self) -> SimpleFileOptions {
        SimpleFileOptions::default()
            .compression_level(Some(1))
            // Random bytes grow a little when they are compressed, so this leaves a margin.
            .large_file(self.content.size > u64::from(u32::MAX / 2))
            .last_modified_time(local_time(self.time).unwrap_or_default())
    }
}

fn local_time(time: Time) -> Option<zip::DateTime> {
    let at = jiff::Timestamp::from_millisecond(time)
        .ok()?
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    let [month, day, hour, minute, second] =
        [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(i8::unsigned_abs);
    zip::DateTime::from_date_and_time(at.year().unsigned_abs(), month, day, hour, minute, second)
        .ok()
}
