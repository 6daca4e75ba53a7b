//! Where the ignored files of removed worktrees wait, and when they are deleted.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::names;

pub const FOLDER: &str = "kept";
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);
/// Followed by the last day, in UTC, on which the folder's contents are sure to exist.
const PREFIX: &str = "until-";

/// A folder that does not exist yet, and its last day.
pub fn new_folder(home: &Path, name: &str) -> (PathBuf, Date) {
    let last_day = today().saturating_add(KEPT_FOR);
    let parent = home.join(FOLDER).join(format!("{PREFIX}{last_day}"));
    let name = names::first_free(name, |name| parent.join(name).symlink_metadata().is_ok());
    (parent.join(name), last_day)
}

/// Deletes what has expired, in the background, since a build folder can be large.
pub fn expire(home: &Path) {
    let Ok(entries) = fs::read_dir(home.join(FOLDER)) else { return };
    let last_day = |name: &str| name.strip_prefix(PREFIX)?.parse::<Date>().ok();
    let expired = entries.flatten().filter(move |entry| {
        entry.file_name().to_str().and_then(last_day).is_some_and(|day| day < today())
    });
    // What cannot be deleted now is tried again the next time.
    let _ = std::thread::Builder::new()
        .spawn(|| expired.for_each(|entry| drop(fs::remove_dir_all(entry.path()))));
}

fn today() -> Date {
    TimeZone::UTC.to_datetime(Timestamp::now()).date()
}
