//! Transfers many files concurrently. Small files share requests, several requests run at a time,
//! and large files go one at a time.

use std::cell::LazyCell;
use std::io::{self, Write};

use specsmith_mcp::Result;
use terebyte_rooms::Content;

use super::pass::{Failure, Pass};
use super::stamp::{Digest, Hashing};
use crate::member::transfers::for_each_batch;

/// A function that writes a version's verified bytes.
pub type Source<'a> = &'a dyn Fn(&mut dyn Write) -> Result<(), Failure>;

impl Pass<'_> {
    /// Calls `work` for each batch of items, until it fails or the pass is stopped.
    pub fn in_batches<T: Sync>(
        &self,
        items: &[T],
        size_of: impl Fn(&T) -> u64 + Sync,
        work: impl Fn(&[&T]) -> Result<()> + Sync,
    ) -> Result<()> {
        for_each_batch(items, size_of, |load| {
            self.meter.check_not_stopped()?;
            work(load)
        })
    }

    /// Calls `take` for each item in a batch, with a source of its bytes. The whole batch is
    /// downloaded in one request when the first source is used.
    pub fn download_batch<T>(
        &self,
        load: &[&T],
        content_of: impl Fn(&T) -> &Content,
        mut take: impl FnMut(&T, Source) -> Result<()>,
    ) -> Result<()> {
        let contents: Vec<_> = load.iter().map(|item| content_of(item)).collect();
        let fetch = || self.replica.download_small(&contents).map_err(Failure::from);
        let together = LazyCell::new(|| (load.len() > 1).then(fetch));
        load.iter().enumerate().try_for_each(|(index, item)| {
            take(item, &|sink| match &*together {
                Some(Ok(files)) => Ok(sink.write_all(&files[index])?),
                Some(Err(Failure::Fatal(error))) => Err(Failure::Fatal(error.clone())),
                // If the shared request failed, download each file alone, so that one damaged file
                // does not block the others.
                _ => Ok(self.replica.download(contents[index], sink)?),
            })
        })
    }

    pub fn digest_of_stored(&self, content: &Content) -> Result<Digest, Failure> {
        digest_of(&|sink| Ok(self.replica.download(content, sink)?))
    }
}

pub fn digest_of(source: Source) -> Result<Digest, Failure> {
    let mut sink = Hashing::new(io::sink());
    source(&mut sink).map(|()| sink.digest())
}
