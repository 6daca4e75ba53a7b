//! Sends a signed request to one of a relay's addresses, with retries and failover. Every request
//! is safe to repeat.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use specsmith_daemon::Launcher;
use terebyte_rooms::{BlobId, Hash, Identity, MAX_PART_BYTES};
use ureq::http::header::AUTHORIZATION;
use ureq::http::{Method, Request, StatusCode};

use super::address::{Address, FailureKind, TransportError, total_length};
use super::signer::Signer;
use crate::wire::{INSTANCE, MAX_REPLY_BYTES, SIGNATURE, SLOW_BODY, VERSION};
use crate::{Error, Folder, Result};

/// The timeout for all of a relay's addresses together.
const TIMEOUT: Duration = Duration::from_secs(8);
const MAX_ADDRESSES: usize = 8;
/// How long a call is retried while the relay is rate-limiting it.
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(8);
const TIME_TO_ANSWER: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);
/// How long a transfer waits for a relay that is restarting, or whose store is failing.
const MAX_OUTAGE: Duration = Duration::from_secs(15);
const MAX_BACKOFF: Duration = Duration::from_secs(2);
/// For this long after an upload, reads also wait out a relay's outage, because the save that
/// follows the upload needs them.
const TIME_TO_SAVE: Duration = Duration::from_secs(60);

pub(super) struct Call<'a> {
    method: Method,
    path: String,
    /// The body is these pieces joined together.
    body: Vec<&'a [u8]>,
    /// The body's hash, if it is known.
    digest: Option<Hash>,
    wait: Duration,
    /// The minimum timeout for this call, even if its address's share of [`TIMEOUT`] is less.
    min_timeout: Duration,
    has_token: bool,
    restarts: bool,
    is_transfer: bool,
    /// What is left of [`MAX_OUTAGE`]. Time spent transferring bytes does not count against it.
    outage_left: Cell<Duration>,
    /// Whether any address failed in a way that may be temporary.
    may_recover: Cell<bool>,
    /// Whether an attempt got no answer, and so may have been carried out.
    pub is_in_doubt: Cell<bool>,
}

impl<'a> Call<'a> {
    pub fn new(method: Method, path: &str) -> Self {
        let path = format!("{VERSION}{path}");
        Self {
            method,
            path,
            body: Vec::new(),
            digest: None,
            wait: Duration::ZERO,
            min_timeout: Duration::ZERO,
            has_token: false,
            restarts: true,
            is_transfer: false,
            outage_left: Cell::new(MAX_OUTAGE),
            may_recover: Cell::new(false),
            is_in_doubt: Cell::new(false),
        }
    }

    pub fn body(self, body: &'a [u8], limit: usize) -> Result<Self> {
        self.body_in_pieces(vec![body], limit)
    }

    pub fn body_in_pieces(self, body: Vec<&'a [u8]>, limit: usize) -> Result<Self> {
        let is_too_large = total_length(&body) > limit;
        if is_too_large { Err(Error::TooLarge { limit }) } else { Ok(Self { body, ..self }) }
    }

    pub fn blob(self, id: BlobId, bytes: &'a [u8]) -> Result<Self> {
        Self { digest: Some(id), ..self }.body(bytes, MAX_PART_BYTES)
    }

    /// Marks the call as part of a file transfer. It then waits out an outage, because giving up
    /// would waste the parts that have already been transferred.
    pub fn transferring(self) -> Self {
        Self { is_transfer: true, ..self }
    }

    pub fn with_token(self) -> Self {
        Self { has_token: true, ..self }
    }

    pub fn waiting(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// Allows for the relay queuing the call for up to `hold`. This only sets a minimum timeout, so
    /// a relay that has hung is not waited for any longer than usual.
    pub fn held(self, hold: Duration) -> Self {
        Self { min_timeout: hold + TIME_TO_ANSWER, ..self }
    }

    /// Marks the call as a long poll, which does not restart a relay after `terebyte stop`.
    pub fn watching(self, wait: Duration) -> Self {
        Self { wait, restarts: wait.is_zero(), ..self }
    }

    fn spend(&self, time: Duration) {
        self.outage_left.set(self.outage_left.get().saturating_sub(time));
    }
}

struct Target {
    address: Address,
    token: Option<String>,
    instance: Option<String>,
    signer: Signer,
}

pub(super) struct Transport {
    route: Route,
    last_upload: Mutex<Option<Instant>>,
}

enum Route {
    Remote { targets: Vec<Target>, last_good: AtomicUsize },
    Local { folder: Folder, launcher: Launcher, last_good: Mutex<Option<Arc<Target>>> },
}

impl Transport {
    pub fn remote(
        urls: impl IntoIterator<Item = impl AsRef<str>>,
        token: Option<String>,
    ) -> Result<Self> {
        let urls: Vec<_> = urls.into_iter().collect();
        if !(1..=MAX_ADDRESSES).contains(&urls.len()) {
            let words = format!("A relay has from 1 to {MAX_ADDRESSES} addresses");
            return Err(Error::BadAddress(words));
        }
        let token = token.map(|token| token.trim().to_owned());
        let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        let target = |url: &str| {
            let address = Address::parse(url, TIMEOUT / urls.len() as u32)?;
            Ok(Target { address, token: token.clone(), instance: None, signer: Signer::default() })
        };
        let targets = urls.iter().map(|url| target(url.as_ref())).collect::<Result<_>>()?;
        Ok(Self::new(Route::Remote { targets, last_good: AtomicUsize::new(0) }))
    }

    pub fn local(folder: Folder, launcher: Launcher) -> Self {
        Self::new(Route::Local { folder, launcher, last_good: Mutex::default() })
    }

    fn new(route: Route) -> Self {
        Self { route, last_upload: Mutex::default() }
    }

    pub fn upload(&self, identity: &Identity, call: Call) -> Result<()> {
        self.send(identity, &call.transferring())?;
        *self.last_upload.lock() = Some(Instant::now());
        Ok(())
    }

    pub fn send(&self, identity: &Identity, call: &Call) -> Result<Vec<u8>> {
        let is_saving = self.last_upload.lock().is_some_and(|at| at.elapsed() < TIME_TO_SAVE);
        // Reads are retried too, because after an unanswered append its author reads the log to
        // learn whether the entry was stored.
        let is_lookup = call.method == Method::GET && call.wait.is_zero();
        let persists = call.is_transfer || (is_saving && is_lookup);
        let mut backoff = PAUSE;
        loop {
            let outcome = self.send_with_rate_limit(identity, call);
            let pause = backoff.mul_f64(0.5 + fastrand::f64() / 2.0).min(call.outage_left.get());
            let is_outage = matches!(outcome, Err(Error::Unreachable { .. } | Error::Failed(_)));
            if !(persists && is_outage && call.may_recover.take()) || pause.is_zero() {
                return outcome;
            }
            sleep(pause);
            call.spend(pause);
            backoff = (backoff * 2).min(MAX_BACKOFF);
        }
    }

    fn send_with_rate_limit(&self, identity: &Identity, call: &Call) -> Result<Vec<u8>> {
        let started = Instant::now();
        loop {
            let outcome = match &self.route {
                Route::Remote { targets, last_good } => {
                    send_to_any(targets, last_good, identity, call)
                }
                Route::Local { folder, launcher, last_good } => {
                    send_to_local(folder, launcher, last_good, identity, call)
                }
            };
            if !matches!(outcome, Err(Error::RateLimited))
                || started.elapsed() > MAX_RATE_LIMIT_WAIT
            {
                return outcome;
            }
            sleep(PAUSE * fastrand::u32(1..=4));
        }
    }
}

fn send_to_any(
    targets: &[Target],
    last_good: &AtomicUsize,
    identity: &Identity,
    call: &Call,
) -> Result<Vec<u8>> {
    let first = last_good.load(Ordering::Relaxed);
    let (mut cause, mut failed_store) = (String::new(), None);
    for index in (first..targets.len()).chain(0..first) {
        match targets[index].send(identity, call) {
            // Another relay may still reach the store.
            Ok(Err(failed @ Error::Failed(_))) => failed_store = Some(failed),
            Ok(answer) => {
                last_good.store(index, Ordering::Relaxed);
                return answer;
            }
            Err(failure) => cause = failure.cause,
        }
    }
    let urls: Vec<_> = targets.iter().map(|target| target.address.url.as_str()).collect();
    Err(failed_store.unwrap_or(Error::Unreachable { relay: urls.join(", "), cause }))
}

fn send_to_local(
    folder: &Folder,
    launcher: &Launcher,
    last_good: &Mutex<Option<Arc<Target>>>,
    identity: &Identity,
    call: &Call,
) -> Result<Vec<u8>> {
    let unreachable = |cause: String| Error::Unreachable {
        relay: folder.path().display().to_string(),
        cause: cause.trim_end_matches('.').to_owned(),
    };
    let known = last_good.lock().clone();
    if let Some(target) = known {
        match target.send(identity, call) {
            Ok(answer) => return answer,
            Err(failure) if failure.kind != FailureKind::Broken => {
                return Err(unreachable(failure.cause));
            }
            Err(_) if !call.restarts && !folder.runs_within(call.wait) => {
                return Err(unreachable("it was stopped".into()));
            }
            Err(_) => {}
        }
    }
    let found = folder.find(launcher).map_err(|error| unreachable(error.to_string()))?;
    let address = Address::parse(&found.url, TIMEOUT)?;
    let target = Arc::new(Target {
        address,
        token: found.token,
        instance: Some(found.instance),
        signer: Signer::default(),
    });
    *last_good.lock() = Some(target.clone());
    target.send(identity, call).map_err(|failure| unreachable(failure.cause))?
}

impl Target {
    fn send(&self, identity: &Identity, call: &Call) -> Result<Result<Vec<u8>>, TransportError> {
        let send = || {
            // Each address gets its share of the timeout, scaled down if less than that is left of
            // the outage budget.
            let share = call.outage_left.get().div_duration_f64(TIMEOUT).clamp(0.125, 1.0);
            let (timeout, started) = (self.address.timeout.mul_f64(share), Instant::now());
            let outcome = self.send_once(identity, call, timeout);
            call.spend(match &outcome {
                Err(TransportError { kind: FailureKind::TimedOut, .. }) => {
                    started.elapsed().min(timeout)
                }
                Ok(Err(Error::Failed(_))) => started.elapsed().min(timeout / 2),
                _ => Duration::ZERO,
            });
            call.may_recover.set(
                call.may_recover.get()
                    || !matches!(outcome, Err(TransportError { kind: FailureKind::Lasting, .. })),
            );
            if let Ok(Err(Error::Failed(_))) | Err(TransportError { was_sent: true, .. }) = outcome
            {
                call.is_in_doubt.set(true);
            }
            outcome
        };
        // Retry once, because the relay may have closed a pooled connection just as it was reused.
        match send() {
            Err(failure) if failure.kind == FailureKind::Broken => send(),
            outcome => outcome,
        }
    }

    fn send_once(
        &self,
        identity: &Identity,
        call: &Call,
        timeout: Duration,
    ) -> Result<Result<Vec<u8>>, TransportError> {
        let digest = call.digest.unwrap_or_else(|| Hash::of_pieces(&call.body));
        let signature = self.signer.sign(identity, call.method.as_str(), &call.path, digest);
        let mut request = Request::builder()
            .method(&call.method)
            .uri(format!("{}{}", self.address.url, call.path))
            .header(SIGNATURE, signature);
        if let Some(token) = self.token.as_ref().filter(|_| call.has_token) {
            request = request.header(AUTHORIZATION, format!("Bearer {token}"));
        }
        if let Some(instance) = &self.instance {
            request = request.header(INSTANCE, instance);
        }
        let request = request.body(&call.body[..]).map_err(ureq::Error::from)?;
        let wait = call.wait + call.min_timeout.saturating_sub(timeout);
        let (status, body) = self.address.exchange(request, wait, timeout)?;
        if body.len() > MAX_REPLY_BYTES {
            return Ok(Err(Error::BadReply(format!("it is over {MAX_REPLY_BYTES} bytes long"))));
        }
        if status == StatusCode::OK {
            return Ok(Ok(body));
        }
        let cause = format!("it answered {status}");
        match serde_json::from_slice::<Error>(&body) {
            // This process was suspended, or the link stalled.
            Ok(Error::Refused(cause)) if cause == SLOW_BODY => {
                let cause = "the connection to it is too slow".to_owned();
                Err(TransportError { cause, kind: FailureKind::Broken, was_sent: false })
            }
            Ok(error) => Ok(Err(error.sanitized())),
            // Another program has the local relay's old port.
            Err(_) if self.instance.is_some() => {
                Err(TransportError { cause, kind: FailureKind::Broken, was_sent: false })
            }
            // A relay that is stopping, or a proxy whose relay is down.
            Err(_) if status.is_server_error() => {
                Err(TransportError { cause, kind: FailureKind::Down, was_sent: true })
            }
            Err(_) => Ok(Err(Error::BadReply(cause))),
        }
    }
}
