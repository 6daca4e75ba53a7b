//! Searches the paths and the text of files, for agents and for the member. It runs on this
//! computer, since the relay cannot read them.

use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};
use specsmith_mcp::{Context, Error, Result};
use terebyte_documents::section_name;
use terebyte_rooms::RoomPath;

use crate::reading::{Reading, Source, Unreadable};
use crate::text::{self, Charset, composed};
use crate::{Replica, lookalikes};

/// Bytes shown before a match, and from its start, in a long line.
const BEFORE: usize = 120;
const AFTER: usize = 240;
/// The time limit for a search from the command line. Over MCP, a search ends before the client
/// would give up.
const MAX_SEARCH: Duration = Duration::from_secs(3600);
/// Batches grow from the first size to the second as a search goes on. A search that soon reaches
/// its limit then fetches little, and a long one writes to the cache in few transactions.
const FIRST_BATCH_FILES: usize = 256;
const MAX_BATCH_FILES: usize = 8192;
/// Extracting text is slow, and a cancellation is noticed only between batches.
const MAX_BATCH_DOCUMENTS: usize = 256;
/// This bounds the text that is held in memory.
const MAX_BATCH_BYTES: u64 = 32 << 20;

pub struct Query {
    pattern: Regex,
    /// For a literal phrase, the pattern that allows any white space between its words, because a
    /// PDF wraps its lines.
    wrapped: Option<Regex>,
    is_literal: bool,
    charset: Option<Charset>,
    limit: usize,
}

#[derive(Default)]
pub struct Found<'a> {
    pub matches: Vec<Match<'a>>,
    /// Whether the search stopped at its limit.
    pub has_more: bool,
    /// The files whose text was not searched, or not all of it.
    pub skipped: Vec<(&'a RoomPath, Skip)>,
}

pub struct Match<'a> {
    pub path: &'a RoomPath,
    /// `None` if it is the path that matches.
    pub line: Option<Line>,
}

pub struct Line {
    pub number: u64,
    /// A document's page, sheet or slide.
    pub section: Option<String>,
    /// Cut around the match, if the line is long.
    pub text: String,
}

/// Displays as a clause, to follow "because" or a colon.
#[derive(PartialEq, thiserror::Error, Debug)]
pub enum Skip {
    #[error(transparent)]
    Unreadable(Unreadable),
    /// The rest of the file was searched.
    #[error("{0}")]
    Gaps(String),
    #[error("time ran out")]
    OutOfTime,
    #[error("it is a picture")]
    Picture,
}

impl Query {
    pub fn new(pattern: &str, is_regex: bool, encoding: Option<&str>, limit: u64) -> Result<Self> {
        let typed = composed(pattern);
        let source = if is_regex { typed.to_string() } else { lookalikes::pattern(&typed) };
        let words: Vec<_> = typed.split_whitespace().map(lookalikes::pattern).collect();
        let is_phrase = !is_regex && words.len() > 1;
        let wrapped = is_phrase.then(|| compile(&words.join(r"\s+"))).transpose()?;
        let pattern = compile(&source)?;
        let (charset, limit) = (text::charset(encoding)?, limit as usize);
        Ok(Self { pattern, wrapped, is_literal: !is_regex, charset, limit })
    }

    pub fn run<'a>(
        &self,
        replica: &Replica,
        mut files: &[Source<'a>],
        context: &Context,
    ) -> Result<Found<'a>> {
        let deadline = Instant::now() + context.longest_wait(MAX_SEARCH);
        let (mut found, mut max_files) = (Found::default(), FIRST_BATCH_FILES);
        while !files.is_empty() && !found.has_more {
            if context.is_cancelled() {
                return Err(Error::new("The search was cancelled."));
            }
            let (batch, rest) = files.split_at(batch_length(files, max_files));
            for (file, reading) in
                batch.iter().zip(replica.readings(batch, self.charset, deadline)?)
            {
                self.search_file(file.path, reading, &mut found);
                if found.matches.len() > self.limit {
                    found.matches.truncate(self.limit);
                    found.has_more = true;
                    break;
                }
            }
            (files, max_files) = (rest, MAX_BATCH_FILES.min(max_files * 2));
        }
        Ok(found)
    }

    fn search_file<'a>(&self, path: &'a RoomPath, reading: Option<Reading>, found: &mut Found<'a>) {
        if self.pattern.is_match(&composed(path.as_str())) {
            found.matches.push(Match { path, line: None });
        }
        let mut search = |text: &str, is_document| {
            let lines = self.matching_lines(text, is_document);
            found.matches.extend(lines.into_iter().map(|line| Match { path, line: Some(line) }));
        };
        let skip = match reading {
            Some(Reading::Text(text)) => return search(&text, false),
            Some(Reading::Document(document)) => {
                search(&document.text, true);
                if document.gaps.is_empty() {
                    return;
                }
                Skip::Gaps(document.gaps.join(", and "))
            }
            Some(Reading::Picture(_)) => Skip::Picture,
            Some(Reading::Unreadable(why)) => Skip::Unreadable(why),
            None => Skip::OutOfTime,
        };
        found.skipped.push((path, skip));
    }

    fn matching_lines(&self, text: &str, is_document: bool) -> Vec<Line> {
        let pattern = self.wrapped.as_ref().filter(|_| is_document).unwrap_or(&self.pattern);
        // A literal is searched for in the whole text, which is faster. A regex is matched line by
        // line, so that `^` and `$` refer to a line.
        let mut starts = pattern.find_iter(text).map(|found| found.start()).peekable();
        let (mut lines, mut section, mut end) = (Vec::new(), None, 0);
        if self.is_literal && starts.peek().is_none() {
            return lines;
        }
        for (number, (line, whole)) in (1..).zip(text.lines().zip(text.split_inclusive('\n'))) {
            let start = end;
            end += whole.len();
            let mut at = match self.is_literal {
                true => {
                    std::iter::from_fn(|| starts.next_if(|at| *at < end)).min().map(|at| at - start)
                }
                false => pattern.find(line).map(|found| found.start()),
            };
            if is_document && let Some(name) = section_name(line) {
                section = Some(name);
                // A section's marker counts as a match only for a sheet, whose name comes from the
                // file.
                at = at
                    .filter(|_| name.strip_prefix("sheet ").is_some_and(|it| pattern.is_match(it)));
            }
            if let Some(at) = at {
                let (section, text) = (section.map(str::to_owned), around(line, at));
                lines.push(Line { number, section, text });
                if lines.len() > self.limit {
                    break;
                }
            }
        }
        lines
    }
}

fn compile(source: &str) -> Result<Regex> {
    RegexBuilder::new(source).case_insensitive(true).build().map_err(|error| {
        Error::invalid_arguments(format!(
            "{error}\nFix the pattern, or leave regex out to take it literally."
        ))
    })
}

fn batch_length(files: &[Source], max_files: usize) -> usize {
    let (mut bytes, mut documents) = (0, 0);
    let has_room = |file: &&Source| {
        let had_room = bytes < MAX_BATCH_BYTES && documents < MAX_BATCH_DOCUMENTS;
        documents += usize::from(file.expected_kind().is_some());
        bytes += file.content.size;
        had_room
    };
    files.iter().take(max_files).take_while(has_room).count()
}

fn around(line: &str, at: usize) -> String {
    let start = line.floor_char_boundary(at.saturating_sub(BEFORE));
    let end = line.floor_char_boundary(at + AFTER);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(start > 0), &line[start..end], ellipsis(end < line.len()))
}
