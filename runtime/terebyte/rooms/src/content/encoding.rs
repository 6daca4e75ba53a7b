//! How a content is written in entries and caches.
//!
//! In binary, a stream is its size, its key and its parts. A chunked content has a flag in its size
//! and zeros for a key, and its chunks follow its parts. The flag makes the size too large for the
//! first version of the rules, under which such a save is void.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Chunks, Content, Layout};
use crate::BlobId;
use crate::seal::Secret;

const CHUNKED: u64 = 1 << 40;
const NO_KEY: Secret = Secret([0; 32]);

/// The form in JSON.
#[derive(Serialize, Deserialize)]
struct Named<K, P, C> {
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<K>,
    parts: P,
    #[serde(skip_serializing_if = "Option::is_none")]
    chunks: Option<C>,
}

impl Serialize for Content {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { size, parts, layout } = self;
        if out.is_human_readable() {
            let key = if let Layout::Stream(key) = layout { Some(key) } else { None };
            return Named { size: *size, key, parts, chunks: self.chunks() }.serialize(out);
        }
        match layout {
            Layout::Stream(key) => (size, key, parts).serialize(out),
            Layout::Chunked(chunks) => (size | CHUNKED, NO_KEY, parts, chunks).serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if !input.is_human_readable() {
            return input.deserialize_tuple(4, Binary);
        }
        let Named::<Secret, Vec<BlobId>, Box<Chunks>> { size, key, parts, chunks } =
            Named::deserialize(input)?;
        let layout = chunks.map(Layout::Chunked).or(key.map(Layout::Stream));
        Ok(Self { size, parts, layout: layout.ok_or_else(|| Error::missing_field("key"))? })
    }
}

struct Binary;

impl<'de> Visitor<'de> for Binary {
    type Value = Content;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a file's content")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Content, A::Error> {
        let size: u64 = next(&mut fields)?;
        let (key, parts) = (next(&mut fields)?, next(&mut fields)?);
        Ok(match size & CHUNKED {
            0 => Content { size, parts, layout: Layout::Stream(key) },
            _ => {
                Content { size: size ^ CHUNKED, parts, layout: Layout::Chunked(next(&mut fields)?) }
            }
        })
    }
}

fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(fields: &mut A) -> Result<T, A::Error> {
    fields.next_element()?.ok_or_else(|| Error::custom("the content is cut short"))
}
