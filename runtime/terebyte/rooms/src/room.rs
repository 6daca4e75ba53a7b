//! Queries on a replayed room.

use std::collections::HashSet;

use crate::tables::{Key, Store, Table};
use crate::{
    Agent, BlobId, Claim, Content, Departure, DoorId, Event, File, Folder, Ledger, OperationId,
    Page, Reservation, Result, Review, RoomPath, Tables, Time, Version,
};

/// A room as one reader has replayed it. For an add-only door, it has only the ledger and the
/// operation ids.
pub struct Room<'a> {
    pub(crate) store: Store<'a>,
    pub(crate) ledger: Ledger,
}

impl<'a> Room<'a> {
    /// `None` until the first entry has been replayed.
    pub fn open(tables: &'a dyn Tables) -> Result<Option<Self>> {
        let store = Store::new(tables);
        Ok(store.get(Table::Ledger.key())?.map(|ledger| Self { store, ledger }))
    }

    /// The latest entry that this reader has accepted, and the doors.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The room's name.
    pub fn name(&self) -> Result<Option<String>> {
        self.store.get(Table::Name.key())
    }

    /// The position of the entry that carried out an operation.
    pub fn outcome(&self, door: DoorId, operation: OperationId) -> Result<Option<u64>> {
        self.store.get(Table::Operation.at(door).bytes(operation.0))
    }

    /// Every agent that has had a door, oldest first.
    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.store.scan(Table::Agent.key(), Page::ALL)
    }

    /// `None` for the member.
    pub fn agent(&self, door: DoorId) -> Result<Option<Agent>> {
        self.store.get(Table::Agent.at(door))
    }

    /// How many files are in `folder` or the whole room, at any depth.
    pub fn file_count(&self, folder: Option<&RoomPath>) -> Result<u64> {
        Ok(match folder {
            Some(folder) => self.folder(folder)?.map_or(0, |folder| folder.files),
            None => self.store.get(Table::FileCount.key())?.unwrap_or(0),
        })
    }

    /// The files in `folder` or the whole room, at any depth, sorted by path.
    pub fn files(&self, folder: Option<&RoomPath>, page: Page) -> Result<Vec<File>> {
        self.store.scan(below(Table::File, folder), page)
    }

    /// Like [`files`](Self::files), from after the file `last`; quicker than skipping.
    pub fn files_after(
        &self,
        folder: Option<&RoomPath>,
        last: &RoomPath,
        limit: usize,
    ) -> Result<Vec<File>> {
        let prefix = below(Table::File, folder);
        let start =
            Table::File.of(last).bytes([0]).clamp(prefix.clone(), prefix.clone().number(u64::MAX));
        self.store.scan_from(start, prefix, Page::forwards(0, limit))
    }

    /// The deleted files in `folder` or the whole room, at any depth.
    pub fn hidden_files(&self, folder: Option<&RoomPath>, page: Page) -> Result<Vec<File>> {
        self.store.scan(below(Table::HiddenFile, folder), page)
    }

    /// The files directly inside `folder`, or at the top.
    pub fn files_in(&self, folder: Option<&RoomPath>, page: Page) -> Result<Vec<File>> {
        self.paths_in(folder, page)?.iter().filter_map(|path| self.file(path).transpose()).collect()
    }

    /// The paths of [`files_in`](Self::files_in), which cost far less to list.
    pub fn paths_in(&self, folder: Option<&RoomPath>, page: Page) -> Result<Vec<RoomPath>> {
        self.store.scan(Table::FileInFolder.inside(folder), page)
    }

    /// The folders directly inside `folder`, or at the top.
    pub fn folders_in(&self, folder: Option<&RoomPath>, page: Page) -> Result<Vec<Folder>> {
        self.store.scan(Table::Folder.inside(folder), page)
    }

    /// The folder at `path`.
    pub fn folder(&self, path: &RoomPath) -> Result<Option<Folder>> {
        self.store.folder(path)
    }

    /// The file at `path`, unless it is deleted. Its latest version has content.
    pub fn file(&self, path: &RoomPath) -> Result<Option<File>> {
        self.store.file(path)
    }

    /// The file at `path`, even if it is deleted.
    pub fn file_or_hidden(&self, path: &RoomPath) -> Result<Option<File>> {
        self.store.file_or_hidden(path)
    }

    /// One version of a file.
    pub fn version(&self, path: &RoomPath, number: u64) -> Result<Option<Version>> {
        self.store.get(Table::Version.all_of(path).number(number))
    }

    /// A file's versions.
    pub fn versions(&self, path: &RoomPath, page: Page) -> Result<Vec<Version>> {
        self.store.scan(Table::Version.all_of(path), page)
    }

    /// The version that precedes `number`. `None` if there was none, or if it has been erased.
    pub fn version_before(&self, path: &RoomPath, number: u64) -> Result<Option<Version>> {
        let all = Table::Version.all_of(path);
        let earlier = self.store.scan_range(all.clone(), all.number(number), Page::backwards(0, 1));
        Ok(earlier?.pop())
    }

    /// The number of a file's oldest version, if older ones have been erased.
    pub fn oldest_kept(&self, path: &RoomPath) -> Result<Option<u64>> {
        self.store.get(Table::OldestKept.of(path))
    }

    /// The record of the last file that was moved or purged from `path`. Another file may be there
    /// now.
    pub fn last_departure(&self, path: &RoomPath) -> Result<Option<Departure>> {
        self.store.last_departure(path)
    }

    /// The departure of the file that had version `number` at `path`, if that file has been moved
    /// or purged.
    pub fn departure_of(&self, path: &RoomPath, number: u64) -> Result<Option<Departure>> {
        let all: Vec<Departure> = self.store.scan(Table::Departure.all_of(path), Page::ALL)?;
        Ok(all.into_iter().find(|departure| departure.number > number))
    }

    /// The last departure from each path at or below `path`.
    pub fn departures(&self, path: &RoomPath) -> Result<Vec<Departure>> {
        let mut all = self.store.scan(below(Table::LastDeparture, Some(path)), Page::ALL)?;
        all.extend(self.last_departure(path)?);
        Ok(all)
    }

    /// The current path of the file that was at `path` just after the entry at `position`. Returns
    /// `None` if the file has been purged.
    pub fn follow(&self, path: &RoomPath, mut position: u64) -> Result<Option<RoomPath>> {
        let mut path = path.clone();
        loop {
            let all = Table::Departure.all_of(&path);
            let later = all.clone().number(position + 1);
            match self.store.scan_from(later, all, Page::forwards(0, 1))?.pop() {
                Some(Departure { to: Some(to), position: moved, .. }) => {
                    (path, position) = (to, moved);
                }
                Some(Departure { to: None, .. }) => return Ok(None),
                None => return Ok(Some(path)),
            }
        }
    }

    /// The current path of the last file that left `path`. Returns `None` if no file has left it,
    /// or if that file has been purged.
    pub fn moved_to(&self, path: &RoomPath) -> Result<Option<RoomPath>> {
        let departure = self.last_departure(path)?;
        departure.map_or(Ok(None), |departure| self.follow(path, departure.position - 1))
    }

    /// The blobs of every version and pending review. The relay may delete all others.
    pub fn blobs_in_use(&self) -> Result<HashSet<BlobId>> {
        let mut blobs = HashSet::new();
        self.visit_contents(|_, content| blobs.extend(&content.parts))?;
        Ok(blobs)
    }

    /// Calls `visit` for every version, of deleted files too, and for every pending review.
    pub fn visit_contents(&self, mut visit: impl FnMut(&RoomPath, &Content)) -> Result<()> {
        self.reviews(Page::ALL)?.iter().for_each(|review| visit(&review.path, &review.content));
        for file in self.files(None, Page::ALL)?.iter().chain(&self.hidden_files(None, Page::ALL)?)
        {
            let versions = self.versions(&file.path, Page::ALL)?.into_iter();
            versions.filter_map(|each| each.content).for_each(|each| visit(&file.path, &each));
        }
        Ok(())
    }

    /// The claim on `path` at `time`.
    pub fn claim(&self, path: &RoomPath, time: Time) -> Result<Option<Claim>> {
        self.store.claim(path, time)
    }

    /// Every claim at `time`, with its open requests.
    pub fn claims(&self, time: Time) -> Result<Vec<Claim>> {
        let stored = self.store.scan(Table::Claim.key(), Page::ALL)?.into_iter();
        stored.filter_map(|claim| self.store.claim_as_of(claim, time).transpose()).collect()
    }

    /// The reservations on `path`, or on every file, at `time`.
    pub fn reservations(&self, path: Option<&RoomPath>, time: Time) -> Result<Vec<Reservation>> {
        let Some(path) = path else {
            let stored: Vec<Vec<_>> = self.store.scan(Table::Reservations.key(), Page::ALL)?;
            return self.store.reservations_as_of(stored.concat(), time);
        };
        self.store.reservations(path, time)
    }

    /// The reviews that wait for the member.
    pub fn reviews(&self, page: Page) -> Result<Vec<Review>> {
        self.store.scan(Table::Review.key(), page)
    }

    /// One review, while it waits.
    pub fn review(&self, id: u64) -> Result<Option<Review>> {
        self.store.get(Table::Review.at(id))
    }

    /// The review that holds `author`'s pending text of `path`.
    pub fn pending(&self, author: DoorId, path: &RoomPath) -> Result<Option<Review>> {
        self.store.pending(author, path)
    }

    /// What the entry at `position` did.
    pub fn event(&self, position: u64) -> Result<Option<Event>> {
        self.store.get(Table::Event.at(position))
    }

    /// Every event, or only one door's events and the approvals and rejections of its saves.
    pub fn activity(&self, door: Option<DoorId>, page: Page) -> Result<Vec<Event>> {
        match door {
            Some(door) => self.events_at(self.store.scan(Table::Activity.at(door), page)?),
            None => self.store.scan(Table::Event.key(), page),
        }
    }

    /// The board's events from position `from` on.
    pub fn board(&self, from: u64, page: Page) -> Result<Vec<Event>> {
        self.events_at(self.store.scan_from(Table::Board.at(from), Table::Board.key(), page)?)
    }

    /// The member's rules that are still pinned, as `Pinned` events.
    pub fn pinned_rules(&self) -> Result<Vec<Event>> {
        self.events_at(self.store.scan(Table::Rule.key(), Page::ALL)?)
    }

    /// The position of the entry that undid the one at `position`.
    pub fn undone_by(&self, position: u64) -> Result<Option<u64>> {
        self.store.get(Table::Undone.at(position))
    }

    fn events_at(&self, positions: Vec<u64>) -> Result<Vec<Event>> {
        positions.into_iter().filter_map(|position| self.event(position).transpose()).collect()
    }
}

fn below(table: Table, folder: Option<&RoomPath>) -> Key {
    folder.map_or(table.key(), |folder| table.of(folder).bytes("/"))
}
