//! The two ways to seal bytes: under a shared key, and to a public one.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256;
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use serde::{Deserialize, Serialize};
use zeroize::Zeroize;

use crate::ids::random;
use crate::label::Label;

type Exchange = X25519HkdfSha256;

/// 32 secret bytes, wiped on drop and never printed.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secret(pub [u8; 32]);

/// The private half of an HPKE key pair.
#[derive(Clone)]
pub(crate) struct Opener(<Exchange as Kem>::PrivateKey);

impl Secret {
    pub fn generate() -> Self {
        Self(random())
    }

    pub fn derive(&self, label: Label) -> Self {
        Self(label.derive(&self.0))
    }

    pub fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new((&self.0).into())
    }

    /// A random nonce, then the ciphertext.
    pub fn seal(&self, msg: &[u8], aad: &[u8]) -> Vec<u8> {
        let nonce: [u8; 24] = random();
        let sealed = self.cipher().encrypt(&nonce.into(), Payload { msg, aad });
        [&nonce[..], &sealed.expect("no message nears the cipher's limit")].concat()
    }

    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_first_chunk::<24>()?;
        self.cipher().decrypt(nonce.into(), Payload { msg, aad }).ok()
    }

    /// The HPKE key pair that this secret stands for.
    pub fn key_pair(&self) -> (Opener, [u8; 32]) {
        let (private, public) = Exchange::derive_keypair(&self.0);
        (Opener(private), public.to_bytes().into())
    }
}

/// The encapsulated key, then the ciphertext. `None` if `public` is not a usable key.
pub(crate) fn seal_to(
    public: &[u8; 32],
    label: Label,
    message: &[u8],
    aad: &[u8],
) -> Option<Vec<u8>> {
    let public = Deserializable::from_bytes(public).ok()?;
    let seal = hpke::single_shot_seal::<ChaCha20Poly1305, HkdfSha256, Exchange>;
    let (key, sealed) =
        seal(&OpModeS::Base, &public, label.text().as_bytes(), message, aad).ok()?;
    Some([&key.to_bytes()[..], &sealed].concat())
}

impl Opener {
    pub fn open(&self, label: Label, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (key, sealed) = sealed.split_at_checked(32)?;
        let key = Deserializable::from_bytes(key).ok()?;
        let open = hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, Exchange>;
        open(&OpModeR::Base, &self.0, &key, label.text().as_bytes(), sealed, aad).ok()
    }
}

/// Padmé: rounds a length up by at most 12%, so that it reveals little. The minimum is 256.
pub(crate) fn padded(length: u64) -> u64 {
    let length = length.max(256);
    let exponent = length.ilog2();
    length.next_multiple_of(1 << (exponent - exponent.ilog2() - 1))
}

impl Drop for Secret {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("…")
    }
}
