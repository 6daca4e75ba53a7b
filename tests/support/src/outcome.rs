use serde_json::Value;

use crate::Finished;

/// What a tool answered.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub is_error: bool,
    /// The result as it crossed the wire; null for a command.
    pub result: Value,
    request: String,
    text: String,
}

impl Outcome {
    /// The text blocks, one after another. Any other block is a line such as `[image/png]`.
    pub fn text(&self) -> &str {
        &self.text
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.text) {
            Ok(value) => value,
            Err(error) => panic!("{} gave no JSON ({error}):\n{}", self.request, self.text),
        }
    }

    /// Asserts that the tool succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(!self.is_error, "{} was refused:\n{}", self.request, self.text);
        self
    }

    /// Asserts that the tool answered with an error.
    #[track_caller]
    pub fn refused(self) -> Self {
        let Self { request, text, .. } = &self;
        assert!(self.is_error, "{request} should be refused, but gave:\n{text}");
        self
    }

    #[track_caller]
    pub(crate) fn from_result(request: String, result: Value) -> Self {
        let (Some(is_error), Some(blocks)) =
            (result["isError"].as_bool(), result["content"].as_array())
        else {
            panic!("the result of {request} lacks `isError` or `content`: {result}");
        };
        let show = |block: &Value| match block["text"].as_str() {
            Some(text) => text.to_owned(),
            None => format!("[{}]", block["mimeType"].as_str().unwrap_or("content")),
        };
        let text = blocks.iter().map(show).collect::<Vec<_>>().join("\n");
        Self { is_error, result, request, text }
    }

    pub(crate) fn from_command(request: String, finished: Finished) -> Self {
        let is_error = finished.code != Some(0);
        let mut text = finished.stdout;
        if is_error {
            text += &finished.stderr;
        }
        if text.ends_with('\n') {
            text.pop();
        }
        Self { is_error, result: Value::Null, request, text }
    }
}
