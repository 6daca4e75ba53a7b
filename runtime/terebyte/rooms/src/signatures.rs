//! Checking a signature, and remembering the few that were last found good.
//!
//! An author checks its own entry twice, when it composes and when it replays, and a relay gets the
//! same poll again while a room is quiet. The cache saves verifying those bytes again.

use ed25519_dalek::{Signature, VerifyingKey};
use parking_lot::{Mutex, MutexGuard};

use crate::label::Label;
use crate::{Fault, Hash};

static GOOD: Mutex<[Option<Hash>; 256]> = Mutex::new([None; 256]);

pub(crate) fn verify(
    signer: &[u8; 32],
    label: Label,
    message: &[u8],
    signature: &[u8; 64],
) -> Result<(), Fault> {
    let labelled = label.prefix(message);
    let name = name(signer, &labelled, signature);
    if good()[slot(name)] != Some(name) {
        VerifyingKey::from_bytes(signer)
            .and_then(|key| key.verify_strict(&labelled, &Signature::from_bytes(signature)))
            .map_err(|_| Fault::BadSignature)?;
        good()[slot(name)] = Some(name);
    }
    Ok(())
}

/// Records as valid a signature that this process has just made.
pub(crate) fn vouch_for(signer: &[u8; 32], labelled: &[u8], signature: &[u8; 64]) {
    let name = name(signer, labelled, signature);
    good()[slot(name)] = Some(name);
}

fn name(signer: &[u8; 32], labelled: &[u8], signature: &[u8; 64]) -> Hash {
    Hash(blake3::Hasher::new().update(signer).update(signature).update(labelled).finalize().into())
}

fn slot(name: Hash) -> usize {
    name.0[0].into()
}

fn good() -> MutexGuard<'static, [Option<Hash>; 256]> {
    GOOD.lock()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Identity, Seed};

    #[test]
    fn a_remembered_signature_vouches_for_no_other_signer_label_or_message() {
        let [author, other] = [(); 2].map(|()| Identity::new(&Seed::generate()));
        let (key, label) = (author.public().signing, Label::EntrySignature);
        let signature = author.sign(label, b"yes");
        let mut altered = signature;
        altered[0] ^= 1;
        for _ in 0..2 {
            assert_eq!(verify(&key, label, b"yes", &signature), Ok(()));
            for forged in [
                verify(&other.public().signing, label, b"yes", &signature),
                verify(&key, Label::RequestSignature, b"yes", &signature),
                verify(&key, label, b"no", &signature),
                verify(&key, label, b"yes", &altered),
            ] {
                assert_eq!(forged, Err(Fault::BadSignature));
            }
            *good() = [None; 256];
        }
    }
}
