//! A file of records, sealed under a key from the member's seed: a backup, or the locked cache
//! of version 0.1.0.
//!
//! It holds the line `terebyte KIND 1`, a random nonce prefix, and then each record as its length
//! and one message of an XChaCha20-Poly1305 STREAM. An empty last message marks the end.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::Serialize;
use serde::de::DeserializeOwned;
use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Seed, decode, encode};

const FORMAT: u32 = 1;
const MAX_RECORD_BYTES: usize = 16 << 20;
const PIECE: u64 = 1 << 20;
const TAG: usize = 16;
const DRAFT_LETTERS: usize = 6;

type NoncePrefix = [u8; 19];

pub struct Writer<W: Write> {
    output: BufWriter<W>,
    stream: StreamBE32<XChaCha20Poly1305>,
    position: u32,
}

pub struct Reader<R> {
    kind: &'static str,
    input: BufReader<R>,
    stream: StreamBE32<XChaCha20Poly1305>,
    position: u32,
}

impl<W: Write> Writer<W> {
    pub fn new(kind: &str, seed: &Seed, output: W) -> io::Result<Self> {
        let (mut output, mut prefix) = (BufWriter::new(output), NoncePrefix::default());
        getrandom::fill(&mut prefix).map_err(|error| io::Error::other(error.to_string()))?;
        writeln!(output, "terebyte {kind} {FORMAT}")?;
        output.write_all(&prefix)?;
        Ok(Self { output, stream: stream(kind, seed, prefix), position: 0 })
    }

    pub fn add(&mut self, record: &impl Serialize) -> io::Result<()> {
        self.write(&encode(record))
    }

    /// Adds all of `source`, as one record for each piece.
    pub fn add_bytes<T: Serialize>(
        &mut self,
        mut source: impl Read,
        record: impl Fn(Vec<u8>) -> T,
    ) -> io::Result<()> {
        loop {
            let mut piece = Vec::new();
            if source.by_ref().take(PIECE).read_to_end(&mut piece)? == 0 {
                return Ok(());
            }
            self.add(&record(piece))?;
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write(&[])?;
        self.output.flush()
    }

    fn write(&mut self, record: &[u8]) -> io::Result<()> {
        let sealed = self.stream.encrypt(self.position, record.is_empty(), record).ok();
        let sealed = sealed.filter(|sealed| sealed.len() <= MAX_RECORD_BYTES);
        let (Some(sealed), Some(next)) = (sealed, self.position.checked_add(1)) else {
            return Err(io::ErrorKind::FileTooLarge.into());
        };
        self.position = next;
        self.output.write_all(&(sealed.len() as u32).to_be_bytes())?;
        self.output.write_all(&sealed)
    }
}

impl<R: Read> Reader<R> {
    pub fn new(kind: &'static str, seed: &Seed, input: R) -> Result<Self> {
        let (mut input, mut line) = (BufReader::new(input), Vec::new());
        input.by_ref().take(64).read_until(b'\n', &mut line)?;
        let line = String::from_utf8_lossy(&line);
        let format = line.strip_prefix(&format!("terebyte {kind} "));
        match format.and_then(|number| number.trim_end().parse().ok()) {
            Some(FORMAT) => {}
            Some(_) => {
                return Err(Error::new(format!("A newer terebyte wrote the {kind}. Upgrade.")));
            }
            None => return Err(Error::new(format!("That file is not a terebyte {kind}."))),
        }
        let mut prefix = NoncePrefix::default();
        input.read_exact(&mut prefix).map_err(|_| damaged(kind))?;
        Ok(Self { kind, input, stream: stream(kind, seed, prefix), position: 0 })
    }

    /// Returns `None` at the end marker, which proves that the file is not truncated.
    pub fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let kind = self.kind;
        let sealed = self.read_message().ok_or_else(|| damaged(kind))?;
        let is_last = sealed.len() == TAG;
        let record = match self.stream.decrypt(self.position, is_last, &sealed[..]) {
            Ok(record) => record,
            Err(_) if self.position > 0 => return Err(damaged(kind)),
            Err(_) => {
                let why = format!("The {kind} was made with other recovery words, or is damaged.");
                return Err(Error::new(why));
            }
        };
        self.position = self.position.saturating_add(1);
        (!is_last).then(|| decode(&record).map_err(|_| damaged(kind))).transpose()
    }

    fn read_message(&mut self) -> Option<Vec<u8>> {
        let mut length = [0; 4];
        self.input.read_exact(&mut length).ok()?;
        let length = u32::from_be_bytes(length) as usize;
        let mut sealed = (length <= MAX_RECORD_BYTES).then(|| vec![0; length])?;
        self.input.read_exact(&mut sealed).ok().map(|()| sealed)
    }
}

/// Writes an owner-only file, so that a crash leaves either the old one or the new.
pub fn replace<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let cannot = |why: io::Error| Error::new(format!("Cannot write {}: {why}.", path.display()));
    let path = std::path::absolute(path).map_err(cannot)?;
    let folder = path.parent().unwrap_or(&path);
    delete_drafts(&path).map_err(cannot)?;
    let mut draft = tempfile::Builder::new()
        .prefix(&draft_prefix(&path))
        .rand_bytes(DRAFT_LETTERS)
        .tempfile_in(folder)
        .map_err(cannot)?;
    let filled = fill(draft.as_file_mut())?;
    draft.as_file().sync_all().map_err(cannot)?;
    draft.persist(&path).map_err(|failure| cannot(failure.error))?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(cannot)?;
    Ok(filled)
}

/// Deletes the temporary files that a crash left behind during earlier calls to [`replace`].
pub fn delete_drafts(path: &Path) -> io::Result<()> {
    let prefix = draft_prefix(path);
    for entry in fs::read_dir(path.parent().unwrap_or(path)).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let rest = name.to_str().and_then(|name| name.strip_prefix(&prefix));
        if rest.is_some_and(|rest| rest.len() == DRAFT_LETTERS) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn draft_prefix(path: &Path) -> String {
    format!(".{:.50}.draft", path.file_name().unwrap_or_default().to_string_lossy())
}

fn stream(kind: &str, seed: &Seed, prefix: NoncePrefix) -> StreamBE32<XChaCha20Poly1305> {
    let label = format!("terebyte {FORMAT} {kind} key");
    let key = blake3::derive_key(&label, String::from(seed.clone()).as_bytes());
    StreamBE32::from_aead(XChaCha20Poly1305::new(&key.into()), &prefix.into())
}

pub fn damaged(kind: &str) -> Error {
    Error::new(format!("The {kind} is damaged or cut short. Use another copy."))
}
