//! Bearer tokens.

use std::fmt;
use std::sync::Arc;

use subtle::ConstantTimeEq;

/// A secret that clients send as `Authorization: Bearer …`.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    /// A token that someone chose.
    pub fn new(secret: String) -> Self {
        Self(secret.into())
    }

    /// 32 random bytes, in hex.
    pub fn generate() -> Self {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        Self::new(bytes.iter().map(|byte: &u8| format!("{byte:02x}")).collect())
    }

    /// The secret itself, which `Debug` does not show.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Compares in constant time. An empty token matches nothing.
    pub fn matches(&self, offered: &str) -> bool {
        !self.0.is_empty() && bool::from(self.0.as_bytes().ct_eq(offered.as_bytes()))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(…)")
    }
}
