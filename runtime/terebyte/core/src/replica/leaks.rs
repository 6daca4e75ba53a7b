//! Rotates the key after a grant that may have leaked it.
//!
//! A grant or an extension holds the epoch's secret, encrypted to an agent. If the entry is sent
//! but never appended, the relay could still pass it to that agent, and the log would not show that
//! the agent has the key.

use terebyte_rooms::{Class, Door, Draft, Entry, MEMBER, OperationId, Room};

use super::rows::Rows;
use crate::{Replica, Result};

impl Replica {
    /// If `entry` carries the epoch's secret, records that on disk before the entry is sent.
    pub(super) fn note_leak(&self, entry: &Entry) -> Result<()> {
        let header = entry.peek()?;
        let (Class::Grant(Door { wrap: Some(_), .. }) | Class::Extend { wrap: Some(_), .. }) =
            header.class
        else {
            return Ok(());
        };
        let values = (self.id, header.operation.0, header.epoch);
        self.cache.write(|sql| sql.run("REPLACE INTO leaks VALUES (?, ?, ?)", values))
    }

    /// Whether the key must be rotated before `draft`, because another operation may have leaked
    /// it.
    pub(super) fn must_rotate_before(&self, draft: &Draft, operation: OperationId) -> Result<bool> {
        if self.access.door != MEMBER || matches!(draft, Draft::Revoke { .. }) {
            return Ok(false);
        }
        let leaks = self.cache.read(|sql| Rows::new(sql, self.id).leaks())?;
        Ok(leaks.iter().any(|(leaking, _)| *leaking != operation))
    }
}

impl Rows<'_> {
    /// Forgets each leak whose entry is now in the log, or whose epoch is over.
    pub fn settle_leaks(&self) -> Result<()> {
        for (operation, epoch) in self.leaks()? {
            let Some(room) = Room::open(self)? else { break };
            if epoch < room.ledger().epoch() || room.outcome(MEMBER, operation)?.is_some() {
                let statement = "DELETE FROM leaks WHERE replica = ? AND operation = ?";
                self.sql.run(statement, (self.id, operation.0))?;
            }
        }
        Ok(())
    }

    fn leaks(&self) -> Result<Vec<(OperationId, u32)>> {
        self.sql.with("SELECT operation, epoch FROM leaks WHERE replica = ?", |query| {
            query.query_map([self.id], |row| Ok((OperationId(row.get(0)?), row.get(1)?)))?.collect()
        })
    }
}
