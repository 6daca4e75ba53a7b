//! The checks of one access token: its header, its signature and its claims.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header, Validation};
use serde_json::Value;

use super::Rejection::{self, Invalid};

const MAX_TOKEN_BYTES: usize = 16 << 10;
/// How far the issuer's clock may differ from ours.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(30);
/// RFC 9068's type, and the plain one that most issuers use.
const ACCESS_TOKEN_TYPES: [&str; 4] = ["at+jwt", "application/at+jwt", "jwt", "application/jwt"];

pub const UNKNOWN_KEY: Rejection = Invalid("The token is not signed by one of the issuer's keys.");
pub const BAD_SIGNATURE: Rejection = Invalid("The token's signature is wrong.");
const MALFORMED: Rejection = Invalid("The token is not a signed JWT.");
const NOT_FOR_ACCESS: Rejection = Invalid("The token is not an access token.");
const NO_SUBJECT: Rejection = Invalid("The token names no subject (sub).");

/// What a verified token says.
pub struct Claims {
    pub subject: String,
    /// From `scope`, or else from `scp`, which Entra ID and Okta use.
    pub scopes: Vec<String>,
    /// When it is no longer accepted.
    pub expires: SystemTime,
    /// The whole payload.
    pub all: Value,
}

/// The cache holds a token's SHA-256, and not the token.
pub type Digest = [u8; 32];

pub fn digest(text: &str) -> Result<Digest, Rejection> {
    if text.len() > MAX_TOKEN_BYTES {
        return Err(Invalid("The token is over 16 KiB."));
    }
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    Ok(digest.as_ref().try_into().expect("SHA-256 has 32 bytes"))
}

/// A token whose header is acceptable. Nothing else about it has been checked.
pub struct Token<'a> {
    text: &'a str,
    header: Header,
}

impl<'a> Token<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Rejection> {
        let header = jsonwebtoken::decode_header(text).map_err(|_| MALFORMED)?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Invalid("The token must be signed with a public-key algorithm."));
        }
        if header.crit.is_some() {
            return Err(Invalid("The token needs an extension (crit) that this server lacks."));
        }
        let is_for_access =
            |kind: &str| ACCESS_TOKEN_TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind));
        if !header.typ.as_deref().is_none_or(is_for_access) {
            return Err(NOT_FOR_ACCESS);
        }
        Ok(Self { text, header })
    }

    pub fn key_id(&self) -> Option<&str> {
        self.header.kid.as_deref()
    }

    pub fn algorithm(&self) -> Algorithm {
        self.header.alg
    }

    pub fn verify<'k>(
        &self,
        keys: impl Iterator<Item = &'k DecodingKey>,
        issuer: &str,
        audience: &str,
    ) -> Result<Claims, Rejection> {
        let mut rules = Validation::new(self.header.alg);
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        rules.set_issuer(&[issuer]);
        rules.set_audience(&[audience]);
        rules.validate_nbf = true;
        rules.leeway = MAX_CLOCK_SKEW.as_secs();
        let mut rejection = UNKNOWN_KEY;
        for key in keys {
            match jsonwebtoken::decode(self.text, key, &rules)
                .map_err(|error| explain(error.kind()))
            {
                Ok(verified) => return Claims::read(verified.claims),
                Err(BAD_SIGNATURE) => rejection = BAD_SIGNATURE,
                Err(other) => return Err(other),
            }
        }
        Err(rejection)
    }
}

fn explain(error: &ErrorKind) -> Rejection {
    match error {
        ErrorKind::InvalidSignature => BAD_SIGNATURE,
        ErrorKind::ExpiredSignature => Invalid("The token has expired."),
        ErrorKind::ImmatureSignature => Invalid("The token is not valid yet."),
        ErrorKind::InvalidIssuer => Invalid("The token is from another issuer."),
        ErrorKind::InvalidAudience => Invalid("The token is for another audience."),
        ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => {
            match claim.as_str() {
                "sub" => NO_SUBJECT,
                "iss" => Invalid("The token names no issuer (iss)."),
                "aud" => Invalid("The token names no audience (aud)."),
                "exp" => Invalid("The token has no expiry time (exp)."),
                _ => Invalid("The token's start time (nbf) is not a number."),
            }
        }
        _ => MALFORMED,
    }
}

impl Claims {
    fn read(all: Value) -> Result<Self, Rejection> {
        // Only an OpenID Connect ID token has this claim.
        if all.get("at_hash").is_some() {
            return Err(NOT_FOR_ACCESS);
        }
        // It is valid only with a proof of that key, by DPoP or mutual TLS, which we cannot check.
        if all.get("cnf").is_some() {
            return Err(Invalid("The token is bound to a key (cnf). Send a bearer token."));
        }
        let subject = all["sub"].as_str().filter(|subject| !subject.is_empty());
        let subject = subject.ok_or(NO_SUBJECT)?.to_owned();
        let scopes = match all.get("scope").unwrap_or(&all["scp"]) {
            Value::String(text) => text.split_whitespace().map(str::to_owned).collect(),
            Value::Array(list) => {
                list.iter().filter_map(Value::as_str).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        };
        // The bound, which is in the year 2106, keeps the sum from overflowing.
        let seconds = all["exp"].as_f64().unwrap_or_default() as u32;
        let expires = UNIX_EPOCH + Duration::from_secs(seconds.into()) + MAX_CLOCK_SKEW;
        Ok(Self { subject, scopes, expires, all })
    }
}
