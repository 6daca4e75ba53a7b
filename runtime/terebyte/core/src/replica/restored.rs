//! A room whose relay has lost some of its history, as after a restore from an older backup.

use terebyte_rooms::{DoorId, Draft, Room, Time};

use super::rows::{ReplicaId, Rows};
use crate::{Error, Replica, Result};

impl Replica {
    /// A second replica with the history that the relay has now. It is stored separately, so this
    /// replica keeps the history that it has seen.
    pub(crate) fn as_on_relay(&self) -> Result<Self> {
        let on_relay = Self { id: Self::relay_copy_id(self.id), ..self.clone() };
        match on_relay.sync() {
            Err(why) if why.is_lost_history() => {
                self.cache.write(|sql| Rows::new(sql, on_relay.id).clear())?;
                on_relay.sync()?;
            }
            synced => synced?,
        }
        Ok(on_relay)
    }

    pub(super) fn relay_copy_id(id: ReplicaId) -> ReplicaId {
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
        let on_relay = self.as_on_relay()?;
        if !on_relay.read(|room| Ok::<_, Error>(reopened(room)))?.is_empty() {
            on_relay.submit(|room| Ok::<_, Error>(Draft::Revoke { doors: reopened(room) }))?;
        }
        Ok(())
    }
}
