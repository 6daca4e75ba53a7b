//! Everything that the daemon serves, and who may ask for it.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use buster7_core::Daemon;
use include_dir::include_dir;
use specsmith_daemon::{Home, Server};
use specsmith_mcp::http::{Token, require_token};
use specsmith_pages::{Access, Admission, Assets, confine};

use crate::live;
use crate::settings::Settings;

static BOARD: Assets = Assets::new(
    include_dir!("$CARGO_MANIFEST_DIR/board"),
    concat!(env!("CARGO_MANIFEST_DIR"), "/board"),
);

pub struct Routes<'a> {
    pub daemon: &'a Arc<Daemon>,
    pub server: &'a Server,
    pub access: Access,
}

impl Routes<'_> {
    pub fn over_tcp(&self, token: Token, home: &Home, address: SocketAddr) -> Router {
        let settings = Settings { home: home.clone(), address };
        let Self { daemon, server, access } = self;
        let owners = server.endpoint().router();
        let owners = require_token(owners.merge(access.invitation_router()), token);
        let signed_in = access.guard(server.remote_router().merge(settings.router()));
        let live = live::router(
            Arc::clone(daemon),
            Server::clone(server),
            Admission::Token(access.clone()),
        );
        let public =
            access.sign_in_router().merge(BOARD.router()).merge(server.endpoint().health());
        confine(owners.merge(signed_in).merge(live).merge(public))
    }

    /// For `--read-only` and `--group`. The board and `b7 attach` are left out, since they can
    /// read and type into any terminal without a tool.
    pub fn tools_only(&self, token: Token) -> Router {
        let endpoint = self.server.endpoint();
        let tools = require_token(endpoint.router().merge(self.server.remote_router()), token);
        let words = "This daemon was started with --read-only or --group, so it serves only tools.";
        let refuse = async move || (axum::http::StatusCode::FORBIDDEN, words);
        confine(tools.merge(endpoint.health()).fallback(refuse))
    }

    /// Only the owner can open the local socket.
    pub fn local(&self) -> Router {
        let live = live::router(Arc::clone(self.daemon), self.server.clone(), Admission::Owner);
        self.server.local_router().merge(self.access.invitation_router()).merge(live)
    }
}
