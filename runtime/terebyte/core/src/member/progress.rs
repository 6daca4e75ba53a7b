//! The progress of a transfer.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

/// How many bytes of a transfer have moved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// Counts the bytes that any number of threads transfer, and makes their reads and writes fail once
/// `is_stopped` is set.
pub struct Meter<'a> {
    progress: Mutex<Progress>,
    report: &'a (dyn Fn(Progress) + Sync),
    is_stopped: &'a AtomicBool,
}

/// A file that counts the bytes read from it or written to it.
pub struct Metered<'a, F> {
    file: F,
    meter: &'a Meter<'a>,
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a (dyn Fn(Progress) + Sync), is_stopped: &'a AtomicBool) -> Self {
        Self { progress: Mutex::default(), report, is_stopped }
    }

    pub fn expect(&self, bytes: u64) {
        self.progress.lock().total += bytes;
    }

    pub fn advance(&self, bytes: u64) {
        let mut progress = self.progress.lock();
        progress.done += bytes;
        (self.report)(*progress);
    }

    pub fn wrap<F>(&self, file: F) -> Metered<'_, F> {
        Metered { file, meter: self }
    }

    pub fn check_not_stopped(&self) -> io::Result<()> {
        if self.is_stopped.load(Relaxed) {
            Err(io::Error::other("It was stopped."))
        } else {
            Ok(())
        }
    }
}

impl<F: Read> Read for Metered<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.meter.check_not_stopped()?;
        self.file.read(buffer).inspect(|bytes| self.meter.advance(*bytes as u64))
    }
}

impl<F: Write> Write for Metered<'_, F> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.meter.check_not_stopped()?;
        self.file.write(buffer).inspect(|bytes| self.meter.advance(*bytes as u64))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
