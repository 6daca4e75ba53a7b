//! A file as UTF-8, with the places of its lines. None of the text stays in memory.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

/// How much is decoded at a time, and about how far apart the marks are.
const CHUNK_BYTES: usize = 1 << 14;

/// What one pass over a file found. Positions count the bytes of its text in UTF-8.
pub struct Text {
    pub total_lines: u64,
    pub length: u64,
    /// The numbers and positions of some lines, in order. The first is line 1.
    marks: Vec<(u64, u64)>,
    source: Source,
}

enum Source {
    /// The file is UTF-8, after a byte order mark of this length.
    Original { start: u64 },
    /// A temporary file without a name.
    Converted(File),
}

/// The file is not in the encoding that it was read in.
pub struct Malformed {
    pub line: u64,
}

impl Text {
    /// `bom_length` bytes of the file are a byte order mark, and the rest is in `encoding`.
    pub fn scan(
        file: &File,
        size: u64,
        encoding: &'static Encoding,
        bom_length: usize,
    ) -> io::Result<Result<Self, Malformed>> {
        let source = match encoding == UTF_8 {
            true => Source::Original { start: bom_length as u64 },
            false => Source::Converted(tempfile::tempfile()?),
        };
        let mut text = Self { total_lines: 0, length: 0, marks: vec![(1, 0)], source };
        let mut reader = io::BufReader::with_capacity(CHUNK_BYTES, file.take(size));
        let mut decoder = encoding.new_decoder_with_bom_removal();
        let (mut decoded, mut ends_line) = (vec![0; CHUNK_BYTES], true);
        loop {
            let bytes = reader.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut decoded, is_last);
            reader.consume(read);
            text.append(&decoded[..written])?;
            ends_line = decoded[..written].last().map_or(ends_line, |byte| *byte == b'\n');
            if let DecoderResult::Malformed(..) = result {
                return Ok(Err(Malformed { line: text.total_lines + 1 }));
            }
            if is_last {
                text.total_lines += u64::from(!ends_line);
                return Ok(Ok(text));
            }
        }
    }

    /// Marks the first line that starts in each chunk, so every line starts within a chunk of a mark.
    fn append(&mut self, chunk: &[u8]) -> io::Result<()> {
        if let Source::Converted(copy) = &mut self.source {
            copy.write_all(chunk)?;
        }
        if let Some(first) = memchr::memchr(b'\n', chunk) {
            self.marks.push((self.total_lines + 2, self.length + first as u64 + 1));
            self.total_lines += memchr::memchr_iter(b'\n', chunk).count() as u64;
        }
        self.length += chunk.len() as u64;
        Ok(())
    }

    /// Where a line starts, or the end of the text if it has no such line.
    pub fn start_of(&self, file: &File, line: u64) -> io::Result<u64> {
        if line > self.total_lines {
            return Ok(self.length);
        }
        let (marked, position) = self.marks[self.marks.partition_point(|mark| mark.0 <= line) - 1];
        let Some(ends_to_skip) = (line - marked).checked_sub(1) else { return Ok(position) };
        let chunk = self.bytes(file, position..self.length.min(position + CHUNK_BYTES as u64))?;
        let end = memchr::memchr_iter(b'\n', &chunk).nth(ends_to_skip as usize);
        Ok(position + end.ok_or(io::ErrorKind::UnexpectedEof)? as u64 + 1)
    }

    /// `file` is the one that was scanned.
    pub fn bytes(&self, file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        match &self.source {
            Source::Original { start } => file.read_exact_at(&mut bytes, start + range.start)?,
            Source::Converted(copy) => copy.read_exact_at(&mut bytes, range.start)?,
        }
        Ok(bytes)
    }
}
