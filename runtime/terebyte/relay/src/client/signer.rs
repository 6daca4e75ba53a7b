//! Signs requests. Consecutive calls often make the same request for the log's head, so the last
//! signature is reused.

use parking_lot::Mutex;
use terebyte_rooms::{Hash, Identity, PublicKeys, Time, sign_request};

use crate::wire::now;

/// How long a signature is reused. This is far less than the two minutes for which a relay accepts
/// it.
const MAX_REUSE_AGE: Time = 2000;

#[derive(Default)]
pub(super) struct Signer(Mutex<Option<Signed>>);

struct Signed {
    request: (PublicKeys, String, String, Hash),
    time: Time,
    signature: String,
}

impl Signer {
    pub fn sign(&self, identity: &Identity, method: &str, path: &str, body: Hash) -> String {
        let (request, time) = ((identity.public(), method.into(), path.into(), body), now());
        let last = || self.0.lock();
        let is_fresh = |last: &&Signed| (0..MAX_REUSE_AGE).contains(&(time - last.time));
        if let Some(last) = last().as_ref().filter(is_fresh).filter(|last| last.request == request)
        {
            return last.signature.clone();
        }
        let signature = sign_request(identity, method, path, body, time);
        if method == "GET" || path.ends_with("/heads") {
            *last() = Some(Signed { request, time, signature: signature.clone() });
        }
        signature
    }
}
