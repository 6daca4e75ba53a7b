//! An upstream with its settings filled in: its address, its credentials and its connections.

use std::net::IpAddr;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use reqwest::{Url, redirect};
use specsmith_http::tls;
use specsmith_mcp::{Error, Result, Secret, Spec};

use crate::table::{Upstream, parts};

/// A setting that an upstream names.
pub struct Setting {
    name: &'static str,
    variable: &'static str,
    value: Option<String>,
}

impl Setting {
    pub fn plain(name: &'static str, variable: &'static str, value: Option<impl ToString>) -> Self {
        // A value that was read from a file often ends in a newline.
        let value = value.map(|value| value.to_string().trim().to_owned());
        Self { name, variable, value: value.filter(|value| !value.is_empty()) }
    }

    pub fn secret(name: &'static str, variable: &'static str, value: Option<&Secret>) -> Self {
        Self::plain(name, variable, value.map(Secret::expose))
    }
}

pub struct Endpoint {
    pub upstream: &'static Upstream,
    pub url: Url,
    /// What every request carries.
    pub headers: HeaderMap,
    pub query: Vec<(&'static str, String)>,
    /// The variables of the settings that are not given, to explain a 401.
    pub unset: Vec<&'static str>,
    /// Built at the first call, because reading the system's certificates would slow every start.
    http: OnceLock<Result<reqwest::Client, String>>,
}

impl Endpoint {
    pub fn new(spec: &Spec, upstream: &'static Upstream, settings: &[Setting]) -> Result<Self> {
        let mut filler = Filler { upstream, settings, unset: Vec::new() };
        let url = filler.url()?;
        let mut headers = filler.headers()?;
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("application/json, */*;q=0.5"));
        if let Ok(agent) = HeaderValue::try_from(format!("{}/{}", spec.name, spec.version)) {
            headers.entry(USER_AGENT).or_insert(agent);
        }
        let mut query = Vec::new();
        for &(name, template) in upstream.query {
            if query.iter().all(|(given, _)| *given != name) {
                query.extend(filler.fill(template).map(|value| (name, value)));
            }
        }
        Ok(Self { upstream, url, headers, query, unset: filler.unset, http: OnceLock::new() })
    }

    pub fn http(&self) -> Result<&reqwest::Client, &str> {
        let built = self.http.get_or_init(|| self.build().map_err(|error| error.to_string()));
        built.as_ref().map_err(String::as_str)
    }

    fn build(&self) -> Result<reqwest::Client, Box<dyn std::error::Error>> {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        // A remote address may be reached through a proxy that has TLS, even if it has none itself.
        let needs_roots = self.url.scheme() == "https" || !is_local;
        let roots = if needs_roots { tls::system_roots() } else { Vec::new() };
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::client_config(roots)?)
            .redirect(redirect::Policy::none());
        Ok(if is_local { builder.no_proxy() } else { builder }.build()?)
    }
}

/// Fills in the templates of one upstream.
struct Filler<'a> {
    upstream: &'static Upstream,
    settings: &'a [Setting],
    unset: Vec<&'static str>,
}

impl<'a> Filler<'a> {
    fn url(&mut self) -> Result<Url> {
        let template = self.upstream.url;
        let url = self.fill(template).and_then(|text| Url::parse(&text).ok()).filter(|url| {
            ["http", "https"].contains(&url.scheme())
                && url.username().is_empty()
                && url.password().or(url.query()).or(url.fragment()).is_none()
        });
        let fix = "It must start with https:// or http://, and have no user, query or fragment.";
        url.ok_or_else(|| self.unusable("address", template, fix))
    }

    fn headers(&mut self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for &(name, template) in self.upstream.headers {
            let Some(text) = self.fill(template).filter(|_| !headers.contains_key(name)) else {
                continue;
            };
            let value = HeaderValue::try_from(text).map_err(|_| {
                self.unusable(&format!("header {name}"), template, "It must be one line of ASCII.")
            })?;
            headers.insert(HeaderName::try_from(name)?, value);
        }
        if let Some(login) = self.upstream.basic_auth.and_then(|template| self.fill(template)) {
            // The encoded form is a secret too, and an upstream may repeat it.
            let encoded = Secret::new(STANDARD.encode(login));
            headers
                .entry(AUTHORIZATION)
                .or_insert(format!("Basic {}", encoded.expose()).try_into()?);
        }
        headers.values_mut().for_each(|value| value.set_sensitive(true));
        Ok(headers)
    }

    /// `None` if it names a setting that is not given.
    fn fill(&mut self, template: &str) -> Option<String> {
        let mut filled = String::new();
        for (text, name) in parts(template) {
            filled += text;
            let Some(setting) = name.and_then(|name| self.setting(name)) else { continue };
            if setting.value.is_none() && !self.unset.contains(&setting.variable) {
                self.unset.push(setting.variable);
            }
            filled += setting.value.as_ref()?;
        }
        Some(filled)
    }

    fn setting(&self, name: &str) -> Option<&'a Setting> {
        self.settings.iter().find(|setting| setting.name == name)
    }

    /// The message leaves the value out, since it may hold a password.
    fn unusable(&self, what: &str, template: &str, fix: &str) -> Error {
        let named = parts(template).filter_map(|(_, name)| self.setting(name?));
        let named: Vec<_> = named.map(|one| format!("`{}` ({})", one.name, one.variable)).collect();
        let (upstream, named) = (self.upstream.name, named.join(" and "));
        Error::new(format!(
            "The {what} of the upstream {upstream} is not valid. {fix} Check {named}."
        ))
    }
}
