//! Stores blobs. Small ones go in the database, where they are flushed with their entry, and the
//! rest are objects in a folder or a bucket.

pub(crate) mod files;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use terebyte_rooms::{BlobId, Hash, RoomId, Time};
use tokio::task::spawn_blocking;

use crate::buffers::Buffers;
use crate::bundle::{LENGTH_BYTES, MAX_BUNDLE_BYTES, add};
use crate::store::{Location, NewBlob, Store};
use crate::{Error, Result};

/// How many of a bundle's objects go to or from a bucket at once.
const CONCURRENT_OBJECTS: usize = 16;
/// A blob of up to this size is kept in the store itself, and may come enclosed with its entry.
pub const MAX_INLINE_BYTES: usize = 32 << 10;
/// The minimum size that a blob counts as against the quota, because each has a row.
const MIN_CHARGE: usize = 256;
/// How long a blob is kept if no entry names it.
pub(crate) const GRACE: Time = 24 * 60 * 60 * 1000;

#[derive(Clone)]
pub(crate) struct Blobs {
    pub store: Arc<dyn Store>,
    /// Its `put` must not return until the object is on disk.
    pub objects: Arc<dyn ObjectStore>,
    /// The folder of `objects`, if those are files on this machine.
    pub folder: Option<PathBuf>,
}

impl Blobs {
    /// Stores blobs, each with its hash. If they do not all fit the quota, it stores none.
    pub async fn put(
        &self,
        room: RoomId,
        mut blobs: Vec<(BlobId, Bytes)>,
        quota: u64,
        now: Time,
    ) -> Result<()> {
        let rows = blobs.iter().map(|(id, bytes)| new_blob(room, *id, bytes, now)).collect();
        let needed = self.store.begin_blobs(room, rows, quota).await?;
        if needed.is_empty() {
            return Ok(());
        }
        let mut unwritten: HashSet<_> = needed.iter().collect();
        blobs.retain(|(id, _)| unwritten.remove(id));
        match self.folder_of(room) {
            Some(folder) => {
                let written = spawn_blocking(move || files::write_all(&folder, &blobs)).await;
                written.map_err(Error::failed)?.map_err(files::failure)?;
            }
            None => {
                let put = |(id, bytes): (BlobId, Bytes)| async move {
                    self.objects.put(&path(room, id), bytes.into()).await.map(drop).map_err(failure)
                };
                let puts = stream::iter(blobs).map(put).buffer_unordered(CONCURRENT_OBJECTS);
                puts.try_collect::<()>().await?;
            }
        }
        self.store.finish_blobs(room, needed).await
    }

    /// Returns these blobs as one bundle. It fails unless they all exist and fit.
    pub async fn get(&self, room: RoomId, ids: &[BlobId], buffers: &Buffers) -> Result<Bytes> {
        let (mut blobs, mut total) = (Vec::new(), 0);
        for &id in ids {
            let location = self.store.blob(room, id).await?.ok_or(Error::MissingBlob(id))?;
            total += LENGTH_BYTES
                + match &location {
                    Location::Inline(bytes) => bytes.len(),
                    Location::Object { size } => *size as usize,
                };
            if total > MAX_BUNDLE_BYTES {
                return Err(Error::TooLarge { limit: MAX_BUNDLE_BYTES });
            }
            blobs.push((id, location));
        }
        let mut bundle = buffers.take(total);
        let has_objects = blobs.iter().any(|(_, it)| matches!(it, Location::Object { .. }));
        if let Some(folder) = self.folder_of(room).filter(|_| has_objects) {
            let read = move || files::read_all(&folder, blobs, &mut bundle.bytes).map(|()| bundle);
            return spawn_blocking(read).await.map_err(Error::failed)?.map(Bytes::from_owner);
        }
        let get = |(id, location)| async move {
            match location {
                Location::Inline(bytes) => Ok(Bytes::from(bytes)),
                Location::Object { .. } => match self.objects.get(&path(room, id)).await {
                    Err(object_store::Error::NotFound { .. }) => Err(Error::MissingBlob(id)),
                    found => found.map_err(failure)?.bytes().await.map_err(failure),
                },
            }
        };
        let mut fetched = stream::iter(blobs).map(get).buffered(CONCURRENT_OBJECTS);
        while let Some(bytes) = fetched.try_next().await? {
            add(&mut bundle.bytes, &bytes);
        }
        Ok(Bytes::from_owner(bundle))
    }

    pub fn folder_of(&self, room: RoomId) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(room.to_string()))
    }
}

/// Checks that the object store is reachable. It uses a listing, because a read cannot tell a
/// missing bucket from a missing object.
pub(crate) async fn probe(objects: &dyn ObjectStore) -> Result<()> {
    objects.list_with_delimiter(Some(&"health".into())).await.map(drop).map_err(failure)
}

pub(crate) fn small_blobs(room: RoomId, blobs: &[&[u8]], now: Time) -> Vec<NewBlob> {
    blobs.iter().map(|bytes| new_blob(room, Hash::of(bytes), bytes, now)).collect()
}

fn new_blob(room: RoomId, id: BlobId, bytes: &[u8], now: Time) -> NewBlob {
    let inline = (bytes.len() <= MAX_INLINE_BYTES).then(|| bytes.to_vec());
    NewBlob { room, id, size: bytes.len().max(MIN_CHARGE) as u64, inline, now }
}

pub(crate) fn failure(error: object_store::Error) -> Error {
    Error::failed(cause(&error))
}

/// Keeps only the code of an S3 reply, whose other parts may quote the request and its token.
pub(crate) fn cause(error: &object_store::Error) -> String {
    let whole = error.to_string();
    let words = whole.split('<').next().unwrap_or_default();
    let code = whole.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    format!("its blob store says: {words}{}", code.unwrap_or_default())
}

pub(crate) fn path(room: RoomId, id: BlobId) -> Path {
    Path::from_iter([room.to_string(), id.to_string()])
}
