//! An issuer's public keys, with the tokens that they have verified.

use std::collections::HashMap;
use std::time::SystemTime;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::token::Digest;

/// Past this many tokens, some are forgotten, and are verified again on their next use.
const MAX_CACHED_TOKENS: usize = 8192;

/// The cache of tokens lives here so that it is dropped when the keys change.
pub struct KeySet<T> {
    published: Vec<Value>,
    keys: Vec<Key>,
    verified: Mutex<HashMap<Digest, (SystemTime, T)>>,
}

struct Key {
    id: Option<String>,
    /// The one algorithm that the issuer allows for it, if it names one.
    algorithm: Option<Algorithm>,
    key: DecodingKey,
}

impl<T: Clone> KeySet<T> {
    /// Skips keys of unknown kinds, as RFC 7517 asks.
    pub fn new(published: Vec<Value>) -> Self {
        let keys = published.iter().filter_map(Key::parse).collect();
        Self { published, keys, verified: Mutex::default() }
    }

    /// Whether it holds just these keys, in any order.
    pub fn is(&self, published: &[Value]) -> bool {
        self.published.iter().all(|key| published.contains(key))
            && published.iter().all(|key| self.published.contains(key))
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The keys that could have signed a token with this header.
    pub fn matching(
        &self,
        id: Option<&str>,
        algorithm: Algorithm,
    ) -> impl Iterator<Item = &DecodingKey> {
        let fits = move |key: &&Key| {
            (id.is_none() || key.id.as_deref() == id)
                && key.key.family() == algorithm.family()
                && key.algorithm.is_none_or(|allowed| allowed == algorithm)
        };
        self.keys.iter().filter(fits).map(|key| &key.key)
    }

    pub fn recall(&self, digest: &Digest) -> Option<T> {
        let verified = self.verified.lock();
        let (expires, value) = verified.get(digest)?;
        (SystemTime::now() < *expires).then(|| value.clone())
    }

    pub fn remember(&self, digest: Digest, expires: SystemTime, value: T) {
        let mut verified = self.verified.lock();
        if verified.len() >= MAX_CACHED_TOKENS {
            // Freeing a quarter at a time keeps the cost of each insertion constant.
            let (now, mut kept) = (SystemTime::now(), 0);
            verified.retain(|_, (expires, _)| {
                kept += usize::from(now < *expires);
                now < *expires && kept <= MAX_CACHED_TOKENS / 4 * 3
            });
        }
        verified.insert(digest, (expires, value));
    }
}

impl Key {
    fn parse(published: &Value) -> Option<Self> {
        let jwk = Jwk::deserialize(published).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        let algorithm = published.get("alg").map(Algorithm::deserialize).transpose().ok()?;
        let is_for_signing = published.get("use").is_none_or(|purpose| purpose == "sig");
        // A shared secret in a public document would let anyone sign.
        let is_usable = is_for_signing && key.family() != AlgorithmFamily::Hmac;
        is_usable.then_some(Self { id: jwk.common.key_id, algorithm, key })
    }
}
