//! Garbage collection: deletes the blobs of erased files and destroyed rooms, and blobs that no
//! entry refers to.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use object_store::ObjectStoreExt;
use terebyte_rooms::{RoomId, Time};

use crate::blobs::{Blobs, GRACE, failure, path};
use crate::store::Condemned;
use crate::wire::now;
use crate::{Result, Sweep};

const PARALLEL_DELETIONS: usize = 16;
/// A sweep starts no new deletion after this long, so that its caller gets a reply before it times
/// out.
const MAX_SWEEP: Duration = Duration::from_secs(2);

impl Blobs {
    /// Deletes the blobs that no entry has referred to within a day, and finishes interrupted
    /// sweeps.
    pub async fn collect(&self, now: Time) -> Result<()> {
        while self.store.condemn_unnamed(now - GRACE).await? {}
        for room in self.store.rooms_to_sweep().await? {
            while self.sweep(room).await? == Sweep::Advanced {}
        }
        Ok(())
    }

    /// Deletes one batch of what awaits deletion in a room.
    pub async fn sweep(&self, room: RoomId) -> Result<Sweep> {
        let cleared = self.store.clear_destroyed(room).await?;
        let taken = self.store.take_condemned(room, now()).await?;
        if cleared == 0 && taken.is_empty() {
            if self.store.has_condemned(room).await? {
                return Ok(Sweep::Waiting);
            }
            self.remove_folder_if_destroyed(room).await?;
            return Ok(Sweep::Done);
        }
        let (began, mut done, mut outcome) = (Instant::now(), 0, Ok(Sweep::Advanced));
        for group in taken.chunks(PARALLEL_DELETIONS) {
            let deletions = join_all(group.iter().map(|blob| self.delete(room, blob))).await;
            outcome = deletions.into_iter().collect::<Result<()>>().and(outcome);
            done += if outcome.is_ok() { group.len() } else { 0 };
            if outcome.is_err() || began.elapsed() > MAX_SWEEP {
                break;
            }
        }
        let ids = |blobs: &[Condemned]| blobs.iter().map(|blob| blob.id).collect();
        self.store.finish_sweep(room, ids(&taken[..done]), ids(&taken[done..])).await.and(outcome)
    }

    async fn delete(&self, room: RoomId, blob: &Condemned) -> Result<()> {
        if !blob.has_object {
            return Ok(());
        }
        match self.objects.delete(&path(room, blob.id)).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    }

    /// This also removes any object that was still being uploaded when the room was destroyed.
    async fn remove_folder_if_destroyed(&self, room: RoomId) -> Result<()> {
        if let Some(folder) = self.folder_of(room)
            && self.store.destruction(room).await?.is_some()
        {
            let _there_may_be_none = std::fs::remove_dir_all(folder);
        }
        Ok(())
    }
}
