//! The messages of a prompt.

use serde::Serialize;
use serde_json::{Value, json};

use crate::Bytes;

/// One message of a prompt that has `output: messages`.
///
/// ```
/// use specsmith_mcp::{Message, Role};
///
/// let messages = vec![
///     Message::resource(Role::User, "notes://notes/7", "text/plain", "Buy milk"),
///     Message::image(Role::User, "image/png", b"\x89PNG"),
///     Message::text(Role::User, "What does this note need?"),
/// ];
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    role: Role,
    content: Value,
}

/// Who says a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
}

impl Message {
    /// Plain words.
    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self { role, content: json!({"type": "text", "text": text.into()}) }
    }

    /// A picture.
    pub fn image(role: Role, mime_type: &str, bytes: &[u8]) -> Self {
        let data = Bytes(bytes.to_vec());
        Self { role, content: json!({"type": "image", "data": data, "mimeType": mime_type}) }
    }

    /// The text of a resource, which a client shows as an attachment.
    pub fn resource(role: Role, uri: &str, mime_type: &str, text: impl Into<String>) -> Self {
        let resource = json!({"uri": uri, "mimeType": mime_type, "text": text.into()});
        Self { role, content: json!({"type": "resource", "resource": resource}) }
    }
}
