//! Verifies the JWT access tokens of one OAuth issuer, as a resource server does.

mod discovery;
mod keys;
#[cfg(test)]
mod properties;
mod signatures;
mod token;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep_until};

pub use self::discovery::FetchError;
use self::discovery::Issuer;
use self::keys::KeySet;
pub use self::token::Claims;
use self::token::Token;

/// Anyone can send a token that names an unknown key, so the issuer is asked at most this often.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(1);

/// Why a token was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The reason is a sentence that quotes nothing of the token.
    Invalid(&'static str),
    /// The token may be good, but the issuer's keys could not be fetched.
    IssuerUnavailable,
}

/// Checks tokens, and turns each into a `T`. The result is cached until the token expires or the
/// issuer's keys change, so a signature is checked once and not on each request.
pub struct Verifier<T> {
    issuer: Issuer,
    audience: String,
    convert: fn(Claims) -> T,
    cached: RwLock<Option<CachedKeys<T>>>,
    /// When the last fetch began, and how it ended. The lock is held during a fetch.
    last_fetch: Arc<Mutex<LastFetch>>,
}

type LastFetch = Option<(Instant, Result<(), FetchError>)>;

struct CachedKeys<T> {
    keys: Arc<KeySet<T>>,
    fresh_until: Instant,
}

impl<T: Clone + Send + Sync + 'static> Verifier<T> {
    /// Fails, with the reason, unless `issuer` is an HTTPS URL or one on this machine.
    pub fn new(
        issuer: &str,
        audience: &str,
        convert: fn(Claims) -> T,
    ) -> Result<Arc<Self>, String> {
        signatures::install();
        let (issuer, audience) = (Issuer::new(issuer)?, audience.to_owned());
        let (cached, last_fetch) = Default::default();
        Ok(Arc::new(Self { issuer, audience, convert, cached, last_fetch }))
    }

    /// A token that was accepted before stays good while the issuer is down. A new one is checked
    /// only against fresh keys.
    pub async fn verify(self: &Arc<Self>, text: &str) -> Result<T, Rejection> {
        let digest = token::digest(text)?;
        let (keys, is_fresh) = self.keys();
        if let Some(known) = keys.as_ref().and_then(|keys| keys.recall(&digest)) {
            if !is_fresh {
                self.refresh_in_background();
            }
            return Ok(known);
        }
        let token = Token::parse(text)?;
        let keys = match keys.filter(|_| is_fresh) {
            // A token without a key id may be signed by a key that is newer than ours.
            Some(keys) => match self.check(&token, &keys) {
                Err(token::UNKNOWN_KEY) => self.fresh_keys().await?,
                Err(token::BAD_SIGNATURE) if token.key_id().is_none() => self.fresh_keys().await?,
                checked => return checked.map(|claims| self.accept(&keys, digest, claims)),
            },
            None => self.fresh_keys().await?,
        };
        self.check(&token, &keys).map(|claims| self.accept(&keys, digest, claims))
    }

    /// Fetches the issuer's keys. Callers that wait at the same time share one fetch.
    pub async fn refresh(self: &Arc<Self>) -> Result<(), FetchError> {
        let asked = Instant::now();
        let mut last = self.last_fetch.clone().lock_owned().await;
        if let Some((began, outcome)) = &*last
            && *began > asked
        {
            return outcome.clone();
        }
        // A task of its own finishes the fetch for the others, even if this caller hangs up.
        let verifier = self.clone();
        tokio::spawn(async move { verifier.fetch(&mut last).await }).await?
    }

    fn refresh_in_background(self: &Arc<Self>) {
        if let Ok(mut last) = self.last_fetch.clone().try_lock_owned() {
            let verifier = self.clone();
            tokio::spawn(async move { verifier.fetch(&mut last).await });
        }
    }

    async fn fetch(self: Arc<Self>, last: &mut LastFetch) -> Result<(), FetchError> {
        if let Some((began, _)) = last {
            sleep_until(*began + MIN_FETCH_INTERVAL).await;
        }
        let began = Instant::now();
        let outcome = spawn_blocking(move || self.download_keys()).await?;
        let is_repeat = last.as_ref().is_some_and(|(_, before)| *before == outcome);
        match &outcome {
            Err(error @ FetchError::Unavailable(_)) if !is_repeat => {
                tracing::warn!("{error} New tokens are refused until that is fixed.");
            }
            Err(error) if !is_repeat && last.is_some() => tracing::error!("{error}"),
            _ => {}
        }
        *last = Some((began, outcome.clone()));
        outcome
    }

    fn download_keys(&self) -> Result<(), FetchError> {
        let (published, max_age) = self.issuer.fetch_keys()?;
        let mut cached = self.cached.write();
        let unchanged = cached.take().map(|cached| cached.keys).filter(|keys| keys.is(&published));
        let keys = unchanged.unwrap_or_else(|| Arc::new(KeySet::new(published)));
        let is_empty = keys.is_empty();
        *cached = Some(CachedKeys { keys, fresh_until: Instant::now() + max_age });
        if is_empty {
            let words = "The issuer publishes no RSA, P-256, P-384 or Ed25519 signing key.";
            return Err(FetchError::Unavailable(words.to_owned()));
        }
        Ok(())
    }

    fn keys(&self) -> (Option<Arc<KeySet<T>>>, bool) {
        match &*self.cached.read() {
            Some(cached) => (Some(cached.keys.clone()), Instant::now() < cached.fresh_until),
            None => (None, false),
        }
    }

    async fn fresh_keys(self: &Arc<Self>) -> Result<Arc<KeySet<T>>, Rejection> {
        self.refresh().await.ok().and(self.keys().0).ok_or(Rejection::IssuerUnavailable)
    }

    fn check(&self, token: &Token, keys: &KeySet<T>) -> Result<Claims, Rejection> {
        let candidates = keys.matching(token.key_id(), token.algorithm());
        token.verify(candidates, self.issuer.url(), &self.audience)
    }

    fn accept(&self, keys: &KeySet<T>, digest: token::Digest, claims: Claims) -> T {
        let (expires, accepted) = (claims.expires, (self.convert)(claims));
        keys.remember(digest, expires, accepted.clone());
        accepted
    }
}
