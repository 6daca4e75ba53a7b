//! Turns errors into HTTP responses, and writes the relay's log.

use std::io::{self, Write};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::Error;

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        if matches!(self, Self::Failed(_)) {
            log(&self);
        }
        refusal(&self)
    }
}

pub(super) fn refusal(error: &Error) -> Response {
    use Error::*;
    let status = match error {
        Refused(_) | ClockSkew => StatusCode::BAD_REQUEST,
        TokenNeeded => StatusCode::UNAUTHORIZED,
        DoorClosed | DoorExpired | NotAReader | NotAMember => StatusCode::FORBIDDEN,
        NoSuchRoom | MissingBlob(_) | SlotGone => StatusCode::NOT_FOUND,
        SlotTaken | Queued => StatusCode::CONFLICT,
        TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
        RateLimited | TooManySlots => StatusCode::TOO_MANY_REQUESTS,
        Stopping => StatusCode::SERVICE_UNAVAILABLE,
        Quota(_) => StatusCode::INSUFFICIENT_STORAGE,
        Failed(_) | Unreachable { .. } | BadReply(_) | BadAddress(_) | Outdated => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
    };
    (status, Json(error)).into_response()
}

/// Only failures of the store are logged, and they hold nothing that a client sent.
pub(super) fn log(error: &Error) {
    let _ = writeln!(io::stderr(), "{error}");
}
