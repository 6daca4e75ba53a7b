//! Where replayed state is kept: an ordered map of bytes, which the caller supplies.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use foldhash::fast::RandomState;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ids::{decode, encode};
use crate::{Error, Result, RoomPath};

/// The initial capacity of a key, which is enough for most.
const USUAL_KEY_BYTES: usize = 64;
/// One save reads or writes at most about this many keys.
const USUAL_KEYS: usize = 7;

/// One reader's state of one room. It holds keys and names unencrypted.
pub trait Tables {
    /// The value at `key`.
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>>;
    /// The values of the keys from `start` up to but not including `end`, in byte order.
    fn scan(&self, start: &[u8], end: &[u8], page: Page) -> Result<Vec<Vec<u8>>>;
    /// Sets `key`, or removes it.
    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) -> Result<()>;
}

/// Which part of a list is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// How many items to skip.
    pub skip: usize,
    /// The maximum number of items to return.
    pub limit: usize,
    /// Whether to go from the end to the start.
    pub backwards: bool,
}

impl Page {
    /// Everything, in order.
    pub const ALL: Self = Self::forwards(0, i32::MAX as usize);

    /// From the start.
    pub const fn forwards(skip: usize, limit: usize) -> Self {
        Self { skip, limit, backwards: false }
    }

    /// From the end: for events and versions, newest first.
    pub const fn backwards(skip: usize, limit: usize) -> Self {
        Self { skip, limit, backwards: true }
    }
}

impl Tables for BTreeMap<Vec<u8>, Vec<u8>> {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(BTreeMap::get(self, key).cloned())
    }

    fn scan(&self, start: &[u8], end: &[u8], page: Page) -> Result<Vec<Vec<u8>>> {
        let mut values = self.range(start.to_vec()..end.to_vec()).map(|(_, value)| value);
        let ordered =
            std::iter::from_fn(|| if page.backwards { values.next_back() } else { values.next() });
        Ok(ordered.skip(page.skip).take(page.limit).cloned().collect())
    }

    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) -> Result<()> {
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(&key),
        };
        Ok(())
    }
}

/// The first byte of a key. These are stored, so they never change. A comment says what the rest of
/// the key is and, after a colon, what the value is.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Table {
    Ledger = b'L',
    Name = b'N',
    FileCount = b'C',
    /// By the epoch's public key.
    Secret = b'k',
    /// By door and operation id: the entry's position.
    Operation = b'p',
    Agent = b'a',
    File = b'f',
    HiddenFile = b'h',
    /// By parent and name: the file's path.
    FileInFolder = b'i',
    /// By parent and name.
    Folder = b'o',
    Version = b'v',
    /// By path: the number of its oldest version, if older ones have been erased.
    OldestKept = b'g',
    /// By path and position.
    Departure = b'd',
    /// By path: the last of its departures.
    LastDeparture = b'l',
    Claim = b'c',
    /// By id: the claimed path.
    Request = b'q',
    Reservations = b's',
    Review = b'w',
    /// By author and path: the review's id.
    ReviewOfFile = b'x',
    Event = b'e',
    /// These three hold positions of events.
    Board = b'b',
    Activity = b'y',
    Rule = b'r',
    /// By the position of an entry that was undone: the position of the entry that undid it.
    Undone = b'u',
}

/// A key, built so that byte order is the order wanted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(Vec<u8>);

impl Table {
    pub fn key(self) -> Key {
        let mut key = Vec::with_capacity(USUAL_KEY_BYTES);
        key.push(self as u8);
        Key(key)
    }

    pub fn at(self, number: u64) -> Key {
        self.key().number(number)
    }

    pub fn of(self, path: &RoomPath) -> Key {
        self.key().bytes(path.key())
    }

    /// The key prefix of one file's numbered records.
    pub fn all_of(self, path: &RoomPath) -> Key {
        self.of(path).bytes([0])
    }

    /// The key prefix of the items directly inside `folder`.
    pub fn inside(self, folder: Option<&RoomPath>) -> Key {
        self.key().bytes(folder.map(RoomPath::key).unwrap_or_default()).bytes([0])
    }

    pub fn as_child(self, path: &RoomPath) -> Key {
        let key = path.key();
        let (parent, name) = key.rsplit_once('/').unwrap_or(("", &key));
        self.key().bytes(parent).bytes([0]).bytes(name)
    }
}

impl Key {
    pub fn number(self, number: u64) -> Self {
        self.bytes(number.to_be_bytes())
    }

    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend(bytes.as_ref());
        self
    }
}

/// Typed access to tables. Writes are buffered here, so that a void entry leaves nothing behind.
pub(crate) struct Store<'a> {
    tables: &'a dyn Tables,
    changes: Changes,
    /// Caches lookups in `tables`, including misses, because the rules ask for a key several times.
    seen: RefCell<Values>,
}

#[derive(Default)]
pub(crate) struct Changes(Values);

type Values = HashMap<Key, Option<Vec<u8>>, RandomState>;

impl<'a> Store<'a> {
    pub fn new(tables: &'a dyn Tables) -> Self {
        Self { tables, changes: Changes::default(), seen: RefCell::default() }
    }

    pub fn fresh(&self) -> Self {
        Self::new(self.tables)
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Result<Option<T>> {
        let mut seen = self.seen.borrow_mut();
        if let Some(known) = self.changes.0.get(&key).or_else(|| seen.get(&key)) {
            return known.as_deref().map(stored).transpose();
        }
        let found = self.tables.get(&key.0)?;
        reserve_usual(&mut seen);
        seen.entry(key).or_insert(found).as_deref().map(stored).transpose()
    }

    /// What is stored under keys that begin with `prefix`. Buffered writes are not seen.
    pub fn scan<T: DeserializeOwned>(&self, prefix: Key, page: Page) -> Result<Vec<T>> {
        self.scan_from(prefix.clone(), prefix, page)
    }

    pub fn scan_from<T: DeserializeOwned>(
        &self,
        start: Key,
        prefix: Key,
        page: Page,
    ) -> Result<Vec<T>> {
        // No UTF-8 text holds the byte 0xFF and no position is this large, so every key with the
        // prefix sorts before this end.
        self.scan_range(start, prefix.number(u64::MAX), page)
    }

    pub fn scan_range<T: DeserializeOwned>(
        &self,
        start: Key,
        end: Key,
        page: Page,
    ) -> Result<Vec<T>> {
        self.tables.scan(&start.0, &end.0, page)?.iter().map(|bytes| stored(bytes)).collect()
    }

    pub fn put(&mut self, key: Key, value: &impl Serialize) {
        reserve_usual(&mut self.changes.0);
        self.changes.0.insert(key, Some(encode(value)));
    }

    pub fn remove(&mut self, key: Key) {
        if matches!(self.seen.get_mut().get(&key), Some(None)) {
            self.changes.0.remove(&key);
        } else {
            self.changes.0.insert(key, None);
        }
    }

    pub fn into_changes(self) -> Changes {
        self.changes
    }
}

impl Changes {
    pub fn write_to(self, tables: &mut dyn Tables) -> Result<()> {
        self.0.into_iter().try_for_each(|(key, value)| tables.write(key.0, value))
    }
}

fn reserve_usual(values: &mut Values) {
    values.reserve(USUAL_KEYS.saturating_sub(values.len()));
}

fn stored<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    decode(bytes)
        .map_err(|_| Error::Storage("This computer's copy of the room is damaged.".to_owned()))
}
