//! Signatures on requests to a relay.

use crate::error::ensure;
use crate::ids::{decode, encode};
use crate::label::Label;
use crate::signatures::verify;
use crate::{Fault, Hash, Identity, Time};

/// How far a request's or a new entry's time may be from the relay's.
pub const CLOCK_TOLERANCE: Time = 2 * 60 * 1000;

/// Builds the value of the HTTP header that authenticates a request. It signs the method, the path
/// with its query, the body's hash and the time.
pub fn sign_request(
    identity: &Identity,
    method: &str,
    path: &str,
    body: Hash,
    time: Time,
) -> String {
    let signature = identity.sign(Label::RequestSignature, &encode(&(method, path, body, time)));
    hex::encode([&signature[..], &encode(&(identity.public().signing, time))].concat())
}

/// Checks that `value` signs this request at a time close to `now`, and returns the signer's key.
pub fn verify_request(
    value: &str,
    method: &str,
    path: &str,
    body: Hash,
    now: Time,
) -> Result<[u8; 32], Fault> {
    let bytes = hex::decode(value).map_err(|_| Fault::Malformed)?;
    let (signature, rest) = bytes.split_first_chunk().ok_or(Fault::Malformed)?;
    let (signer, time): ([u8; 32], Time) = decode(rest)?;
    verify(&signer, Label::RequestSignature, &encode(&(method, path, body, time)), signature)?;
    ensure(time.abs_diff(now) <= CLOCK_TOLERANCE as u64, Fault::ClockSkew)?;
    Ok(signer)
}
