//! The tokens of signed-in pages. Only their hashes are kept.

use std::io;

use ring::hmac::{self, HMAC_SHA256, Key};
use serde::{Deserialize, Serialize};
use specsmith_daemon::{Home, Record};
use specsmith_http::Token;

/// When one more page signs in, the oldest is signed out.
const MAX_PAGES: usize = 64;

pub(crate) struct Tokens {
    /// The hashes are keyed with the owner's token, so changing that token signs every page out.
    key: Key,
    known: Known,
    home: Option<Home>,
}

#[derive(Default, Serialize, Deserialize)]
struct Known {
    hashes: Vec<String>,
}

impl Record for Known {
    const FILE: &str = "pages.json";
    const VERSION: u32 = 1;
}

impl Tokens {
    pub fn in_memory(owner: &Token) -> Self {
        let key = Key::new(HMAC_SHA256, owner.expose().as_bytes());
        Self { key, known: Known::default(), home: None }
    }

    pub fn stored(owner: &Token, home: &Home) -> io::Result<Self> {
        let known = Known::load(home)?.unwrap_or_default();
        Ok(Self { known, home: Some(home.clone()), ..Self::in_memory(owner) })
    }

    pub fn issue(&mut self) -> io::Result<Token> {
        let token = Token::generate();
        let mut hashes = self.known.hashes.clone();
        hashes.push(self.hash(token.expose()));
        hashes.drain(..hashes.len().saturating_sub(MAX_PAGES));
        self.store(hashes).map(|()| token)
    }

    pub fn revoke(&mut self, token: &str) -> io::Result<()> {
        let revoked = self.hash(token);
        self.store(self.known.hashes.iter().filter(|hash| **hash != revoked).cloned().collect())
    }

    /// The hash is keyed, so the comparison need not take constant time.
    pub fn contains(&self, offered: &str) -> bool {
        self.known.hashes.contains(&self.hash(offered))
    }

    fn store(&mut self, hashes: Vec<String>) -> io::Result<()> {
        let known = Known { hashes };
        if let Some(home) = &self.home {
            known.save(home)?;
        }
        self.known = known;
        Ok(())
    }

    fn hash(&self, token: &str) -> String {
        hex::encode(hmac::sign(&self.key, token.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_page_makes_room() {
        let mut tokens = Tokens::in_memory(&Token::generate());
        let issued: Vec<_> = (0..=MAX_PAGES).map(|_| tokens.issue().unwrap()).collect();
        assert!(!tokens.contains(issued[0].expose()));
        assert!(issued[1..].iter().all(|token| tokens.contains(token.expose())));
    }
}
