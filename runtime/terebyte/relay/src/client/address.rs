//! One address of a relay, and one exchange with it.

use std::io::{ErrorKind, Read};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use specsmith_http::tls::{self, rustls};
use ureq::http::header::CONTENT_LENGTH;
use ureq::http::{Request, Response, StatusCode, Uri};
use ureq::{Agent, Body, Proxy, SendBody, Timeout};

use super::watchdog::{Share, Sockets, Watchdog};
use crate::wire::{MAX_REPLY_BYTES, transfer_time};
use crate::{Error, Result};

/// Shorter than the time for which a relay keeps an idle connection.
const IDLE_TIME: Duration = Duration::from_secs(20);
/// A body of up to this size crosses the slowest supported link in a second or two, so it needs
/// only socket timeouts and no watchdog.
const UNWATCHED_BODY: usize = 32 << 10;
/// If a timeout fires this much too late, the process must have been suspended.
const SUSPENSION_MARGIN: Duration = Duration::from_secs(1);

pub(super) const NO_ANSWER: &str = "it did not answer in time";

pub(super) struct Address {
    pub url: String,
    host: String,
    /// How long it may send nothing before it counts as unreachable.
    pub timeout: Duration,
    sockets: Mutex<Option<Arc<Sockets>>>,
}

/// Why an address gave no answer.
#[derive(Clone)]
pub(super) struct TransportError {
    pub cause: String,
    pub kind: FailureKind,
    /// Whether the request may have arrived all the same.
    pub was_sent: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FailureKind {
    /// The connection failed, and a new one might do better at once.
    Broken,
    /// The relay is down or stopping, and may be back soon.
    Down,
    /// All the time allowed passed.
    TimedOut,
    /// Waiting will not help, as with a bad certificate.
    Lasting,
}

impl Address {
    pub fn parse(typed: &str, timeout: Duration) -> Result<Self> {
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
        Ok(Self { url, host, timeout, sockets: Mutex::default() })
    }

    /// Sends a request that the relay may hold for `wait`, and waits `timeout` for a sign of life. The
    /// reply's body has at most one byte more than [`MAX_REPLY_BYTES`].
    pub fn exchange(
        &self,
        request: Request<&[&[u8]]>,
        wait: Duration,
        timeout: Duration,
    ) -> Result<(StatusCode, Vec<u8>), TransportError> {
        let sockets = self.sockets();
        let (share, started) = (Arc::new(Share::take(&sockets)), Instant::now());
        let size = total_length(request.body());
        let limit = timeout + transfer_time(size) + wait;
        let outcome = if size <= UNWATCHED_BODY {
            let request = sockets.agent.configure_request(request.map(|body| body.concat()));
            let request = request.timeout_per_write(Some(limit)).timeout_per_read(Some(limit));
            let reply = sockets.agent.run(request.timeout_recv_response(Some(limit)).build());
            let reply = reply.map_err(|error| TransportError::after(error, started, limit));
            reply.and_then(|reply| read(reply, &share, timeout, limit))
        } else {
            let (mut head, pieces) = request.into_parts();
            head.headers.insert(CONTENT_LENGTH, size.into());
            let mut body = Watchdog::start(self, share.clone(), pieces, wait, timeout)
                .map_err(ureq::Error::from)?;
            let request = Request::from_parts(head, SendBody::from_reader(&mut body));
            let reply = sockets.agent.run(request).map_err(TransportError::from);
            reply.and_then(|reply| read(reply, &share, timeout, limit))
        };
        outcome.map_err(|failure| sockets.close_reason.get().cloned().unwrap_or(failure))
    }

    fn sockets(&self) -> Arc<Sockets> {
        let mut sockets = self.sockets.lock();
        sockets.take_if(|sockets| sockets.close_reason.get().is_some());
        sockets.get_or_insert_with(|| Arc::new(Sockets::new(self.new_agent()))).clone()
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
            // This timeout costs a thread for each request, so it is set only if the host is a
            // name.
            .timeout_resolve(ip.is_none().then_some(self.timeout / 2))
            .timeout_connect(Some(self.timeout / 2));
        if proxy.is_some() || self.url.starts_with("https:") {
            config = config.tls_config(tls::ureq_config());
        }
        config.proxy(proxy).build().new_agent()
    }
}

pub(super) fn total_length(pieces: &[&[u8]]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}

/// Reads a reply. It fails if the reply arrives more slowly than this request's share of the
/// slowest supported link would allow.
fn read(
    reply: Response<Body>,
    share: &Share,
    timeout: Duration,
    limit: Duration,
) -> Result<(StatusCode, Vec<u8>), TransportError> {
    let (head, body) = reply.into_parts();
    let expected = body.content_length().unwrap_or(0).min(MAX_REPLY_BYTES as u64);
    let mut bytes = Vec::with_capacity(expected as usize);
    let mut body = body.into_reader().take(MAX_REPLY_BYTES as u64 + 1);
    let (mut piece, mut spent) = ([0; 32 << 10], Duration::ZERO);
    loop {
        let started = Instant::now();
        match body.read(&mut piece) {
            Ok(0) => return Ok((head.status, bytes)),
            Ok(count) => bytes.extend_from_slice(&piece[..count]),
            Err(error) => return Err(TransportError::after(error.into(), started, limit)),
        }
        spent += started.elapsed().min(timeout);
        if spent > timeout + share.time_for(bytes.len()) {
            return Err(TransportError::timed_out("its reply is too slow"));
        }
    }
}

impl TransportError {
    pub fn timed_out(cause: &str) -> Self {
        Self { cause: cause.into(), kind: FailureKind::TimedOut, was_sent: true }
    }

    /// Classifies `error`. If `limit` ran out while this process was suspended, the request is
    /// retried instead of counted as a timeout.
    pub fn after(error: ureq::Error, started: Instant, limit: Duration) -> Self {
        let failure = Self::from(error);
        let was_suspended =
            failure.kind == FailureKind::TimedOut && started.elapsed() > limit + SUSPENSION_MARGIN;
        if was_suspended { Self { kind: FailureKind::Broken, ..failure } } else { failure }
    }
}

impl From<ureq::Error> for TransportError {
    fn from(error: ureq::Error) -> Self {
        let tls = match &error {
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            ureq::Error::Rustls(error) => Some(error),
            _ => None,
        };
        if let Some(rustls::Error::InvalidCertificate(_)) = tls {
            let cause = "its certificate is expired, for another name or not trusted here";
            return Self { cause: cause.into(), kind: FailureKind::Lasting, was_sent: false };
        }
        let was_sent = match &error {
            ureq::Error::Io(error) => error.kind() != ErrorKind::ConnectionRefused,
            ureq::Error::Timeout(step) => !matches!(step, Timeout::Resolve | Timeout::Connect),
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => false,
            _ => true,
        };
        let (cause, kind) = match error {
            ureq::Error::Timeout(_) => (NO_ANSWER.into(), FailureKind::TimedOut),
            ureq::Error::Io(error) => (error.to_string(), FailureKind::Broken),
            ureq::Error::HostNotFound
            | ureq::Error::ConnectionFailed
            | ureq::Error::ConnectProxyFailed(_) => (error.to_string(), FailureKind::Down),
            error => (error.to_string(), FailureKind::Lasting),
        };
        Self { cause, kind, was_sent }
    }
}
