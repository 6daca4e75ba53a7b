//! The limit on open files. A terminal holds two, and the usual soft limits of 1,024 and 256 would
//! run out before a daemon's own. Programs get the old limit back, since `select` depends on it.

use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the most terminals and connections together, and under what macOS allows.
const WANTED: u64 = 8192;

/// Raises this process's soft limit once, and gives the one it began with.
pub fn raise_limit() -> Option<u64> {
    static INHERITED: OnceLock<Option<u64>> = OnceLock::new();
    *INHERITED.get_or_init(|| {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        set_limit(current.map(|current| WANTED.min(maximum.unwrap_or(WANTED)).max(current)));
        current
    })
}

/// If the system refuses, the limit stays, and an error names it should it be reached.
pub fn set_limit(current: Option<u64>) {
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..getrlimit(Resource::Nofile) });
}
