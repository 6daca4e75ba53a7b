//! Limits how many requests each user may make.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A token bucket for each name. It holds `count` requests, and refills evenly over `period`.
pub struct RateLimiter {
    count: u32,
    period: Duration,
    buckets: Mutex<Buckets>,
}

#[derive(Default)]
struct Buckets {
    /// When each will be full again. A name that is absent has a full bucket.
    full_at: HashMap<Box<str>, Instant>,
    /// The size at which full buckets are next removed.
    prune_at: usize,
}

impl RateLimiter {
    pub fn new(count: u32, period: Duration) -> Self {
        Self { count: count.max(1), period, buckets: Mutex::default() }
    }

    /// Counts `requests` against `name`, or else counts none and gives the time to wait.
    pub fn take(&self, name: &str, requests: u32, now: Instant) -> Result<(), Duration> {
        let Buckets { full_at, prune_at } = &mut *self.buckets.lock();
        let bucket = full_at.get_mut(name);
        let start = bucket.as_deref().map_or(now, |full| now.max(*full));
        let full = start + self.period / self.count * requests;
        if full > now + self.period {
            return Err(full - (now + self.period));
        }
        match bucket {
            Some(bucket) => *bucket = full,
            None => _ = full_at.insert(name.into(), full),
        }
        if full_at.len() > *prune_at {
            full_at.retain(|_, full| *full > now);
            *prune_at = 2 * full_at.len() + 1024;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_bucket_refills_evenly_and_refusals_cost_nothing() {
        let (limiter, start) = (RateLimiter::new(3, 60 * SECOND), Instant::now());
        let take = |name, requests, seconds| limiter.take(name, requests, start + seconds * SECOND);
        assert_eq!([take("a", 2, 0), take("a", 1, 0), take("b", 3, 0)], [Ok(()); 3]);
        assert_eq!([take("a", 1, 0), take("a", 2, 5)], [Err(20 * SECOND), Err(35 * SECOND)]);
        assert_eq!([take("a", 1, 20), take("a", 1, 20)], [Ok(()), Err(20 * SECOND)]);
        assert_eq!([take("a", 3, 9000), take("a", 1, 9000)], [Ok(()), Err(20 * SECOND)]);
    }

    #[test]
    fn only_full_buckets_are_forgotten() {
        let (limiter, start) = (RateLimiter::new(1, 10 * SECOND), Instant::now());
        for number in 0..5000 {
            let now = start + number * SECOND;
            assert_eq!(limiter.take(&number.to_string(), 1, now), Ok(()));
            assert!(limiter.take(&number.saturating_sub(9).to_string(), 1, now).is_err());
        }
        assert!(limiter.buckets.lock().full_at.len() < 1100);
    }
}
