//! Blobs: small ones in the store, where they share their entry's flush, and the rest as objects.

use std::sync::Arc;

use axum::body::Bytes;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use terebyte_rooms::{BlobId, Hash, MAX_PART_BYTES, RoomId, Time};

use crate::store::{NewBlob, Place, Store};
use crate::{Error, Result};

pub(crate) const MAX_INLINE_BYTES: usize = 32 << 10;
/// What a blob counts for at least, since each has a row.
const MIN_CHARGE: usize = 256;
/// How long a blob waits for an entry to name it.
pub(crate) const GRACE: Time = 24 * 60 * 60 * 1000;

#[derive(Clone)]
pub(crate) struct Blobs {
    pub store: Arc<dyn Store>,
    /// Must have an object on disk when its `put` returns.
    pub objects: Arc<dyn ObjectStore>,
    /// The same as `objects`, if those are files on this machine.
    pub files: Option<Arc<LocalFileSystem>>,
}

impl Blobs {
    pub async fn put(
        &self,
        room: RoomId,
        id: BlobId,
        bytes: Bytes,
        quota: u64,
        now: Time,
    ) -> Result<()> {
        if self.store.begin_blob(new_blob(room, id, &bytes, now), quota).await? {
            let (path, is_full) = (path(room, id), bytes.len() == MAX_PART_BYTES);
            self.objects.put(&path, bytes.into()).await.map_err(failure)?;
            if let Some(files) = self.files.clone().filter(|_| is_full) {
                tokio::task::spawn_blocking(move || uncache(&files, &path));
            }
            self.store.finish_blob(room, id).await?;
        }
        Ok(())
    }

    /// Stores all of a bundle's blobs, or none.
    pub async fn put_small(
        &self,
        room: RoomId,
        blobs: &[&[u8]],
        quota: u64,
        now: Time,
    ) -> Result<()> {
        self.store.keep_blobs(room, small_blobs(room, blobs, now), quota).await
    }

    pub async fn get_small(&self, room: RoomId, ids: &[BlobId]) -> Result<Vec<Vec<u8>>> {
        let mut blobs = Vec::new();
        for &id in ids {
            match self.store.blob(room, id).await? {
                Some(Place::Inline(bytes)) => blobs.push(bytes),
                Some(Place::Object) => return Err(Error::TooLarge { limit: MAX_INLINE_BYTES }),
                None => return Err(Error::MissingBlob(id)),
            }
        }
        Ok(blobs)
    }

    pub async fn get(&self, room: RoomId, id: BlobId) -> Result<Bytes> {
        match self.store.blob(room, id).await?.ok_or(Error::MissingBlob(id))? {
            Place::Inline(bytes) => Ok(bytes.into()),
            Place::Object => match self.objects.get(&path(room, id)).await {
                Err(object_store::Error::NotFound { .. }) => Err(Error::MissingBlob(id)),
                found => found.map_err(failure)?.bytes().await.map_err(failure),
            },
        }
    }
}

/// Lets the next part reuse a flushed one's pages, so that a large file does not fill the memory.
fn uncache(files: &LocalFileSystem, path: &Path) -> Option<()> {
    let file = std::fs::File::open(files.path_to_filesystem(path).ok()?).ok()?;
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed).ok()?;
    Some(())
}

/// A listing, because a bucket that is gone answers a read as if only the object were.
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
