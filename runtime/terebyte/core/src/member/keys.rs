//! `member.json`: the member's seed, plain or under a passphrase, and each room's address.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;

use parking_lot::MutexGuard;
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Home, Record};
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Identity, RoomId, Seed, decode, encode};

use super::Member;
use super::api::ErrorCode;
use super::passphrase::Sealed;
use super::session::Session;
use crate::Access;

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
    /// True if the app made these keys and the member has not yet confirmed that they wrote the
    /// recovery words down.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    owes_words: bool,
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
        let _lock = lock_home(home)?;
        if Self::load(home)?.is_none() {
            Self::new(&Seed::generate(), None)?.save(home)?;
        }
        Ok(())
    }

    /// Adds rooms. A room that is already known gets its new address.
    pub fn remember(home: &Home, rooms: Vec<Access>) -> Result<()> {
        Self::update(home, |keys| {
            for access in rooms {
                keys.rooms.retain(|known| known.room != access.room);
                keys.rooms.push(access);
            }
            Ok(())
        })
    }

    pub fn forget(home: &Home, room: RoomId) -> Result<()> {
        Self::update(home, |keys| {
            keys.rooms.retain(|known| known.room != room);
            Ok(())
        })
    }

    fn new(seed: &Seed, passphrase: Option<&str>) -> Result<Self> {
        let sealed = passphrase.map(|typed| Sealed::new(&encode(seed), typed)).transpose()?;
        Ok(Self {
            fingerprint: Identity::new(seed).public().fingerprint(),
            seed: sealed.is_none().then(|| seed.clone()),
            sealed,
            rooms: Vec::new(),
            owes_words: false,
        })
    }

    /// Whether the app's first run made these keys, and then failed to make their room.
    fn is_unused(&self) -> bool {
        self.owes_words && self.rooms.is_empty()
    }

    fn update(home: &Home, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (_lock, mut keys) = (lock_home(home)?, Self::of(home)?);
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
            Some(_) if self.session_guard().is_some() => Status::Opened,
            Some(_) => Status::Locked,
        })
    }

    /// Whether the app should offer its first run.
    pub fn is_new(&self) -> Result<bool> {
        Ok(Keys::load(&self.settings.home)?.is_none_or(|keys| keys.is_unused()))
    }

    /// Makes the member's keys. With a passphrase they are never on disk unsealed.
    pub fn begin(&self, passphrase: Option<&str>) -> Result<()> {
        self.install_seed(Seed::generate(), passphrase, |_| Ok(()))
    }

    /// Like [`begin`](Self::begin), and [`owes_words`](Self::owes_words) is then true.
    pub fn begin_with_unconfirmed_words(&self, passphrase: Option<&str>) -> Result<()> {
        self.install_seed(Seed::generate(), passphrase, |keys| {
            keys.owes_words = true;
            Ok(())
        })
    }

    /// Whether the member has yet to write the recovery words down.
    pub fn owes_words(&self) -> Result<bool> {
        Ok(Keys::load(&self.settings.home)?.is_some_and(|keys| keys.owes_words))
    }

    pub fn confirm_words(&self) -> Result<()> {
        Keys::update(&self.settings.home, |keys| {
            keys.owes_words = false;
            Ok(())
        })
    }

    /// Stores and unlocks `seed` once `prepare` has succeeded. It fails if the home belongs to
    /// another member.
    pub(super) fn install_seed(
        &self,
        seed: Seed,
        passphrase: Option<&str>,
        prepare: impl FnOnce(&mut Keys) -> Result<()>,
    ) -> Result<()> {
        let (home, mut keys) = (&self.settings.home, Keys::new(&seed, passphrase)?);
        let lock_guard = lock_home(home)?;
        let mut replaces_unused = false;
        match Keys::load(home)? {
            None => {}
            Some(present) if present.fingerprint == keys.fingerprint => keys.rooms = present.rooms,
            Some(present) if present.is_unused() => replaces_unused = true,
            Some(_) => {
                return Err(Error::new(format!(
                    "{} belongs to another member, and was left as it is. Use a new TEREBYTE_HOME.",
                    home.path().display()
                )));
            }
        }
        prepare(&mut keys)?;
        if replaces_unused {
            Session::delete_cache(home)?;
        }
        keys.save(home)?;
        drop(lock_guard);
        self.open_session(seed)
    }

    /// The member's fingerprint, as `terebyte pair` shows it. It is available while the keys are
    /// locked.
    pub fn fingerprint(&self) -> Result<Option<String>> {
        Ok(Keys::load(&self.settings.home)?.map(|keys| keys.fingerprint))
    }

    pub fn recovery_words(&self) -> Result<String> {
        Ok(self.session()?.seed.words())
    }

    /// Lets this process use locked keys, until [`close`](Self::close).
    pub fn open(&self, passphrase: &str) -> Result<()> {
        self.open_session(Keys::of(&self.settings.home)?.seed_with(passphrase)?)
    }

    /// Forgets the keys, and closes the cache once the calls under way have ended.
    pub fn close(&self) {
        self.session_guard().take();
    }

    pub fn lock(&self, passphrase: &str) -> Result<()> {
        self.set_passphrase(passphrase).map(|()| self.close())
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
        let mut session_guard = self.session_guard();
        if let Some(session) = &*session_guard {
            return Ok(session.clone());
        }
        let seed = Keys::of(&self.settings.home)?.seed.ok_or_else(locked)?;
        Ok(session_guard.insert(Arc::new(Session::open(&self.settings.home, seed)?)).clone())
    }

    fn open_session(&self, seed: Seed) -> Result<()> {
        let mut session_guard = self.session_guard();
        // The old session closes first, because closing a database deletes its write-ahead log.
        *session_guard = None;
        *session_guard = Some(Arc::new(Session::open(&self.settings.home, seed)?));
        Ok(())
    }

    fn session_guard(&self) -> MutexGuard<'_, Option<Arc<Session>>> {
        self.session.lock()
    }
}

/// Keeps other threads and processes from changing the member's files, until it is dropped.
pub fn lock_home(home: &Home) -> io::Result<File> {
    home.create()?;
    let path = home.path().join("member.lock");
    let file = File::options().create(true).append(true).mode(0o600).open(path)?;
    file.lock().map(|()| file)
}

fn locked() -> Error {
    ErrorCode::Locked.error(
        "Your keys are locked. Run this on a terminal to type the passphrase, or set \
         TEREBYTE_PASSPHRASE.",
    )
}
