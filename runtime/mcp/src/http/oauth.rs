//! Makes an endpoint an OAuth resource server, as MCP's authorization specification describes.

use std::sync::Arc;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use specsmith_http::oauth::{FetchError, Rejection, Verifier};

use super::admission::Denial;
use super::header;
use crate::{Error, Result, Service, User};

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// An issuer whose JWT access tokens an [`Endpoint`](super::Endpoint) accepts.
///
/// ```no_run
/// # use runtime_fixture::journal::Journal;
/// use specsmith_mcp::http::{Endpoint, OAuth};
///
/// # async fn example() -> specsmith_mcp::Result<()> {
/// let oauth = OAuth::connect("https://login.example.com", "https://mcp.example.com/mcp").await?;
/// let journal = std::sync::Arc::new(Journal::default());
/// let router = oauth.metadata(&*journal).merge(Endpoint::new(journal).oauth(oauth).router());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct OAuth {
    issuer: Arc<str>,
    verifier: Arc<Verifier<User>>,
    public_url: Option<PublicUrl>,
}

/// The endpoint's URL as clients know it, which OAuth calls the resource.
#[derive(Clone)]
struct PublicUrl {
    origin: String,
    path: String,
}

impl OAuth {
    /// Accepts the tokens of `issuer` whose `aud` holds `audience`.
    ///
    /// It fetches the issuer's keys. If the issuer is down, that is logged and tried again when a
    /// token arrives, so that a server can start before its issuer.
    pub async fn connect(issuer: &str, audience: &str) -> Result<Self> {
        if audience.trim().is_empty() {
            return Err(Error::new(
                "The audience is empty. Give the `aud` of the issuer's tokens.",
            ));
        }
        let verifier = Verifier::new(issuer, audience, User::from_token).map_err(Error::new)?;
        if let Err(error @ FetchError::OtherIssuer(_)) = verifier.refresh().await {
            return Err(Error::new(error.to_string()));
        }
        Ok(Self { issuer: issuer.into(), verifier, public_url: PublicUrl::parse(audience) })
    }

    /// Sets the endpoint's URL as clients know it. By default that is the audience if it is a URL,
    /// and otherwise it is made from each request's `Host` and `X-Forwarded-Proto`.
    pub fn public_url(self, url: &str) -> Result<Self> {
        let words = "The public URL must look like https://mcp.example.com/mcp.";
        let public_url = PublicUrl::parse(url).ok_or_else(|| Error::new(words))?;
        Ok(Self { public_url: Some(public_url), ..self })
    }

    /// The routes of the protected resource metadata (RFC 9728), by which a client finds the
    /// issuer. They need no token, and belong at the root of the host.
    pub fn metadata(&self, service: &dyn Service) -> Router {
        let mut document = json!({
            "resource": null,
            "resource_name": service.spec().name,
            "authorization_servers": [*self.issuer],
            "bearer_methods_supported": ["header"],
        });
        let scopes = scopes(service);
        if !scopes.is_empty() {
            document["scopes_supported"] = scopes.into();
        }
        let oauth = self.clone();
        let answer = get(async move |uri: Uri, headers: HeaderMap| {
            let path = uri.path().strip_prefix(METADATA_PATH).filter(|path| !path.is_empty());
            let PublicUrl { origin, path } = oauth.resource(&headers, path.unwrap_or("/mcp"));
            let mut document = document;
            document["resource"] = (origin + &path).into();
            Json(document)
        });
        let with_path = format!("{METADATA_PATH}/{{*path}}");
        Router::new().route(METADATA_PATH, answer.clone()).route(&with_path, answer)
    }

    pub(super) async fn verify(&self, token: &str) -> Result<User, Denial> {
        self.verifier.verify(token).await.map_err(|rejection| match rejection {
            Rejection::Invalid(reason) => Denial::InvalidToken(reason),
            Rejection::IssuerUnavailable => Denial::IssuerUnavailable,
        })
    }

    pub(super) fn metadata_url(&self, headers: &HeaderMap, path: &str) -> String {
        let PublicUrl { origin, path } = self.resource(headers, path);
        format!("{origin}{METADATA_PATH}{}", if path == "/" { "" } else { &path })
    }

    fn resource(&self, headers: &HeaderMap, path: &str) -> PublicUrl {
        self.public_url.clone().unwrap_or_else(|| {
            let forwarded = header(headers, "x-forwarded-proto").unwrap_or_default();
            let scheme = if forwarded.starts_with("https") { "https" } else { "http" };
            let host = header(headers, "host").filter(|host| host.parse::<Authority>().is_ok());
            let origin = format!("{scheme}://{}", host.unwrap_or("localhost"));
            PublicUrl { origin, path: path.to_owned() }
        })
    }
}

impl PublicUrl {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.parse().ok().filter(|_| !text.contains(['?', '#']))?;
        let scheme = uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
        // `Uri` gives a missing path as a slash, but the issuer compares the exact text.
        let path = if text.ends_with(uri.path()) { uri.path() } else { "" };
        Some(Self { origin: format!("{scheme}://{}", uri.authority()?), path: path.to_owned() })
    }
}

/// The permissions of all that the service offers. Clients are told to ask for them all, because
/// a tool that a listing hides would never be asked for later.
pub fn scopes(service: &dyn Service) -> Vec<&'static str> {
    let spec = service.spec();
    let tools = spec.tools.iter().filter(|tool| tool.mcp);
    let resources = spec.extras.resources.iter().map(|resource| resource.read);
    let all = tools.chain(resources).chain(spec.extras.prompts.iter().map(|prompt| prompt.get));
    let mut scopes: Vec<_> =
        all.filter(|tool| service.offers(tool)).filter_map(|tool| tool.permission).collect();
    scopes.sort_unstable();
    scopes.dedup();
    scopes
}
