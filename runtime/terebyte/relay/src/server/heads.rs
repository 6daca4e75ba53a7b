//! Returns the heads of several rooms' logs in one request.

use axum::body::Bytes;
use axum::extract::State;
use terebyte_rooms::{Hash, Ledger, MEMBER, RoomId, decode, encode};

use super::request::Signed;
use super::routes::Relay;
use super::throttle::Caller;
use crate::Result;
use crate::wire::{MAX_HEADS, now};

/// A count, and that many ids.
const MAX_LIST_BYTES: usize = 1 + MAX_HEADS * size_of::<RoomId>();

/// Leaves out each room that the caller may not enter, just as if it did not exist.
pub(super) async fn list(State(relay): Relay, request: Signed<MAX_LIST_BYTES>) -> Result<Bytes> {
    let rooms: Vec<RoomId> = decode(&request.body)?;
    let (mut heads, mut caller, now) = (Vec::<(RoomId, Hash)>::new(), request.origin(), now());
    for stored in relay.store.ledgers(&rooms).await? {
        let Ok(ledger) = decode::<Ledger>(&stored) else { continue };
        let door = ledger.door_of(&request.signer);
        if let Some(door) = door.filter(|door| *door == MEMBER || ledger.is_open(*door, now)) {
            heads.push((ledger.room, ledger.head));
            caller = Caller::Door(ledger.room, door);
        }
    }
    Ok(relay.throttle.admit(caller)?.reply(encode(&heads)))
}
