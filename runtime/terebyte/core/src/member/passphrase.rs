//! The member's seed, sealed under a passphrase: Argon2id, then XChaCha20-Poly1305.

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};
use specsmith_mcp::{Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::api::ErrorCode;

/// RFC 9106's second recommended option.
const MEMORY_KIB: u32 = 64 * 1024;
const PASSES: u32 = 3;
const LANES: u32 = 4;
pub const MIN_PASSPHRASE_LENGTH: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sealed {
    #[serde(with = "hex")]
    salt: [u8; 16],
    #[serde(with = "hex")]
    nonce: [u8; 24],
    #[serde(with = "hex")]
    bytes: Vec<u8>,
}

impl Sealed {
    pub fn new(secret: &[u8], passphrase: &str) -> Result<Self> {
        if passphrase.chars().count() < MIN_PASSPHRASE_LENGTH {
            return Err(Error::invalid_arguments(format!(
                "Nothing was locked: a passphrase needs at least {MIN_PASSPHRASE_LENGTH} characters."
            )));
        }
        let (mut salt, mut nonce) = ([0; 16], [0; 24]);
        getrandom::fill(&mut salt).and_then(|()| getrandom::fill(&mut nonce)).map_err(failed)?;
        let bytes = cipher(passphrase, &salt)?.encrypt(&nonce.into(), secret).map_err(failed)?;
        Ok(Self { salt, nonce, bytes })
    }

    pub fn open(&self, passphrase: &str) -> Result<Vec<u8>> {
        cipher(passphrase, &self.salt)?.decrypt(&self.nonce.into(), &self.bytes[..]).map_err(|_| {
            ErrorCode::WrongPassphrase.error(
                "That is not the passphrase. If you have lost it, `terebyte member recover` takes \
                 the recovery words instead.",
            )
        })
    }
}

fn cipher(passphrase: &str, salt: &[u8]) -> Result<XChaCha20Poly1305> {
    // Keyboards differ in how they compose the same letter.
    let passphrase: String = passphrase.nfc().collect();
    let costs = Params::new(MEMORY_KIB, PASSES, LANES, None).map_err(failed)?;
    let mut key = [0; 32];
    Argon2::new(Algorithm::Argon2id, Version::V0x13, costs)
        .hash_password_into(passphrase.as_bytes(), salt, &mut key)
        .map_err(failed)?;
    Ok(XChaCha20Poly1305::new(&key.into()))
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("Cannot work with the passphrase: {cause}."))
}
