//! Parses YAML into a tree whose nodes record their byte offsets.
//!
//! serde_yaml has no spans, but most of its strings are borrowed from the text, so a string's
//! address gives its offset. Any other node takes the offset of its key. One pass can therefore
//! locate every problem.

use std::cell::Cell;
use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde_json::{Number, Value};

use crate::problem::Report;

/// How deeply mappings and lists may nest.
const MAX_DEPTH: usize = 64;
/// How many `[` and `{` may be open at once. Those within texts count too.
const MAX_OPEN_BRACKETS: usize = 1000;
/// How much a document may grow when its aliases are expanded. serde_yaml's own limit counts the
/// uses of aliases, not their size.
const MAX_EXPANSION_BYTES: usize = 8 << 20;
const NODE_SIZE: usize = 8;

pub struct Node {
    pub at: usize,
    pub kind: Kind,
}

pub enum Kind {
    /// Null, a boolean, a number or a string.
    Scalar(Value),
    List(Vec<Node>),
    Map(Box<Entries>),
}

pub type Entries = IndexMap<String, Entry>;

pub struct Entry {
    /// The byte offset of the key.
    pub at: usize,
    pub value: Node,
}

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        self.scalar()?.as_str()
    }

    pub fn scalar(&self) -> Option<&Value> {
        match &self.kind {
            Kind::Scalar(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Value::is_null)
    }

    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(items) => items.iter().map(Node::to_json).collect(),
            Kind::Map(entries) => {
                entries.iter().map(|(key, entry)| (key, entry.value.to_json())).collect()
            }
        }
    }
}

/// Describes the node in an error message.
impl fmt::Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Scalar(Value::Null) => formatter.write_str("empty"),
            Kind::Scalar(value) => write!(formatter, "{value}"),
            Kind::List(_) => formatter.write_str("a list"),
            Kind::Map(_) => formatter.write_str("a mapping"),
        }
    }
}

pub fn parse(text: &str, report: &mut Report) -> Option<Node> {
    read(text, None, report)
}

/// Like [`parse`], but every scalar except null is the text that was typed, so `007` stays `007`.
pub fn parse_as_written(text: &str, report: &mut Report) -> Option<Node> {
    let errors = report.errors();
    let shape = read(text, None, report).filter(|_| report.errors() == errors)?;
    read(text, Some(&shape), report)
}

fn read(text: &str, shape: Option<&Node>, report: &mut Report) -> Option<Node> {
    if let Some(at) = too_many_open_brackets(text) {
        let message = format!("more than {MAX_OPEN_BRACKETS} brackets are open here");
        report.error(at, message, "close them, or nest less deeply");
        return None;
    }
    let budget = Cell::new(text.len() + MAX_EXPANSION_BYTES);
    let state = ParseState { text, budget, repeats: Cell::default() };
    let seed = Seed { state: &state, at: 0, depth: 0, shape };
    let root = seed.deserialize(serde_yaml::Deserializer::from_str(text));
    for Repeat { key, first, again } in state.repeats.take() {
        let fix = format!("remove or rename this one, or the one on line {}", report.line(first));
        report.error(again, format_args!("`{key}` is given twice"), fix);
    }
    root.map_err(|error| syntax_error(text, &error, report)).ok()
}

/// The YAML scanner takes quadratic time in the depth of brackets, before any limit applies.
fn too_many_open_brackets(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    text.bytes().position(|byte| {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        open > MAX_OPEN_BRACKETS
    })
}

fn syntax_error(text: &str, error: &serde_yaml::Error, report: &mut Report) {
    let message = error.to_string();
    let at = error.location().map_or(0, |location| location.index());
    if let Some(limit) = [TOO_DEEP, TOO_LARGE].iter().find(|limit| message.contains(**limit)) {
        return report.error(at, limit, "nest and repeat less");
    }
    let fix = if text.get(at..).is_some_and(|rest| rest.starts_with('\t')) {
        "indent with spaces, not tabs"
    } else if message.contains("more than one document") {
        "keep one document in a file, with no `---` after its start"
    } else {
        "check the indentation, and put quotes around text that holds `: `, `#` or brackets"
    };
    report.error(at, format_args!("this is not valid YAML: {message}"), fix);
}

const TOO_DEEP: &str = "the YAML nests more than 64 levels deep";
const TOO_LARGE: &str = "the YAML grows past 8 MiB when its aliases are expanded";

struct ParseState<'a> {
    text: &'a str,
    budget: Cell<usize>,
    repeats: Cell<Vec<Repeat>>,
}

struct Repeat {
    key: String,
    first: usize,
    again: usize,
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    state: &'a ParseState<'a>,
    /// The offset to use for a node that has none of its own.
    at: usize,
    depth: usize,
    /// This node as the first pass read it. The raw text can be requested only for a node that is
    /// known to be a scalar.
    shape: Option<&'a Node>,
}

impl Seed<'_> {
    fn node<E: de::Error>(self, kind: Kind, bytes: usize) -> Result<Node, E> {
        let budget = self.state.budget.get().checked_sub(NODE_SIZE + bytes);
        self.state.budget.set(budget.ok_or_else(|| E::custom(TOO_LARGE))?);
        Ok(Node { at: self.at, kind })
    }

    fn scalar<E: de::Error>(self, value: impl Into<Value>) -> Result<Node, E> {
        self.node(Kind::Scalar(value.into()), 0)
    }

    fn child<E: de::Error>(self, at: usize, index: usize) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(TOO_DEEP));
        }
        let shape = self.shape.and_then(|shape| match &shape.kind {
            Kind::Scalar(_) => None,
            Kind::List(items) => items.get(index),
            Kind::Map(entries) => entries.get_index(index).map(|(_, entry)| &entry.value),
        });
        Ok(Self { at, depth: self.depth + 1, shape, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        match self.shape.and_then(Node::scalar) {
            None => deserializer.deserialize_any(self),
            Some(Value::Null) => {
                let Ok(written) = deserializer.deserialize_str(self) else {
                    // An empty document has no text.
                    return self.scalar(Value::Null);
                };
                Ok(Node { kind: Kind::Scalar(Value::Null), ..written })
            }
            Some(_) => deserializer.deserialize_str(self),
        }
    }
}

/// Reads a key as it is written, so that `true` and `404` are names.
struct KeySeed<'a>(Seed<'a>);

impl<'de> DeserializeSeed<'de> for KeySeed<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_str(self.0)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a plain value without a `!tag`")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        self.scalar(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Node, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node, E> {
        self.scalar(value)
    }

    fn visit_u128<E: de::Error>(self, value: u128) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i128<E: de::Error>(self, value: i128) -> Result<Node, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node, E> {
        self.scalar(Number::from_f64(value).ok_or_else(|| E::custom("a number must be finite"))?)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Node, E> {
        let offset = value.as_ptr().addr().checked_sub(self.state.text.as_ptr().addr());
        let at = offset.filter(|&at| at < self.state.text.len()).unwrap_or(self.at);
        Self { at, ..self }.node(Kind::Scalar(value.into()), value.len())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(mut item) = list.next_element_seed(self.child(self.at, items.len())?)? {
            if let Kind::Map(entries) = &item.kind {
                item.at = entries.first().map_or(item.at, |(_, entry)| entry.at);
            }
            items.push(item);
        }
        self.node(Kind::List(items), 0)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Entries::new();
        while let Some(node) = map.next_key_seed(KeySeed(self))? {
            let key = node.as_str().ok_or_else(|| A::Error::custom("a key must be text"))?;
            let value = map.next_value_seed(self.child(node.at, entries.len())?)?;
            if let Some(first) = entries.get(key) {
                let mut repeats = self.state.repeats.take();
                repeats.push(Repeat { key: key.to_owned(), first: first.at, again: node.at });
                self.state.repeats.set(repeats);
            } else {
                entries.insert(key.to_owned(), Entry { at: node.at, value });
            }
        }
        self.node(Kind::Map(Box::new(entries)), 0)
    }
}
