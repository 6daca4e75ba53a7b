//! The routes that store and fetch blobs, alone or in bundles.

use axum::body::Bytes;
use axum::extract::{Path, State};
use terebyte_rooms::{BlobId, Hash, MAX_PART_BYTES, decode};

use super::request::Signed;
use super::rooms::Authorized;
use super::routes::Relay;
use crate::bundle::{LENGTH_BYTES, MAX_BUNDLE_BYTES, MAX_BUNDLED_BLOBS, unpack};
use crate::wire::now;
use crate::{Error, Result};

/// The maximum size of a request for a bundle: a count, and that many blob ids.
const MAX_LIST: usize = 2 + MAX_BUNDLED_BLOBS * size_of::<BlobId>();

pub(super) async fn put_blob(
    State(relay): Relay,
    Path((room, blob)): Path<(String, String)>,
    request: Signed<MAX_PART_BYTES>,
) -> Result<()> {
    let (room, blob) = (room.parse()?, blob.parse()?);
    let caller = Authorized::check(&relay, room, request.signer).await?;
    let pass = caller.pass(&relay)?;
    caller.must_save()?;
    if request.digest != blob {
        return Err(Error::refused("a blob's name must be its hash"));
    }
    let (blobs, quota) = (relay.blobs.clone(), relay.limits.room_bytes);
    let write = async move {
        // Moving the whole request here keeps its memory permit until the write ends.
        let (request, _pass) = (request, pass);
        blobs.put(room, vec![(blob, request.body.clone())], quota, now()).await
    };
    relay.write(write).await
}

pub(super) async fn get_blob(
    State(relay): Relay,
    Path((room, blob)): Path<(String, String)>,
    request: Signed,
) -> Result<Bytes> {
    let (room, blob) = (room.parse()?, blob.parse()?);
    let caller = Authorized::check(&relay, room, request.signer).await?;
    let pass = caller.pass(&relay)?;
    caller.must_read()?;
    Ok(pass.reply(relay.blobs.get(room, &[blob], &relay.buffers).await?.slice(LENGTH_BYTES..)))
}

pub(super) async fn put_bundle(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed<MAX_BUNDLE_BYTES>,
) -> Result<()> {
    let room = room.parse()?;
    let caller = Authorized::check(&relay, room, request.signer).await?;
    let pass = caller.pass(&relay)?;
    caller.must_save()?;
    let (blobs, quota) = (relay.blobs.clone(), relay.limits.room_bytes);
    let write = async move {
        let (request, _pass) = (request, pass);
        let named = |bytes| (Hash::of(bytes), request.body.slice_ref(bytes));
        let bundle = unbundle(&request.body)?.into_iter().map(named).collect();
        blobs.put(room, bundle, quota, now()).await
    };
    relay.write(write).await
}

pub(super) fn unbundle(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    unpack(bytes).ok_or_else(|| Error::refused("the bundle is cut short or past a limit"))
}

pub(super) async fn get_bundle(
    State(relay): Relay,
    Path(room): Path<String>,
    request: Signed<MAX_LIST>,
) -> Result<Bytes> {
    let room = room.parse()?;
    let caller = Authorized::check(&relay, room, request.signer).await?;
    let pass = caller.pass(&relay)?;
    caller.must_read()?;
    let ids: Vec<BlobId> = decode(&request.body)?;
    Ok(pass.reply(relay.blobs.get(room, &ids, &relay.buffers).await?))
}
