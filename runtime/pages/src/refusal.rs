//! The error reply of a page's own routes.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use specsmith_mcp::Error;

/// Answers `{"error":{"code","message"}}`. A plain [`Error`] becomes a 400.
pub struct Refusal(pub StatusCode, pub Error);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let body = json!({"error": {"code": error.code(), "message": error.message()}});
        (status, Json(body)).into_response()
    }
}
