//! The member's unlocked keys, and the cache, which is encrypted under a key derived from their
//! seed.
//!
//! The cache is encrypted whether or not there is a passphrase. So locking only has to encrypt the
//! seed, and other processes may have the cache open meanwhile.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use specsmith_daemon::Home;
use specsmith_mcp::{Error, Result};
use specsmith_sqlite::Key;
use terebyte_rooms::{Identity, Seed};

use super::archive::{self, Reader};
use super::keys::lock_home;
use super::listing::LastSorted;
use crate::Cache;

const CACHE: &str = "member.db";
/// Where version 0.1.0 kept a locked member's cache between commands.
const SEALED_CACHE: &str = "member.db.sealed";

pub struct Session {
    pub seed: Seed,
    pub identity: Arc<Identity>,
    pub cache: Cache,
    pub last_sorted: LastSorted,
}

impl Session {
    pub fn open(home: &Home, seed: Seed) -> Result<Self> {
        let (_lock, path) = (lock_home(home)?, home.path().join(CACHE));
        let secret = String::from(seed.clone());
        let key = Key(blake3::derive_key("terebyte 1 database key", secret.as_bytes()));
        let sealed = home.path().join(SEALED_CACHE);
        if sealed.exists() {
            migrate_sealed(&sealed, &path, &seed, &key)?;
        }
        let (identity, cache) =
            (Arc::new(Identity::new(&seed)), Cache::open_encrypted(&path, key)?);
        Ok(Self { seed, identity, cache, last_sorted: LastSorted::default() })
    }

    pub fn delete_cache(home: &Home) -> io::Result<()> {
        match fs::remove_file(home.path().join(CACHE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}

fn migrate_sealed(sealed: &Path, path: &Path, seed: &Seed, key: &Key) -> Result<()> {
    // A crash can leave both files, and then the sealed one is no newer.
    if !path.exists() {
        let image = unseal(sealed, seed).map_err(|why| {
            Error::new(format!("{why} Or delete {}, to fetch it anew.", sealed.display()))
        })?;
        specsmith_sqlite::encrypt_image(image, path, key)?;
    }
    // A crash while version 0.1.0 was decrypting the cache could leave part of it in a temporary
    // file.
    archive::delete_drafts(path)?;
    Ok(fs::remove_file(sealed)?)
}

fn unseal(sealed: &Path, seed: &Seed) -> Result<Vec<u8>> {
    let (mut archive, mut image) = (Reader::new("cache", seed, File::open(sealed)?)?, Vec::new());
    while let Some(bytes) = archive.next::<Vec<u8>>()? {
        image.extend(bytes);
    }
    Ok(image)
}
