//! The member's open keys, and the cache, which a lock seals whenever no process has it open.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::sync::Arc;

use specsmith_daemon::Home;
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Identity, Seed};

use super::archive::{self, Reader};
use super::keys::{lock_file, take_turn};
use crate::Cache;

const PLAIN: &str = "member.db";
const SEALED: &str = "member.db.sealed";
/// Each session holds a shared lock on this file.
const USERS: &str = "member.db.lock";
const KIND: &str = "cache";

pub struct Session {
    pub seed: Seed,
    pub identity: Arc<Identity>,
    pub cache: Cache,
    /// Last, so that it outlives the cache's connections.
    _in_use: File,
}

impl Session {
    pub fn open(home: &Home, seed: Seed) -> Result<Self> {
        let (_turn, in_use) = (take_turn(home)?, lock_file(home, USERS)?);
        in_use.lock_shared()?;
        let (plain, sealed) = (home.path().join(PLAIN), home.path().join(SEALED));
        if sealed.exists() {
            // A crash can leave both, and then the plain one is no older.
            if !plain.exists() {
                unseal(home, &seed).map_err(|why| {
                    Error::new(format!("{why} Or delete {}, to fetch it anew.", sealed.display()))
                })?;
            }
            fs::remove_file(sealed)?;
        }
        let (identity, cache) = (Arc::new(Identity::new(&seed)), Cache::open(&plain)?);
        Ok(Self { seed, identity, cache, _in_use: in_use })
    }
}

pub fn seal_unless_in_use(home: &Home, seed: &Seed) -> Result<()> {
    let (_turn, users, plain) =
        (take_turn(home)?, lock_file(home, USERS)?, home.path().join(PLAIN));
    match users.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    if !plain.exists() {
        return Ok(());
    }
    // The last connection to close folds the write-ahead log into the file, or fails in silence.
    drop(Cache::open(&plain)?);
    if plain.with_extension("db-wal").exists() {
        return Err(Error::new(format!(
            "{} is still readable, because another program has it open or the disk is full. Mend \
             that, and run any member command to seal it.",
            plain.display()
        )));
    }
    archive::replace(&home.path().join(SEALED), |output| {
        let mut archive = archive::Writer::new(KIND, seed, output)?;
        archive.add_bytes(File::open(&plain)?, |bytes| bytes)?;
        Ok(archive.finish()?)
    })?;
    Ok(fs::remove_file(plain)?)
}

fn unseal(home: &Home, seed: &Seed) -> Result<()> {
    let mut archive = Reader::new(KIND, seed, File::open(home.path().join(SEALED))?)?;
    archive::replace(&home.path().join(PLAIN), |output| {
        while let Some(bytes) = archive.next::<Vec<u8>>()? {
            output.write_all(&bytes)?;
        }
        Ok(())
    })
}
