//! Uploads that go on where an earlier attempt stopped.
//!
//! The cache keeps an unfinished upload's key and the names of its parts. A later attempt seals the
//! file again under that key, and sends only the parts that have not arrived. Two different parts
//! must never leave under one key and number, so each is recorded before it is sent, and a file
//! that turns out to have changed starts again under a new key.

use std::io::{Cursor, Read};

use terebyte_rooms::{BlobId, Content, Hash, MEMBER, Part, Sealer, Time, decode, encode};

use super::MAX_SMALL_FILE_BYTES;
use super::transfer::{Opened, unreadable};
use crate::cache::Sql;
use crate::{Error, RelayAddress, Replica, Result, now};

/// The relay deletes a part that no entry has named for this long.
const LIFETIME: Time = 24 * 60 * 60 * 1000;
/// This leaves a resumed upload as long again to finish.
const MAX_RESUMED_AGE: Time = LIFETIME / 2;

/// What to do with a part.
enum Verdict {
    Send,
    HasArrived,
    /// It differs from the earlier attempt's, or another process has taken the upload over.
    Withhold,
}

struct Attempt<'a> {
    replica: &'a Replica,
    head: Hash,
    epoch: u32,
    /// Its row of `uploads`, once it has one.
    id: Option<i64>,
}

impl Replica {
    /// The local relay is never at the end of a poor line, and agents save only texts.
    pub(super) fn resumes_uploads(&self) -> bool {
        self.access.door == MEMBER && *self.relay.address() != RelayAddress::Local
    }

    pub(super) fn upload_resumably(&self, source: &mut dyn Read, resumes: bool) -> Result<Content> {
        let mut head = Vec::new();
        source.take(MAX_SMALL_FILE_BYTES + 1).read_to_end(&mut head).map_err(unreadable)?;
        if head.len() as u64 <= MAX_SMALL_FILE_BYTES {
            return self.upload_at_once(&head[..]);
        }
        let epoch = self.read(|room| Ok::<_, Error>(room.ledger().epoch()))?;
        let mut attempt = Attempt { replica: self, head: Hash::of(&head), epoch, id: None };
        let source = Cursor::new(head).chain(source);
        let mut sealer = match if resumes { attempt.take_over()? } else { None } {
            Some(earlier) => Sealer::again(source, &earlier),
            None => Sealer::new(source),
        };

        let mut withheld = None;
        let mut next_to_send = || {
            while withheld.is_none()
                && let Some(part) = sealer.next().transpose().map_err(unreadable)?
            {
                match attempt.record(sealer.so_far(), part.id)? {
                    Verdict::Send => return Ok(Some(part)),
                    Verdict::HasArrived => {}
                    Verdict::Withhold => withheld = Some(part),
                }
            }
            Ok(None)
        };
        let sent = self.send_all(std::iter::from_fn(|| next_to_send().transpose()), |part| {
            self.send(part)?;
            let arrival = "UPDATE upload_parts SET has_arrived = 1 WHERE id = ?";
            self.cache.write_unflushed(|sql| sql.run(arrival, [part.id.0]))
        });
        sent.inspect_err(|_| attempt.release())?;
        match withheld {
            None => Ok(sealer.content()),
            Some(part) => self.start_again(sealer, &part),
        }
    }

    /// A source cannot be rewound, so its beginning is read back from the parts that were made.
    fn start_again(&self, sealer: Sealer<impl Read>, withheld: &Part) -> Result<Content> {
        let so_far = sealer.so_far().clone();
        let open = |index: usize| {
            let bytes = match so_far.parts[index] {
                id if id == withheld.id => withheld.bytes.clone(),
                id => self.fetch_part(id)?,
            };
            Ok(so_far.open_part_so_far(index, &bytes)?)
        };
        let mut whole = Opened::new(so_far.parts.len(), open).chain(sealer.into_rest());
        self.upload_resumably(&mut whole, false)
    }

    /// Forgets the uploads of `contents`, once they are saved or the relay has lost them.
    pub(super) fn forget_uploads(&self, contents: &[&mut Content]) {
        let large = contents.iter().filter(|content| content.size > MAX_SMALL_FILE_BYTES);
        let first_parts: Vec<_> = large.filter_map(|content| content.parts.first()).collect();
        if first_parts.is_empty() || !self.resumes_uploads() {
            return;
        }
        let forget =
            "DELETE FROM uploads WHERE id = (SELECT upload FROM upload_parts WHERE id = ?)";
        let forgotten = self
            .cache
            .write_unflushed(|sql| first_parts.iter().try_for_each(|id| sql.run(forget, [id.0])));
        if let Err(error) = forgotten {
            tracing::warn!("{error}");
        }
    }
}

impl Attempt<'_> {
    /// The key of an earlier upload of a file that begins like this one. Its epoch must be the
    /// same, since a door that has been revoked since may have seen the key in a lost entry.
    fn take_over(&mut self) -> Result<Option<Content>> {
        let Replica { cache, id: replica, uploader, .. } = self.replica;
        let statement = "UPDATE uploads SET uploader = ?1 WHERE id = (
            SELECT max(id) FROM uploads
            WHERE head = ?2 AND replica = ?3 AND epoch = ?4 AND started > ?5 AND uploader != ?1
        ) RETURNING id, content";
        let values = (uploader.0, self.head.0, replica, self.epoch, now() - MAX_RESUMED_AGE);
        let found: Vec<(i64, Vec<u8>)> = cache.write_unflushed(|sql| {
            sql.with(statement, |taken| {
                taken.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
            })
        })?;
        let earlier = found.first().and_then(|(id, content)| Some((*id, decode(content).ok()?)));
        self.id = earlier.as_ref().map(|(id, _)| *id);
        Ok(earlier.map(|(_, content)| content))
    }

    /// Lets this same replica resume it, as one that keeps a folder in step will.
    fn release(&self) {
        let statement = "UPDATE uploads SET uploader = x'' WHERE id = ? AND uploader = ?";
        let values = (self.id, self.replica.uploader.0);
        let _starts_afresh_otherwise =
            self.replica.cache.write_unflushed(|sql| sql.run(statement, values));
    }

    /// Judges and records `part`, which is the last of `so_far`.
    fn record(&mut self, so_far: &Content, part: BlobId) -> Result<Verdict> {
        let (cache, number) = (&self.replica.cache, so_far.parts.len() as i64);
        let Some(id) = self.id else {
            // If a power cut loses this record, it loses the key too, so it needs no flush.
            self.id = Some(cache.write_unflushed(|sql| self.begin(sql, so_far, part))?);
            return Ok(Verdict::Send);
        };
        cache.write(|sql| {
            let owned = "SELECT id FROM uploads WHERE id = ? AND uploader = ?";
            if sql.one::<i64>(owned, (id, self.replica.uploader.0))?.is_none() {
                return Ok(Verdict::Withhold);
            }
            let add = "INSERT OR IGNORE INTO upload_parts (upload, number, id) VALUES (?, ?, ?)";
            sql.run(add, (id, number, part.0))?;
            let same = "SELECT has_arrived FROM upload_parts WHERE upload = ? AND id = ?";
            Ok(match sql.one(same, (id, part.0))? {
                Some(true) => Verdict::HasArrived,
                Some(false) => Verdict::Send,
                None => Verdict::Withhold,
            })
        })
    }

    fn begin(&self, sql: Sql<'_>, content: &Content, first_part: BlobId) -> Result<i64> {
        let Replica { id: replica, uploader, .. } = self.replica;
        sql.run("DELETE FROM uploads WHERE started < ?", [now() - LIFETIME])?;
        let values = (replica, self.head.0, self.epoch, uploader.0, now(), encode(content));
        let id = sql.with("INSERT INTO uploads VALUES (NULL, ?, ?, ?, ?, ?, ?)", |row| {
            row.insert(values)
        })?;
        sql.run("INSERT INTO upload_parts VALUES (?, 1, ?, 0)", (id, first_part.0))?;
        Ok(id)
    }
}
