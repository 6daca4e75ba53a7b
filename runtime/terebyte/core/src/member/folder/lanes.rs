//! Many files at once: small ones in bundles, several requests at a time, and large ones in turn.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

use parking_lot::Mutex;
use specsmith_mcp::Result;
use terebyte_relay::MAX_BUNDLED_FILES;
use terebyte_rooms::Content;

use super::pass::{Failure, Pass};
use super::stamp::{Digest, Hashing};
use crate::replica::MAX_SMALL_FILE_BYTES;

const LANES: usize = 8;
/// Larger files move one at a time, which bounds memory.
const MAX_CONCURRENT_BYTES: u64 = 1 << 20;

/// Writes a version's checked bytes.
pub type Source<'a> = &'a dyn Fn(&mut dyn Write) -> Result<(), Failure>;

impl Pass<'_> {
    /// Gives `work` each load: a bundle's worth of small items, or one other. The first error ends it.
    pub fn in_lanes<T: Sync>(
        &self,
        items: &[T],
        size_of: impl Fn(&T) -> u64 + Sync,
        work: impl Fn(&[&T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (small, others): (Vec<_>, Vec<_>) =
            items.iter().partition(|item| size_of(item) <= MAX_SMALL_FILE_BYTES);
        let loads: Vec<_> = small.chunks(MAX_BUNDLED_FILES).chain(others.chunks(1)).collect();
        let (next, large) = (AtomicUsize::new(0), Mutex::new(false));
        let carry = |load: &[&T]| {
            self.meter.check_not_stopped()?;
            if size_of(load[0]) <= MAX_CONCURRENT_BYTES {
                return work(load);
            }
            let mut has_failed = large.lock();
            if *has_failed { Ok(()) } else { work(load).inspect_err(|_| *has_failed = true) }
        };
        let lane = || -> Result<()> {
            while let Some(load) = loads.get(next.fetch_add(1, Relaxed)) {
                carry(load).inspect_err(|_| next.store(loads.len(), Relaxed))?;
            }
            Ok(())
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..LANES.min(loads.len())).map(|_| scope.spawn(lane)).collect();
            lane()?;
            others
                .into_iter()
                .try_for_each(|lane| lane.join().unwrap_or_else(|why| panic::resume_unwind(why)))
        })
    }

    /// Gives `take` each item of a load with its bytes. Small ones come in one request.
    pub fn download_load<T>(
        &self,
        load: &[&T],
        content_of: impl Fn(&T) -> &Content,
        mut take: impl FnMut(&T, Source) -> Result<()>,
    ) -> Result<()> {
        let contents: Vec<_> = load.iter().map(|item| content_of(item)).collect();
        let bundle = (load.len() > 1).then(|| self.replica.download_small(&contents));
        match bundle.map(|bundle| bundle.map_err(Failure::from)) {
            Some(Ok(bundle)) => load
                .iter()
                .zip(bundle)
                .try_for_each(|(item, bytes)| take(item, &|sink| Ok(sink.write_all(&bytes)?))),
            Some(Err(Failure::Fatal(error))) => Err(error),
            // One damaged file must not hold back those that share its bundle.
            _ => load.iter().zip(contents).try_for_each(|(item, content)| {
                take(item, &|sink| Ok(self.replica.download(content, sink)?))
            }),
        }
    }

    pub fn digest_of_stored(&self, content: &Content) -> Result<Digest, Failure> {
        digest_of(&|sink| Ok(self.replica.download(content, sink)?))
    }
}

pub fn digest_of(source: Source) -> Result<Digest, Failure> {
    let mut sink = Hashing::new(io::sink());
    source(&mut sink).map(|()| sink.digest())
}
