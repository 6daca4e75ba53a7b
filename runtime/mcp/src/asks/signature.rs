//! Signs the state that a client carries between the rounds of a call.

#[cfg(feature = "asks")]
pub use self::keyed::*;
#[cfg(not(feature = "asks"))]
pub use self::unused::*;

/// Whether the operator has given the key, so that all replicas can have the same one.
pub fn has_configured_key() -> bool {
    configured_secret().is_some()
}

fn configured_secret() -> Option<String> {
    std::env::var("SPECSMITH_STATE_KEY").ok().filter(|secret| !secret.is_empty())
}

#[cfg(feature = "asks")]
mod keyed {
    use std::sync::OnceLock;

    static KEY: OnceLock<[u8; 32]> = OnceLock::new();

    /// Makes the key from a secret that all replicas have, unless `SPECSMITH_STATE_KEY` is set.
    pub fn share_key(secret: &str) {
        KEY.get_or_init(|| configured_key().unwrap_or_else(|| derive(secret)));
    }

    pub fn sign(text: &str) -> String {
        hash(text).to_string()
    }

    /// Hashes are compared in constant time.
    pub fn verify(text: &str, signature: &str) -> bool {
        blake3::Hash::from_hex(signature).is_ok_and(|given| given == hash(text))
    }

    fn hash(text: &str) -> blake3::Hash {
        let random = || {
            let mut key = [0; 32];
            getrandom::fill(&mut key).expect("the system has randomness");
            key
        };
        blake3::keyed_hash(
            KEY.get_or_init(|| configured_key().unwrap_or_else(random)),
            text.as_bytes(),
        )
    }

    fn configured_key() -> Option<[u8; 32]> {
        super::configured_secret().map(|secret| derive(&secret))
    }

    fn derive(secret: &str) -> [u8; 32] {
        blake3::derive_key("specsmith request state 1", secret.as_bytes())
    }
}

/// A spec that asks does not build without the feature, so no state is ever made or accepted.
#[cfg(not(feature = "asks"))]
mod unused {
    pub fn share_key(_secret: &str) {}

    pub fn sign(_text: &str) -> String {
        String::new()
    }

    pub fn verify(_text: &str, _signature: &str) -> bool {
        false
    }
}
