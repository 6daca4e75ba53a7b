//! Looks up a keyword in a schema, or a field in a message's envelope.
//!
//! These objects have few keys, and each call looks into them dozens of times. Comparing the keys
//! is several times quicker than hashing the name, which is what indexing a `Value` does.

use serde_json::Value;

pub trait Keywords {
    /// Like `get`.
    fn find(&self, name: &str) -> Option<&Value>;

    /// Like indexing: null if there is no such key.
    fn at(&self, name: &str) -> &Value {
        self.find(name).unwrap_or(&Value::Null)
    }
}

impl Keywords for Value {
    fn find(&self, name: &str) -> Option<&Value> {
        self.as_object()?.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }
}
