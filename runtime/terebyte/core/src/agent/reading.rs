//! `files_list`, `files_read` and `files_history`.

use std::fmt::Display;

use specsmith_mcp::{Error, Reply, Result};
use terebyte_rooms::{Page, RoomPath, Version};

use super::api;
use super::excerpt::{END_OF_FILE, Excerpt, Lines, mark_end_of_file};
use super::piped::PipedRead;
use super::recent::Paged;
use super::session::{EndsInFileText, ToolCall};
use super::view::{View, VisibleFile, scope};
use super::wording::{MAX_REPLY_BODY_BYTES, format_time, take_fitting};
use crate::plural::count;
use crate::reading::{self, Extracted, Failure, Kind, Picture, Reading, Unreadable};
use crate::text::{self, NotText};

/// `files_history` lists this many of the newest versions. `files_read` still opens older ones.
const MAX_VERSIONS: usize = 200;
const COPY_IT: &str = "`terebyte files get` copies the file to this computer.";

impl ToolCall<'_> {
    pub fn list(&self, input: api::FilesListInput) -> Result<String> {
        let folder = scope(input.path.as_deref())?;
        let (skip, limit) = (input.offset as usize, input.limit as usize);
        let (files, total) = self.door.view(|view| view.files(folder.as_ref(), skip, limit))?;
        if total == 0 {
            return Ok("The room has no files yet.".to_owned());
        }
        if files.is_empty() {
            let files = count(total, "file");
            return Err(Error::new(format!("The list has only {files}. Give a smaller offset.")));
        }
        let line = |file: &VisibleFile| {
            let waiting = if file.review.is_some() { ", waiting for the member" } else { "" };
            format!("{}  ({}{waiting})", file.path, count(file.content.size, "byte"))
        };
        let mut lines = take_fitting(files.iter().map(line), MAX_REPLY_BODY_BYTES);
        let next = input.offset + lines.len() as u64;
        if next < total {
            lines.push(format!("\n{} more. Call files_list with offset {next}.", total - next));
        }
        Ok(lines.join("\n"))
    }

    pub fn read(&mut self, input: api::FilesReadInput) -> Result<Reply> {
        let path = RoomPath::parse(&input.path)?;
        let charset = text::charset(input.encoding.as_deref())?;
        let (file, is_latest) = self.door.view(|view| version_of(view, &path, input.version))?;
        let piped = PipedRead::of(self.context);
        let (mut lines, notice) = match self.door.recent.take_paged(&file.content, charset) {
            Some(Paged { lines, notice, .. }) => (lines, notice),
            None => match self.door.reading(file.source(), charset)? {
                Reading::Text(text) => (Lines::new(text), None),
                Reading::Document(document) => {
                    piped.as_deref().map_or(Ok(()), |piped| check_pipe(&file, &document, piped))?;
                    let notice = document_notice(&document);
                    (Lines::new(document.text), Some(notice))
                }
                Reading::Picture(_) if piped.is_some() => {
                    let why = "it is a picture, which only the MCP tool files_read can show";
                    return Err(cannot_read(&file, why, COPY_IT));
                }
                Reading::Picture(bytes) => return show_picture(&file, &bytes),
                Reading::Unreadable(why) => return Err(cannot_read(&file, &why, next_step(&why))),
            },
        };
        let from_line = input.from_line.unwrap_or(1);
        let max_bytes = if piped.is_some() { usize::MAX } else { MAX_REPLY_BODY_BYTES };
        let mut excerpt =
            Excerpt::of(&mut lines, from_line, input.lines, input.line_numbers, max_bytes)?;
        if excerpt.shown.end < excerpt.total {
            let (content, notice) = (file.content.clone(), notice.clone());
            self.door.recent.keep_paged(Paged { content, charset, lines, notice });
        }
        if is_latest && notice.is_none() {
            self.bases.record_read(self.door, &file, excerpt.shown, excerpt.total)?;
        }
        if let Some(piped) = piped {
            piped.fill(excerpt.text);
            return Ok(Reply::text(notice.unwrap_or_default()));
        }
        let closing: Vec<_> = excerpt.cut.into_iter().chain(notice).collect();
        // If the file itself contains the marker, add a real one. Otherwise the file's last lines
        // could be mistaken for the board's news.
        if !closing.is_empty() || excerpt.text.contains(END_OF_FILE) {
            mark_end_of_file(&mut excerpt.text);
        } else {
            self.context.insert(EndsInFileText);
        }
        excerpt.text.extend(closing.iter().flat_map(|line| ["\n", line]));
        Ok(Reply::text(excerpt.text))
    }

    pub fn history(&self, input: api::FilesHistoryInput) -> Result<String> {
        let path = RoomPath::parse(&input.path)?;
        self.door.view(|view| {
            let (file, names) = (view.existing(&path)?, self.door.names(view.room)?);
            let mut lines = vec![format!("Versions of “{}”, newest first:", file.path)];
            if file.review.is_some() {
                let size = count(file.content.size, "byte");
                lines.push(format!("- yours, waiting for the member  ({size})"));
            }
            let versions = view.room.versions(&path, Page::backwards(0, MAX_VERSIONS))?;
            let line = |version: &Version| {
                let size = version.content.as_ref().map(|content| count(content.size, "byte"));
                let (who, when) = (names.object(version.author), format_time(version.time));
                let size = size.as_deref().unwrap_or("deleted");
                let origin = crate::moves::origin(view.room, &path, version)?;
                let origin = origin.map(|from| format!(", moved from {from}")).unwrap_or_default();
                Ok(format!("- version {} by {who} at {when}  ({size}{origin})", version.number))
            };
            let shown = take_fitting(
                versions.iter().map(line).collect::<Result<Vec<_>>>()?,
                MAX_REPLY_BODY_BYTES,
            );
            let unlisted = view.room.versions(&path, Page::backwards(shown.len(), 1))?;
            let oldest = view.room.versions(&path, Page::forwards(0, 1))?;
            lines.extend(shown);
            if let ([oldest], [unlisted]) = (&oldest[..], &unlisted[..]) {
                lines.push(format!(
                    "Versions {} to {} are not listed; files_read opens them.",
                    oldest.number, unlisted.number
                ));
            }
            Ok(lines.join("\n"))
        })
    }
}

fn document_notice(document: &Extracted) -> String {
    if document.is_listing {
        return format!("This lists the files in a zip archive. {COPY_IT}");
    }
    let gaps: String = document.gaps.iter().map(|gap| format!(" Note that {gap}.")).collect();
    format!(
        "This is text extracted from a document, not the file itself.{gaps} To change the file, \
         use `terebyte files get` and `terebyte files put`."
    )
}

/// Refuses to pipe extracted text where it could be mistaken for the file itself.
fn check_pipe(file: &VisibleFile, document: &Extracted, piped: &PipedRead) -> Result<()> {
    if document.is_listing {
        return Err(cannot_read(file, "it is a zip archive, which has no text", COPY_IT));
    }
    match piped.destination.as_deref().filter(|name| Kind::by_name(name).is_some()) {
        Some(name) => Err(Error::new(format!(
            "Nothing was written: {name} would hold the extracted text, not the document. {COPY_IT}"
        ))),
        None => Ok(()),
    }
}

fn show_picture(file: &VisibleFile, bytes: &[u8]) -> Result<Reply> {
    let Picture { mime_type, bytes, size, original_size: (width, height) } =
        reading::scale(bytes).map_err(|why| cannot_read(file, why, COPY_IT))?;
    let mut description =
        format!("“{}” ({}) is this image", file.path, count(file.content.size, "byte"));
    if size != (width, height) {
        description +=
            &format!(", scaled down from {width}×{height} to {}×{} pixels", size.0, size.1);
    }
    Ok(Reply::text(description + ".").with_image(&mime_type, &bytes))
}

fn cannot_read(file: &VisibleFile, why: impl Display, next_step: &str) -> Error {
    let size = count(file.content.size, "byte");
    Error::new(format!("Cannot read “{}” ({size}), because {why}. {next_step}", file.path))
}

fn next_step(why: &Unreadable) -> &'static str {
    match why {
        Unreadable::NotText(NotText::OtherBom(_)) => "Leave encoding out.",
        Unreadable::NotText(_) => {
            "If it is text, give its encoding, such as windows-1252, shift_jis or utf-16le. \
             `terebyte files get` copies any file to this computer."
        }
        Unreadable::Failed(Failure::Encrypted) => "Ask the member for a copy without one.",
        Unreadable::Failed(Failure::Interrupted(_)) => "Try again.",
        Unreadable::Failed(_) | Unreadable::TooLarge(_) => COPY_IT,
    }
}

/// Returns version `number` of a file, or else the latest. The flag says whether it has the same
/// content as the latest version that this agent sees.
pub fn version_of(
    view: &View,
    path: &RoomPath,
    number: Option<u64>,
) -> Result<(VisibleFile, bool)> {
    let latest = view.existing(path)?;
    let Some(number) = number else { return Ok((latest, true)) };
    let Some(content) = view.room.version(path, number)?.and_then(|version| version.content) else {
        return Err(Error::new(format!(
            "“{}” has no version {number} to read. files_history lists its versions.",
            latest.path
        )));
    };
    let is_latest = content == latest.content;
    Ok((VisibleFile { content, ..latest }, is_latest))
}
