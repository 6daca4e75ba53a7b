//! Finds and downloads an issuer's public keys, by RFC 8414 or OpenID Connect Discovery.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use serde_json::Value;
use ureq::Agent;
use ureq::http::Uri;

const MAX_REQUEST_TIME: Duration = Duration::from_secs(5);
const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
/// Keys are fetched again after this long, or after the issuer's `max-age` if that is shorter.
/// It is how long a key that the issuer has withdrawn can still be accepted.
const MAX_KEY_AGE: Duration = Duration::from_secs(300);

/// Why the issuer's keys could not be fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FetchError {
    /// The issuer did not answer, or not with a usable document. It may later.
    Unavailable(String),
    /// The issuer answered, but gave this other URL as its name.
    OtherIssuer(String),
}

pub struct Issuer {
    url: String,
    metadata_urls: Vec<String>,
    is_loopback: bool,
    agent: Agent,
}

impl Issuer {
    pub fn new(url: &str) -> Result<Self, String> {
        let uri = url.parse::<Uri>().ok().filter(|_| !url.contains(['?', '#']));
        let uri = uri.filter(|uri| uri.scheme_str() == Some("https") || is_loopback(uri));
        let Some(uri) =
            uri.filter(|uri| uri.authority().is_some_and(|at| !at.as_str().contains('@')))
        else {
            return Err("The issuer must be an https:// URL, with no user, query or fragment. \
                        http:// is allowed only for localhost."
                .to_owned());
        };
        let (path, whole) = (uri.path().trim_end_matches('/'), url.trim_end_matches('/'));
        let origin = &whole[..whole.len() - path.len()];
        let mut metadata_urls = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{whole}/.well-known/openid-configuration"),
        ];
        metadata_urls.dedup();

        let is_loopback = is_loopback(&uri);
        let config = Agent::config_builder()
            .tls_config(crate::tls::ureq_config())
            .timeout_global(Some(MAX_REQUEST_TIME))
            .max_idle_connections(0)
            .http_status_as_error(false);
        let config = match is_loopback {
            true => config.proxy(None).max_redirects(0),
            false => config.https_only(true).max_redirects(3),
        };
        Ok(Self { url: url.to_owned(), metadata_urls, is_loopback, agent: config.build().into() })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The issuer's JSON Web Keys, and how long they may be cached. It blocks.
    pub fn fetch_keys(&self) -> Result<(Vec<Value>, Duration), FetchError> {
        let url = self.discover_keys_url()?;
        let is_safe =
            |uri: Uri| uri.scheme_str() == Some("https") || self.is_loopback && is_loopback(&uri);
        if !url.parse().is_ok_and(is_safe) {
            return Err(unavailable(format!("The issuer's jwks_uri, {url:?}, is not HTTPS.")));
        }
        match self.get(&url)?.map(|(mut set, age)| (set["keys"].take(), age)) {
            Some((Value::Array(keys), max_age)) => Ok((keys, max_age)),
            _ => Err(unavailable(format!("{url} did not answer with a JSON Web Key Set."))),
        }
    }

    fn discover_keys_url(&self) -> Result<String, FetchError> {
        let mut failure = None;
        for url in &self.metadata_urls {
            let Some((metadata, _)) = self.get(url)? else { continue };
            match (metadata["issuer"].as_str(), metadata["jwks_uri"].as_str()) {
                (Some(name), Some(keys)) if name == self.url => return Ok(keys.to_owned()),
                (Some(name), Some(_)) => failure = Some(FetchError::OtherIssuer(name.to_owned())),
                _ => {}
            }
        }
        Err(failure.unwrap_or_else(|| {
            let tried = self.metadata_urls.join(" or ");
            unavailable(format!("Found no issuer metadata with a jwks_uri at {tried}."))
        }))
    }

    /// A JSON object and how long it may be cached, or `None` if the reply is anything else.
    fn get(&self, url: &str) -> Result<Option<(Value, Duration)>, FetchError> {
        let failed = |error| unavailable(format!("Cannot fetch {url}: {error}."));
        let mut reply = self.agent.get(url).call().map_err(failed)?;
        if reply.status() != 200 {
            return Ok(None);
        }
        let caching = crate::header(reply.headers(), "cache-control").unwrap_or_default();
        let max_age =
            caching.split(',').find_map(|part| part.trim().strip_prefix("max-age=")?.parse().ok());
        let max_age = max_age.map_or(MAX_KEY_AGE, Duration::from_secs);
        let max_age = max_age.clamp(super::MIN_FETCH_INTERVAL, MAX_KEY_AGE);
        let body = reply.body_mut().with_config().limit(MAX_DOCUMENT_BYTES).read_to_vec();
        let document = serde_json::from_slice(&body.map_err(failed)?).ok();
        Ok(document.filter(Value::is_object).map(|document| (document, max_age)))
    }
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    matches!(uri.scheme_str(), Some("http" | "https"))
        && (host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}

fn unavailable(reason: String) -> FetchError {
    FetchError::Unavailable(reason)
}

impl From<tokio::task::JoinError> for FetchError {
    fn from(error: tokio::task::JoinError) -> Self {
        unavailable(format!("The fetch of the issuer's keys failed: {error}."))
    }
}

impl fmt::Display for FetchError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable(reason) => formatter.write_str(reason),
            Self::OtherIssuer(name) => write!(
                formatter,
                "The issuer's metadata names it {name:?}. Give exactly that URL as the issuer."
            ),
        }
    }
}
