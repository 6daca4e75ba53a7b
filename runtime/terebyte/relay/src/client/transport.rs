//! Getting a signed request to some address of a relay. Every request is harmless to repeat.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use specsmith_daemon::Launcher;
use terebyte_rooms::{BlobId, Hash, Identity, LARGEST_PART};
use ureq::http::header::AUTHORIZATION;
use ureq::http::{Method, Request, StatusCode};

use super::address::{Address, Silence};
use super::signer::Signer;
use crate::wire::{INSTANCE, LARGEST_REPLY, SIGNATURE, VERSION};
use crate::{Error, Folder, Result};

/// How long all of a relay's addresses together may be silent.
const PATIENCE: Duration = Duration::from_secs(8);
const MOST_ADDRESSES: usize = 8;
/// How long a call is repeated while the relay asks it to slow down.
const POLITENESS: Duration = Duration::from_secs(8);
const TIME_TO_ANSWER: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Call<'a> {
    method: Method,
    path: String,
    body: &'a [u8],
    /// The body's hash, if it is known.
    digest: Option<Hash>,
    wait: Duration,
    /// The least time to allow for its answer, whatever its address's share of the patience.
    least_patience: Duration,
    has_token: bool,
    restarts: bool,
    /// Whether one of its sends may have been carried out, with no answer to say so.
    pub is_in_doubt: Cell<bool>,
}

impl<'a> Call<'a> {
    pub fn new(method: Method, path: &str) -> Self {
        let path = format!("{VERSION}{path}");
        Self {
            method,
            path,
            body: &[],
            digest: None,
            wait: Duration::ZERO,
            least_patience: Duration::ZERO,
            has_token: false,
            restarts: true,
            is_in_doubt: Cell::new(false),
        }
    }

    pub fn body(self, body: &'a [u8], limit: usize) -> Result<Self> {
        if body.len() > limit { Err(Error::TooLarge { limit }) } else { Ok(Self { body, ..self }) }
    }

    pub fn blob(self, id: BlobId, bytes: &'a [u8]) -> Result<Self> {
        Self { digest: Some(id), ..self }.body(bytes, LARGEST_PART)
    }

    pub fn with_token(self) -> Self {
        Self { has_token: true, ..self }
    }

    pub fn waiting(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// For a call that the relay may hold back for `hold`, which is no reason to wait longer for
    /// one that has hung.
    pub fn held(self, hold: Duration) -> Self {
        Self { least_patience: hold + TIME_TO_ANSWER, ..self }
    }

    /// Waits for news, which is no reason to undo `terebyte stop`.
    pub fn watching(self, wait: Duration) -> Self {
        Self { wait, restarts: wait.is_zero(), ..self }
    }
}

struct Target {
    address: Address,
    token: Option<String>,
    instance: Option<String>,
    signer: Signer,
}

pub(super) struct Transport(Route);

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
        if !(1..=MOST_ADDRESSES).contains(&urls.len()) {
            let words = format!("A relay has from 1 to {MOST_ADDRESSES} addresses");
            return Err(Error::BadAddress(words));
        }
        let token = token.map(|token| token.trim().to_owned());
        let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
        let target = |url: &str| {
            let address = Address::parse(url, PATIENCE / urls.len() as u32)?;
            Ok(Target { address, token: token.clone(), instance: None, signer: Signer::default() })
        };
        let targets = urls.iter().map(|url| target(url.as_ref())).collect::<Result<_>>()?;
        Ok(Self(Route::Remote { targets, last_good: AtomicUsize::new(0) }))
    }

    pub fn local(folder: Folder, launcher: Launcher) -> Self {
        Self(Route::Local { folder, launcher, last_good: Mutex::default() })
    }

    pub fn send(&self, identity: &Identity, call: &Call) -> Result<Vec<u8>> {
        let started = Instant::now();
        loop {
            let outcome = match &self.0 {
                Route::Remote { targets, last_good } => {
                    send_to_any(targets, last_good, identity, call)
                }
                Route::Local { folder, launcher, last_good } => {
                    send_to_local(folder, launcher, last_good, identity, call)
                }
            };
            if !matches!(outcome, Err(Error::RateLimited)) || started.elapsed() > POLITENESS {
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
    let (mut cause, mut failure) = (String::new(), None);
    for index in (first..targets.len()).chain(0..first) {
        match targets[index].send(identity, call) {
            // Another relay may still reach the store.
            Ok(Err(failed @ Error::Failed(_))) => failure = Some(failed),
            Ok(answer) => {
                last_good.store(index, Ordering::Relaxed);
                return answer;
            }
            Err(silence) => cause = silence.cause,
        }
    }
    let urls: Vec<_> = targets.iter().map(|target| target.address.url.as_str()).collect();
    Err(failure.unwrap_or(Error::Unreachable { relay: urls.join(", "), cause }))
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
            Err(silence) if !silence.is_brief => return Err(unreachable(silence.cause)),
            Err(_) if !call.restarts && !folder.runs_within(call.wait) => {
                return Err(unreachable("it was stopped".into()));
            }
            Err(_) => {}
        }
    }
    let found = folder.find(launcher).map_err(|error| unreachable(error.to_string()))?;
    let address = Address::parse(&found.url, PATIENCE)?;
    let target = Arc::new(Target {
        address,
        token: found.token,
        instance: Some(found.instance),
        signer: Signer::default(),
    });
    *last_good.lock() = Some(target.clone());
    target.send(identity, call).map_err(|silence| unreachable(silence.cause))?
}

impl Target {
    fn send(&self, identity: &Identity, call: &Call) -> Result<Result<Vec<u8>>, Silence> {
        let send = || {
            let outcome = self.send_once(identity, call);
            if let Ok(Err(Error::Failed(_))) | Err(Silence { was_sent: true, .. }) = outcome {
                call.is_in_doubt.set(true);
            }
            outcome
        };
        // The relay may have closed a kept connection just as we used it.
        match send() {
            Err(silence) if silence.is_brief => send(),
            outcome => outcome,
        }
    }

    fn send_once(&self, identity: &Identity, call: &Call) -> Result<Result<Vec<u8>>, Silence> {
        let digest = call.digest.unwrap_or_else(|| Hash::of(call.body));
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
        let request = request.body(call.body).map_err(ureq::Error::from)?;
        let wait = call.wait + call.least_patience.saturating_sub(self.address.patience);
        let (status, body) = self.address.exchange(request, wait)?;
        if body.len() > LARGEST_REPLY {
            return Ok(Err(Error::BadReply(format!("it is over {LARGEST_REPLY} bytes long"))));
        }
        if status == StatusCode::OK {
            return Ok(Ok(body));
        }
        let cause = format!("it answered {status}");
        match serde_json::from_slice::<Error>(&body) {
            Ok(error) => Ok(Err(error.tamed())),
            // Another program has the local relay's old port.
            Err(_) if self.instance.is_some() => {
                Err(Silence { cause, is_brief: true, was_sent: false })
            }
            // A relay that is stopping, or a proxy whose relay is down.
            Err(_) if status.is_server_error() => {
                Err(Silence { cause, is_brief: false, was_sent: true })
            }
            Err(_) => Ok(Err(Error::BadReply(cause))),
        }
    }
}
