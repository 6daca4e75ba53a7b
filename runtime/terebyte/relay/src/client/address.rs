//! One address of a relay, and one exchange with it.

use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use specsmith_http::tls::{self, rustls};
use ureq::http::{Request, StatusCode, Uri};
use ureq::{Agent, Proxy, Timeout};

use crate::wire::{LARGEST_REPLY, transfer_time};
use crate::{Error, Result};

/// Less than a relay keeps an idle connection.
const IDLE_TIME: Duration = Duration::from_secs(20);

pub(super) struct Address {
    pub url: String,
    host: String,
    /// How long it may be silent before it counts as unreachable.
    pub patience: Duration,
    agent: OnceLock<Agent>,
}

/// Why an address gave no answer.
pub(super) struct Silence {
    pub cause: String,
    /// Whether a new connection might do better at once.
    pub is_brief: bool,
    /// Whether the request may have arrived all the same.
    pub was_sent: bool,
}

impl Address {
    pub fn parse(typed: &str, patience: Duration) -> Result<Self> {
        let typed = typed.trim().trim_end_matches('/');
        if typed.contains('@') {
            return Err(Error::BadAddress("A relay's address holds no name or password".into()));
        }
        let bad = || Error::BadAddress(format!("{typed:?} is not a relay's address"));
        let uri: Uri = typed.parse().map_err(|_| bad())?;
        let (Some("http" | "https"), Some(host), None) =
            (uri.scheme_str(), uri.host(), uri.query())
        else {
            return Err(bad());
        };
        let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
        let url = uri.to_string().trim_end_matches('/').to_owned();
        Ok(Self { url, host, patience, agent: OnceLock::new() })
    }

    /// Sends a request that the relay may hold for `wait`. Its body has at most one byte more
    /// than [`LARGEST_REPLY`].
    pub fn exchange(
        &self,
        request: Request<&[u8]>,
        wait: Duration,
    ) -> Result<(StatusCode, Vec<u8>), Silence> {
        let agent = self.agent.get_or_init(|| self.new_agent());
        let sending = self.patience + transfer_time(request.body().len());
        let request = agent
            .configure_request(request)
            .timeout_send_body(Some(sending))
            .timeout_recv_response(Some(sending + wait))
            .timeout_per_read(Some(self.patience + wait))
            .build();
        let (head, body) = agent.run(request)?.into_parts();
        let expected = body.content_length().unwrap_or(0).min(LARGEST_REPLY as u64);
        let (started, mut bytes) = (Instant::now(), Vec::with_capacity(expected as usize));
        let mut body = body.into_reader().take(LARGEST_REPLY as u64 + 1);
        let mut piece = [0; 32 << 10];
        while let count @ 1.. = body.read(&mut piece).map_err(ureq::Error::from)? {
            bytes.extend_from_slice(&piece[..count]);
            if started.elapsed() > self.patience + transfer_time(bytes.len()) {
                return Err(Silence {
                    cause: "its reply is too slow".into(),
                    is_brief: false,
                    was_sent: true,
                });
            }
        }
        Ok((head.status, bytes))
    }

    fn new_agent(&self) -> Agent {
        let ip = self.host.parse::<IpAddr>().ok();
        let is_loopback = self.host == "localhost" || ip.is_some_and(|ip| ip.is_loopback());
        let proxy = if is_loopback { None } else { Proxy::try_from_env() };
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_age(IDLE_TIME)
            .max_idle_connections_per_host(8)
            // This limit costs a thread for each request, so only a name gets one.
            .timeout_resolve(ip.is_none().then_some(self.patience / 2))
            .timeout_connect(Some(self.patience / 2))
            .timeout_per_write(Some(self.patience));
        if proxy.is_some() || self.url.starts_with("https:") {
            config = config.tls_config(tls::ureq_config());
        }
        config.proxy(proxy).build().new_agent()
    }
}

impl From<ureq::Error> for Silence {
    fn from(error: ureq::Error) -> Self {
        let tls = match &error {
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            ureq::Error::Rustls(error) => Some(error),
            _ => None,
        };
        if let Some(rustls::Error::InvalidCertificate(_)) = tls {
            let cause = "its certificate is expired, for another name or not trusted here";
            return Self { cause: cause.into(), is_brief: false, was_sent: false };
        }
        let was_sent = match &error {
            ureq::Error::Io(error) => error.kind() != ErrorKind::ConnectionRefused,
            ureq::Error::Timeout(step) => !matches!(step, Timeout::Resolve | Timeout::Connect),
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => false,
            _ => true,
        };
        let (cause, is_brief) = match error {
            ureq::Error::Timeout(_) => ("it did not answer in time".into(), false),
            ureq::Error::Io(error) => (error.to_string(), true),
            error => (error.to_string(), false),
        };
        Self { cause, is_brief, was_sent }
    }
}
