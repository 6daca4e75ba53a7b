//! `/live`: the WebSocket on which the board and `b7 attach` watch sessions and type in them.

mod agent;
mod frames;
pub mod messages;
mod updates;
mod viewer;

use std::sync::Arc;

use axum::Router;
use buster7_core::Daemon;
use specsmith_daemon::Server;
use specsmith_pages::Admission;

pub fn router(daemon: Arc<Daemon>, server: Server, admission: Admission) -> Router {
    let route =
        admission.route(move |socket| viewer::serve(daemon.clone(), server.clone(), socket));
    Router::new().route(messages::PATH, route)
}
