//! Whatever the issuer signs, a token is accepted only if its claims are for this server and this
//! moment. `tests/fuzz` runs the same checks.

use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use fastrand::Rng;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

use super::keys::KeySet;
use super::signatures;
use super::token::{Claims, Token};

const ISSUER: &str = "issuer";
const AUDIENCE: &str = "notes";

static SIGNER: LazyLock<Ed25519KeyPair> =
    LazyLock::new(|| Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap());
static KEYS: LazyLock<KeySet<()>> = LazyLock::new(|| {
    signatures::install();
    let public = BASE64.encode(SIGNER.public_key());
    KeySet::new(vec![json!({"kty": "OKP", "crv": "Ed25519", "kid": "one", "x": public})])
});

/// `input` is a header and claims, each on a line. Gives the claims if they are accepted.
pub fn check(input: &[u8]) -> Option<Claims> {
    assert!(verify(&String::from_utf8_lossy(input)).is_none());
    let (header, claims) = input.split_at(input.iter().position(|byte| *byte == b'\n')?);
    let message = format!("{}.{}", BASE64.encode(header), BASE64.encode(claims));
    let signed_over =
        |text: &str| format!("{message}.{}", BASE64.encode(SIGNER.sign(text.as_ref())));
    assert!(verify(&format!("{message}.")).is_none());
    assert!(verify(&signed_over("another message")).is_none());

    let accepted = verify(&signed_over(&message))?;
    let all: Value = serde_json::from_slice(claims).unwrap();
    let names = |claim: &str, wanted: &str| match &all[claim] {
        Value::Array(list) => list.iter().any(|item| item == wanted),
        one => one == wanted,
    };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    assert!(names("iss", ISSUER) && names("aud", AUDIENCE) && all["cnf"].is_null(), "{all}");
    assert!(all["exp"].as_f64().is_some_and(|end| end > now - 3600.0), "{all}");
    assert!(all["nbf"].as_f64().is_none_or(|start| start < now + 3600.0), "{all}");
    assert!(all["sub"] == accepted.subject && !accepted.subject.is_empty(), "{all}");
    Some(accepted)
}

fn verify(text: &str) -> Option<Claims> {
    let token = Token::parse(text).ok()?;
    token.verify(KEYS.matching(token.key_id(), token.algorithm()), ISSUER, AUDIENCE).ok()
}

/// A good token with up to two fields removed or replaced.
pub fn sample(random: &mut Rng) -> Vec<u8> {
    let mut parts = json!([
        {"alg": "EdDSA", "kid": "one", "typ": "at+jwt"},
        {"iss": ISSUER, "aud": AUDIENCE, "sub": "ada", "exp": 4e9, "nbf": 1, "scope": "read write"},
    ]);
    let values =
        json!([null, "", "none", "HS256", 0, -1, 4e9, 1e30, "4000000000", [], [AUDIENCE], {}]);
    for _ in 0..random.usize(..3) {
        let fields = parts[random.usize(..2)].as_object_mut().unwrap();
        let names: Vec<_> = fields.keys().cloned().chain(["cnf".into(), "crit".into()]).collect();
        let name = random.choice(names).unwrap();
        match values.get(random.usize(..14)) {
            Some(value) => fields.insert(name, value.clone()),
            None => fields.remove(&name),
        };
    }
    format!("{}\n{}", parts[0], parts[1]).into()
}

#[test]
fn a_token_is_accepted_only_with_the_right_signature_and_claims() {
    let mut random = Rng::with_seed(1);
    let accepted = (0..600).filter_map(|_| check(&sample(&mut random))).count();
    assert!((150..450).contains(&accepted), "{accepted} were accepted");
}
