//! A workspace's id, which is made from its path so that it needs no record.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use siphasher::sip::SipHasher13;

const MAX_REMEMBERED: usize = 10_000;

/// The paths of the ids that were handed out. A caller still checks that one is a workspace.
static PATHS: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());

/// People keep ids in scripts and bookmarks, so this must never change. It is SipHash-1-3, with a
/// key of zeros, of the path's names and then a checksum of their lengths.
pub fn of(path: &Path) -> String {
    let (mut hasher, mut lengths) = (SipHasher13::new(), 0_u64);
    for name in
        path.as_os_str().as_bytes().split(|byte| *byte == b'/').filter(|name| !name.is_empty())
    {
        hasher.write(name);
        lengths = lengths.wrapping_add(name.len() as u64).rotate_right(2);
    }
    hasher.write(&lengths.to_le_bytes());
    format!("w{:08x}", hasher.finish() as u32)
}

/// Like [`of`], and lets [`recall`] find the path again.
pub fn remember(path: &Path) -> String {
    let id = of(path);
    let mut paths = PATHS.lock();
    if paths.len() >= MAX_REMEMBERED {
        paths.clear();
    }
    paths.insert(id.clone(), path.to_owned());
    id
}

pub fn looks_like_id(text: &str) -> bool {
    text.strip_prefix('w')
        .is_some_and(|digits| digits.len() == 8 && u32::from_str_radix(digits, 16).is_ok())
}

pub fn recall(id: &str) -> Option<PathBuf> {
    PATHS.lock().get(id).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_those_that_the_first_release_gave() {
        for (path, id) in [
            ("/", "w58c79e45"),
            ("/srv", "w30746f25"),
            ("/home/ada/.buster7/worktrees/shop/fix-login", "wcee5d767"),
            ("/Users/ada/Mein Büro/店", "w8aaf3e55"),
        ] {
            assert_eq!(of(path.as_ref()), id, "{path}");
        }
    }
}
