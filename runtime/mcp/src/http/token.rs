//! Bearer tokens.

use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use subtle::ConstantTimeEq;

use super::header;

/// A secret that clients send as `Authorization: Bearer …`.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    pub fn new(secret: String) -> Self {
        Self(secret.into())
    }

    /// 32 random bytes, in hex.
    pub fn generate() -> Self {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        Self::new(hex::encode(bytes))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Compares in constant time. An empty token matches nothing.
    pub fn matches(&self, offered: &str) -> bool {
        !self.0.is_empty() && bool::from(self.0.as_bytes().ct_eq(offered.as_bytes()))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(…)")
    }
}

/// Answers 401 to a request without the token, before its body is read.
pub fn require_token(router: Router, token: Token) -> Router {
    router.layer(from_fn(move |request: Request, next: Next| {
        let offered =
            header(request.headers(), "authorization").and_then(|value| value.split_once(' '));
        let is_allowed = offered.is_some_and(|(scheme, secret)| {
            scheme.eq_ignore_ascii_case("bearer") && token.matches(secret.trim())
        });
        async move {
            if is_allowed {
                return next.run(request).await;
            }
            let words =
                "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.\n";
            (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], words).into_response()
        }
    }))
}
