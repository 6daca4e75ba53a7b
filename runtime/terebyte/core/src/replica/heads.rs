//! Asking a relay about many rooms in one request.

use std::collections::HashMap;

use terebyte_relay::Error::Unreachable;
use terebyte_relay::MAX_HEADS;
use terebyte_rooms::{Hash, RoomId};

use crate::parallel::map;
use crate::{Error, Replica};

/// How many rooms are synced at once.
const MAX_CONCURRENT_ROOMS: usize = 32;

/// What a relay said about one room, when it was asked about several.
pub(crate) enum Report {
    /// The room is open to this door, and its log ends with this entry.
    Head(Hash),
    Unreachable(Error),
    /// The relay said nothing about this room, so it must be synced by itself.
    Nothing,
}

/// Syncs many rooms of one identity, using one request for all the unchanged rooms on each relay.
/// `accept` returns the outcome for a room if the relay's report is enough. `sync` is called for
/// each other room, several at once. The outcomes are in the order of `items`.
pub(crate) fn sync_together<T: Sync, R: Send>(
    items: &[T],
    replica_of: impl Fn(&T) -> &Replica + Sync,
    accept: impl Fn(&T, Report) -> Option<R> + Sync,
    sync: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut groups: Vec<Vec<(usize, &T)>> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let address = replica_of(item).relay.address();
        let has_room = |group: &&mut Vec<(usize, &T)>| {
            group.len() < MAX_HEADS && replica_of(group[0].1).relay.address() == address
        };
        match groups.iter_mut().find(has_room) {
            Some(group) => group.push((index, item)),
            None => groups.push(vec![(index, item)]),
        }
    }
    let sync_group = |group: &Vec<(usize, &T)>| {
        let replicas: Vec<_> = group.iter().map(|(_, item)| replica_of(item)).collect();
        let (mut outcomes, mut rest) = (Vec::new(), Vec::new());
        for (&(index, item), report) in group.iter().zip(reports(&replicas)) {
            match accept(item, report) {
                Some(outcome) => outcomes.push((index, outcome)),
                None => rest.push((index, item)),
            }
        }
        outcomes.extend(map(&rest, MAX_CONCURRENT_ROOMS, |&(index, item)| (index, sync(item))));
        outcomes
    };
    let outcomes = map(&groups, MAX_CONCURRENT_ROOMS, sync_group);
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    outcomes.sort_unstable_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

fn reports(replicas: &[&Replica]) -> Vec<Report> {
    let heads = match replicas {
        // If the settings name another relay, a room may have moved there. Only the room's own sync
        // looks for that, so no shared request is made.
        [first, _, ..] if first.relay.named().is_none() => {
            let rooms: Vec<_> = replicas.iter().map(|replica| replica.access.room).collect();
            first.relay.call(|relay| relay.heads(&first.identity, &rooms))
        }
        _ => Ok(Vec::new()),
    };
    if let Err(Error::Relay(why @ Unreachable { .. })) = &heads {
        return replicas.iter().map(|_| Report::Unreachable(why.clone().into())).collect();
    }
    let heads: HashMap<RoomId, Hash> = heads.into_iter().flatten().collect();
    let head = |replica: &&Replica| heads.get(&replica.access.room).copied();
    replicas.iter().map(|replica| head(replica).map_or(Report::Nothing, Report::Head)).collect()
}

impl Replica {
    /// Whether this computer has all of the log that ends with `head`, and nothing beyond it.
    pub(crate) fn is_at(&self, head: Hash) -> bool {
        matches!(self.complete_pin(), Ok(Some(pin)) if pin.hash == head)
    }
}
