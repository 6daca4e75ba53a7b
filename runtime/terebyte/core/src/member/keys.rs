//! `member.json`: the member's seed, plain or under a passphrase, and the way to each room.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Home, Record};
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Identity, Seed, decode, encode};

use super::Member;
use super::api::ErrorCode;
use super::passphrase::Sealed;
use super::session::{self, Session};
use crate::Access;

/// How long sealing the cache waits for this process's calls that still use it.
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    NoMember,
    /// There is no lock.
    Unlocked,
    Locked,
    /// Locked, but this process has been given the passphrase.
    Opened,
}

/// Has either `seed` or `sealed`.
#[derive(Serialize, Deserialize)]
pub struct Keys {
    fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<Seed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sealed: Option<Sealed>,
    pub rooms: Vec<Access>,
}

impl Record for Keys {
    const FILE: &str = "member.json";
    const VERSION: u32 = 1;
}

impl Keys {
    pub fn of(home: &Home) -> Result<Self> {
        Self::load(home)?.ok_or_else(|| {
            ErrorCode::NoMember.error(format!(
                "{} has no member yet. Run `terebyte member create ROOM`, or `terebyte member \
                 recover` if you have recovery words.",
                home.path().display()
            ))
        })
    }

    pub fn make_if_missing(home: &Home) -> Result<()> {
        let _turn = take_turn(home)?;
        if Self::load(home)?.is_none() {
            Self::new(&Seed::generate()).save(home)?;
        }
        Ok(())
    }

    /// Stores `seed` with no lock once `prepare` has succeeded, unless the home is another member's.
    pub fn adopt(home: &Home, seed: &Seed, prepare: impl FnOnce() -> Result<()>) -> Result<()> {
        let (_turn, mut keys) = (take_turn(home)?, Self::new(seed));
        if let Some(present) = Self::load(home)? {
            if present.fingerprint != keys.fingerprint {
                return Err(Error::new(format!(
                    "{} belongs to another member, and was left as it is. Recover into a new \
                     TEREBYTE_HOME.",
                    home.path().display()
                )));
            }
            keys.rooms = present.rooms;
        }
        prepare()?;
        Ok(keys.save(home)?)
    }

    /// A room that is known already takes its new address.
    pub fn remember(home: &Home, rooms: Vec<Access>) -> Result<()> {
        Self::update(home, |keys| {
            for access in rooms {
                keys.rooms.retain(|known| known.room != access.room);
                keys.rooms.push(access);
            }
            Ok(())
        })
    }

    fn new(seed: &Seed) -> Self {
        let fingerprint = Identity::new(seed).public().fingerprint();
        Self { fingerprint, seed: Some(seed.clone()), sealed: None, rooms: Vec::new() }
    }

    fn update(home: &Home, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (_turn, mut keys) = (take_turn(home)?, Self::of(home)?);
        change(&mut keys)?;
        Ok(keys.save(home)?)
    }

    fn seed_with(&self, passphrase: &str) -> Result<Seed> {
        match &self.sealed {
            Some(sealed) => Ok(decode(&sealed.open(passphrase)?)?),
            None => self.seed.clone().ok_or_else(locked),
        }
    }
}

impl Member {
    pub fn status(&self) -> Result<Status> {
        Ok(match Keys::load(&self.settings.home)? {
            None => Status::NoMember,
            Some(Keys { seed: Some(_), .. }) => Status::Unlocked,
            Some(_) if self.held().is_some() => Status::Opened,
            Some(_) => Status::Locked,
        })
    }

    /// The one that `terebyte pair` shows as the member's. A lock does not hide it.
    pub fn fingerprint(&self) -> Result<Option<String>> {
        Ok(Keys::load(&self.settings.home)?.map(|keys| keys.fingerprint))
    }

    pub fn recovery_words(&self) -> Result<String> {
        Ok(self.session()?.seed.words())
    }

    /// Lets this process use locked keys, until [`close`](Self::close).
    pub fn open(&self, passphrase: &str) -> Result<()> {
        let seed = Keys::of(&self.settings.home)?.seed_with(passphrase)?;
        *self.held() = Some(Arc::new(Session::open(&self.settings.home, seed)?));
        Ok(())
    }

    /// Forgets the keys. Under a lock, the last process to close seals the cache.
    pub fn close(&self) -> Result<()> {
        let Some(session) = self.held().take() else { return Ok(()) };
        if self.status()? == Status::Locked {
            let (seed, began) = (session.seed.clone(), Instant::now());
            while Arc::strong_count(&session) > 1 && began.elapsed() < TIME_TO_FINISH {
                sleep(Duration::from_millis(10));
            }
            drop(session);
            session::seal_unless_in_use(&self.settings.home, &seed)?;
        }
        Ok(())
    }

    pub fn lock(&self, passphrase: &str) -> Result<()> {
        self.set_passphrase(passphrase)?;
        self.close()
    }

    /// Like [`lock`](Self::lock), but the keys stay open in this process.
    pub fn set_passphrase(&self, passphrase: &str) -> Result<()> {
        let sealed = Sealed::new(&encode(&self.session()?.seed), passphrase)?;
        Keys::update(&self.settings.home, |keys| {
            (keys.seed, keys.sealed) = (None, Some(sealed));
            Ok(())
        })
    }

    pub fn unlock(&self, passphrase: &str) -> Result<()> {
        Keys::update(&self.settings.home, |keys| {
            (keys.seed, keys.sealed) = (Some(keys.seed_with(passphrase)?), None);
            Ok(())
        })
    }

    pub(super) fn session(&self) -> Result<Arc<Session>> {
        let mut held = self.held();
        if let Some(session) = &*held {
            return Ok(session.clone());
        }
        let seed = Keys::of(&self.settings.home)?.seed.ok_or_else(locked)?;
        Ok(held.insert(Arc::new(Session::open(&self.settings.home, seed)?)).clone())
    }

    fn held(&self) -> MutexGuard<'_, Option<Arc<Session>>> {
        self.session.lock()
    }
}

/// Keeps other threads and processes from changing the member's files, until it is dropped.
pub fn take_turn(home: &Home) -> io::Result<File> {
    let file = lock_file(home, "member.lock")?;
    file.lock().map(|()| file)
}

pub fn lock_file(home: &Home, name: &str) -> io::Result<File> {
    home.create()?;
    File::options().create(true).append(true).mode(0o600).open(home.path().join(name))
}

fn locked() -> Error {
    ErrorCode::Locked.error(
        "Your keys are locked. Run this on a terminal to type the passphrase, or run `terebyte \
         member unlock`.",
    )
}
