//! A replica's rows during one replay. Each key is read once and written once, in key order, however
//! many entries use it.

use std::cell::RefCell;
use std::collections::HashMap;

use foldhash::fast::RandomState;
use terebyte_rooms::{Page, Result, Tables};

use super::rows::Rows;

pub(super) struct Buffered<'a> {
    rows: &'a Rows<'a>,
    /// Values as they are stored. `None` means that there is no such row.
    read: RefCell<Values>,
    unwritten: RefCell<Values>,
}

type Values = HashMap<Vec<u8>, Option<Vec<u8>>, RandomState>;

impl<'a> Buffered<'a> {
    pub fn new(rows: &'a Rows<'a>) -> Self {
        Self { rows, read: RefCell::default(), unwritten: RefCell::default() }
    }

    /// Writes the changes to the rows. Changes are lost unless this is called.
    pub fn flush(&self) -> Result<()> {
        let mut changes: Vec<_> = self.unwritten.take().into_iter().collect();
        changes.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        self.read.take();
        self.rows.write_all(&changes)
    }
}

impl Tables for Buffered<'_> {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let (unwritten, mut read) = (self.unwritten.borrow(), self.read.borrow_mut());
        if let Some(known) = unwritten.get(key).or_else(|| read.get(key)) {
            return Ok(known.clone());
        }
        let found = self.rows.get(key)?;
        read.insert(key.to_vec(), found.clone());
        Ok(found)
    }

    fn scan(&self, start: &[u8], end: &[u8], page: Page) -> Result<Vec<Vec<u8>>> {
        self.flush()?;
        self.rows.scan(start, end, page)
    }

    fn write(&mut self, key: Vec<u8>, value: Option<Vec<u8>>) -> Result<()> {
        self.unwritten.get_mut().insert(key, value);
        Ok(())
    }
}
