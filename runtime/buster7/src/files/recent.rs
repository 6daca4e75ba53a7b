//! A small cache of what reading one page found, so that the next page need not start from the
//! beginning.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

const MAX_ENTRIES: usize = 16;

/// The last few values that were put in, by key.
pub struct Recent<K, V>(Mutex<VecDeque<(K, V)>>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    pub fn take(&self, key: &K) -> Option<V> {
        let mut entries = self.0.lock();
        let at = entries.iter().position(|(its, _)| its == key)?;
        entries.remove(at).map(|(_, value)| value)
    }

    pub fn put(&self, key: K, value: V) {
        let mut entries = self.0.lock();
        entries.truncate(MAX_ENTRIES - 1);
        entries.push_front((key, value));
    }
}

/// Whether a file or folder was last changed well before `time`. A file system's clock moves in
/// steps, so a change just after `time` can be dated just before it.
pub fn is_unchanged_since(file: &Metadata, time: SystemTime) -> bool {
    let step = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 25 });
    let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| changed + step < time)
}
