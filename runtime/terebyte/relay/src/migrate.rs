//! Moving a folder's rooms to a shared store.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use crate::folder::{DATABASE, OBJECTS, block_on};
use crate::store::{Migration, Postgres, snapshot};
use crate::{Error, Folder, SharedStore};

pub struct Migrated {
    pub rooms: usize,
    /// Where the folder's own store has been set aside.
    pub old_store: PathBuf,
}

impl Folder {
    /// Copies every room to `store`, and calls `progress` with the number done and the total.
    ///
    /// The folder's store is then moved aside. Otherwise a relay that started here again would
    /// accept saves that the new store never sees.
    pub fn migrate(
        &self,
        store: &SharedStore,
        progress: impl FnMut(usize, usize) + Send,
    ) -> io::Result<Migrated> {
        let (source, objects) = (self.path().join(DATABASE), self.path().join(OBJECTS));
        if !snapshot::has_rooms(&source)? {
            return Err(io::Error::other(format!(
                "{} holds no rooms. Set TEREBYTE_HOME to the home of the relay to move.",
                self.path().display()
            )));
        }
        let _no_relay_starts = self.claim()?;
        let copy = async || {
            let bucket = &*store.open_bucket().await?;
            let database = &Postgres::open(&store.database).await?;
            let source = &snapshot::open(&source)?;
            let migration = Migration { source, objects: &objects, database, bucket };
            let rooms = migration.run(progress).await.map_err(unfinished)?;
            // The file is about to move without its write-ahead log.
            source.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").map_err(io::Error::other)?;
            Ok(rooms)
        };
        let rooms = block_on(copy)?;
        let old_store =
            tempfile::Builder::new().prefix("migrated-").tempdir_in(self.path())?.keep();
        fs::rename(source, old_store.join(DATABASE))?;
        fs::rename(objects, old_store.join(OBJECTS))?;
        File::open(self.path())?.sync_all()?;
        Ok(Migrated { rooms, old_store })
    }
}

fn unfinished(error: Error) -> io::Error {
    let cause = error.into_cause();
    io::Error::other(format!(
        "The migration stopped: {cause}. The old store is unchanged. Run the command again to go on."
    ))
}
