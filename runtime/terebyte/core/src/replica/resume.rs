//! Uploads that continue where an earlier attempt stopped.
//!
//! The cache records the parts that have reached the relay. A later attempt treats them like the
//! parts of a previous version: it reuses those that still match the file, and sends the rest.

use terebyte_rooms::{Content, Hash, MEMBER, Time, decode, encode};

use crate::{RelayAddress, Replica, Result, now};

/// The relay deletes a part that no entry has referred to within a day. Reusing only the parts from
/// the last 12 hours leaves a resumed upload another 12 hours to finish.
const MAX_AGE: Time = 12 * 60 * 60 * 1000;

/// One attempt at uploading a file.
pub(super) struct Attempt<'a> {
    replica: &'a Replica,
    /// The hash of the file's first bytes, by which a later attempt finds this one.
    head: Hash,
    epoch: u32,
}

impl Replica {
    /// Forgets the uploads of `contents`, once they are saved or the relay has lost them.
    pub(super) fn forget_uploads(&self, contents: &[&mut Content]) {
        let lineages: Vec<_> = contents.iter().filter_map(|content| content.lineage()).collect();
        if lineages.is_empty() || !self.resumes_uploads() {
            return;
        }
        let forget = "DELETE FROM uploads WHERE lineage = ?";
        let forgotten = self
            .cache
            .write_unflushed(|sql| lineages.iter().try_for_each(|it| sql.run(forget, [it.0])));
        if let Err(error) = forgotten {
            tracing::warn!("{error}");
        }
    }

    /// Only the member's uploads to a remote relay are resumed. The connection to the local relay
    /// is never slow, and agents mostly save small texts.
    fn resumes_uploads(&self) -> bool {
        self.access.door == MEMBER && *self.relay.address() != RelayAddress::Local
    }
}

impl<'a> Attempt<'a> {
    /// `None` if this replica does not resume uploads.
    pub fn begin(replica: &'a Replica, head: &[u8], epoch: u32) -> Option<Self> {
        replica.resumes_uploads().then(|| Self { replica, head: Hash::of(head), epoch })
    }

    /// The parts that earlier attempts sent of a file that begins like this one. This replica's
    /// other uploads are excluded, because sharing parts with them would show the relay which files
    /// are alike.
    pub fn earlier_progress(&self) -> Result<Vec<Content>> {
        let Replica { cache, id, uploader, .. } = self.replica;
        let query = "SELECT parts FROM uploads
                     WHERE head = ? AND replica = ? AND epoch = ? AND sent > ? AND uploader != ?
                     ORDER BY rowid";
        let values = (self.head.0, id, self.epoch, now() - MAX_AGE, uploader.0);
        let rows: Vec<Vec<u8>> = cache.read(|sql| {
            sql.with(query, |query| query.query_map(values, |row| row.get(0))?.collect())
        })?;
        Ok(rows.iter().filter_map(|parts| decode(parts).ok()).collect())
    }

    /// Records parts that have reached the relay. The write is not flushed: if a power cut loses
    /// it, the parts are only sent again.
    pub fn record(&self, arrived: &Content) -> Result<()> {
        let Replica { cache, id, uploader, .. } = self.replica;
        let lineage = arrived.lineage().unwrap_or_default();
        let values = (id, self.head.0, self.epoch, uploader.0, lineage.0, now(), encode(arrived));
        cache.write_unflushed(|sql| {
            sql.run("DELETE FROM uploads WHERE sent < ?", [now() - MAX_AGE])?;
            sql.run("INSERT INTO uploads VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        })
    }

    /// Lets this same replica resume the upload after a failure, which a folder watcher needs.
    pub fn release(&self) {
        let statement = "UPDATE uploads SET uploader = x'' WHERE head = ? AND uploader = ?";
        let values = (self.head.0, self.replica.uploader.0);
        let _starts_afresh_otherwise =
            self.replica.cache.write_unflushed(|sql| sql.run(statement, values));
    }
}
