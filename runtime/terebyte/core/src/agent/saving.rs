//! `files_write` and `files_edit`. If another save reaches the relay first, the change is computed
//! again from the new version.

use std::mem;

use specsmith_mcp::{Error, Result};
use terebyte_rooms::{Action, Content, Event, EventKind, Need, Page, RoomPath, Save};

use super::api;
use super::bases::{Base, BaseText};
use super::refusals::missing_permission;
use super::replacement::{Mismatch, count_matches, replace};
use super::session::ToolCall;
use super::view::{View, VisibleFile};
use crate::lookalikes;
use crate::plural::count;
use crate::reading::{Kind, MAX_TEXT_BYTES};
use crate::replica::Staged;
use crate::text::{self, Charset, Decoded, Encoding};

/// How far back to look for the version that an approved review became.
pub const RECENT_VERSIONS: usize = 100;
const GET_AND_PUT: &str = "`terebyte files get` and `terebyte files put` copy any file out and in";

/// A save that the relay has accepted.
pub struct CompletedSave {
    pub event: Option<Event>,
    pub content: Content,
}

impl ToolCall<'_> {
    pub fn write(&mut self, input: api::FilesWriteInput) -> Result<String> {
        let path = RoomPath::parse(&input.path)?;
        check_is_text(&path, &input.text)?;
        let charset = text::charset(input.encoding.as_deref())?;
        self.check_not_departed(&path)?;
        let sent = input.text.strip_prefix('\u{feff}').unwrap_or(&input.text);
        let encode_sent = |encoding: Encoding, text: &str| match sent.len() < input.text.len() {
            true => encode(encoding.with_utf8_bom(), text),
            false => encode(encoding, text),
        };
        // The text that the agent sent, if a merge changes it.
        let mut unmerged = None;
        let completed = self.save(&path, |view| {
            let file = view.file(&path)?.filter(|_| self.terms.permissions.read);
            unmerged = None;
            let Some(file) = file else {
                return Ok((0, encode_sent(Encoding::new(charset), sent)?));
            };
            let latest = self.open_for_change(view, &file, charset)?;
            let base = self.base(view, &file)?.ok_or_else(|| unread(&file.path))?;
            let base = self.text_of(base, &file, &latest)?.ok_or_else(|| unread(&file.path))?;
            let mut text = text::with_line_ends_of(&base, sent);
            if base != latest.text {
                let merged =
                    text::merge(&base, &text, &latest.text).map_err(|_| overlap(&file.path))?;
                unmerged = Some(mem::replace(&mut text, merged));
            }
            Ok((file.version, encode_sent(latest.encoding, &text)?))
        })?;
        let mut reply = self.confirm(&path, &completed);
        if unmerged.is_some() {
            reply += " It had changed since you read it, so those changes were merged with yours. \
                      files_read shows the result.";
        }
        self.store_base(&path, completed, unmerged);
        Ok(reply)
    }

    pub fn edit(&mut self, input: api::FilesEditInput) -> Result<String> {
        let path = RoomPath::parse(&input.path)?;
        check_is_text(&path, &input.new_text)?;
        let charset = text::charset(input.encoding.as_deref())?;
        let apply = |text: &str| replace(text, &input.old_text, &input.new_text, input.all);
        // If `edited_base` is `None`, the base stays as it is. If it is `Some(None)`, the saved
        // version becomes the base. Otherwise it is the old base with this edit applied.
        let (mut edited_base, mut replaced) = (None, 0);
        let completed = self.save(&path, |view| {
            let file = view.existing(&path)?;
            let latest = self.open_for_change(view, &file, charset)?;
            if input.all {
                check_growth(&latest.text, &input)?;
            }
            let (text, times) = apply(&latest.text)
                .map_err(|why| mismatch(&file.path, &latest.text, &input, why))?;
            let base = self.base(view, &file)?.map(|base| self.text_of(base, &file, &latest));
            edited_base = base.transpose()?.flatten().and_then(|base| match base == latest.text {
                true => Some(None),
                false if input.all && check_growth(&base, &input).is_err() => None,
                false => apply(&base).ok().map(|(text, _)| Some(text)),
            });
            replaced = times as u64;
            Ok((file.version, encode(latest.encoding, &text)?))
        })?;
        let mut reply = self.confirm(&path, &completed);
        if input.all {
            reply += &format!(" Replaced {}.", count(replaced, "occurrence"));
        }
        if let Some(text) = edited_base {
            self.store_base(&path, completed, text);
        }
        Ok(reply)
    }

    /// Saves a file. `prepare` returns the version to replace and the new bytes, and is called
    /// again for each retry.
    pub fn save(
        &self,
        path: &RoomPath,
        mut prepare: impl FnMut(&View) -> Result<(u64, Vec<u8>)>,
    ) -> Result<CompletedSave> {
        let mut uploaded: Option<((u32, Vec<u8>), Staged)> = None;
        let event = self.door.submit(|view| {
            let (base, bytes) = prepare(view)?;
            // Check the permission here, because the relay would refuse the upload with a less
            // clear message.
            if base == 0 && !self.terms.permissions.add {
                return Err(missing_permission(Need::Add));
            }
            // Seal the bytes again after a key rotation: a revoked door could have read their key
            // in the entry that lost the race.
            let wanted = (view.room.ledger().epoch(), bytes);
            let staged = match uploaded.take() {
                Some((sent, staged)) if sent == wanted => staged,
                _ => self.door.stage(view.file(path)?.map(|it| it.content).as_ref(), &wanted.1)?,
            };
            let (_, Staged { content, enclosed }) = uploaded.insert((wanted, staged));
            Ok((saving(path, base, content), enclosed.clone()))
        })?;
        let (_, Staged { content, .. }) =
            uploaded.ok_or_else(|| Error::new("Nothing was saved. Try again."))?;
        Ok(CompletedSave { event, content })
    }

    /// Downloads and decodes the file, after checking that this agent may save over it.
    fn open_for_change(
        &self,
        view: &View,
        file: &VisibleFile,
        charset: Option<Charset>,
    ) -> Result<Decoded> {
        self.door.dry_run(view.room, saving(&file.path, file.version, &file.content))?;
        let refuse = |why: &str| Error::new(format!("Not saved: “{}” {why}.", file.path));
        if file.content.size > MAX_TEXT_BYTES {
            return Err(refuse(&format!(
                "is over 16 MiB, too large to change here. {GET_AND_PUT}"
            )));
        }
        let bytes = self.door.download(&file.content)?;
        if let Some(kind) = Kind::by_content(&bytes) {
            return Err(not_for_text(&file.path, kind));
        }
        let decoded = text::decode_as(&bytes, charset).map_err(|cause| {
            refuse(&format!(
                "is not text, because {cause}. If it is text, give its encoding, such as \
                 windows-1252. {GET_AND_PUT}"
            ))
        })?;
        let Some(name) = charset.map(|charset| charset.name()) else { return Ok(decoded) };
        if !bytes.is_ascii() && text::decode(&bytes).is_ok_and(|own| own != decoded) {
            return Err(refuse(&format!(
                "is UTF-8, and a save in {name} would mix two encodings. Leave encoding out"
            )));
        }
        match decoded.encoding.encode(&decoded.text).is_ok_and(|again| again == bytes) {
            true => Ok(decoded),
            false => Err(refuse(&format!(
                "does not convert back to the same bytes in {name}, so a save would change other \
                 parts of it. Check the encoding. {GET_AND_PUT}"
            ))),
        }
    }

    /// The base from which to merge this agent's save. A text that the member rejected cannot be
    /// one, because the merge would treat its changes as already saved and drop them.
    fn base(&self, view: &View, file: &VisibleFile) -> Result<Option<BaseText>> {
        let Some(Base { text, review }) = self.bases.get(self.door, &file.path)? else {
            return Ok(None);
        };
        if let BaseText::Stored(content) = &text
            && !self.is_usable_base(view, file, content)?
        {
            return Ok(None);
        }
        let Some(review) = review.filter(|review| file.review != Some(*review)) else {
            return Ok(Some(text));
        };
        let versions = view.room.versions(&file.path, Page::backwards(0, RECENT_VERSIONS))?;
        let approved =
            versions.iter().any(|each| each.author == view.door && each.position > review);
        Ok(approved.then_some(text))
    }

    /// `None` if the base can no longer be read as text.
    fn text_of(
        &self,
        base: BaseText,
        file: &VisibleFile,
        latest: &Decoded,
    ) -> Result<Option<String>> {
        Ok(Some(match base {
            BaseText::Sent(text) => text,
            BaseText::Stored(content) if content == file.content => latest.text.clone(),
            BaseText::Stored(content) => {
                // Someone may have converted the file since, in either direction.
                let bytes = self.door.download(&content)?;
                let in_latest = |_| text::decode_as(&bytes, Some(latest.encoding.charset));
                match text::decode(&bytes).or_else(in_latest) {
                    Ok(decoded) => decoded.text,
                    Err(_) => return Ok(None),
                }
            }
        }))
    }

    /// `unmerged` is the text that the agent sent, if a merge then changed it.
    fn store_base(&mut self, path: &RoomPath, completed: CompletedSave, unmerged: Option<String>) {
        if !self.terms.permissions.read {
            return;
        }
        let review = completed.event.and_then(|event| match event.kind {
            EventKind::Proposed { review, .. } => Some(review),
            _ => None,
        });
        let text = unmerged.map_or(BaseText::Stored(completed.content), BaseText::Sent);
        // The save has succeeded, so this is not an error. With an older base, the next save is
        // merged.
        if let Err(error) = self.bases.set(self.door, path, Base { text, review }) {
            tracing::warn!("Cannot keep the base of a save: {error}");
        }
    }

    pub fn confirm(&self, typed: &RoomPath, completed: &CompletedSave) -> String {
        let path = match completed.event.as_ref().map(|event| &event.kind) {
            Some(EventKind::Saved { files, .. }) => files.first().map_or(typed, |file| &file.path),
            Some(EventKind::Proposed { path, .. }) => path,
            _ => typed,
        };
        let file = format!("“{path}” ({})", count(completed.content.size, "byte"));
        let unseen = "You cannot see this room, so if that name is taken, yours gains a suffix.";
        match (self.terms.review, self.terms.permissions.read) {
            (false, true) => {
                format!("Saved {file}. Earlier versions are kept; the member can undo.")
            }
            (false, false) => format!("Saved {file}. {unseen}"),
            (true, false) => format!("{file} is waiting for the member to review it. {unseen}"),
            (true, true) => format!(
                "{file} is waiting for the member to review it. Until then only you see it; the \
                 verdict will follow one of your results."
            ),
        }
    }
}

pub fn saving(path: &RoomPath, base: u64, content: &Content) -> Action {
    let file = Save { path: path.clone(), base, content: Some(content.clone()) };
    Action::Save { files: vec![file], undoes: None }
}

fn encode(encoding: Encoding, text: &str) -> Result<Vec<u8>> {
    // Older encodings have only composed accents.
    let composed = |_| encoding.encode(&text::composed(text));
    encoding.encode(text).or_else(composed).map_err(|why| {
        Error::new(format!("Not saved: {why}. Use another character, or save a new file in UTF-8."))
    })
}

fn not_for_text(path: &RoomPath, kind: Kind) -> Error {
    Error::new(format!(
        "Not saved: “{path}” names {}, which cannot be written as text. Save your text under a \
         name such as .md or .csv, or make the file with a program for its format. {GET_AND_PUT}.",
        kind.noun()
    ))
}

fn check_is_text(path: &RoomPath, text: &str) -> Result<()> {
    if let Some(kind) = Kind::by_name(path.name()) {
        return Err(not_for_text(path, kind));
    }
    let reason =
        "Not saved: a zero character would make the file unreadable as text. Leave it out.";
    if text.contains('\0') { Err(Error::invalid_arguments(reason)) } else { Ok(()) }
}

/// This is checked before the text is built, since many matches of a long replacement could fill memory.
fn check_growth(text: &str, input: &api::FilesEditInput) -> Result<()> {
    let old = input.old_text.replace("\r\n", "\n");
    let times = count_matches(text, &old);
    let growth = times.saturating_mul(input.new_text.len().saturating_sub(old.len()));
    match text.len().saturating_add(growth) as u64 <= MAX_TEXT_BYTES {
        true => Ok(()),
        false => Err(Error::new("Not saved: the file would grow past 16 MiB. Replace less.")),
    }
}

fn unread(path: &RoomPath) -> Error {
    Error::new(format!(
        "Not saved: “{path}” exists, and you have not read all of its present text, so saving \
         could lose someone's work. Read it with files_read and save again, or change a part of \
         it with files_edit."
    ))
}

fn overlap(path: &RoomPath) -> Error {
    Error::new(format!(
        "Not saved: “{path}” has changed since you read it, in lines that you changed too. Read \
         it again with files_read, and make your change to that text."
    ))
}

fn mismatch(path: &RoomPath, text: &str, input: &api::FilesEditInput, why: Mismatch) -> Error {
    Error::new(match why {
        Mismatch::Absent => match lookalikes::find(text, &input.old_text) {
            Some((line, instead)) => format!(
                "Not saved: old_text is not in “{path}”, but line {line} looks the same. It has \
                 {instead}. Give old_text with the file's characters."
            ),
            None => format!(
                "Not saved: old_text is not in “{path}”. Read it with files_read, and copy the \
                 text exactly, spaces included."
            ),
        },
        Mismatch::Several { lines, count } => {
            let lines: Vec<_> = lines.iter().map(usize::to_string).collect();
            format!(
                "Not saved: old_text is in “{path}” {count} times (line {}). Give more of the \
                 text around it, or set all to replace every one.",
                lines.join(", ")
            )
        }
    })
}
