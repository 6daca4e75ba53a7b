//! Interprets a version of a file as plain text, a document's text, a picture, or something
//! unreadable.

use std::num::NonZero;
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
pub use terebyte_documents::{Extracted, Failure, Kind, Picture, scale};
use terebyte_documents::{MAX_DOCUMENT_BYTES, MAX_WAIT};
use terebyte_rooms::{Content, Hash, RoomPath, encode};

use crate::parallel::{runs, try_map};
use crate::text::{self, Charset, NotText, composed};
use crate::{Replica, Result};

/// The largest plain text that is read, edited, searched or compared.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
/// A search fetches files of up to `MAX_SMALL_FILE_BYTES` together, in requests of up to
/// `MAX_SHARED_BYTES`.
const MAX_SMALL_FILE_BYTES: u64 = 1 << 20;
const MAX_SHARED_BYTES: u64 = 3 << 20;
/// Part of each cache key. Raise it when extraction or the form of [`Reading`] changes.
const EXTRACTION_VERSION: u32 = 1;
/// The most files that a search fetches and extracts at once.
const MAX_THREADS: usize = 4;

#[derive(Debug, Serialize, Deserialize)]
pub enum Reading {
    Text(String),
    /// This is never the base of a save, since the file cannot be made from it again.
    Document(Extracted),
    /// The file's bytes, which have not been decoded yet. They are empty in a search.
    Picture(Vec<u8>),
    Unreadable(Unreadable),
}

/// Displays as a clause, to follow "because" or a colon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Unreadable {
    #[error("it is over {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error(transparent)]
    NotText(#[from] NotText),
    #[error(transparent)]
    Failed(#[from] Failure),
}

impl Unreadable {
    /// Whether naming another encoding might help.
    pub fn may_be_encoded(&self) -> bool {
        matches!(self, Self::NotText(_))
    }
}

/// One version of a file. The path only says what kind of file to expect.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a RoomPath,
    pub content: &'a Content,
}

impl Source<'_> {
    pub(crate) fn expected_kind(self) -> Option<Kind> {
        Kind::by_name(self.path.name())
    }

    fn is_small(self) -> bool {
        self.content.size <= MAX_SMALL_FILE_BYTES
    }

    fn max_bytes(self) -> u64 {
        if self.expected_kind().is_some() { MAX_DOCUMENT_BYTES } else { MAX_TEXT_BYTES }
    }

    fn too_large(self) -> Option<Reading> {
        let limit = self.max_bytes();
        (self.content.size > limit).then_some(Reading::Unreadable(Unreadable::TooLarge(limit)))
    }

    /// The cache key. It is a hash that includes the version's secret key, so only someone who has
    /// that version can look it up.
    fn cache_id(self, charset: Option<Charset>) -> Hash {
        let kind = self.expected_kind().map(|kind| kind as u8);
        let charset = charset.map(|charset| charset.name());
        Hash::of(&encode(&(EXTRACTION_VERSION, self.content, kind, charset)))
    }

    fn interpret(self, bytes: Vec<u8>, charset: Option<Charset>, timeout: Duration) -> Reading {
        let read = match Kind::of(self.path.name(), &bytes) {
            Some(Kind::Picture) => Ok(Reading::Picture(bytes)),
            Some(kind) => terebyte_documents::extract(kind, &bytes, timeout)
                .map(|found| Extracted { text: composed(&found.text).into_owned(), ..found })
                .map(Reading::Document)
                .map_err(Unreadable::from),
            None if self.content.size > MAX_TEXT_BYTES => Err(Unreadable::TooLarge(MAX_TEXT_BYTES)),
            None => text::decode_as(&bytes, charset)
                .map(|decoded| Reading::Text(decoded.text))
                .map_err(Unreadable::from),
        };
        read.unwrap_or_else(Reading::Unreadable)
    }
}

impl Reading {
    /// Whether this came from the extraction worker and would be the same on another attempt, so
    /// that it can be cached.
    fn is_extracted(&self) -> bool {
        matches!(self, Self::Document(_) | Self::Unreadable(Unreadable::Failed(_)))
            && !self.is_interrupted()
    }

    fn is_interrupted(&self) -> bool {
        matches!(self, Self::Unreadable(Unreadable::Failed(Failure::Interrupted(_))))
    }

    /// As a search needs it: with accents composed, and without a picture's bytes.
    fn for_search(self) -> Self {
        match self {
            Self::Text(text) if !text.is_ascii() => Self::Text(composed(&text).into_owned()),
            Self::Picture(_) => Self::Picture(Vec::new()),
            other => other,
        }
    }
}

impl Replica {
    /// Reads one file to show it. `charset` is used only if the file is not UTF-8, so that one
    /// choice serves all of a search's results, or both sides of a comparison.
    pub(crate) fn reading(&self, source: Source, charset: Option<Charset>) -> Result<Reading> {
        let fetch = |limit| self.read_bytes(source.content, limit);
        match self.reading_with(source, None, fetch)? {
            Reading::Unreadable(why) if why.may_be_encoded() && charset.is_some() => {
                self.reading_with(source, charset, fetch)
            }
            reading => Ok(reading),
        }
    }

    /// Reads one file, in `charset` if it is plain text. A document's text comes from the cache if
    /// possible. `fetch` downloads the file, and is given the size limit.
    pub(crate) fn reading_with(
        &self,
        source: Source,
        charset: Option<Charset>,
        fetch: impl Fn(u64) -> Result<Vec<u8>>,
    ) -> Result<Reading> {
        if let Some(too_large) = source.too_large() {
            return Ok(too_large);
        }
        // Most reads are of plain text, which needs no look in the cache.
        let is_document = |kind| matches!(kind, Some(Kind::Document | Kind::Mail));
        let mut bytes = None;
        if !is_document(source.expected_kind()) {
            let fetched = fetch(source.max_bytes())?;
            if !is_document(Kind::by_content(&fetched)) {
                return Ok(source.interpret(fetched, charset, MAX_WAIT));
            }
            bytes = Some(fetched);
        }
        let id = source.cache_id(None);
        let (mut cached, generation) = self.cached_readings(&[id])?;
        if let Some(reading) = cached.pop().flatten().filter(Reading::is_extracted) {
            return Ok(reading);
        }
        let bytes = bytes.map_or_else(|| fetch(source.max_bytes()), Ok)?;
        let reading = source.interpret(bytes, charset, MAX_WAIT);
        if reading.is_extracted() {
            self.cache_readings(&[(id, &reading)], &generation);
        }
        Ok(reading)
    }

    /// Reads a batch of files for a search, and caches each result. `charset` applies to those that
    /// are not UTF-8. The result is `None` for a file that was not reached by `deadline`.
    pub(crate) fn readings(
        &self,
        sources: &[Source],
        charset: Option<Charset>,
        deadline: Instant,
    ) -> Result<Vec<Option<Reading>>> {
        let mut readings = self.readings_in(sources, None, deadline)?;
        if charset.is_some() {
            let is_undecoded = |reading: &Option<Reading>| matches!(reading, Some(Reading::Unreadable(why)) if why.may_be_encoded());
            let undecoded = sources.iter().zip(&mut readings).filter(|(_, it)| is_undecoded(it));
            let (again, slots): (Vec<Source>, Vec<_>) = undecoded.unzip();
            for (slot, reading) in
                slots.into_iter().zip(self.readings_in(&again, charset, deadline)?)
            {
                *slot = reading;
            }
        }
        Ok(readings)
    }

    fn readings_in(
        &self,
        sources: &[Source],
        charset: Option<Charset>,
        deadline: Instant,
    ) -> Result<Vec<Option<Reading>>> {
        let ids: Vec<_> = sources.iter().map(|source| source.cache_id(charset)).collect();
        let (mut readings, generation) = self.cached_readings(&ids)?;
        for (source, reading) in sources.iter().zip(&mut readings).filter(|(_, it)| it.is_none()) {
            *reading = match source.expected_kind() {
                Some(Kind::Picture) => Some(Reading::Picture(Vec::new())),
                _ => source.too_large(),
            };
        }
        let missing: Vec<_> = (0..sources.len()).filter(|at| readings[*at].is_none()).collect();
        if missing.is_empty() || Instant::now() > deadline {
            return Ok(readings);
        }
        let wanted: Vec<_> = missing.iter().map(|at| sources[*at]).collect();
        for (at, reading) in missing.iter().zip(self.fetch_readings(&wanted, charset, deadline)?) {
            readings[*at] = reading;
        }
        let fetched = missing.iter().filter_map(|at| Some((ids[*at], readings[*at].as_ref()?)));
        let lasting: Vec<_> = fetched.filter(|(_, reading)| !reading.is_interrupted()).collect();
        self.cache_readings(&lasting, &generation);
        Ok(readings)
    }

    fn fetch_readings(
        &self,
        sources: &[Source],
        charset: Option<Charset>,
        deadline: Instant,
    ) -> Result<Vec<Option<Reading>>> {
        // The deadline is checked before each request.
        let shared_bytes = |it: &Source| if it.is_small() { it.content.size } else { 0 };
        let mut readings = Vec::new();
        for run in runs(sources, usize::MAX, MAX_SHARED_BYTES, shared_bytes) {
            match Instant::now() > deadline {
                true => readings.extend(run.iter().map(|_| None)),
                false => readings.extend(self.fetch_run(run, charset, deadline)?),
            }
        }
        Ok(readings)
    }

    /// The small ones among `sources` come in one request.
    fn fetch_run(
        &self,
        sources: &[Source],
        charset: Option<Charset>,
        deadline: Instant,
    ) -> Result<Vec<Option<Reading>>> {
        let small: Vec<_> =
            sources.iter().filter(|it| it.is_small()).map(|it| it.content).collect();
        let mut small = self.download_small(&small)?.into_iter();
        let jobs: Vec<_> =
            sources.iter().map(|it| (*it, it.is_small().then(|| small.next()).flatten())).collect();
        let read = |(source, fetched): &(Source, Option<Vec<u8>>)| -> Result<_> {
            if Instant::now() > deadline {
                return Ok(None);
            }
            let fetch = || self.read_bytes(source.content, source.max_bytes());
            let bytes = fetched.clone().map_or_else(fetch, Ok)?;
            let timeout = deadline.saturating_duration_since(Instant::now()).min(MAX_WAIT);
            Ok(Some(source.interpret(bytes, charset, timeout).for_search()))
        };
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        try_map(&jobs, cores.min(MAX_THREADS), read)
    }
}
