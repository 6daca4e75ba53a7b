//! Who may call: the owner, and the pages that the owner has signed in.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Extension, Json, Router};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specsmith_daemon::Home;
use specsmith_http::{Token, require_bearer};
use specsmith_mcp::{Error, Via};
use tokio::sync::watch;
use tokio::task::spawn_blocking;

use crate::Refusal;
use crate::codes::Codes;
use crate::tokens::Tokens;

const MAX_SIGN_IN_BYTES: usize = 1024;

/// The owner's token, the unused sign-in codes, and the pages that are signed in.
#[derive(Clone)]
pub struct Access {
    owner: Token,
    codes: Arc<Mutex<Codes>>,
    pages: Arc<Mutex<Tokens>>,
    /// Fires when a page may have lost its token.
    changes: watch::Sender<()>,
}

/// A one-use code with which a page can sign in.
#[derive(Serialize, Deserialize)]
pub struct Invitation {
    code: String,
}

impl Invitation {
    /// The route to which the owner sends a `POST` to get one.
    pub const PATH: &str = "/invitations";

    /// The link for a page at `url`. The code is in the fragment, which a browser never sends,
    /// so no proxy logs it.
    pub fn link(&self, url: &str) -> String {
        let code: String = self.code.chars().filter(char::is_ascii_alphanumeric).collect();
        format!("{url}#code={code}")
    }
}

impl Access {
    /// Pages stay signed in until this process ends.
    pub fn in_memory(owner: Token) -> Self {
        Self::with(Tokens::in_memory(&owner), owner)
    }

    /// Pages stay signed in across restarts, while the owner's token stays the same.
    pub fn stored(owner: Token, home: &Home) -> io::Result<Self> {
        Ok(Self::with(Tokens::stored(&owner, home)?, owner))
    }

    pub fn invite(&self) -> Invitation {
        Invitation { code: self.codes.lock().issue(SystemTime::now()).expose().to_owned() }
    }

    /// The route that issues [`Invitation`]s. It checks no token, so serve it only to the owner.
    pub fn invitation_router(&self) -> Router {
        let invite = |State(access): State<Self>| async move { Json(access.invite()) };
        Router::new().route(Invitation::PATH, post(invite)).with_state(self.clone())
    }

    /// `POST /sign-in`, which exchanges a code for a page's token, and `POST /sign-out`, which
    /// revokes the token that it is sent with.
    pub fn sign_in_router(&self) -> Router {
        let access = self.clone();
        let signing_out = Router::new().route("/sign-out", post(sign_out)).with_state(self.clone());
        let signing_out = require_bearer(signing_out, move |secret, extensions| {
            extensions.insert(Token::new(secret.to_owned()));
            access.pages.lock().contains(secret)
        });
        let route = post(sign_in).layer(DefaultBodyLimit::max(MAX_SIGN_IN_BYTES));
        signing_out.merge(Router::new().route("/sign-in", route).with_state(self.clone()))
    }

    /// Requires the owner's token or a page's. A page's request is marked with `Via::Page`.
    pub fn guard(&self, router: Router) -> Router {
        let access = self.clone();
        require_bearer(router, move |secret, extensions| {
            if access.pages.lock().contains(secret) {
                extensions.insert(Via::Page);
                return true;
            }
            access.owner.matches(secret)
        })
    }

    pub(crate) fn admits(&self, secret: &str) -> bool {
        self.owner.matches(secret) || self.pages.lock().contains(secret)
    }

    pub(crate) async fn revoked(&self, secret: &str) {
        let _ = self.changes.subscribe().wait_for(|()| !self.admits(secret)).await;
    }

    fn with(pages: Tokens, owner: Token) -> Self {
        let changes = watch::Sender::new(());
        Self { owner, codes: Arc::default(), pages: Arc::new(pages.into()), changes }
    }

    async fn change_pages<T: Send + 'static>(
        self,
        change: impl FnOnce(&mut Tokens) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let changed = spawn_blocking(move || {
            let outcome = change(&mut self.pages.lock());
            self.changes.send_replace(());
            outcome
        });
        let outcome = changed.await.map_err(io::Error::other).flatten();
        outcome.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.into()))
    }
}

async fn sign_in(State(access): State<Access>, body: Bytes) -> Result<Json<Value>, Refusal> {
    let Invitation { code } = serde_json::from_slice(&body)
        .map_err(|_| Error::invalid_arguments(r#"The body must be {"code":"…"}."#))?;
    if !access.codes.lock().redeem(&code, SystemTime::now()) {
        let why = "This link has been used or has expired. Ask for a new one.";
        return Err(Refusal(StatusCode::UNAUTHORIZED, Error::with_code("unauthorized", why)));
    }
    let token = access.change_pages(Tokens::issue).await?;
    Ok(Json(json!({"token": token.expose()})))
}

async fn sign_out(
    State(access): State<Access>,
    Extension(token): Extension<Token>,
) -> Result<StatusCode, Refusal> {
    access.change_pages(move |pages| pages.revoke(token.expose())).await?;
    Ok(StatusCode::NO_CONTENT)
}
