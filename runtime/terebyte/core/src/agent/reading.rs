//! `files_list`, `files_read` and `files_history`.

use specsmith_mcp::{Error, Reply, Result};
use terebyte_rooms::{Page, RoomPath, Version};

use super::api;
use super::excerpt::{END_OF_FILE, Excerpt, mark_end_of_file};
use super::image::{self, MAX_IMAGE_BYTES};
use super::piped::PipedRead;
use super::session::{EndsInFileText, Visit};
use super::view::{View, Visible, scope};
use super::wording::{MAX_BODY, fitting, moment};
use crate::plural::count;
use crate::text;

/// The largest file that a tool holds in memory.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
const MAX_VERSIONS: usize = 200;

impl Visit<'_> {
    pub fn list(&self, input: api::FilesListInput) -> Result<String> {
        let folder = scope(input.path.as_deref())?;
        let (skip, most) = (input.offset as usize, input.limit as usize);
        let (files, total) = self.door.view(|view| view.files(folder.as_ref(), skip, most))?;
        if total == 0 {
            return Ok("The room has no files yet.".to_owned());
        }
        if files.is_empty() {
            let files = count(total, "file");
            return Err(Error::new(format!("The list has only {files}. Give a smaller offset.")));
        }
        let line = |file: &Visible| {
            let waiting = if file.review.is_some() { ", waiting for the member" } else { "" };
            format!("{}  ({}{waiting})", file.path, count(file.content.size, "byte"))
        };
        let mut lines = fitting(files.iter().map(line), MAX_BODY);
        let next = input.offset + lines.len() as u64;
        if next < total {
            lines.push(format!("\n{} more. Call files_list with offset {next}.", total - next));
        }
        Ok(lines.join("\n"))
    }

    pub fn read(&mut self, input: api::FilesReadInput) -> Result<Reply> {
        let path = RoomPath::parse(&input.path)?;
        let (file, is_latest) = self.door.view(|view| match input.version {
            None => Ok((view.existing(&path)?, true)),
            Some(number) => version_of(view, &path, number),
        })?;
        let piped = PipedRead::of(self.context);
        // In a pipe, a description would pass for the file.
        let described = |what: &str| {
            let said = format!("“{}” ({}) {what}.", file.path, count(file.content.size, "byte"));
            if piped.is_some() { Err(Error::new(said)) } else { Ok(Reply::text(said)) }
        };
        if file.content.size > MAX_TEXT_BYTES {
            return described("is over 16 MiB, too large to read. Ask the member for a part of it");
        }
        let bytes = self.door.download(&file.content)?;
        let text = match (text::decode(&bytes), image::mime_type(&bytes)) {
            (Ok(decoded), _) => decoded.text,
            (_, Some(_)) if piped.is_some() => {
                return described("is an image, which only the MCP tool files_read can show");
            }
            (_, Some(kind)) if file.content.size <= MAX_IMAGE_BYTES => {
                return Ok(described("is this image")?.with_image(kind, &bytes));
            }
            (_, Some(_)) => {
                return described("is an image of over 3 MiB. Ask the member for a smaller copy");
            }
            (Err(cause), None) => {
                let why = format!("is not text: {cause}. Ask the member for a copy in UTF-8");
                return described(&why);
            }
        };
        let from_line = input.from_line.unwrap_or(1);
        let max_bytes = if piped.is_some() { usize::MAX } else { MAX_BODY };
        let mut excerpt =
            Excerpt::of(&text, from_line, input.lines, input.line_numbers, max_bytes)?;
        if is_latest {
            self.bases.saw(self.door, &file, excerpt.shown, excerpt.total)?;
        }
        if let Some(piped) = piped {
            piped.fill(excerpt.text);
            return Ok(Reply::text(""));
        }
        match excerpt.cut {
            Some(cut) => {
                mark_end_of_file(&mut excerpt.text);
                excerpt.text += &format!("\n{cut}");
            }
            // Or else the file's own last lines could pass for news.
            None if excerpt.text.contains(END_OF_FILE) => mark_end_of_file(&mut excerpt.text),
            None => self.context.insert(EndsInFileText),
        }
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
                let (who, when) = (names.object(version.author), moment(version.time));
                let size = size.as_deref().unwrap_or("deleted");
                let origin = crate::moves::origin(view.room, &path, version)?;
                let origin = origin.map(|from| format!(", moved from {from}")).unwrap_or_default();
                Ok(format!("- version {} by {who} at {when}  ({size}{origin})", version.number))
            };
            let shown = fitting(versions.iter().map(line).collect::<Result<Vec<_>>>()?, MAX_BODY);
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

/// One version, and whether it is what this agent would otherwise see.
fn version_of(view: &View, path: &RoomPath, number: u64) -> Result<(Visible, bool)> {
    let latest = view.existing(path)?;
    let Some(content) = view.room.version(path, number)?.and_then(|version| version.content) else {
        return Err(Error::new(format!(
            "“{}” has no version {number} to read. files_history lists its versions.",
            latest.path
        )));
    };
    let is_latest = content == latest.content;
    Ok((Visible { content, ..latest }, is_latest))
}
