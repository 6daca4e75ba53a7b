//! Refuses requests that have no valid bearer token.

use axum::Router;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{Extensions, HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;

use crate::{Peer, Token};

/// The token in `Authorization: Bearer TOKEN`. A request with two such headers has none.
pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let mut values = headers.get_all(AUTHORIZATION).iter();
    let (Some(value), None) = (values.next(), values.next()) else { return None };
    let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Answers 401 to a request without the token, before its body is read.
pub fn require_token(router: Router, token: Token) -> Router {
    require_bearer(router, move |secret, _| token.matches(secret))
}

/// Like [`require_token`], but `admits` judges the token. It may record the caller in the request's
/// extensions, for the handler to read.
pub fn require_bearer(
    router: Router,
    admits: impl Fn(&str, &mut Extensions) -> bool + Clone + Send + Sync + 'static,
) -> Router {
    router.layer(from_fn(move |request: Request, next: Next| {
        let (mut head, body) = request.into_parts();
        let is_allowed =
            bearer_token(&head.headers).is_some_and(|token| admits(token, &mut head.extensions));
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
