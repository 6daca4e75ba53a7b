//! Keeps out requests that have no valid bearer token.

use axum::Router;
use axum::extract::Request;
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::{Extensions, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;

use crate::{Peer, Token, header};

/// Answers 401 to a request without the token, before its body is read.
pub fn require_token(router: Router, token: Token) -> Router {
    require_bearer(router, move |secret, _| token.matches(secret))
}

/// Like [`require_token`], for any secret that `admits`, which may note who calls for the handler.
pub fn require_bearer(
    router: Router,
    admits: impl Fn(&str, &mut Extensions) -> bool + Clone + Send + Sync + 'static,
) -> Router {
    router.layer(from_fn(move |request: Request, next: Next| {
        let (mut head, body) = request.into_parts();
        let offered = header(&head.headers, "authorization").and_then(|text| text.split_once(' '));
        let is_allowed = offered.is_some_and(|(scheme, secret)| {
            scheme.eq_ignore_ascii_case("bearer") && admits(secret.trim(), &mut head.extensions)
        });
        async move {
            if is_allowed {
                return next.run(Request::from_parts(head, body)).await;
            }
            Peer::of(&head.headers, &head.extensions)
                .log_refusal(Some(StatusCode::UNAUTHORIZED), None);
            let words =
                "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.\n";
            (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], words).into_response()
        }
    }))
}
