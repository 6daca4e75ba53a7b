//! Fetching the log's tail, a page at a time. A long tail is fetched and verified on other threads
//! while this one replays it.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
use std::time::Duration;

use terebyte_relay::Page;
use terebyte_rooms::{Entry, Fault, Signers, Verified};

use crate::access::length;
use crate::{Error, Head, Replica, Result, parallel};

/// Fewer signatures than this are verified one by one.
const MIN_BATCH: usize = 32;
/// How many pages may wait to be replayed.
const MAX_WAITING_PAGES: usize = 4;
/// Entries are indexed by a random id, so each commit rewrites most of that index. Several pages
/// therefore share one.
const MAX_PAGES_IN_COMMIT: usize = 10;
/// How long the cache's write lock is held while waiting for the next page.
const MAX_PAGE_WAIT: Duration = Duration::from_millis(100);

struct VerifiedPage {
    /// The position of the first entry.
    from: u64,
    entries: Vec<Entry>,
    verified: Verified,
}

impl Replica {
    /// Fetches and replays the new entries. Returns whether there were any.
    pub(super) fn catch_up(&self, wait: Duration) -> Result<bool> {
        let pin = self.pin()?;
        let (from, first) = (length(pin), self.fetch(pin, wait)?);
        let count = first.entries.len();
        if count == 0 {
            return Ok(false);
        }
        if count < MIN_BATCH && from + count as u64 == first.length {
            return self.extend(from, &first.entries, &Verified::default()).map(|()| true);
        }
        let ledger = self.read(|room| Ok::<_, Error>(room.ledger().clone())).ok();
        let mut signers = Signers::new(&self.access.member, ledger.as_ref());
        thread::scope(|scope| {
            let (sender, pages) = sync_channel(MAX_WAITING_PAGES);
            let fetching = scope.spawn(move || {
                self.for_each_page(from, first, |from, entries| {
                    let verified = verify(&mut signers, &entries);
                    sender.send(VerifiedPage { from, entries, verified }).is_ok()
                })
            });
            while let Ok(page) = pages.recv() {
                self.replay_pages(page, &pages)?;
            }
            fetching.join().unwrap_or_else(|why| std::panic::resume_unwind(why)).map(|()| true)
        })
    }

    /// Replays `first`, and the pages that follow it promptly, in one transaction.
    fn replay_pages(&self, first: VerifiedPage, later: &Receiver<VerifiedPage>) -> Result<()> {
        let mut taken = vec![first];
        let outcome = self.write_log(|sql| {
            sql.with_large_cache(|| {
                let mut has_erased = false;
                loop {
                    let VerifiedPage { from, entries, verified } = &taken[taken.len() - 1];
                    has_erased |= self.replay_in(sql, *from, entries, verified, None)?;
                    let has_room = taken.len() < MAX_PAGES_IN_COMMIT;
                    match has_room.then(|| later.recv_timeout(MAX_PAGE_WAIT)) {
                        Some(Ok(page)) => taken.push(page),
                        _ => return Ok(has_erased),
                    }
                }
            })
        });
        match outcome {
            // `extend` fetches missing keys and handles a fork, which cannot be done in a transaction.
            Err(Error::Untrusted(Fault::MissingKey) | Error::Forked) => {
                taken.iter().try_for_each(|it| self.extend(it.from, &it.entries, &it.verified))
            }
            outcome => outcome,
        }
    }

    /// Calls `take` with the first position and the entries of `page` and of each page after it,
    /// until it returns false.
    fn for_each_page(
        &self,
        mut from: u64,
        mut page: Page,
        mut take: impl FnMut(u64, Vec<Entry>) -> bool,
    ) -> Result<()> {
        // Entries that are appended meanwhile are left for the next call. Otherwise this would
        // never return in a busy room.
        let goal = page.length;
        while let Some(last) = page.entries.last() {
            let end = from + page.entries.len() as u64;
            // If the relay says that more entries follow this page, the page is accepted only once
            // the next one has arrived.
            let last = Head { position: end - 1, hash: last.hash() };
            let next = (end < goal).then(|| self.fetch_promised(last, goal)).transpose()?;
            let (true, Some(next)) = (take(from, page.entries), next) else { break };
            (from, page) = (end, next);
        }
        Ok(())
    }

    fn fetch_promised(&self, after: Head, goal: u64) -> Result<Page> {
        match self.fetch(Some(after), Duration::ZERO) {
            Ok(page) if page.length < goal => Err(Error::Inconsistent),
            Err(Error::RelayBehind { .. } | Error::Forked) => Err(Error::Inconsistent),
            outcome => outcome,
        }
    }
}

fn verify(signers: &mut Signers, entries: &[Entry]) -> Verified {
    let attributed = signers.attribute(entries);
    // Replay is the slower stage and cannot be divided, so it keeps a core for itself.
    let threads = thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    let batches = attributed.chunks(attributed.len().div_ceil(threads).max(MIN_BATCH));
    let batches: Vec<_> = batches.filter(|batch| batch.len() >= MIN_BATCH).collect();
    let mut verified = Verified::default();
    for batch in parallel::map(&batches, threads, |batch| Verified::of(batch)) {
        verified.add(batch);
    }
    verified
}
