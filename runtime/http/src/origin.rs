//! Refuses requests that a browser sends from another site's page.

use std::net::IpAddr;

use axum::Router;
use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};

use crate::{Peer, header};

/// Whether a browser sent this request from a page that this server did not serve.
pub fn is_foreign_origin(headers: &HeaderMap) -> bool {
    let is_own = || Some(origin(headers)? == header(headers, HOST)?);
    headers.contains_key(ORIGIN) && is_own() != Some(true)
}

/// Answers 403 to a request from another site's page.
pub fn same_origin(router: Router) -> Router {
    router.layer(from_fn(|request: Request, next: Next| async move {
        if is_foreign_origin(request.headers()) {
            refuse_origin(&Peer::of(request.headers(), request.extensions()))
        } else {
            next.run(request).await
        }
    }))
}

/// Whether a browser sent this request from a page at a DNS name other than `localhost`. The
/// name's owner could have pointed it at this server's address, which is DNS rebinding.
pub fn is_named_origin(headers: &HeaderMap) -> bool {
    origin(headers).is_some_and(|origin| {
        let host = origin.host().trim_matches(['[', ']']);
        host != "localhost" && host.parse::<IpAddr>().is_err()
    })
}

fn origin(headers: &HeaderMap) -> Option<Authority> {
    header(headers, ORIGIN)?.split_once("://")?.1.parse().ok()
}

/// Logs the refusal, and gives the 403.
pub fn refuse_origin(peer: &Peer) -> Response {
    peer.log_refusal(Some(StatusCode::FORBIDDEN), None);
    let words = "A page from another origin may not call this server.\n";
    (StatusCode::FORBIDDEN, words).into_response()
}
