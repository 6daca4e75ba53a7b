//! A modified client, written from the protocol's page: it signs and seals whatever it is given.

use std::collections::BTreeMap;

use ed25519_dalek::{Signer, SigningKey};

use crate::label::Label;
use crate::seal::{Secret, seal_to};
use crate::{Entry, Hash, Identity, Ledger, Seed, decode, learn_keys};

pub struct Forger {
    pub identity: Identity,
    signing: SigningKey,
}

impl Forger {
    pub fn new(seed: [u8; 32]) -> Self {
        let identity = Identity::new(&Seed::try_from(hex::encode(seed)).unwrap());
        Self { identity, signing: SigningKey::from_bytes(&Label::SigningKey.derive(&seed)) }
    }

    /// `fields` is an encoded header. Without `secret`, the body is sealed as an add-only door's.
    pub fn entry(
        &self,
        mut fields: Vec<u8>,
        plain: &[u8],
        ledger: &Ledger,
        secret: Option<&Secret>,
    ) -> Entry {
        let public = &ledger.epochs.last().unwrap().public;
        let body = match secret {
            Some(secret) => secret.derive(Label::EpochBodyKey).seal(plain, &fields),
            None => seal_to(public, Label::BlindBody, plain, &fields).unwrap(),
        };
        fields.extend(Hash::of(&body).0);
        fields.extend(self.signing.sign(&Label::EntrySignature.prefix(&fields)).to_bytes());
        Entry { header: fields, body }
    }

    /// The current epoch's secret.
    pub fn secret(&self, ledger: &Ledger) -> Secret {
        let mut bundle = ledger.keys_for(ledger.door_of(&self.identity.public().signing).unwrap());
        bundle.epochs.drain(..bundle.epochs.len() - 1);
        let mut learned = BTreeMap::new();
        learn_keys(&mut learned, &self.identity, &bundle).unwrap();
        decode(&learned.pop_first().unwrap().1).unwrap()
    }
}
