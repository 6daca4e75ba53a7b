//! Decides who sent a request and whether to let it in, before its body is read.

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::SystemTime;

use axum::http::header::{
    AUTHORIZATION, ORIGIN, PROXY_AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use serde_json::Value;
use specsmith_http::{
    Address, Peer, bearer_token, is_foreign_origin, is_named_origin, refuse_origin,
};

use super::methods::json;
use super::{Endpoint, Token};
use crate::{Context, Error, Result, User, Via, secret};

/// What an endpoint accepts, besides the users that the `authenticate` hook names.
#[derive(Clone)]
pub enum Credentials {
    /// The endpoint's owner has put a check in front of it.
    Unchecked,
    Token(Token),
    #[cfg(feature = "oauth")]
    OAuth(super::OAuth),
}

/// The sender of a request.
pub struct Sender {
    pub peer: Peer,
    pub user: Option<User>,
    pub uri: Uri,
    /// Once the request is admitted, these no longer hold its credentials.
    pub headers: Arc<HeaderMap>,
}

pub enum Denial {
    /// The request lacks the token that the server wants.
    NoToken,
    /// The issuer's token is wrong, for this reason.
    InvalidToken(&'static str),
    IssuerUnavailable,
    Hook(Error),
}

impl Sender {
    pub fn subject(&self) -> Option<&str> {
        self.user.as_ref().map(User::subject)
    }
}

pub async fn admit(
    endpoint: &Endpoint,
    parts: Parts,
    address: Option<Address>,
) -> Result<Sender, Box<Response>> {
    let peer = Peer::new(&parts.headers, address);
    if parts.headers.contains_key(ORIGIN)
        && (is_foreign_origin(&parts.headers) || is_named_origin(&parts.headers))
    {
        return Err(refuse_origin(&peer).into());
    }
    let mut from = Sender { peer, user: None, uri: parts.uri, headers: Arc::new(parts.headers) };
    let verdict = match (&endpoint.credentials, bearer_token(&from.headers)) {
        (Credentials::Unchecked, _) => Ok(None),
        (Credentials::Token(token), Some(offered)) if token.matches(offered) => Ok(None),
        #[cfg(feature = "oauth")]
        (Credentials::OAuth(oauth), Some(offered)) => oauth.verify(offered).await.map(Some),
        _ => Err(Denial::NoToken),
    };
    let known = verdict.as_ref().ok().and_then(Option::as_ref);
    let verdict = match run_hook(endpoint, &from, known).await {
        Ok(Some(user)) => Ok(Some(user)),
        Ok(None) => verdict,
        Err(error) => Err(Denial::Hook(error)),
    };
    from.user = verdict.map_err(|denial| Box::new(deny(endpoint, &from, denial)))?;
    from.peer.user = from.user.as_ref().map(User::shared_subject);
    let headers = Arc::make_mut(&mut from.headers);
    headers.remove(AUTHORIZATION);
    headers.remove(PROXY_AUTHORIZATION);
    Ok(from)
}

/// The hook sees the user of a valid access token, so that it can add scopes or refuse them.
async fn run_hook(endpoint: &Endpoint, from: &Sender, user: Option<&User>) -> Result<Option<User>> {
    if !endpoint.service.may_authenticate() {
        return Ok(None);
    }
    let mut context = Context::new(Via::Mcp).with_remote(true).with_user(user.cloned());
    context.headers = Some(from.headers.clone());
    context.traceparent = from.peer.traceparent.as_deref().map(Arc::from);
    let hook = AssertUnwindSafe(async { endpoint.service.authenticate(&context).await });
    match hook.catch_unwind().await {
        // A proxy may send an empty name for a visitor who has not signed in.
        Ok(Ok(Some(user))) if user.subject().is_empty() => {
            Err(Error::new("The request names no user."))
        }
        Ok(outcome) => outcome,
        Err(_) => Err("the hook panicked".into()),
    }
}

fn deny(endpoint: &Endpoint, from: &Sender, denial: Denial) -> Response {
    let unauthorized = |words: &str, logged: Option<&str>, error: &[(&str, &str)]| {
        from.peer.log_refusal_with_reason(Some(StatusCode::UNAUTHORIZED), None, logged);
        let challenge = [(WWW_AUTHENTICATE, challenge(endpoint, from, error))];
        (StatusCode::UNAUTHORIZED, challenge, format!("{words}\n")).into_response()
    };
    // A 401 would make the client discard credentials that may be good.
    let unavailable = |words: &str| {
        from.peer.log_refusal_with_reason(Some(StatusCode::SERVICE_UNAVAILABLE), None, Some(words));
        let retry = [(RETRY_AFTER, "5")];
        (StatusCode::SERVICE_UNAVAILABLE, retry, format!("{words}\n")).into_response()
    };
    match denial {
        Denial::NoToken => {
            let words = "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.";
            unauthorized(words, None, &[])
        }
        Denial::InvalidToken(reason) => {
            let error = [("error", "invalid_token"), ("error_description", reason)];
            unauthorized(reason, Some(reason), &error)
        }
        Denial::IssuerUnavailable => {
            unavailable("The server cannot reach the issuer to check this token. Try again soon.")
        }
        Denial::Hook(error) if error.is_fault() => {
            let context = Context::new(Via::Mcp).with_remote(true);
            unavailable(&secret::masked(error.reported("authenticate", &context).message()))
        }
        // The hook's words may quote the caller's key, so they are not logged.
        Denial::Hook(error) => {
            unauthorized(&secret::masked(error.message()), Some("The hook refused it."), &[])
        }
    }
}

/// The 403 for a JSON-RPC error that names a missing scope. A client answers it by asking the
/// user to grant that scope.
pub fn insufficient_scope(endpoint: &Endpoint, from: &Sender, message: String) -> Response {
    let reply: Value = message.parse().unwrap_or_default();
    let scope = reply["error"]["data"]["scope"].as_str().unwrap_or_default();
    let challenge = challenge(endpoint, from, &[("error", "insufficient_scope"), ("scope", scope)]);
    let mut response = json(StatusCode::FORBIDDEN, message);
    response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
    response
}

/// The value of `WWW-Authenticate`, as in RFC 6750.
#[cfg_attr(not(feature = "oauth"), allow(unused_variables, unused_mut))]
fn challenge(endpoint: &Endpoint, from: &Sender, error: &[(&str, &str)]) -> HeaderValue {
    let mut fields: Vec<_> = error.iter().map(|&(name, value)| (name, value.to_owned())).collect();
    #[cfg(feature = "oauth")]
    if let Credentials::OAuth(oauth) = &endpoint.credentials {
        let scopes = super::oauth::scopes(&*endpoint.service).join(" ");
        if !scopes.is_empty() && fields.iter().all(|(name, _)| *name != "scope") {
            fields.push(("scope", scopes));
        }
        fields.push(("resource_metadata", oauth.metadata_url(&from.headers, from.uri.path())));
    }
    let fields: Vec<_> = fields.iter().map(|(name, value)| format!(" {name}={value:?}")).collect();
    let challenge = HeaderValue::try_from(format!("Bearer{}", fields.join(",")));
    challenge.unwrap_or(HeaderValue::from_static("Bearer"))
}

/// Resolves when the user's token expires, which may be never.
pub async fn expired(user: Option<User>) {
    match user.and_then(|user| user.expires()) {
        Some(time) => {
            tokio::time::sleep(time.duration_since(SystemTime::now()).unwrap_or_default()).await;
        }
        None => pending().await,
    }
}
