//! Fetching the log's tail, a page at a time. A long tail is fetched and verified on other threads
//! while this one replays it.

use std::sync::mpsc::sync_channel;
use std::time::Duration;
use std::{iter, thread};

use terebyte_relay::Page;
use terebyte_rooms::{Entry, Signers, Verified};

use crate::access::length;
use crate::{Error, Head, Replica, Result, parallel};

/// Fewer signatures than this are verified one by one.
const MIN_BATCH: usize = 32;
/// A larger batch would save little more, and could not be shared among cores.
const MAX_BATCH: usize = 1024;
/// How many pages may wait to be replayed. Those that wait share one commit.
const MAX_WAITING_PAGES: usize = 4;

impl Replica {
    /// Says whether it brought entries.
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
                self.for_each_page(from, first, |entries| {
                    let verified = verify(&mut signers, &entries);
                    sender.send((entries, verified)).is_ok()
                })
            });
            let mut next = from;
            while let Ok(page) = pages.recv() {
                let (mut entries, mut verified) = (Vec::new(), Verified::default());
                for page in iter::once(page).chain(pages.try_iter().take(MAX_WAITING_PAGES)) {
                    entries.extend(page.0);
                    verified.add(page.1);
                }
                self.extend(next, &entries, &verified)?;
                next += entries.len() as u64;
            }
            fetching.join().unwrap_or_else(|why| std::panic::resume_unwind(why)).map(|()| true)
        })
    }

    /// Gives `take` the entries of `page` and of the pages after it, until it returns false.
    fn for_each_page(
        &self,
        mut from: u64,
        mut page: Page,
        mut take: impl FnMut(Vec<Entry>) -> bool,
    ) -> Result<()> {
        // What is appended meanwhile is left for the next call, or a busy room would never end.
        let goal = page.length;
        while let Some(last) = page.entries.last() {
            let end = from + page.entries.len() as u64;
            // A page that promises more is kept only once the relay has delivered the next.
            let last = Head { position: end - 1, hash: last.hash() };
            let next = (end < goal).then(|| self.fetch_promised(last, goal)).transpose()?;
            let (true, Some(next)) = (take(page.entries), next) else { break };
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
    let batches: Vec<_> = attributed.chunks(MAX_BATCH).filter(|it| it.len() >= MIN_BATCH).collect();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut verified = Verified::default();
    for batch in parallel::map(&batches, cores, |batch| Verified::of(batch)) {
        verified.add(batch);
    }
    verified
}
