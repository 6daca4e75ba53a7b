//! The report that tells the member what a run did, or what a dry run would do.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Write};

use super::ignored::Reason;
use super::pass::{Direction, Job};
use crate::plural::count;

/// How many files a routine list names. A dry run names them all.
const MAX_NAMED: usize = 10;

/// The lists of a report, in the order that they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Sent,
    Fetched,
    Merged,
    MovedInRoom,
    MovedOnDisk,
    DeletedInRoom,
    DeletedOnDisk,
    LeftOut,
    Withheld,
    KeptOnDisk,
    NewerInRoom,
    NewerOnDisk,
    Superseded,
    Trashed,
    NotExecutable,
    Conflict,
    Failed,
}

/// Displays as a summary and its lists.
#[derive(Clone, Default)]
pub struct Report {
    summary: String,
    /// Each file's relative path, with a remark that may be empty.
    lists: BTreeMap<Kind, Vec<(String, String)>>,
    is_dry_run: bool,
    pub(super) unchanged: u64,
    pub(super) bytes: u64,
    /// Whether there was no file at all to transfer.
    pub(crate) found_nothing: bool,
}

impl Report {
    /// Whether any file failed to transfer.
    pub fn has_failures(&self) -> bool {
        self.lists.contains_key(&Kind::Failed)
    }

    /// Whether there is nothing to list.
    pub fn is_quiet(&self) -> bool {
        self.lists.is_empty()
    }

    pub(super) fn has_more_than_failures(&self) -> bool {
        self.lists.keys().any(|kind| *kind != Kind::Failed)
    }

    /// The lists that the member should not miss, such as the conflicts.
    pub fn warnings(&self) -> Self {
        let mut warnings = self.clone();
        warnings.lists.retain(|kind, _| *kind > Kind::LeftOut && *kind != Kind::Trashed);
        warnings
    }

    pub(super) fn add(&mut self, kind: Kind, path: String, remark: String) {
        self.lists.entry(kind).or_default().push((path, remark));
    }

    pub(super) fn leave_out(&mut self, mut paths: Vec<(String, Reason)>) {
        paths.sort_by(|(one, first), (other, second)| (first, one).cmp(&(second, other)));
        paths.dedup();
        for (path, reason) in paths {
            self.add(
                if reason.is_fault() { Kind::Failed } else { Kind::LeftOut },
                path,
                reason.to_string(),
            );
        }
    }

    /// The files of one list, each with its remark.
    pub(super) fn list(&self, kind: Kind) -> &[(String, String)] {
        self.lists.get(&kind).map_or(&[], Vec::as_slice)
    }

    /// Removes the skipped files that an earlier run has already reported.
    pub(super) fn drop_repeats(&mut self, reported: &mut HashSet<(Kind, String)>) {
        self.lists.retain(|kind, files| {
            if matches!(kind, Kind::LeftOut | Kind::Withheld | Kind::KeptOnDisk) {
                files.retain(|(path, _)| reported.insert((*kind, path.clone())));
            }
            !files.is_empty()
        });
    }

    pub(super) fn finish(&mut self, job: &Job) {
        // `sync` saves a merge and then fetches it. Report that once, as a merge.
        let merged: HashSet<_> = self.list(Kind::Merged).iter().cloned().collect();
        self.lists.retain(|kind, files| {
            if *kind != Kind::LeftOut {
                files.sort();
            }
            files.dedup();
            files.retain(|file| *kind != Kind::Fetched || !merged.contains(file));
            !files.is_empty()
        });
        self.found_nothing = self.unchanged == 0 && self.has_no_step();
        self.is_dry_run = job.is_dry_run;
        self.summary = self.summarise(job);
        if job.direction != Direction::Both && !job.is_dry_run {
            self.lists.retain(|kind, _| !matches!(kind, Kind::Sent | Kind::Fetched));
        }
    }

    fn has_no_step(&self) -> bool {
        self.lists.keys().all(|kind| *kind == Kind::LeftOut)
    }

    fn summarise(&self, job: &Job) -> String {
        let kinds = [Kind::Sent, Kind::Fetched, Kind::Merged, Kind::Conflict];
        let transferred: usize = kinds.iter().map(|kind| self.list(*kind).len()).sum();
        let (mapping, bytes) = (&job.mapping, count(self.bytes, "byte"));
        let local =
            mapping.only.as_ref().map_or(mapping.root.clone(), |name| mapping.root.join(name));
        let local = local.display();
        let place =
            mapping.place.as_ref().map_or("the room".to_owned(), |path| format!("“{path}”"));
        let files = count(transferred, "file");
        let done = match job.direction {
            _ if job.is_dry_run && self.has_no_step() => "There is nothing to do.".to_owned(),
            _ if job.is_dry_run => "This is the plan. Nothing has been changed.".to_owned(),
            Direction::Both if self.has_failures() => {
                let failed = count(self.list(Kind::Failed).len(), "file");
                return format!("{local} is not in step with {place}: {failed} failed.");
            }
            Direction::Both => return format!("{local} is in step with {place}."),
            Direction::Put { .. } if transferred == 0 => "Nothing was saved.".to_owned(),
            Direction::Put { .. } if mapping.only.is_some() => format!("Saved {place} ({bytes})."),
            Direction::Put { .. } => format!("Saved {files} ({bytes})."),
            Direction::Get { .. } if transferred == 0 => format!("Nothing was written to {local}."),
            Direction::Get { .. } => format!("Wrote {files} ({bytes}) to {local}."),
        };
        match self.unchanged {
            0 => done,
            1 => format!("{done} 1 file is the same on both sides."),
            same => format!("{done} {same} files are the same on both sides."),
        }
    }

    /// The lists without the summary. Each line begins with a newline.
    pub fn details(&self) -> String {
        let mut text = String::new();
        for (kind, files) in &self.lists {
            let is_routine = *kind <= Kind::NewerOnDisk && !self.is_dry_run;
            let shown = if is_routine { files.len().min(MAX_NAMED) } else { files.len() };
            text += &format!("\n{}:", kind.heading(self.is_dry_run));
            for (path, remark) in &files[..shown] {
                let remark =
                    if remark.is_empty() { String::new() } else { format!("  ({remark})") };
                text += "\n  ";
                // A name may hold a line end, which must not start a line of the report.
                for letter in path.chars().chain(remark.chars()) {
                    let _a_string_takes_all = match letter.is_control() {
                        true => write!(text, "{}", letter.escape_debug()),
                        false => text.write_char(letter),
                    };
                }
            }
            if files.len() > shown {
                text += &format!("\n  and {} more", files.len() - shown);
            }
        }
        text
    }
}

impl Kind {
    fn heading(self, is_dry_run: bool) -> &'static str {
        match (self, is_dry_run) {
            (Self::Sent, false) => "Sent to the room",
            (Self::Sent, true) => "To send to the room",
            (Self::Fetched, false) => "Fetched from the room",
            (Self::Fetched, true) => "To fetch from the room",
            (Self::Merged, false) => "Changed on both sides, and merged",
            (Self::Merged, true) => "Changed on both sides, to merge",
            (Self::MovedInRoom, false) => "Moved in the room, as here",
            (Self::MovedInRoom, true) => "To move in the room",
            (Self::MovedOnDisk, false) => "Moved here, as in the room",
            (Self::MovedOnDisk, true) => "To move here",
            (Self::KeptOnDisk, _) => {
                "No longer in the room under this name, so kept here and not sent"
            }
            (Self::DeletedInRoom, false) => "Deleted in the room, which can restore them",
            (Self::DeletedInRoom, true) => "To delete in the room",
            (Self::DeletedOnDisk, false) => "Deleted here, as in the room, which can restore them",
            (Self::DeletedOnDisk, true) => "To delete here",
            (Self::LeftOut, _) => "Left out",
            (Self::Withheld, _) => "In the room, but not written here",
            (Self::NewerInRoom, _) => {
                "Not saved, because the room has a newer version; --force saves over it"
            }
            (Self::NewerOnDisk, _) => {
                "Not downloaded, because the file here is newer; delete it to get the version in the room"
            }
            (Self::Superseded, _) => {
                "Yours takes the place of an agent's save, which history keeps"
            }
            (Self::Trashed, _) => "Replaced here, and the old text kept",
            (Self::NotExecutable, _) => {
                "No longer executable, since the room's text may be an agent's"
            }
            (Self::Conflict, _) => "In conflict, so both are kept",
            (Self::Failed, _) => "Failed",
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.summary, self.details())
    }
}
