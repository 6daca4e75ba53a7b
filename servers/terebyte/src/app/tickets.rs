//! Values that a page will ask for later, each under a random ticket that expires.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use specsmith_mcp::http::Token;

/// Adding an item beyond this limit evicts the oldest.
const MAX_ITEMS: usize = 32;

pub struct Tickets<T> {
    lifetime: Duration,
    items: Mutex<VecDeque<Item<T>>>,
}

struct Item<T> {
    name: Token,
    since: Instant,
    value: T,
}

impl<T> Tickets<T> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, items: Mutex::default() }
    }

    pub fn put(&self, value: T) -> String {
        let (mut items, name) = (self.unexpired(), Token::generate());
        if items.len() == MAX_ITEMS {
            items.pop_front();
        }
        items.push_back(Item { name: name.clone(), since: Instant::now(), value });
        name.expose().to_owned()
    }

    pub fn get(&self, name: &str) -> Option<T>
    where
        T: Clone,
    {
        self.unexpired().iter().find(|item| item.name.matches(name)).map(|item| item.value.clone())
    }

    pub fn take(&self, name: &str) -> Option<T> {
        let mut items = self.unexpired();
        let index = items.iter().position(|item| item.name.matches(name))?;
        items.remove(index).map(|item| item.value)
    }

    pub fn is_empty(&self) -> bool {
        self.unexpired().is_empty()
    }

    pub fn clear(&self) {
        self.unexpired().clear();
    }

    fn unexpired(&self) -> MutexGuard<'_, VecDeque<Item<T>>> {
        let mut items = self.items.lock();
        items.retain(|item| item.since.elapsed() < self.lifetime);
        items
    }
}
