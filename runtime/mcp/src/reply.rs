//! What a call answers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::output::require_finite;
use crate::{Error, Result};

/// A call's result: one text and any images.
///
/// ```
/// let reply = specsmith_mcp::Reply::text("The chart.").with_image("image/png", b"\x89PNG");
/// assert_eq!(reply.images[0].mime_type, "image/png");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// What the caller reads.
    pub text: String,
    /// The pictures that follow the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Whether the call failed.
    pub is_error: bool,
    /// What the handler of a `structured` tool, a resource or a prompt gave, before any hook added to the text.
    #[serde(skip)]
    pub(crate) checked_json: Option<String>,
    /// Whether it tells of a failure for which the server is to blame.
    #[serde(skip)]
    pub(crate) is_fault: bool,
}

/// A picture in a [`Reply`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`.
    pub mime_type: String,
    /// The picture's bytes, in base64.
    pub data: String,
}

impl Reply {
    /// A success that holds this text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A success that holds `value` as one line of JSON. It fails for NaN or infinity.
    pub fn json(value: &impl Serialize) -> Result<Self> {
        require_finite(value)
            .map_err(|why| Error::new(format!("The result is not valid: {why}")))?;
        Ok(Self::text(serde_json::to_string(value)?))
    }

    /// Adds a picture after the text.
    pub fn with_image(mut self, mime_type: impl Into<String>, bytes: &[u8]) -> Self {
        self.images.push(Image { mime_type: mime_type.into(), data: STANDARD.encode(bytes) });
        self
    }
}
