//! What a program copies with OSC 52. A request to read the clipboard gets no answer.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

/// The most text that one copy may hold.
pub const MAX_COPY_BYTES: usize = 1 << 20;
/// This is a little more than the longest text needs in base64, so a body that was cut at this
/// length is recognised as too long.
pub const MAX_COPY_BODY: usize = MAX_COPY_BYTES / 3 * 4 + 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Copied {
    Text(String),
    /// It is longer than [`MAX_COPY_BYTES`], and was dropped.
    TooLong,
}

impl Copied {
    /// Reads what follows `52;`, such as `c;BASE64`.
    pub(crate) fn parse(request: &str) -> Option<Self> {
        let encoded = request.split_once(';')?.1.trim_end_matches('=');
        if encoded.len() * 3 / 4 > MAX_COPY_BYTES {
            return Some(Self::TooLong);
        }
        let bytes = BASE64_STANDARD_NO_PAD.decode(encoded).ok()?;
        (!bytes.is_empty()).then(|| Self::Text(String::from_utf8_lossy(&bytes).into_owned()))
    }
}
