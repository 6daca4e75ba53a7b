//! The routes of the `serve` command.

use axum::Router;
use axum::body::Body;
use axum::http::{Method, Request};
use axum::response::Response;
use specsmith_http::{Address, Incoming, Routes};

use super::{Endpoint, methods};

/// Gives a POST to `/mcp` straight to the endpoint, since routing it would add a sixth to the time
/// of a small call. `router` must have no layers, which such a request would skip.
#[derive(Clone)]
pub struct Direct {
    pub endpoint: Endpoint,
    pub router: Router,
}

impl Routes for Direct {
    fn prepared(self) -> Self {
        Self { router: self.router.prepared(), ..self }
    }

    async fn respond(&self, request: Request<Incoming>, from: Option<&Address>) -> Response {
        if request.method() == Method::POST && request.uri().path() == "/mcp" {
            return methods::respond(&self.endpoint, request.map(Body::new), from.cloned()).await;
        }
        Box::pin(self.router.respond(request, from)).await
    }
}
