//! How far a transfer has come.

use std::io::{self, Read, Write};

/// How many bytes of a transfer have moved.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// A file that reports the bytes read from it or written to it.
pub struct Metered<'a, F> {
    pub file: F,
    pub progress: &'a mut Progress,
    pub report: &'a dyn Fn(Progress),
}

impl<F> Metered<'_, F> {
    fn advance(&mut self, bytes: &usize) {
        self.progress.done += *bytes as u64;
        (self.report)(*self.progress);
    }
}

impl<F: Read> Read for Metered<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|bytes| self.advance(bytes))
    }
}

impl<F: Write> Write for Metered<'_, F> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.file.write(buffer).inspect(|bytes| self.advance(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
