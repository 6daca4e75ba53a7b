//! `files_search`, which decrypts each file here, since the relay cannot.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};
use specsmith_mcp::{Context, Error, Result};
use terebyte_relay::MAX_BUNDLED_FILES;

use super::api;
use super::reading::MAX_TEXT_BYTES;
use super::session::Visit;
use super::view::{Visible, scope};
use super::wording::{MAX_BODY, fitting, one_line};
use crate::lookalikes;
use crate::plural::count;
use crate::replica::MAX_SMALL_FILE_BYTES;
use crate::text::{self, composed};

/// Bytes shown before a match, and from its start, in a long line.
const BEFORE: usize = 120;
const AFTER: usize = 240;
const MAX_SEARCH: Duration = Duration::from_secs(3600);
const MAX_FILES: usize = 10_000_000;

impl Visit<'_> {
    pub fn search(&self, input: api::FilesSearchInput, context: &Context) -> Result<String> {
        let pattern = compile(&input)?;
        let (within, limit) = (scope(input.path.as_deref())?, input.limit as usize);
        let (files, _) = self.door.view(|view| view.files(within.as_ref(), 0, MAX_FILES))?;
        let deadline = Instant::now() + context.longest_wait(MAX_SEARCH);
        let (mut matches, mut skipped, mut unreached) = (Vec::new(), 0, 0);
        let mut fetched = VecDeque::new();
        for (index, file) in files.iter().enumerate() {
            if matches.len() > limit || context.is_cancelled() {
                break;
            }
            if pattern.is_match(&composed(file.path.as_str())) {
                matches.push(format!("{}  (its path matches)", file.path));
            }
            if Instant::now() > deadline {
                unreached += 1;
                continue;
            }
            let bytes = match file.content.size {
                size if size <= MAX_SMALL_FILE_BYTES => {
                    self.next_small(&files[index..], &mut fetched)?
                }
                ..=MAX_TEXT_BYTES => Some(self.door.download(&file.content)?),
                _ => None,
            };
            let Some(decoded) = bytes.and_then(|bytes| text::decode(&bytes).ok()) else {
                skipped += 1;
                continue;
            };
            let text = composed(&decoded.text);
            let found = (1u64..).zip(text.lines()).filter_map(|(number, line)| {
                Some(format!(
                    "{}:{number}: {}",
                    file.path,
                    around(line, pattern.find(line)?.start())
                ))
            });
            matches.extend(found.take(limit + 1));
        }

        let found = matches.len();
        let mut lines = fitting(matches.into_iter().take(limit), MAX_BODY);
        if found == 0 {
            lines.push(format!("No match in {}.", count(files.len() as u64, "file")));
        } else if found > lines.len() {
            lines
                .push("There are more matches. Narrow pattern or path, or raise limit.".to_owned());
        }
        if skipped > 0 {
            lines.push(format!("Skipped {}: not text, or over 16 MiB.", count(skipped, "file")));
        }
        if unreached > 0 {
            let files = count(unreached, "file");
            lines
                .push(format!("Time ran out before the text of {files}. Narrow path to a folder."));
        }
        Ok(lines.join("\n"))
    }

    /// The first of `files`, which is small. The small ones after it come along, into `fetched`.
    fn next_small(
        &self,
        files: &[Visible],
        fetched: &mut VecDeque<Vec<u8>>,
    ) -> Result<Option<Vec<u8>>> {
        if fetched.is_empty() {
            let contents = files.iter().map(|file| &file.content);
            let small = contents.filter(|content| content.size <= MAX_SMALL_FILE_BYTES);
            fetched.extend(
                self.door.download_small(&small.take(MAX_BUNDLED_FILES).collect::<Vec<_>>())?,
            );
        }
        Ok(fetched.pop_front())
    }
}

fn compile(input: &api::FilesSearchInput) -> Result<Regex> {
    let typed = composed(&input.pattern);
    let source = if input.regex { typed.into_owned() } else { lookalikes::pattern(&typed) };
    RegexBuilder::new(&source).case_insensitive(true).build().map_err(|error| {
        Error::invalid_arguments(format!(
            "{error}\nMend pattern, or leave regex out to take it literally."
        ))
    })
}

fn around(line: &str, at: usize) -> String {
    let start = line.floor_char_boundary(at.saturating_sub(BEFORE));
    let end = line.floor_char_boundary(at + AFTER);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    let shown: Vec<_> = line[start..end].split('\t').map(one_line).collect();
    format!("{}{}{}", ellipsis(start > 0), shown.join("\t"), ellipsis(end < line.len()))
}
