//! Epochs: the spans between key rotations, each with one random secret.

use serde::{Deserialize, Serialize};

use crate::label::Label;
use crate::seal::{Secret, seal_to};
use crate::{DoorId, Identity, PublicKeys};

/// An epoch's secret, encrypted to one reader's public key.
pub type Wrap = Vec<u8>;

/// The public information about an epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The public key that is derived from the epoch's secret. A reader uses it to check that it
    /// has the right secret.
    pub public: [u8; 32],
    /// The previous epoch's secret, sealed under this one. Empty in the first.
    pub link: Vec<u8>,
}

/// The start of an epoch, in a member's entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rotation {
    /// The new epoch.
    pub epoch: Epoch,
    /// Its secret, encrypted to the member and to each open door that may read.
    pub wraps: Vec<(DoorId, Wrap)>,
}

/// What a reader needs to recover every epoch's secret, from the latest back to the first.
///
/// It needs no signature, because a secret is used only if it derives the public key of an epoch
/// that the member signed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyBundle {
    /// The reader's wrap of the last epoch, if it has one.
    pub wrap: Option<Wrap>,
    /// Every epoch, oldest first.
    pub epochs: Vec<Epoch>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EpochSecret(Secret);

impl EpochSecret {
    /// A new epoch after `previous`.
    pub fn generate(previous: Option<&Self>) -> (Self, Epoch) {
        let secret = Self(Secret::generate());
        let link_key = secret.0.derive(Label::EpochLinkKey);
        let link = previous.map(|previous| link_key.seal(&previous.0.0, &[])).unwrap_or_default();
        let epoch = Epoch { public: secret.public(), link };
        (secret, epoch)
    }

    pub fn public(&self) -> [u8; 32] {
        self.0.derive(Label::EpochSealingKey).key_pair().1
    }

    pub fn wrap_for(&self, reader: &PublicKeys) -> Option<Wrap> {
        seal_to(&reader.sealing, Label::EpochWrap, &self.0.0, &[])
    }

    pub fn unwrap(wrap: &[u8], reader: &Identity) -> Option<Self> {
        Self::from_bytes(reader.opener.open(Label::EpochWrap, wrap, &[])?)
    }

    pub fn previous(&self, epoch: &Epoch) -> Option<Self> {
        Self::from_bytes(self.0.derive(Label::EpochLinkKey).open(&epoch.link, &[])?)
    }

    pub fn body_key(&self) -> Secret {
        self.0.derive(Label::EpochBodyKey)
    }

    /// Decrypts a body from an add-only door. Such a door has no epoch secret, so it encrypts to
    /// the epoch's public key.
    pub fn open_blind(&self, body: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        self.0.derive(Label::EpochSealingKey).key_pair().0.open(Label::BlindBody, body, aad)
    }

    fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        Some(Self(Secret(zeroize::Zeroizing::new(bytes)[..].try_into().ok()?)))
    }
}
