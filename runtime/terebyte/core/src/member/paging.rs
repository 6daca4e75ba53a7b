//! One page of a long list.

use terebyte_rooms::Page;

#[derive(Clone, Copy)]
pub struct Paging {
    pub offset: usize,
    pub limit: usize,
}

impl Paging {
    pub fn new(offset: u64, limit: u64) -> Self {
        Self { offset: offset as usize, limit: limit as usize }
    }

    /// Asks for one more than the limit, which shows whether there is a next page.
    pub fn forwards(self) -> Page {
        Page::forwards(self.offset, self.limit + 1)
    }

    pub fn backwards(self) -> Page {
        Page::backwards(self.offset, self.limit + 1)
    }

    /// Truncates `items` to the limit, and returns the next page's offset if there is one.
    pub fn cut<T>(self, items: &mut Vec<T>) -> Option<u64> {
        let has_more = items.len() > self.limit;
        items.truncate(self.limit);
        has_more.then_some((self.offset + self.limit) as u64)
    }
}
