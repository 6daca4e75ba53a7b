//! Looks up a keyword in a schema, or a field in a message.
//!
//! Most of these objects have few keys, and each call looks into them dozens of times. Comparing a
//! few keys is several times quicker than hashing the name, which is what indexing a `Value` does.

use serde_json::{Map, Value};

/// In a larger object, hashing is quicker.
const MAX_COMPARED_KEYS: usize = 16;

pub trait Keywords {
    /// Like `get`.
    fn find(&self, name: &str) -> Option<&Value>;

    /// Like indexing: null if there is no such key.
    fn at(&self, name: &str) -> &Value {
        self.find(name).unwrap_or(&Value::Null)
    }
}

impl Keywords for Map<String, Value> {
    #[inline]
    fn find(&self, name: &str) -> Option<&Value> {
        if self.len() > MAX_COMPARED_KEYS {
            return self.get(name);
        }
        self.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }
}

impl Keywords for Value {
    #[inline]
    fn find(&self, name: &str) -> Option<&Value> {
        self.as_object()?.find(name)
    }
}

/// Moves a member out of a small object, and leaves null in its place.
pub fn take_member(object: &mut Value, name: &str) -> Value {
    let mut members = object.as_object_mut().into_iter().flatten();
    members.find(|(key, _)| *key == name).map(|(_, value)| value.take()).unwrap_or_default()
}
