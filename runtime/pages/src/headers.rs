//! The security headers that limit what a browser may do with a reply.

use axum::Router;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderValue, Response};
use axum::middleware::map_response;
use axum::response::IntoResponse;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use specsmith_http::same_origin;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Refuses other sites' pages, and gives every reply a strict policy. Apply it last.
pub fn confine(router: Router) -> Router {
    same_origin(router).layer(map_response(|mut response: Response<Body>| async {
        for (name, value) in HEADERS {
            response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
        }
        response
    }))
}

/// A user's file, as a download that no browser will run or show.
pub fn attachment(name: &str, contents: impl Into<Body>) -> Response<Body> {
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC);
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
    ];
    (headers, contents.into()).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_stays_inside_its_header() {
        let reply = attachment("é\"\r\n;.html", "<script>");
        let disposition = "attachment; filename*=UTF-8''%C3%A9%22%0D%0A%3B%2Ehtml";
        assert_eq!(reply.headers()[CONTENT_DISPOSITION], disposition);
        assert_eq!(reply.headers()[CONTENT_TYPE], "application/octet-stream");
    }
}
