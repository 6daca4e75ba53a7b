//! Chooses the step for a file whose two sides differ, when neither is known to be a later version
//! of the other.

use std::io;

use terebyte_rooms::{MEMBER, RoomPath, Version};

use super::agreed::{Agreed, UNSAVED};
use super::pass::{Direction, Failure, Pass};
use super::plan::{Merge, Step};
use super::report::Kind;
use super::stamp::Digest;
use super::survey::{Pair, Stored};
use super::walk::Found;
use crate::text;

const MAX_MERGED_BYTES: u64 = 16 << 20;
/// How many versions are searched for one with the disk's bytes. Of those with the right size, at
/// most `MAX_COMPARED` are compared.
const MAX_VERSIONS: usize = 100;
const MAX_COMPARED: usize = 8;
const MAX_COPIES: u32 = 1000;

impl Pass<'_> {
    pub fn reconcile(
        &self,
        pair: &Pair,
        stored: &Stored,
        digest: Option<Digest>,
    ) -> Result<Option<Step>, Failure> {
        let (found, agreed) = (pair.found.as_ref().ok_or(Failure::Changed)?, pair.agreed.as_ref());
        let is_put = matches!(self.job.direction, Direction::Put { .. });
        let is_get = matches!(self.job.direction, Direction::Get { .. });
        let is_named = self.job.mapping.only.is_some();
        let unseen = self.unseen_versions(pair, MAX_VERSIONS)?;
        let is_own = |version: &Version| version.author == MEMBER;
        let follows_own_saves = match agreed {
            Some(agreed) => agreed.version != UNSAVED && unseen.iter().all(is_own),
            None => stored.author == MEMBER,
        };
        if is_put && is_named && follows_own_saves {
            return Ok(Some(Step::Send));
        }
        let take_room_version = |trash| {
            if is_put {
                self.note(Kind::NewerInRoom, pair, String::new());
            }
            Ok((!is_put).then_some(Step::Fetch { trash }))
        };
        let is_unchanged = agreed.is_some_and(|agreed| Some(agreed.digest) == digest);
        if is_unchanged || self.is_among(found, digest, unseen.get(1..).unwrap_or_default())? {
            return take_room_version(false);
        }
        let is_protected = self.is_protected(pair)?;
        if is_get && (is_protected || agreed.is_none()) {
            return take_room_version(true);
        }
        if is_protected || is_put && agreed.is_none() && (is_named || follows_own_saves) {
            if !follows_own_saves {
                self.note(Kind::Superseded, pair, format!("version {}", stored.version));
            }
            return Ok(Some(Step::Send));
        }
        let merge = agreed.map(|agreed| self.merge(pair, found, agreed, stored)).transpose()?;
        match merge.flatten() {
            Some(merge) if Digest::of(&merge.merged) == merge.in_room => take_room_version(true),
            Some(merge) if merge.merged == merge.on_disk && !is_get => Ok(Some(Step::Send)),
            Some(merge) => Ok(Some(Step::Merge(merge.into()))),
            None => Ok(Some(Step::KeepBoth(self.name_for_copy(pair)?))),
        }
    }

    /// Whether the disk's file is one of these versions, and so holds nothing new.
    fn is_among(
        &self,
        found: &Found,
        mut digest: Option<Digest>,
        versions: &[Version],
    ) -> Result<bool, Failure> {
        let contents = versions.iter().filter_map(|version| version.content.as_ref());
        for content in contents.filter(|each| each.size == found.stamp.size).take(MAX_COMPARED) {
            if content.parts.len() > 1 {
                if self.digest_if_same(found, content)?.is_some() {
                    return Ok(true);
                }
                continue;
            }
            if digest.is_none() {
                let read = self.disk()?.read(found, |file| Ok(io::copy(file, &mut io::sink())?));
                digest = Some(read?.1.0);
            }
            match self.digest_of_stored(content) {
                Ok(stored) if Some(stored) == digest => return Ok(true),
                Ok(_) | Err(Failure::File(_)) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(false)
    }

    /// `None` if the changes overlap, or the file is not text or is too large.
    fn merge(
        &self,
        pair: &Pair,
        found: &Found,
        agreed: &Agreed,
        stored: &Stored,
    ) -> Result<Option<Merge>, Failure> {
        if found.stamp.size.max(agreed.digest.size).max(stored.content.size) > MAX_MERGED_BYTES {
            return Ok(None);
        }
        let read = |content: &_| self.replica.read_bytes(content, MAX_MERGED_BYTES);
        let base = match agreed.version {
            UNSAVED => self.agreements().unsaved(&pair.key, agreed)?,
            number => {
                let version = self.job.open.read(|room| Ok(room.version(&pair.path, number)?))?;
                version.and_then(|version| version.content).as_ref().map(read).transpose()?
            }
        };
        // After a move, that number may belong to another file's history.
        let Some(base) = base.filter(|base| Digest::of(base) == agreed.digest) else {
            return Ok(None);
        };
        let ((on_disk, seen), in_room) = (self.disk()?.read_bytes(found)?, read(&stored.content)?);
        let merged = text::merge_files(&base, &on_disk, &in_room).ok();
        Ok(merged.map(|merged| Merge { merged, on_disk, seen, in_room: Digest::of(&in_room) }))
    }

    /// Returns `a (conflicted copy).md` for `a.md`, or the next such name that is unused on both
    /// sides.
    fn name_for_copy(&self, pair: &Pair) -> Result<RoomPath, Failure> {
        let (name, disk) = (pair.path.name(), self.disk()?);
        let folder = pair.path.as_str().strip_suffix(name).unwrap_or_default();
        let dot = name.rfind('.').filter(|dot| *dot > 0 && name.len() - dot <= 16);
        let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
        let stem = &stem[..stem.floor_char_boundary(200)];
        for number in 1..=MAX_COPIES {
            let number = if number > 1 { format!(" {number}") } else { String::new() };
            let name = format!("{stem} (conflicted copy{number}){extension}");
            let Ok(path) = RoomPath::parse(&format!("{folder}{name}")) else { break };
            let is_in_room = self
                .job
                .open
                .read(|room| Ok(room.file(&path)?.is_some() || room.folder(&path)?.is_some()))?;
            if !is_in_room && disk.metadata(&pair.relative.with_file_name(name)).is_err() {
                return Ok(path);
            }
        }
        let why = "both sides changed it, and there is no name for a copy; rename yours";
        Err(Failure::File(why.to_owned()))
    }
}
