//! What a client must remember in order to open a room.

use serde::{Deserialize, Serialize};
use terebyte_rooms::pairing::Invitation;
use terebyte_rooms::{DoorId, Hash, MEMBER, PublicKeys, RoomId};

use crate::RelayAddress;

/// What a client needs to open a room. None of it is secret, and none of it is taken on trust from
/// a relay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    #[serde(with = "as_hex")]
    pub room: RoomId,
    pub door: DoorId,
    #[serde(with = "as_hex")]
    pub member: PublicKeys,
    pub relay: RelayAddress,
    /// False for an add-only door.
    pub reads: bool,
    /// An entry that the room's history must hold.
    pub seen: Option<Head>,
}

/// Identifies one entry and, through the hash chain, the whole history up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub position: u64,
    #[serde(with = "as_hex")]
    pub hash: Hash,
}

impl Access {
    pub(crate) fn of_member(room: RoomId, member: PublicKeys, relay: RelayAddress) -> Self {
        Self { room, door: MEMBER, member, relay, reads: true, seen: None }
    }

    pub(crate) fn of_agent(invitation: &Invitation, relay: RelayAddress) -> Self {
        let Invitation { room, door, member, head, terms, .. } = *invitation;
        let seen = Some(Head { position: door, hash: head });
        Self { room, door, member, relay, reads: terms.permissions.read, seen }
    }
}

/// How many entries a history with this head has.
pub(crate) fn length(head: Option<Head>) -> u64 {
    head.map_or(0, |head| head.position.saturating_add(1))
}

mod as_hex {
    use serde::de::{DeserializeOwned, Error};
    use serde::{Deserializer, Serialize, Serializer};
    use terebyte_rooms::{decode, encode};

    pub fn serialize<S: Serializer>(value: &impl Serialize, out: S) -> Result<S::Ok, S::Error> {
        hex::serialize(encode(value), out)
    }

    pub fn deserialize<'a, D: Deserializer<'a>, T: DeserializeOwned>(
        input: D,
    ) -> Result<T, D::Error> {
        decode(&hex::deserialize::<D, Vec<u8>>(input)?).map_err(D::Error::custom)
    }
}
