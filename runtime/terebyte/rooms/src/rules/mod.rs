//! The rules that decide what each action does to a room. An author checks its draft against them
//! before it signs, and every reader checks the entry against them again.

mod claims;
mod erasures;
mod files;
mod moves;
mod reviews;

pub use claims::CLAIM_TIME;

use crate::error::ensure;
use crate::path::is_forbidden;
use crate::tables::{Store, Table};
use crate::{
    Action, Agent, Class, Content, DoorId, EventKind, Header, MAX_FILES_IN_SAVE, MAX_NAME_LENGTH,
    MAX_TEXT_LENGTH, MEMBER, Need, Refusal, Result, Terms,
};

/// Applies the rules to one entry.
pub(crate) struct Judge<'a, 't> {
    pub store: &'a mut Store<'t>,
    pub header: &'a Header,
    /// The terms of the author's door, or `None` for the member.
    pub terms: Option<Terms>,
}

impl Judge<'_, '_> {
    /// `action` is `None` if the entry has no body, or if the body cannot be decrypted.
    pub fn judge(&mut self, action: Option<&Action>) -> Result<EventKind> {
        let name = match action {
            Some(Action::Name(name)) if check_name(name).is_ok() => name.as_str(),
            _ => "unnamed",
        };
        // The ledger has already applied the classes that are handled here, so they cannot be void.
        match &self.header.class {
            Class::Create { .. } => {
                self.store.put(Table::Name.key(), &name);
                Ok(EventKind::Created)
            }
            Class::Grant(granted) => {
                let (door, keys, terms) = (self.header.position, granted.keys, granted.terms);
                let agent = Agent {
                    door,
                    name: name.to_owned(),
                    keys,
                    terms,
                    granted: self.header.time,
                    revoked: None,
                };
                self.store.put(Table::Agent.at(door), &agent);
                Ok(EventKind::Granted { door })
            }
            Class::Extend { door, until, .. } => {
                // Extending a door must not revive the claims and reservations that ended when it
                // expired.
                self.sweep()?;
                self.update_agent(*door, |agent| agent.terms.until = *until)?;
                Ok(EventKind::Extended { door: *door, until: *until })
            }
            Class::Revoke { doors, .. } => {
                let time = self.header.time;
                doors.iter().try_for_each(|door| {
                    self.update_agent(*door, |agent| agent.revoked = Some(time))
                })?;
                Ok(EventKind::Revoked { doors: doors.clone() })
            }
            Class::Rules(protocol) => Ok(EventKind::Upgraded { protocol: *protocol }),
            Class::Erase if action.is_none() => {
                Ok(EventKind::Freed { blobs: self.header.blobs.len() as u64 })
            }
            _ => self.act(action.ok_or(Refusal::Invalid("its body cannot be read"))?),
        }
    }

    fn act(&mut self, action: &Action) -> Result<EventKind> {
        ensure(action.protocol() <= self.header.version, Refusal::OldRoom)?;
        ensure(
            self.header.blobs == action.blobs(),
            Refusal::Invalid("its header does not name its blobs"),
        )?;
        self.check_sharing(action)?;
        if !matches!(action, Action::Save { .. }) {
            self.require(action.need())?;
        }
        match action {
            Action::Name(_) => Err(Refusal::Invalid("it names nothing").into()),
            Action::Save { files, undoes } => self.save(check_file_count(files)?, *undoes),
            Action::Note { path, text } => {
                Ok(EventKind::Noted { path: path.clone(), text: check_text(text)? })
            }
            Action::Claim { path, why } => self.claim(path, check_text(why)?),
            Action::Release { path } => self.release(path),
            Action::Request { path, why, urgency } => {
                self.request(path, check_text(why)?, *urgency)
            }
            Action::Answer { request, answer, note } => {
                self.answer(*request, *answer, check_text(note)?)
            }
            Action::Reserve { path, from_line, to_line, why } => {
                self.reserve(path, *from_line, *to_line, check_text(why)?)
            }
            Action::Pin { text } => {
                self.store.put(Table::Rule.at(self.header.position), &self.header.position);
                Ok(EventKind::Pinned { text: check_text(text)? })
            }
            Action::Unpin { rule } => {
                self.store.get::<u64>(Table::Rule.at(*rule))?.ok_or(Refusal::NoSuchRule(*rule))?;
                self.store.remove(Table::Rule.at(*rule));
                Ok(EventKind::Unpinned { rule: *rule })
            }
            Action::Approve { review, revision, base, content } => {
                self.approve(*review, *revision, *base, content)
            }
            Action::Reject { review, revision, note } => {
                self.reject(*review, *revision, check_text(note)?)
            }
            Action::Move { files, undoes } => self.move_files(check_file_count(files)?, *undoes),
            Action::Rename { name, undoes } => self.rename(name, *undoes),
            Action::Erase { files } => self.erase(check_file_count(files)?),
        }
    }

    /// Later versions reuse a chunked content's seed and keys for as long as its epoch lasts. So
    /// the author, who knows them, must be a door that can read that epoch.
    fn check_sharing(&self, action: &Action) -> Result<(), Refusal> {
        let can_read = self.terms.is_none_or(|terms| terms.permissions.read);
        let mut epochs = action.contents().filter_map(Content::chunked_in);
        ensure(
            epochs.all(|epoch| can_read && epoch <= self.header.epoch),
            Refusal::Invalid("a file is sealed for an epoch that its author cannot read"),
        )
    }

    fn rename(&mut self, name: &str, undoes: Option<u64>) -> Result<EventKind> {
        check_name(name)?;
        self.note_undo(undoes)?;
        let from = self.store.get(Table::Name.key())?.unwrap_or_default();
        self.store.put(Table::Name.key(), &name);
        Ok(EventKind::Renamed { from, to: name.to_owned(), undoes })
    }

    fn note_undo(&mut self, undoes: Option<u64>) -> Result<(), Refusal> {
        if let Some(undone) = undoes {
            ensure(self.is_member(), Refusal::NotAllowed(Need::Member))?;
            self.store.put(Table::Undone.at(undone), &self.header.position);
        }
        Ok(())
    }

    /// The relay checked permissions only against the header's class, so the body must need exactly
    /// the same permission.
    fn require(&self, need: Need) -> Result<(), Refusal> {
        ensure(self.is_member() || self.header.class.need() == need, Refusal::NotAllowed(need))
    }

    fn is_member(&self) -> bool {
        self.header.door == MEMBER
    }

    fn update_agent(&mut self, door: DoorId, change: impl FnOnce(&mut Agent)) -> Result<()> {
        if let Some(mut agent) = self.store.get(Table::Agent.at(door))? {
            change(&mut agent);
            self.store.put(Table::Agent.at(door), &agent);
        }
        Ok(())
    }
}

impl Action {
    /// A save of a file that does not exist needs only [`Need::Add`].
    pub(crate) fn need(&self) -> Need {
        match self {
            Self::Note { .. } => Need::Read,
            Self::Save { .. }
            | Self::Move { .. }
            | Self::Claim { .. }
            | Self::Release { .. }
            | Self::Request { .. }
            | Self::Answer { .. }
            | Self::Reserve { .. } => Need::Change,
            Self::Name(_)
            | Self::Rename { .. }
            | Self::Erase { .. }
            | Self::Pin { .. }
            | Self::Unpin { .. }
            | Self::Approve { .. }
            | Self::Reject { .. } => Need::Member,
        }
    }
}

/// Checks the name of a room or an agent.
pub fn check_name(name: &str) -> Result<(), Refusal> {
    let is_invisible = |letter| {
        matches!(
            letter,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}'
        )
    };
    let is_plain = |letter: char| {
        !is_forbidden(letter) && !is_invisible(letter) && (letter == ' ' || !letter.is_whitespace())
    };
    let is_fit = !name.is_empty() && name.trim() == name && name.chars().count() <= MAX_NAME_LENGTH;
    let rule = "a name is 1 to 64 visible characters on one line, with no space at either end";
    ensure(is_fit && name.chars().all(is_plain), Refusal::Invalid(rule))
}

fn check_file_count<T>(files: &[T]) -> Result<&[T], Refusal> {
    let limit = Refusal::Invalid("one change holds 1 to 1,000 files");
    ensure((1..=MAX_FILES_IN_SAVE).contains(&files.len()), limit).map(|()| files)
}

fn check_text(text: &str) -> Result<String, Refusal> {
    ensure(
        text.chars().count() <= MAX_TEXT_LENGTH,
        Refusal::Invalid("a text may have 4,000 characters"),
    )?;
    Ok(text.to_owned())
}
