//! What a call answers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A call's result: one text and any images.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub is_error: bool,
}

/// A picture in a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    pub mime_type: String,
    /// The picture's bytes, in base64.
    pub data: String,
}

impl Reply {
    /// A success that holds this text.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A success that holds `value` as one line of JSON.
    pub fn json(value: &impl Serialize) -> Result<Self> {
        Ok(Self::text(serde_json::to_string(value)?))
    }

    /// Adds a picture after the text.
    pub fn with_image(mut self, mime_type: impl Into<String>, bytes: &[u8]) -> Self {
        self.images.push(Image { mime_type: mime_type.into(), data: STANDARD.encode(bytes) });
        self
    }
}
