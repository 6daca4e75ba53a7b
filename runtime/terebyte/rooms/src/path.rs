//! Paths in a room.

use std::fmt;

use caseless::Caseless;
use serde::{Deserialize, Serialize};
use unicode_general_category::{GeneralCategory, get_general_category};
use unicode_normalization::UnicodeNormalization;

const MAX_PATH_LENGTH: usize = 1024;
const MAX_NAME_LENGTH: usize = 255;
const MAX_LEVELS: usize = 64;

/// A validated path, such as `Drafts/Brief.txt`, which keeps its original spelling.
///
/// Two paths are equal if they match after normalization and case folding, as defined by Unicode
/// 16.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RoomPath(String);

/// Why a text is not a path.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum PathError {
    #[error("The path is empty. Name a file, as in Notes/plan.md.")]
    Empty,
    #[error("A path cannot hold “..”. Write it from the top of the room.")]
    Parent,
    #[error("A path cannot hold the character U+{:04X}. Leave it out.", u32::from(*.0))]
    Character(char),
    #[error("A path may have 1024 bytes, 255 in each name, and 64 levels. Shorten it.")]
    TooLong,
}

impl RoomPath {
    /// Parses a path as a person might type it. It ignores a leading `./` or `/`, and accepts `\`
    /// as a separator.
    pub fn parse(typed: &str) -> Result<Self, PathError> {
        if is_plain(typed) {
            return Ok(Self(typed.to_owned()));
        }
        let names = typed.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
        let names: Vec<_> = names.take(MAX_LEVELS + 1).collect();
        if names.len() > MAX_LEVELS || names.iter().any(|name| name.len() > MAX_NAME_LENGTH) {
            return Err(PathError::TooLong);
        }
        let path = names.join("/");
        match path.chars().find(|letter| is_forbidden(*letter)) {
            Some(letter) => Err(PathError::Character(letter)),
            None if names.contains(&"..") => Err(PathError::Parent),
            None if path.is_empty() => Err(PathError::Empty),
            None if path.len() > MAX_PATH_LENGTH => Err(PathError::TooLong),
            None => Ok(Self(path)),
        }
    }

    /// The path, with `/` between its names.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last name.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The folder that holds it, unless that is the top of the room.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.to_owned()))
    }

    /// The normalized, case-folded form by which paths are compared.
    pub fn key(&self) -> String {
        if self.0.is_ascii() {
            return self.0.to_ascii_lowercase();
        }
        self.0.nfd().default_case_fold().nfd().collect()
    }

    /// Whether this is `folder`, or is inside it at any depth.
    pub fn is_within(&self, folder: &Self) -> bool {
        let key = self.key();
        key.strip_prefix(&folder.key()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// What this path becomes if `from`, which it is within, moves to `to`.
    pub fn rebased(&self, from: &Self, to: &Self) -> Result<Self, PathError> {
        let depth = from.0.split('/').count();
        Self::parse(&format!(
            "{to}/{}",
            self.0.splitn(depth + 1, '/').nth(depth).unwrap_or_default()
        ))
    }

    /// This path with its parent replaced by `folder`, which is another spelling of that parent.
    pub(crate) fn respelled(&self, folder: &Self) -> Result<Self, PathError> {
        match self.0.rsplit_once('/') {
            Some((parent, _)) if parent == folder.0 => Ok(self.clone()),
            _ => Self::parse(&format!("{folder}/{}", self.name())),
        }
    }

    /// Adds a number to the name, so that `a.txt` becomes `a (2).txt`. The name is shortened if it
    /// would be too long.
    pub(crate) fn numbered(&self, number: u64) -> Result<Self, PathError> {
        let name = self.name();
        let dot = name.rfind('.').filter(|dot| *dot > 0 && name.len() - dot <= 16);
        let (stem, extension) = name.split_at(dot.unwrap_or(name.len()));
        let ending = format!(" ({number}){extension}");
        let folder = &self.0[..self.0.len() - name.len()];
        let room = MAX_NAME_LENGTH.min(MAX_PATH_LENGTH - folder.len()).saturating_sub(ending.len());
        Self::parse(&format!("{folder}{}{ending}", &stem[..stem.floor_char_boundary(room)]))
    }
}

/// Whether `path` is a short ASCII path that parsing would accept unchanged. This is a fast path
/// for replay, which parses many paths, most of them of this kind.
fn is_plain(path: &str) -> bool {
    // A path of this length can have neither too many levels nor too long a name.
    path.len() <= 2 * MAX_LEVELS
        && path.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'\\')
        && path
            .as_bytes()
            .split(|byte| *byte == b'/')
            .all(|name| !matches!(name, b"" | b"." | b".."))
}

/// Unassigned characters are refused because a later Unicode could make two of them equal.
pub(crate) fn is_forbidden(letter: char) -> bool {
    use GeneralCategory::{Control, LineSeparator, ParagraphSeparator, Unassigned};
    let reorders_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let category = get_general_category(letter);
    reorders_text || matches!(category, Control | LineSeparator | ParagraphSeparator | Unassigned)
}

impl PartialEq for RoomPath {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for RoomPath {}

impl fmt::Display for RoomPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl From<RoomPath> for String {
    fn from(path: RoomPath) -> Self {
        path.0
    }
}

impl TryFrom<String> for RoomPath {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        Self::parse(&text)
    }
}
