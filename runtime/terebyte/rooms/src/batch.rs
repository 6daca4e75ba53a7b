//! Verifying many entries' signatures together, ahead of their replay. That takes about a third of
//! the time of verifying each.
//!
//! A batch accepts a few odd signatures that `verify_strict` refuses, which only the key's own
//! holder can make. An honest relay never stores one. A dishonest relay could use one to stop some
//! readers and not others, as it can in any case.

use std::collections::HashMap;

use ed25519_dalek::{Signature, VerifyingKey, verify_batch};
use foldhash::fast::RandomState;

use crate::label::Label;
use crate::{Class, DoorId, Entry, Hash, Ledger, MEMBER, PublicKeys};

/// The key that each door is expected to sign with. It learns keys from grants that have not been
/// checked yet. That is safe, because replay accepts a verified signature only if its key is the
/// door's real one.
pub struct Signers(HashMap<DoorId, VerifyingKey>);

/// An entry, and the key that is expected to have signed it.
pub struct Attributed<'a>(&'a Entry, VerifyingKey);

/// The hashes of entries whose signatures are valid, each with the key that signed it.
#[derive(Default)]
pub struct Verified(HashMap<Hash, [u8; 32], RandomState>);

impl Signers {
    /// Starts with the doors in `ledger`. Pass `None` to begin at a room's first entry.
    pub fn new(member: &PublicKeys, ledger: Option<&Ledger>) -> Self {
        let mut signers = Self(HashMap::new());
        signers.add(MEMBER, member);
        for (id, door) in ledger.iter().flat_map(|ledger| &ledger.doors) {
            signers.add(*id, &door.keys);
        }
        signers
    }

    /// Pairs each of the log's next entries with its signer's key. An entry whose signer is unknown
    /// is left out.
    pub fn attribute<'a>(&mut self, entries: &'a [Entry]) -> Vec<Attributed<'a>> {
        let attribute = |entry: &'a Entry| {
            let header = entry.peek().ok()?;
            match &header.class {
                Class::Grant(door) => self.add(header.position, &door.keys),
                Class::Revoke { doors, .. } => self.0.retain(|id, _| !doors.contains(id)),
                _ => {}
            }
            Some(Attributed(entry, *self.0.get(&header.door)?))
        };
        entries.iter().filter_map(attribute).collect()
    }

    /// Skips weak keys, for which anyone can forge a signature. `verify_strict` rejects them later.
    fn add(&mut self, door: DoorId, keys: &PublicKeys) {
        let key = VerifyingKey::from_bytes(&keys.signing).ok().filter(|key| !key.is_weak());
        self.0.extend(key.map(|key| (door, key)));
    }
}

impl Verified {
    /// Accepts all of `batch`, or none of it if any signature is bad. Replay then finds the bad one.
    pub fn of(batch: &[Attributed]) -> Self {
        let (mut messages, mut signatures, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for Attributed(entry, key) in batch {
            let Ok(parts) = entry.parts() else { return Self::default() };
            messages.push(Label::EntrySignature.prefix(parts.signed));
            signatures.push(Signature::from_bytes(parts.signature));
            keys.push(*key);
        }
        let messages: Vec<_> = messages.iter().map(Vec::as_slice).collect();
        if verify_batch(&messages, &signatures, &keys).is_err() {
            return Self::default();
        }
        Self(batch.iter().map(|Attributed(entry, key)| (entry.hash(), key.to_bytes())).collect())
    }

    /// Adds the results of another batch.
    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(crate) fn has(&self, entry: Hash, author: &PublicKeys) -> bool {
        self.0.get(&entry) == Some(&author.signing)
    }
}
