//! The keys of a member or an agent, all derived from one seed.

use ed25519_dalek::{Signer, SigningKey};
use serde::{Deserialize, Serialize};

use crate::ids::encode;
use crate::label::Label;
use crate::seal::{Opener, Secret};
use crate::signatures::vouch_for;

/// The secret behind an identity. It is stored as hex, and shown as 24 recovery words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Seed(Secret);

/// Why a text is not recovery words.
#[derive(Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what it is")]
pub enum WordsError {
    #[error("There are 24 recovery words, and {0} were given. Enter them all, in order.")]
    Count(usize),
    #[error("Word {0} is not a recovery word. Check its spelling.")]
    Unknown(usize),
    #[error("The recovery words do not fit together. Check their order and spelling.")]
    Checksum,
}

/// Signs entries and requests, and opens what was sealed to it.
#[derive(Clone)]
pub struct Identity {
    signing: SigningKey,
    pub(crate) opener: Opener,
    public: PublicKeys,
}

/// What others know of an identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKeys {
    /// Ed25519.
    pub signing: [u8; 32],
    /// X25519, for HPKE.
    pub sealing: [u8; 32],
}

impl Seed {
    /// A new, random one.
    pub fn generate() -> Self {
        Self(Secret::generate())
    }

    /// BIP 39's English words, with a space between them.
    pub fn words(&self) -> String {
        bip39::Mnemonic::from_entropy(&self.0.0).expect("32 bytes make 24 words").to_string()
    }

    /// Reads the words in any letter case, whatever numbers or punctuation stand between them.
    pub fn from_words(text: &str) -> Result<Self, WordsError> {
        let text = text.to_lowercase();
        let words: Vec<_> = text
            .split(|letter: char| !letter.is_alphabetic())
            .filter(|word| !word.is_empty())
            .collect();
        if words.len() != 24 {
            return Err(WordsError::Count(words.len()));
        }
        let mnemonic = bip39::Mnemonic::parse(words.join(" ")).map_err(|error| match error {
            bip39::Error::UnknownWord(index) => WordsError::Unknown(index + 1),
            _ => WordsError::Checksum,
        })?;
        mnemonic
            .to_entropy()
            .try_into()
            .map(|bytes| Self(Secret(bytes)))
            .map_err(|_| WordsError::Checksum)
    }
}

impl From<Seed> for String {
    fn from(seed: Seed) -> Self {
        hex::encode(seed.0.0)
    }
}

impl TryFrom<String> for Seed {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = hex::FromHex::from_hex(text).map_err(|_| "a seed is 64 hex digits")?;
        Ok(Self(Secret(bytes)))
    }
}

impl Identity {
    /// Derives the keys.
    pub fn new(seed: &Seed) -> Self {
        let signing = SigningKey::from_bytes(&seed.0.derive(Label::SigningKey).0);
        let (opener, sealing) = seed.0.derive(Label::SealingKey).key_pair();
        let public = PublicKeys { signing: signing.verifying_key().to_bytes(), sealing };
        Self { signing, opener, public }
    }

    /// The public halves.
    pub fn public(&self) -> PublicKeys {
        self.public
    }

    pub(crate) fn sign(&self, label: Label, message: &[u8]) -> [u8; 64] {
        let labelled = label.prefix(message);
        let signature = self.signing.sign(&labelled).to_bytes();
        vouch_for(&self.public.signing, &labelled, &signature);
        signature
    }
}

impl PublicKeys {
    /// A 64-bit hash for a person to compare, written as `1a2b-3c4d-5e6f-7a8b`.
    pub fn fingerprint(&self) -> String {
        let hash = Label::Fingerprint.derive(&encode(self));
        hash[..8].chunks(2).map(hex::encode).collect::<Vec<_>>().join("-")
    }
}
