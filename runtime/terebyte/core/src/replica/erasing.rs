//! Deletes a room's unused blobs from its relay, and erased content from the local cache.

use std::thread::sleep;
use std::time::{Duration, Instant};

use terebyte_relay::Error::{BadReply, NoSuchRoom};
use terebyte_relay::Sweep;
use terebyte_rooms::{BlobId, Draft, MEMBER, Room};

use super::rows::{Rows, id_of};
use super::texts;
use crate::cache::Sql;
use crate::{Access, Error, Replica, Result};

/// The relay handles each blob of an entry in one transaction, which must stay short.
const MAX_FREED_IN_ENTRY: usize = 2000;
/// Far more blobs than any room has. The limit stops a relay that lists them endlessly.
const MAX_LISTED_BLOBS: usize = 1 << 24;
/// How long to wait while another sweep is deleting the remaining blobs.
const MAX_SWEEP_WAIT: Duration = Duration::from_secs(10);
const SWEEP_PAUSE: Duration = Duration::from_millis(100);

impl Replica {
    /// Tells the relay to delete every blob that no version or pending review uses, and returns
    /// once it has. Only the member may do this. It is safe to repeat.
    pub(crate) fn free_unused(&self) -> Result<()> {
        let mut unused = self.named_blobs()?;
        // The length of the log at which `unused` was last checked.
        let mut checked_at = None;
        self.sync()?;
        loop {
            let mut freed = 0;
            let free = |room: &Room| {
                let length = room.ledger().length;
                if checked_at.replace(length) != Some(length) {
                    let in_use = room.blobs_in_use().map_err(Error::from)?;
                    unused.retain(|blob| !in_use.contains(blob));
                }
                freed = unused.len().min(MAX_FREED_IN_ENTRY);
                let blobs = unused[unused.len() - freed..].to_vec();
                if blobs.is_empty() {
                    Err(Stop::Finished)
                } else {
                    Ok((Draft::Free { blobs }, None))
                }
            };
            match self.submit_synced(&[], free) {
                Ok(submitted) => checked_at = Some(submitted.position + 1),
                Err(Stop::Finished) => return self.sweep(),
                Err(Stop::Failed(error)) => return Err(error),
            }
            unused.truncate(unused.len() - freed);
        }
    }

    /// Returns once the relay has deleted all that has been freed or destroyed.
    pub(crate) fn sweep(&self) -> Result<()> {
        let mut advanced = Instant::now();
        for _ in 0..MAX_LISTED_BLOBS {
            match self.relay.call(|relay| relay.sweep(&self.identity, self.access.room))? {
                Sweep::Done => return Ok(()),
                Sweep::Advanced => advanced = Instant::now(),
                Sweep::Waiting if advanced.elapsed() < MAX_SWEEP_WAIT => sleep(SWEEP_PAUSE),
                Sweep::Waiting => break,
            }
        }
        Err(Error::StillSweeping)
    }

    fn named_blobs(&self) -> Result<Vec<BlobId>> {
        let mut all = Vec::new();
        while all.len() < MAX_LISTED_BLOBS {
            let after = all.last().copied();
            let page = self
                .relay
                .call(|relay| relay.named_blobs(&self.identity, self.access.room, after))?;
            if page.is_empty() {
                return Ok(all);
            }
            if !after.iter().chain(&page).is_sorted_by(|one, next| one < next) {
                break;
            }
            all.extend(page);
        }
        Err(BadReply("its list of a room's blobs is out of order or endless".into()).into())
    }

    /// If `failure` is because the member has destroyed the room, deletes the room from the cache.
    /// The relay must prove that with the member's signature.
    pub(super) fn check_destroyed(&self, failure: &Error) -> Result<()> {
        if !matches!(failure, Error::Relay(NoSuchRoom)) {
            return Ok(());
        }
        let Access { room, member, .. } = &self.access;
        let Ok(Some(order)) = self.relay.call(|relay| relay.destruction(&self.identity, *room))
        else {
            return Ok(());
        };
        order.verify(&member.signing, *room)?;
        self.forget_room()?;
        Err(Error::Destroyed)
    }

    /// Deletes all that the cache has of the room, through this door or any other.
    pub(crate) fn forget_room(&self) -> Result<()> {
        if self.pin()?.is_none() {
            return Ok(());
        }
        let room = self.access.room;
        self.cache.write(|sql| {
            let rows = Rows::new(sql, self.id);
            let agents = Room::open(&rows)?.map(|room| room.agents()).transpose()?;
            let doors = agents.into_iter().flatten().map(|agent| agent.door);
            for door in doors.chain([MEMBER, self.access.door]) {
                let id = id_of(&Access { door, ..self.access.clone() });
                for id in [id, Self::relay_copy_id(id)] {
                    Rows::new(sql, id).clear()?;
                    sql.run("DELETE FROM leaks WHERE replica = ?", [id])?;
                    sql.run("DELETE FROM uploads WHERE replica = ?", [id])?;
                }
            }
            sql.run("DELETE FROM named WHERE instr(name, ?)", [room.to_string()])?;
            sql.run("DELETE FROM agreed WHERE room = ?", [&room.0[..16]])?;
            self.forget_contents(sql)
        })?;
        self.cache.scrub()
    }

    /// Deletes every copy of the room's file contents that the cache holds. Whatever is still in
    /// the room is fetched again when it is needed.
    pub(super) fn forget_contents(&self, sql: Sql<'_>) -> Result<()> {
        let room = self.access.room;
        // The cache does not record which room a part belongs to, so delete them all.
        sql.run("DELETE FROM parts", [])?;
        texts::forget(sql, room)?;
        // A merge base that matches no version is stored as plain text, so delete those too.
        let bases = r#"DELETE FROM named WHERE instr(name, ?) AND instr(json, '"Sent"')"#;
        sql.run(bases, [format!("/base/{room}/")])?;
        let bases = "UPDATE agreed SET unsaved = NULL WHERE room = ? AND unsaved NOT NULL";
        sql.run(bases, [&room.0[..16]])
    }
}

enum Stop {
    Finished,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
