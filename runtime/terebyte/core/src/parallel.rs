//! Dividing work into pieces of a bounded size, and doing several pieces at once.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{iter, panic, thread};

/// Cuts `items` into runs of at most `max_count` items whose sizes add up to at most `max_size`. An
/// item that is larger than that is a run by itself.
pub fn runs<T>(
    mut items: &[T],
    max_count: usize,
    max_size: u64,
    size_of: impl Fn(&T) -> u64,
) -> impl Iterator<Item = &[T]> {
    iter::from_fn(move || {
        let mut total = 0;
        let fitting = items.iter().take(max_count).take_while(|item| {
            total += size_of(item);
            total <= max_size
        });
        let count = fitting.count().max(1);
        items.split_off(..count)
    })
}

/// Calls `work` for each item, on up to `threads` threads including this one. After an error, no
/// further item is started.
pub fn try_map<T: Sync, R: Send, E: Send>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { return Ok(done) };
            done.push((index, work(item).inspect_err(|_| next.store(items.len(), Relaxed))?));
        }
    };
    let mut done = thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(worker)).collect();
        let mut done = worker()?;
        for other in others {
            done.extend(other.join().unwrap_or_else(|why| panic::resume_unwind(why))?);
        }
        Ok(done)
    })?;
    done.sort_unstable_by_key(|(index, _)| *index);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

/// Like [`try_map`], for work that cannot fail.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let Ok(results) = try_map(items, threads, |item| Ok::<_, Infallible>(work(item)));
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_end_at_either_limit_and_lose_nothing() {
        let cut: Vec<_> = runs(&[1, 1, 1, 1, 5, 20, 6, 4], 3, 10, |size| *size).collect();
        assert_eq!(cut, [&[1, 1, 1][..], &[1, 5], &[20], &[6, 4]]);
        assert_eq!(runs(&[0_u64; 0], 3, 10, |size| *size).count(), 0);
    }

    #[test]
    fn results_keep_their_order_and_an_error_is_passed_on() {
        let numbers: Vec<u32> = (0..500).collect();
        assert_eq!(try_map(&numbers, 4, |number| Ok::<_, ()>(*number)), Ok(numbers.clone()));
        let failing = |number: &u32| if *number == 77 { Err(77) } else { Ok(()) };
        assert_eq!(try_map(&numbers, 4, failing), Err(77));
    }
}
