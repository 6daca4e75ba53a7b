//! Keeps other sites' pages out.

use std::net::IpAddr;

use axum::Router;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;

use super::header;

/// Whether a browser sent this request from a page that this server did not serve.
pub fn is_foreign_origin(headers: &HeaderMap) -> bool {
    let is_own = || Some(origin(headers)? == header(headers, "host")?);
    headers.contains_key("origin") && is_own() != Some(true)
}

/// Answers 403 to a request from another site's page.
pub fn same_origin(router: Router) -> Router {
    refuse_pages(router, is_foreign_origin)
}

/// Also refuses a page at a DNS name, which its owner could have pointed at this address.
pub(super) fn same_local_origin(router: Router) -> Router {
    refuse_pages(router, |headers| {
        let is_named = |origin: Authority| {
            let host = origin.host().trim_matches(['[', ']']);
            host != "localhost" && host.parse::<IpAddr>().is_err()
        };
        is_foreign_origin(headers) || origin(headers).is_some_and(is_named)
    })
}

fn origin(headers: &HeaderMap) -> Option<Authority> {
    header(headers, "origin")?.split_once("://")?.1.parse().ok()
}

fn refuse_pages(router: Router, is_refused: fn(&HeaderMap) -> bool) -> Router {
    router.layer(from_fn(move |request: Request, next: Next| async move {
        if is_refused(request.headers()) {
            let words = "A page from another origin may not call this server.\n";
            return (StatusCode::FORBIDDEN, words).into_response();
        }
        next.run(request).await
    }))
}
