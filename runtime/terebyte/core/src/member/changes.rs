//! Comparing and merging versions: diffs, undo and reviews.

use specsmith_mcp::Result;
use terebyte_rooms::{
    Action, Content, Draft, EventKind, Review, Room, RoomPath, Save, Saved, Version,
};

use super::api::{self, ApproveOutputOutcome as Outcome, ErrorCode};
use super::comparing::diff;
use super::files::{self, content_before, content_if_any_at};
use super::names::Names;
use super::open_room::OpenRoom;
use super::paging::Paging;
use super::{doors, when};
use crate::plural::count;
use crate::reading::MAX_TEXT_BYTES;
use crate::text;

/// How much of a diff a refusal shows.
const MAX_DIFF_LINES: usize = 60;

/// A file at one moment. `None` if it did not exist.
type State = Option<Content>;

enum Merged {
    Stored(State),
    New(Vec<u8>),
}

/// One file of a change to undo.
struct Undoing {
    before: State,
    latest: Version,
    /// `None` if later changes overlap.
    merged: Option<Merged>,
}

impl Merged {
    fn store(self, open: &OpenRoom, path: &RoomPath) -> Result<State> {
        match self {
            Self::Stored(state) => Ok(state),
            Self::New(bytes) => open.upload(path, &bytes[..]).map(Some),
        }
    }
}

pub fn compare(open: &OpenRoom, input: &api::CompareInput) -> Result<api::Diff> {
    let path = RoomPath::parse(&input.path)?;
    let (old, new) = open.read(|room| {
        let version = files::version(room, &path, input.version)?;
        Ok((content_before(room, &path, version.number)?, version.content))
    })?;
    let charset = text::charset(input.encoding.as_deref())?;
    diff(open, &path, [&old, &new], charset, Paging::new(input.offset, input.lines))
}

pub fn undo(open: &OpenRoom, change: u64, force: bool) -> Result<api::Done> {
    let mut what = String::new();
    let reversal = |room: &Room| {
        let saved = saved_by(room, change)?;
        let reversed = saved.iter().map(|saved| reverse(open, room, saved, force).transpose());
        let saves: Vec<_> = reversed.flatten().collect::<Result<_>>()?;
        what = match &saves[..] {
            [] => {
                let why = format!("Change {change} has left nothing to undo.");
                return Err(ErrorCode::NotFound.error(why));
            }
            [only] => format!("“{}”", only.path),
            all => count(all.len(), "file"),
        };
        Ok(saves)
    };
    let undoing = open.save(reversal, Some(change))?;
    let message = format!("Undid change {change}, to {what}. That is change {undoing}.");
    Ok(api::Done { message, change: undoing })
}

fn saved_by(room: &Room, change: u64) -> Result<Vec<Saved>> {
    let why = match (room.event(change)?.map(|event| event.kind), room.undone_by(change)?) {
        (_, Some(undoing)) => {
            format!("Change {change} has been undone. To bring it back, undo change {undoing}.")
        }
        (Some(EventKind::Saved { files, .. }), _) => return at_current_paths(room, change, files),
        (Some(EventKind::Approved { saved, .. }), _) => {
            return at_current_paths(room, change, vec![saved]);
        }
        (Some(EventKind::Erased { .. }), _) => {
            format!("Change {change} erased versions for good, so it cannot be undone.")
        }
        (Some(_), _) => format!("Change {change} changed no file, so there is nothing to undo."),
        (None, _) => format!("There is no change {change}. `terebyte member activity` lists them."),
    };
    Err(ErrorCode::NotFound.error(why))
}

/// The files of a change at the paths that they have now, without those that have been purged.
fn at_current_paths(room: &Room, change: u64, files: Vec<Saved>) -> Result<Vec<Saved>> {
    let follow =
        |saved: Saved| Ok(room.follow(&saved.path, change)?.map(|path| Saved { path, ..saved }));
    files.into_iter().map(follow).filter_map(Result::transpose).collect()
}

/// The save that undoes `saved`, or `None` if the file is already as the undo would leave it.
fn reverse(open: &OpenRoom, room: &Room, saved: &Saved, force: bool) -> Result<Option<Save>> {
    let (path, Undoing { before, latest, merged }) = (&saved.path, undoing(open, room, saved)?);
    let content = match merged {
        Some(merged) => merged.store(open, path)?,
        None if force => before,
        None => {
            let lost = loss(open, path, &latest, &before)?;
            let more = lost.next.map(|shown| format!("… and {} more\n", lost.total_lines - shown));
            return Err(ErrorCode::Overlap.error(format!(
                "Nothing was undone, because later changes to “{path}” overlap this one. Restoring \
                 the file as it was before would lose them:\n{}{}{}\nTo do that, add --force. \
                 Every version is kept. `terebyte member overlaps` shows every such file.",
                lost.diff,
                more.unwrap_or_default(),
                lost.not_compared.or(lost.note).unwrap_or_default(),
            )));
        }
    };
    let is_changed = content != latest.content;
    Ok(is_changed.then(|| Save { path: path.clone(), base: latest.number, content }))
}

pub fn overlaps(open: &OpenRoom, change: u64, paging: Paging) -> Result<api::OverlapsOutput> {
    let (mut overlapping, mut changes, mut deletes) = (Vec::new(), 0, 0);
    open.read(|room| {
        for saved in saved_by(room, change)? {
            let Undoing { before, latest, merged } = undoing(open, room, &saved)?;
            let (is_changed, is_deleted) = match &merged {
                Some(Merged::New(_)) => (true, false),
                Some(Merged::Stored(state)) => (*state != latest.content, state.is_none()),
                None => (before != latest.content, before.is_none()),
            };
            changes += u64::from(is_changed);
            deletes += u64::from(is_changed && is_deleted);
            overlapping.extend(merged.is_none().then_some((saved.path, latest, before)));
        }
        Ok(())
    })?;
    let mut page = overlapping.split_off(paging.offset.min(overlapping.len()));
    let next = paging.cut(&mut page);
    let files = page.into_iter().map(|(path, latest, before)| {
        let lost = loss(open, &path, &latest, &before)?;
        Ok(api::OverlapsOutputFilesItem { path: path.into(), lost })
    });
    Ok(api::OverlapsOutput { next, changes, deletes, files: files.collect::<Result<_>>()? })
}

fn undoing(open: &OpenRoom, room: &Room, Saved { path, version, .. }: &Saved) -> Result<Undoing> {
    let (before, after) =
        (content_before(room, path, *version)?, content_if_any_at(room, path, *version)?);
    let latest = files::version(room, path, None)?;
    let merged = merge(open, &after, &latest.content, &before)?;
    Ok(Undoing { before, latest, merged })
}

fn loss(open: &OpenRoom, path: &RoomPath, latest: &Version, before: &State) -> Result<api::Diff> {
    diff(open, path, [&latest.content, before], None, Paging::new(0, MAX_DIFF_LINES as u64))
}

pub fn reviews(room: &Room, paging: Paging) -> Result<api::ReviewsOutput> {
    let (names, mut reviews) = (Names::of(room)?, room.reviews(paging.forwards())?);
    let next = paging.cut(&mut reviews);
    let reviews = reviews.into_iter().map(|review| api::Review {
        id: review.id,
        path: review.path.into(),
        by: names.label(review.author),
        door: review.author,
        door_state: names.0.iter().find(|agent| agent.door == review.author).map(doors::state),
        time: when::show(review.time),
        size: review.content.size,
        revision: review.revision,
    });
    Ok(api::ReviewsOutput { offline: None, next, reviews: reviews.collect() })
}

pub fn review(open: &OpenRoom, input: &api::ReviewInput) -> Result<api::Diff> {
    let (base, Review { path, content, .. }) = open.read(|room| {
        let review = waiting(room, input.id)?;
        Ok((content_if_any_at(room, &review.path, review.base)?, review))
    })?;
    let charset = text::charset(input.encoding.as_deref())?;
    diff(open, &path, [&base, &Some(content)], charset, Paging::new(input.offset, input.lines))
}

pub fn approve(open: &OpenRoom, id: u64, read: Option<u64>) -> Result<api::ApproveOutput> {
    let (mut outcome, mut revision) = (Outcome::Approved, read);
    let event = open.submit(|room| {
        let Review { path, base, content, is_blind, revision: newest, .. } =
            review_if_unchanged(room, id, &mut revision, "approved")?;
        let current = room.file(&path)?.filter(|_| !is_blind).map(|file| file.latest);
        let (current_number, current) = current.map_or((0, None), |one| (one.number, one.content));
        let (base, revision) = (content_if_any_at(room, &path, base)?, newest);
        let merged = merge(open, &base, &current, &Some(content))?;
        let Some(content) = merged.map_or(Ok(None), |merged| merged.store(open, &path))? else {
            outcome = Outcome::Conflict;
            let note = "It conflicts with changes made since. Read the file again, and redo it.";
            return Ok(Draft::Act(Action::Reject { review: id, revision, note: note.to_owned() }));
        };
        outcome = if base == current { Outcome::Approved } else { Outcome::Merged };
        Ok(Draft::Act(Action::Approve { review: id, revision, base: current_number, content }))
    })?;
    let message = match (&event.kind, outcome) {
        (EventKind::Approved { saved, .. }, Outcome::Merged) => {
            format!("Approved, and merged with the changes made to “{}” since.", saved.path)
        }
        (EventKind::Approved { saved, .. }, _) => format!("Approved “{}”.", saved.path),
        (EventKind::Rejected { path, .. }, _) => format!(
            "The save to “{path}” conflicts with changes made since, so it went back to its \
             author. The file is unchanged."
        ),
        _ => "Nothing was approved. The file is unchanged.".to_owned(),
    };
    Ok(api::ApproveOutput { message, change: event.position, outcome })
}

pub fn reject(open: &OpenRoom, id: u64, mut read: Option<u64>, note: &str) -> Result<api::Done> {
    let event = open.submit(|room| {
        let revision = review_if_unchanged(room, id, &mut read, "sent back")?.revision;
        Ok(Draft::Act(Action::Reject { review: id, revision, note: note.to_owned() }))
    })?;
    Ok(api::Done {
        message: format!("Sent review {id} back to its author."),
        change: event.position,
    })
}

/// Fails if the author has saved again since revision `read`. The first call sets `read` if it is
/// `None`, so a retry cannot approve a newer save.
fn review_if_unchanged(
    room: &Room,
    id: u64,
    read: &mut Option<u64>,
    verdict: &str,
) -> Result<Review> {
    let review = waiting(room, id)?;
    if *read.get_or_insert(review.revision) != review.revision {
        return Err(ErrorCode::NotFound.error(format!(
            "Nothing was {verdict}: the author has saved again to “{}”. Read it again.",
            review.path
        )));
    }
    Ok(review)
}

fn waiting(room: &Room, id: u64) -> Result<Review> {
    room.review(id)?.ok_or_else(|| {
        let why =
            format!("No review {id} is waiting. `terebyte member reviews` lists those that are.");
        ErrorCode::NotFound.error(why)
    })
}

/// Merges both sides' changes to `base`. Returns `None` if they conflict.
fn merge(open: &OpenRoom, base: &State, ours: &State, theirs: &State) -> Result<Option<Merged>> {
    if ours == base || ours == theirs {
        return Ok(Some(Merged::Stored(theirs.clone())));
    }
    if ours.is_none() || [base, ours, theirs].into_iter().any(is_too_large) {
        return Ok(None);
    }
    let (base_bytes, our_bytes) = (bytes(open, base)?, bytes(open, ours)?);
    if theirs.is_none() {
        return Ok((base_bytes == our_bytes).then_some(Merged::Stored(None)));
    }
    match text::merge_files(&base_bytes, &our_bytes, &bytes(open, theirs)?) {
        Ok(merged) if merged == our_bytes => Ok(Some(Merged::Stored(ours.clone()))),
        Ok(merged) => Ok(Some(Merged::New(merged))),
        Err(_) => Ok(None),
    }
}

fn is_too_large(state: &State) -> bool {
    state.as_ref().is_some_and(|content| content.size > MAX_TEXT_BYTES)
}

fn bytes(open: &OpenRoom, state: &State) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    state.iter().try_for_each(|content| open.download(content, &mut bytes))?;
    Ok(bytes)
}
