//! A room whose relay has lost some of its history, as after a restore from an older backup.

use terebyte_rooms::{DoorId, Draft, Room, Time};

use super::rows::{ReplicaId, Rows};
use crate::{Error, Replica, Result};

impl Replica {
    /// A second replica with the history that the relay has now. It is stored separately, so this
    /// replica keeps the history that it has seen.
    pub(crate) fn as_offered(&self) -> Result<Self> {
        let offered = Self { id: Self::offered_id(self.id), ..self.clone() };
        match offered.sync() {
            Err(why) if why.is_lost_history() => {
                self.cache.write(|sql| Rows { sql, id: offered.id }.clear())?;
                offered.sync()?;
            }
            synced => synced?,
        }
        Ok(offered)
    }

    pub(super) fn offered_id(id: ReplicaId) -> ReplicaId {
        id.map(|byte| !byte)
    }

    /// Revokes, in the relay's history, each door that the lost entries revoked or shortened.
    pub(crate) fn close_reopened_doors(&self) -> Result<()> {
        let agents = self.read(|room| Ok::<_, Error>(room.agents()?))?;
        if agents.is_empty() {
            return Ok(());
        }
        let end = |until: Option<Time>| until.unwrap_or(Time::MAX);
        let reopened = |room: &Room| -> Vec<DoorId> {
            let agents = agents.iter().filter(|agent| {
                room.ledger().doors.get(&agent.door).is_some_and(|door| {
                    let lasts_longer = end(door.terms.until) > end(agent.terms.until);
                    door.keys == agent.keys && (agent.revoked.is_some() || lasts_longer)
                })
            });
            agents.map(|agent| agent.door).collect()
        };
        let offered = self.as_offered()?;
        if !offered.read(|room| Ok::<_, Error>(reopened(room)))?.is_empty() {
            offered.submit(|room| Ok::<_, Error>(Draft::Revoke { doors: reopened(room) }))?;
        }
        Ok(())
    }
}
