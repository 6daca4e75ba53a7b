//! Rate limits. Each relay keeps its own counts, in memory.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use parking_lot::Mutex;
use terebyte_rooms::{DoorId, RoomId};

use crate::{Error, Result};

/// How far ahead of its rate a caller may get.
const BURST: Duration = Duration::from_secs(5);
/// The most requests that one caller may have in progress, including long polls and unread replies.
const MAX_CONCURRENT_REQUESTS: usize = 32;
const MAX_CALLERS: usize = 20_000;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Caller {
    Door(RoomId, DoorId),
    Address(String),
}

pub(super) struct Throttle {
    /// The time that one request uses up, if there is a limit.
    cost: Option<Duration>,
    accounts: Mutex<Accounts>,
}

struct Accounts {
    by_caller: HashMap<Caller, Account>,
    swept: Instant,
}

struct Account {
    next_allowed_at: Instant,
    passes: Arc<()>,
}

/// Counts as a request in progress until it is dropped.
#[derive(Default)]
pub(super) struct Pass {
    _count: Option<Arc<()>>,
}

impl Throttle {
    pub fn new(per_second: Option<u32>) -> Self {
        let cost = per_second.map(|rate| Duration::from_secs(1) / rate.max(1));
        let accounts = Accounts { by_caller: HashMap::new(), swept: Instant::now() };
        Self { cost, accounts: Mutex::new(accounts) }
    }

    pub fn admit(&self, caller: Caller) -> Result<Pass> {
        self.admit_at(caller, Instant::now())
    }

    fn admit_at(&self, caller: Caller, now: Instant) -> Result<Pass> {
        let Some(cost) = self.cost else { return Ok(Pass::default()) };
        let mut accounts = self.accounts.lock();
        let Accounts { by_caller, swept } = &mut *accounts;
        if now > *swept + BURST {
            by_caller.retain(|_, kept| kept.next_allowed_at > now || kept.in_flight() > 0);
            *swept = now;
        }
        if by_caller.len() >= MAX_CALLERS && matches!(caller, Caller::Address(_)) {
            return Err(Error::RateLimited);
        }
        let new = || Account { next_allowed_at: now, passes: Arc::default() };
        let account = by_caller.entry(caller).or_insert_with(new);
        let next_allowed_at = account.next_allowed_at.max(now) + cost;
        if next_allowed_at > now + BURST || account.in_flight() >= MAX_CONCURRENT_REQUESTS {
            return Err(Error::RateLimited);
        }
        account.next_allowed_at = next_allowed_at;
        Ok(Pass { _count: Some(account.passes.clone()) })
    }
}

impl Account {
    fn in_flight(&self) -> usize {
        Arc::strong_count(&self.passes) - 1
    }
}

impl Pass {
    /// Wraps a reply so that the request counts as in progress until the caller has read it.
    pub fn reply(self, bytes: impl Into<Bytes>) -> Bytes {
        struct Unsent {
            bytes: Bytes,
            _pass: Pass,
        }
        impl AsRef<[u8]> for Unsent {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        Bytes::from_owner(Unsent { bytes: bytes.into(), _pass: self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(address: &str) -> Caller {
        Caller::Address(address.into())
    }

    #[test]
    fn a_caller_gets_its_burst_and_then_its_rate() {
        let (throttle, start) = (Throttle::new(Some(2)), Instant::now());
        let admitted = |address, seconds| {
            let now = start + Duration::from_secs(seconds);
            (0..100).filter(|_| throttle.admit_at(from(address), now).is_ok()).count()
        };
        assert_eq!([admitted("a", 0), admitted("a", 1), admitted("b", 1)], [10, 2, 10]);
        assert_eq!(admitted("a", 60), 10);
        assert_eq!(throttle.accounts.lock().by_caller.len(), 1);
    }

    #[test]
    fn unread_replies_count_against_their_caller() {
        let throttle = Throttle::new(Some(1000));
        let reply = |_| throttle.admit(from("a")).unwrap().reply("text");
        let mut unread: Vec<_> = (0..MAX_CONCURRENT_REQUESTS).map(reply).collect();
        assert!(throttle.admit(from("a")).is_err());
        unread.pop();
        assert!(throttle.admit(from("a")).is_ok());
    }

    #[test]
    fn a_crowd_of_callers_shuts_out_addresses_until_it_leaves_and_never_a_door() {
        let (throttle, start) = (Throttle::new(Some(2)), Instant::now());
        let admit = |caller, now| throttle.admit_at(caller, now).map(drop);
        let door = |id| Caller::Door(terebyte_rooms::Hash::of(b"room"), id);
        admit(door(1), start).unwrap();
        (1..20_000).for_each(|number| admit(from(&number.to_string()), start).unwrap());
        assert_eq!(admit(from("late"), start), Err(Error::RateLimited));
        assert_eq!(admit(door(2), start), Ok(()));
        assert_eq!(admit(from("late"), start + 2 * BURST), Ok(()));
    }
}
