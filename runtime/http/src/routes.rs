//! What answers the requests of a connection.

use axum::Router;
use axum::extract::ConnectInfo;
use axum::response::Response;
use hyper::Request;
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;

use crate::Address;

/// A router, or something that answers its busiest route without the router's cost.
pub trait Routes: Clone + Send + Sync + 'static {
    /// Runs once, before the first connection.
    fn prepared(self) -> Self;

    /// `from` is absent for a connection that is not over TCP.
    fn respond(
        &self,
        request: Request<Incoming>,
        from: Option<&Address>,
    ) -> impl Future<Output = Response> + Send;
}

impl Routes for Router {
    /// Without this, axum would turn each handler into a route again for every request.
    fn prepared(self) -> Self {
        self.with_state(())
    }

    async fn respond(&self, mut request: Request<Incoming>, from: Option<&Address>) -> Response {
        if let Some(from) = from {
            request.extensions_mut().insert(ConnectInfo(from.socket));
        }
        let Ok(response) = TowerToHyperService::new(self.clone()).call(request).await;
        response
    }
}
