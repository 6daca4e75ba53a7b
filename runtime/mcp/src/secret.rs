//! Secret settings, and keeping their values out of all that the server writes.

mod pattern;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};
use std::sync::OnceLock;

use parking_lot::RwLock;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use self::pattern::Pattern;

const MASK: &str = "[secret]";
/// A shorter value turns up in ordinary text, which masking would garble.
pub(crate) const MIN_MASKED_BYTES: usize = 6;

/// What is masked, longest first.
static PATTERNS: RwLock<Vec<Pattern>> = RwLock::new(Vec::new());

/// The value of a `secret` setting. `Debug` and serde show it as `[secret]`, and so do replies,
/// errors and the log, if its text gets into one.
///
/// ```
/// let key = specsmith_mcp::Secret::new("not-a-real-key");
/// assert_eq!(format!("{key:?}"), "[secret]");
/// assert_eq!(key.expose(), "not-a-real-key");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// Also masks this value from now on, for the whole process. Use it for keys that live as
    /// long as the server does.
    pub fn new(value: impl Into<String>) -> Self {
        let value = value.into();
        remember(&value);
        Self(value)
    }

    /// The value, to send to the service that it is for.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(MASK)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

pub(crate) fn remember(value: &str) {
    // A key that was read from a file often ends in a newline, which its user then trims.
    let value = value.trim();
    if value.len() < MIN_MASKED_BYTES {
        return;
    }
    let mut patterns = PATTERNS.write();
    patterns.extend(Pattern::all_for(value));
    patterns.sort_by(|left, right| (right.len(), right).cmp(&(left.len(), left)));
    patterns.dedup();
    drop(patterns);
    mask_panics();
}

/// `text` with each secret replaced.
pub fn masked(text: &str) -> Cow<'_, str> {
    PATTERNS.read().iter().fold(Cow::Borrowed(text), |text, pattern| {
        pattern.replace(&text, MASK).map_or(text, Cow::Owned)
    })
}

pub(crate) fn mask(text: &mut String) {
    if let Cow::Owned(changed) = masked(text) {
        *text = changed;
    }
}

/// A panic's message goes straight to stderr, and an `unwrap` puts a whole error in it.
fn mask_panics() {
    static INSTALLED: OnceLock<()> = OnceLock::new();
    INSTALLED.get_or_init(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match masked(&panic.to_string()) {
            Cow::Borrowed(_) => usual(panic),
            Cow::Owned(words) => drop(writeln!(io::stderr(), "{words}")),
        }));
    });
}
