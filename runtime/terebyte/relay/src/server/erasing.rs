//! The routes with which a member erases files or a room, and sees how much space rooms use.

use axum::extract::{Path, Query, State};
use serde::Deserialize;
use terebyte_rooms::{Destruction, RoomId, encode};

use super::request::{Signed, Signer};
use super::rooms::Authorized;
use super::routes::{Relay, Shared};
use super::throttle::{Caller, Pass};
use crate::store::Topic;
use crate::{Error, Result, Usage};

const SIGNATURE_BYTES: usize = 64;

#[derive(Deserialize)]
pub(super) struct After {
    after: Option<String>,
}

pub(super) async fn usage(State(relay): Relay, request: Signed) -> Result<Vec<u8>> {
    relay.throttle.admit(request.origin())?;
    let rooms = relay.store.sizes(request.signer.to_vec()).await?;
    let quota = Some(relay.limits.room_bytes).filter(|quota| *quota != u64::MAX);
    Ok(encode(&Usage { rooms, quota }))
}

pub(super) async fn named_blobs(
    State(relay): Relay,
    Path(room): Path<String>,
    Query(After { after }): Query<After>,
    request: Signed,
) -> Result<Vec<u8>> {
    let (room, after) = (room.parse()?, after.map(|blob| blob.parse()).transpose()?);
    let _pass = admit_member(&relay, room, request.signer).await?;
    Ok(encode(&relay.store.named_blobs(room, after).await?))
}

pub(super) async fn sweep(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed,
) -> Result<Vec<u8>> {
    let room = room.parse()?;
    let _pass = admit_member(&relay, room, request.signer).await?;
    let blobs = relay.blobs.clone();
    Ok(encode(&relay.write(async move { blobs.sweep(room).await }).await?))
}

pub(super) async fn destroy(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed<SIGNATURE_BYTES>,
) -> Result<()> {
    let (room, order) = (room.parse()?, Destruction(request.body.to_vec()));
    let _pass = admit_member(&relay, room, request.signer).await?;
    order.verify(&request.signer, room)?;
    let (store, member) = (relay.store.clone(), request.signer.to_vec());
    let write = async move {
        store.destroy(room, member, order).await?;
        store.announce(Topic::of(room)).await;
        Ok(())
    };
    relay.write(write).await
}

/// Anyone who knows the room's id may ask, since the relay no longer knows its doors.
pub(super) async fn destruction(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed,
) -> Result<Vec<u8>> {
    relay.throttle.admit(request.origin())?;
    Ok(encode(&relay.store.destruction(room.parse()?).await?.map(|(_, order)| order)))
}

/// Authorizes the member of a room, even if the room has been destroyed.
async fn admit_member(relay: &Shared, room: RoomId, signer: Signer) -> Result<Pass> {
    match Authorized::check(relay, room, signer).await {
        Err(Error::NoSuchRoom) => {
            let destroyed = relay.store.destruction(room).await?;
            destroyed.filter(|(member, _)| *member == signer).ok_or(Error::NoSuchRoom)?;
        }
        caller => caller?.must_be_member()?,
    }
    relay.throttle.admit(Caller::Door(room, terebyte_rooms::MEMBER))
}
