//! `/live`: the WebSocket on which the board and `b7 attach` watch sessions and type in them.

mod agent;
mod frames;
pub mod messages;
mod news;
mod viewer;

use std::sync::Arc;

use axum::Router;
use buster7_core::Daemon;
use specsmith_daemon::Server;
use specsmith_pages::Admission;

pub fn router(daemon: Arc<Daemon>, server: Server, admission: Admission) -> Router {
    let route = admission.route(move |socket| {
        let (stopping, talk) = (server.stopping(), viewer::converse(daemon.clone(), socket));
        // A viewer that stayed would take the end of each session for a kill.
        async move {
            tokio::select! {
                biased;
                () = stopping => {}
                () = talk => {}
            }
        }
    });
    Router::new().route(messages::PATH, route)
}
