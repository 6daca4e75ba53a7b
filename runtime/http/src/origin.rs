//! Keeps other sites' pages out.

use std::net::IpAddr;

use axum::Router;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};

use crate::{Peer, header};

/// Whether a browser sent this request from a page that this server did not serve.
pub fn is_foreign_origin(headers: &HeaderMap) -> bool {
    let is_own = || Some(origin(headers)? == header(headers, "host")?);
    headers.contains_key("origin") && is_own() != Some(true)
}

/// Answers 403 to a request from another site's page.
pub fn same_origin(router: Router) -> Router {
    router.layer(from_fn(|request: Request, next: Next| async move {
        if is_foreign_origin(request.headers()) {
            refuse(&request)
        } else {
            next.run(request).await
        }
    }))
}

/// Middleware that does what [`same_origin`] does, and also refuses a page at a DNS name, because
/// the name's owner could have pointed it at this address.
pub async fn same_local_origin(request: Request, next: Next) -> Response {
    let is_named = |origin: Authority| {
        let host = origin.host().trim_matches(['[', ']']);
        host != "localhost" && host.parse::<IpAddr>().is_err()
    };
    let headers = request.headers();
    if is_foreign_origin(headers) || origin(headers).is_some_and(is_named) {
        return refuse(&request);
    }
    next.run(request).await
}

fn origin(headers: &HeaderMap) -> Option<Authority> {
    header(headers, "origin")?.split_once("://")?.1.parse().ok()
}

fn refuse(request: &Request) -> Response {
    Peer::of(request.headers(), request.extensions())
        .log_refusal(Some(StatusCode::FORBIDDEN), None);
    let words = "A page from another origin may not call this server.\n";
    (StatusCode::FORBIDDEN, words).into_response()
}
